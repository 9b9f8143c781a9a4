"""Write the dictionary of a bundled model, for `train --dictionary`.

\b
en needs `pip install lemminflect`, and SOURCE is the folder of WordNet 3.0's index files.
pt needs the pt_PT dictionary for Hunspell, and SOURCE is the folder of its .dic and .aff files.
ko needs `pip install kiwipiepy`, and SOURCE is a folder of text, in files named ko_*.txt.gz.
"""

import csv
import gzip
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from importlib.metadata import distribution
from pathlib import Path
from typing import Any

import click

Entry = tuple[str, str, str]  # form, lemma, UPOS
Analysis = tuple[str, str]  # lemma, UPOS

ENGLISH_TAGS = {"noun": "NOUN", "verb": "VERB", "adj": "ADJ", "adv": "ADV"}


def english(wordnet: Path) -> Iterator[Entry]:
    """LemmInflect's forms, and WordNet's further words with their regular or listed inflections."""
    table = distribution("lemminflect").locate_file("lemminflect/resources/lemma_lu.csv.gz")
    known: set[tuple[str, str]] = set()
    with gzip.open(str(table), "rt", encoding="utf-8") as lines:
        for form, kind, lemmas in csv.reader(lines):
            if kind in ENGLISH_TAGS:
                known.add((form.lower(), kind))
                for lemma in lemmas.split("/"):
                    if _is_inflection(form, lemma):
                        yield from _english_entries(form, lemma, kind)
    for kind in ENGLISH_TAGS:
        irregular = (wordnet / f"{kind}.exc").read_text().splitlines()
        for form, lemma, *_ in map(str.split, irregular):
            if (form + lemma).isalpha() and (form, kind) not in known:
                yield from _english_entries(form, lemma, kind)
        known.update((line.split()[0], kind) for line in irregular)
        synsets = (wordnet / f"data.{kind}").read_text(encoding="latin-1").splitlines()
        words = {
            word.partition("(")[0]
            for cells in (line.split() for line in synsets if line[0] != " ")
            for word in cells[4 : 4 + 2 * int(cells[3], 16) : 2]
        }
        for lemma in words:
            # Its names are many, and mostly those of people and genera.
            is_wanted = lemma.isalpha() and len(lemma) > 3 and (lemma.islower() or kind == "adj")
            if is_wanted and (lemma.lower(), kind) not in known:
                for form in {lemma, *_regular_forms(lemma, kind)}:
                    if (form.lower(), kind) not in known:
                        yield from _english_entries(form, lemma, kind)


def _is_inflection(form: str, lemma: str) -> bool:
    """The table also maps spelling variants to each other, as "okay" to "OK"."""
    return form[:1].isupper() == lemma[:1].isupper() and (len(form) > 2 or form == lemma)


def _english_entries(form: str, lemma: str, kind: str) -> Iterator[Entry]:
    is_name = kind == "noun" and not lemma.islower()
    # The lemmatiser keeps a name's spelling anyway, so only its plural is worth listing.
    if not is_name or form != lemma or form.endswith("s"):
        yield form, lemma, "PROPN" if is_name else ENGLISH_TAGS[kind]


def _regular_forms(lemma: str, kind: str) -> list[str]:
    stem = re.sub("(?<=[^aeiou])y$", "i", lemma)
    with_s = stem + "es" if stem != lemma or re.search("([sxz]|[cs]h)$", lemma) else lemma + "s"
    if kind == "verb":
        return [with_s, stem.removesuffix("e") + "ed", re.sub("(?<=[^eo])e$", "", lemma) + "ing"]
    return [with_s] if kind == "noun" and not lemma.endswith(("ness", "is", "man")) else []


PORTUGUESE_TAGS = {"nc": ["NOUN"], "adj": ["ADJ"], "a_nc": ["ADJ", "NOUN"], "v": ["VERB"]}
PORTUGUESE_TAGS |= {"adv": ["ADV"], "ppes": ["PRON"]}


