"""Gathers treebanks into languages: files into one, or folders into those of a joint model."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import chain, zip_longest
from pathlib import Path

from rcnnparse.errors import InputError
from rcnnparse.lang.codes import language_code
from rcnnparse.model.collection import GENERAL
from rcnnparse.sentence import digest_of
from rcnnparse.textfiles import read_text
from rcnnparse.training.config import Config
from rcnnparse.training.data.conventions import joined_treebanks
from rcnnparse.training.data.language import Language
from rcnnparse.training.data.treebank import (
    UNKNOWN,
    GoldTree,
    Treebank,
    sample,
    split_off_dev,
    warn_of_overlap,
)
from rcnnparse.training.log import note
from rcnnparse.ud.guidelines import relation_of

# Fine-tuning learns a dev set that it has set aside too, if that is smaller than this.
SMALL_DEV_WORDS = 2000
# The general language has the features of this share of the others, in cells that several have.
COMMON_FEATURE, COMMON_CELL = 0.25, 0.05

_TRAIN_FILE = re.compile(r"(?:(.+)-ud-)?train\.conllu")
_CODE = re.compile(r"([a-z]{2,3})(?:[-_.].+)?")
_LAYOUT = "training files are named like de_gsd-ud-train.conllu or de/train.conllu"
_FEW_CELLS = 10  # a treebank with no more kinds of cell than this does not mark features


def one_language(
    code: str | None, treebanks: list[Treebank], dev_sets: list[Treebank], config: Config,
    learns_dev: bool,
) -> Language:  # fmt: skip
    config, is_split = config.for_language(code), not dev_sets
    if is_split:
        treebanks, dev_sets = map(list, zip(*map(split_off_dev, treebanks), strict=True))
    trees, dev = joined_treebanks(treebanks, dev_sets, config.data.subtypes)
    if not is_split:
        warn_of_overlap(trees, dev)
    is_small = sum(len(tree.heads) for tree in dev) < SMALL_DEV_WORDS
    return Language(
        code, config, treebanks, trees, sample(dev, config.data.dev_words),
        " ".join(digest_of([tree.sentence for tree in each.trees]) for each in dev_sets),
        later=dev if learns_dev and is_split and is_small else (),
    )  # fmt: skip


def read_languages(
    folders: Sequence[Path], read: Callable[[Path], Treebank], config: Config
) -> list[Language]:
    """Each language of the folders, and last the general one."""

    def plain(path: Path) -> Treebank:
        return Treebank(_name_of(path), list(map(_plain, read(path).trees)))

    def beside(name: str) -> str | None:
        return next((str(folder / name) for folder in folders if (folder / name).is_file()), None)

    languages = []
    for code, paths in _treebank_files(folders).items():
        kept = {path: each for path in paths if _is_usable(each := plain(path))}
        if not kept:
            continue
        first, treebanks, own = next(iter(kept)), list(kept.values()), config.for_language(code)
        dev_file = first.with_name(first.name.replace("train.conllu", "dev.conllu"))
        if dev_file.is_file():
            dev = plain(dev_file)
        else:
            treebanks[0], dev = split_off_dev(treebanks[0])
        train, dev_trees = joined_treebanks(treebanks, [dev], own.data.subtypes)
        dev_trees, words = sample(dev_trees, own.data.dev_words), beside(f"{code}.words.txt")
        languages.append(
            Language(
                code, own, treebanks, train, dev_trees, digest_of([t.sentence for t in dev_trees]),
                dictionary_file=beside(f"{code}.dictionary.tsv"),
                words="".join(read_text(words)).split() if words else (),
            )
        )  # fmt: skip
    if not languages:
        raise InputError(f"the folders have no treebank to learn from; {_LAYOUT}")
    return [*languages, _general_language(languages, config.for_language(GENERAL))]


def by_language(
    source: str | os.PathLike[str], files: Sequence[Path], codes: Sequence[str | None]
) -> dict[str | None, list[Path]]:
    """A file's name tells its language, or that of its folder in `source`."""
    found: defaultdict[str | None, list[Path]] = defaultdict(list)
    for path in files:
        match = _CODE.fullmatch((*path.relative_to(source).parts, path.name)[0])
        if not match or (code := language_code(match[1])) not in codes:
            raise InputError(
                f"{path}: its name tells none of the treebanks' languages, as de.conllu, "
                "de_news.conllu and de/news.conllu would tell German"
            )
        found[code].append(path)
    return dict(found)