def portuguese(folder: Path) -> Iterator[Entry]:
    """Each stem with each of its suffixes, alone and after each of its prefixes."""
    affixes = defaultdict(list)
    for line in (folder / "pt_PT.aff").read_text(encoding="utf-8").splitlines():
        if line.startswith(("SFX", "PFX")) and len(cells := line.split()) > 5:
            kind, flag, cut, add, condition, marks = cells[:6]
            pattern = re.compile(condition + "$" if kind == "SFX" else "^" + condition)
            affixes[kind, flag].append((cut.strip("0"), add.strip("0"), pattern, marks))
    for line in (folder / "pt_PT.dic").read_text(encoding="utf-8").splitlines()[1:]:
        found = re.match(r"([^/\t]+)/?(\w*)\t\[(?:\$(.+?)\$)?CAT=(\w+)(.*)", line)
        if not (found and found[4] in PORTUGUESE_TAGS and found[1].islower()):
            continue
        word, flags, lemma, kind, marks = found.groups()
        if kind == "ppes" and "P=2" not in marks:
            continue  # Bosque has the other pronouns, in its own way
        stems = [(word, lemma or word)] + [
            (add + word[len(cut) :], add + (lemma or word)[len(cut) :])
            for flag in flags
            for cut, add, pattern, _ in affixes["PFX", flag]
            if pattern.search(word) and "-" not in add
        ]
        for stem, lemma in stems:
            yield from _portuguese_entries(stem, lemma, kind, marks)
            for flag in flags:
                for cut, add, pattern, further in affixes["SFX", flag]:
                    if pattern.search(stem) and stem.endswith(cut):
                        form = stem[: len(stem) - len(cut)] + add
                        yield from _portuguese_entries(form, lemma, kind, marks + further, flag)


def _portuguese_entries(
    form: str, lemma: str, kind: str, marks: str, flag: str = ""
) -> Iterator[Entry]:
    """In Bosque's conventions: a noun keeps its gender, and a participle may be an adjective."""
    if "P=2,N=p" in marks or "GR=" in marks or re.search("-(.+-|[^-]*(ei|ás?|ão|ia[ms]?)$)", form):
        return  # archaic, open-ended, or with a clitic inside
    if flag in ("L", "P"):  # the verb as it is spelled before a clitic: "fazê-lo"
        if kind == "v" and form.count("-") == 1:
            yield form.rpartition("-")[0], lemma, "VERB"
        return
    singular = re.sub("(?<=[aeo])s$", "", form)
    if flag and re.search("FSEM=|\\+.*CAT=", marks):  # a derived word, whose lemma is not given
        return
    if "T=ppa" in marks:
        yield form, singular[:-1] + "o", "ADJ"
    for upos in PORTUGUESE_TAGS[kind]:
        if upos == "ADJ" and "G=f" in marks.partition("+")[0] and lemma.endswith("a"):
            continue  # it is listed under its masculine too
        is_feminine = upos == "NOUN" and "G=f" in marks and singular[-1:] != lemma[-1:] != "l"
        yield form, singular if is_feminine and singular.endswith("a") else lemma, upos
        if upos == "VERB" and form.endswith("mos"):  # before "-nos"
            yield form[:-1], lemma, upos


# Kiwi writes an ending's lone consonant as the end of a syllable, and the treebank as a letter.
LETTERS = str.maketrans("ᆫᆯᆷᆸᆻ", "ㄴㄹㅁㅂㅆ")
BRIGHT_VOWELS = (0, 2, 8)  # ㅏ, ㅑ and ㅗ, as Unicode numbers them
KOREAN_ENDINGS = ["었/EP 다/EF", "었/EP 어요/EF", "어요/EF", "어/EC", "어서/EC", "고/EC", "지만/EC"]
KOREAN_WORDS = 70_000  # from each file