def _treebank_files(folders: Sequence[Path]) -> dict[str, list[Path]]:
    """A language's treebanks come in the order of the folders, and within one the largest first."""
    found: defaultdict[str, list[Path]] = defaultdict(list)
    for folder in folders:
        # Two levels, as in UD's release. Unlike a walk, a pattern follows links.
        near = chain(folder.glob("*train.conllu"), folder.glob("*/*train.conllu"))
        paths = [path for path in near if _TRAIN_FILE.fullmatch(path.name) and path.is_file()]
        if not any(chain(paths, folder.glob("*.words.txt"), folder.glob("*.dictionary.tsv"))):
            raise InputError(f"{folder}: no treebank is in this folder; {_LAYOUT}")
        for path in sorted(paths, key=lambda path: (-path.stat().st_size, path)):
            if not (match := _CODE.fullmatch(_name_of(path))):
                raise InputError(f"{path}: its name does not tell its language; {_LAYOUT}")
            own = found[language_code(match[1])]
            if not any(map(path.samefile, own)):
                own.append(path)
    return dict(sorted(found.items()))


def _general_language(languages: Sequence[Language], config: Config) -> Language:
    """A sample of them all, with only what they share: main relations and common features."""
    cells = [{cell for tree in each.train for cell in tree.sentence.feats} for each in languages]
    features = Counter(f for own in cells for f in {f for c in own for f in c.split("|")})
    common = {f for f, count in features.items() if count >= COMMON_FEATURE * len(languages)}
    reduced = {
        cell: "|".join(filter(common.__contains__, cell.split("|"))) or "_"
        for cell in set(chain(*cells)) - {UNKNOWN}
    }
    uses = Counter(cell for own in cells for cell in {reduced.get(each) for each in own})
    kept = {cell: to for cell, to in reduced.items() if uses[to] >= COMMON_CELL * len(languages)}
    samples: list[list[GoldTree]] = []
    dev: list[GoldTree] = []
    kinds = [len({reduced.get(cell) for cell in own}) for own in cells]
    for language, count in zip(languages, kinds, strict=True):
        table = kept if count > min(_FEW_CELLS, max(kinds) / 2) else {}
        own, data = language.train, language.config.data
        samples.append([_general(tree, table) for tree in sample(own, data.general_words)])
        dev += (_general(tree, table) for tree in sample(language.dev, data.general_dev_words))
    # The languages take turns, so that the first words have them all. The tokenizer reads runs.
    train = [tree for turn in zip_longest(*samples) for tree in turn if tree]
    return Language(GENERAL, config, [Treebank(GENERAL, list(chain(*samples)))], train, dev)


def _general(tree: GoldTree, cells: dict[str, str]) -> GoldTree:
    old = tree.sentence
    labels = tuple(relation_of(relation.label) for relation in tree.relations)
    sentence = replace(
        old, lemmas=("_",) * len(old), feats=tuple(cells.get(cell, UNKNOWN) for cell in old.feats),
        label_cells=tuple(map(relation_of, old.label_cells)), deps=(), empty_nodes=(),
    )  # fmt: skip
    is_whole = tree.is_whole and bool(cells)
    return replace(GoldTree.of(sentence, tree.true_heads, labels), is_whole=is_whole)


def _name_of(train: Path) -> str:
    return train.name.rpartition("-ud-")[0] or train.absolute().parent.name


def _plain(tree: GoldTree) -> GoldTree:
    """With no XPOS, and no stand-in such as "[PUNCT]" for the lemma of a mark."""
    old = tree.sentence
    lemmas = tuple(
        form if tag == "PUNCT" and "PUNCT" in lemma else lemma
        for form, tag, lemma in zip(old.tokens, old.upos, old.lemmas, strict=True)
    )
    return replace(tree, sentence=replace(old, xpos=(None,) * len(old), lemmas=lemmas))


def _is_usable(treebank: Treebank) -> bool:
    """UD gives some treebanks without their text, which needs a licence."""
    for column, what in (("tokens", "words"), ("upos", "UPOS tags")):
        cells = [cell for tree in treebank.trees for cell in getattr(tree.sentence, column)]
        if 2 * (cells.count("_") + cells.count(None)) > len(cells):
            note(f"{treebank.name}: left out, as most of its {what} are blank")
            return False
    return True