def korean(folder: Path) -> Iterator[Entry]:
    """Each word of the text, with the analysis that Kiwi most often gives it there."""
    from kiwipiepy import Kiwi

    kiwi = Kiwi(num_workers=1, load_multi_dict=False)
    analyses: defaultdict[str, Counter[Analysis]] = defaultdict(Counter)
    for file in sorted(folder.glob("ko_*.txt.gz")):
        room = KOREAN_WORDS
        for line in gzip.decompress(file.read_bytes()).decode().splitlines():
            if (room := room - len(line.split())) < 0:
                break
            tokens = kiwi.tokenize(line)
            for word in re.finditer(r"(?<!\w)[가-힣]+(?!\w)", line):
                own = [t for t in tokens if word.start() <= t.start and t.end <= word.end()]
                own = [t for t in own if t.start < word.end()]
                if own and own[0].start == word.start() and own[-1].end == word.end():
                    analyses[word[0]][_korean_analysis([(t.form, t.tag) for t in own])] += 1
    for form, analysis in korean_paradigms(
        kiwi, [each.most_common(1)[0][0] for each in analyses.values()]
    ):
        analyses[form][analysis] += 1
    for form, found in analyses.items():
        lemma, upos = found.most_common(1)[0][0]
        lemma = lemma if "은" in form else lemma.replace("+은", "+ㄴ")  # 어려운 is 어렵+ㄴ
        for tag in ("VERB", "ADJ") if upos in ("VERB", "ADJ") else [upos]:  # GSD mixes the two
            yield form, lemma.replace("+세요", "+시+어요"), tag


def korean_paradigms(kiwi: Any, analyses: list[Analysis]) -> Iterator[tuple[str, Analysis]]:
    """The bare form of each noun, and the common forms of each verb, that starts these words."""
    for stem, upos in {(lemma.partition("+")[0], upos) for lemma, upos in analyses}:
        is_verb = upos in ("VERB", "ADJ")
        tokens = kiwi.tokenize(stem + "다" * is_verb) if len(stem) > 1 or is_verb else []
        if not tokens or tokens[0].form != stem:
            continue
        if tokens[0].tag == "NNG":
            yield stem, (stem, "NOUN")
        for endings in KOREAN_ENDINGS if tokens[0].tag.startswith(("VV", "VA")) else ():
            morphemes = [(stem, tokens[0].tag), *re.findall(r"(\w+)/(\w+)", endings)]
            yield kiwi.join(morphemes), _korean_analysis(morphemes)


def _korean_analysis(morphemes: list[tuple[str, str]]) -> Analysis:
    """The lemma and UPOS as GSD has them, whose endings follow the stem's vowel."""
    pieces: list[str] = []
    for form, tag in morphemes:
        if tag[0] == "E" and form[0] in "어었" and pieces:
            vowels = [(ord(each) - 0xAC00) // 28 % 21 for each in pieces[-1] if each >= "가"]
            while len(vowels) > 1 and vowels[-1] == 18 and (ord(pieces[-1][-1]) - 0xAC00) % 28 == 0:
                vowels.pop()  # the ㅡ of 아프 drops out
            if vowels and vowels[-1] in BRIGHT_VOWELS and pieces[-1] not in ("았", "었"):
                form = form.replace("어", "아", 1) if form[0] == "어" else "았" + form[1:]
        pieces.append(form.translate(LETTERS))
    first, last = morphemes[0][1], morphemes[-1][1]
    upos = "ADV" if last in ("JKB", "MAG", "MAJ") else "NOUN"
    if last[0] == "E":
        upos = "ADJ" if first.startswith(("VA", "XR")) else "VERB"
    return "+".join(pieces), upos


@click.command(help=__doc__)
@click.argument("language", type=click.Choice(["en", "pt", "ko"]))
@click.argument("source", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("output", type=click.Path(dir_okay=False, path_type=Path))
def main(language: str, source: Path, output: Path) -> None:
    entries = {"en": english, "pt": portuguese, "ko": korean}[language](source)
    lines = sorted({"\t".join(entry) + "\n" for entry in entries if all(entry)})
    output.write_text("".join(lines), encoding="utf-8")


if __name__ == "__main__":
    main()
