"""Dictionaries, users' lexicons, corrected lemmas, and lemmas that list morphemes."""

import gzip
import random
from itertools import product

import numpy as np
import pytest
from morphologies import fitted, word_list

from rcnnparse import InputError
from rcnnparse.formats.reading.wordlists import Entry, Lexicon, read_dictionary
from rcnnparse.morphology.analyser import Morphology
from rcnnparse.training.components.spelling import aligned

TREEBANK = word_list("""
walked walk VERB VBD _
drew draw VERB VBD _
found find VERB VBD _
walk walk VERB VB _
data data NOUN NNS _
cats cat NOUN NNS _
Bill Bill PROPN NNP _
""")
DICTIONARY = """
swam swim VERB
fled flee VERB
found find VERB
found found VERB
data datum NOUN
tulips tulip NOUN
bill bill VERB
daisy daisy NOUN
Ann ann.lee@example.org NOUN
"""


@pytest.fixture(scope="module")
def model():
    return fitted(TREEBANK, DICTIONARY)


@pytest.mark.parametrize(
    ("word", "upos", "xpos", "lemmas"),
    [
        ("Swam", "VERB", "VBD", {"swim"}),
        ("fled", "VERB", "VBD", {"flee"}),
        ("fled", "NOUN", "NNS", {"fled"}),
        ("found", "VERB", "VBD", {"find"}),
        ("found", "VERB", "VB", {"find", "found"}),
        ("data", "NOUN", "NNS", {"data"}),  # the treebank's convention
        ("Ann", "NOUN", "NNS", {"ann"}),
    ],
)
def test_the_dictionary_fills_what_the_treebank_lacks(model, word, upos, xpos, lemmas):
    assert model.possible_lemmas(word, upos, xpos) == lemmas


def test_an_unknown_compound_inflects_as_its_last_part():
    model = fitted(TREEBANK, DICTIONARY + "geese goose NOUN\nwomen woman NOUN\n")
    words = {"snowgeese": "snowgoose", "chairwomen": "chairwoman", "spacecats": "spacecat"}
    for word, lemma in words.items():
        assert model.predict(f"{word} NOUN NNS 0 root").lemmas == [lemma]
    assert "snowgoose" not in model.possible_lemmas("snowgeese", "VERB")


@pytest.mark.parametrize(("beside", "lemma"), [("cats", "ARD"), ("CATS", "Ard")])
def test_an_unknown_acronym_keeps_its_capitals(model, beside, lemma):
    assert model.predict(f"ARD PROPN NNP 0 root; {beside} NOUN NNS 1 root").lemmas[0] == lemma


def test_a_large_dictionary_shows_that_a_rule_is_not_productive(model):
    stems = map("".join, product("bcdfgklmnprstvz", repeat=3))
    larger = fitted(TREEBANK, "\n".join(f"{stem}ed {stem} VERB" for stem in stems))
    assert "glaw" in model.possible_lemmas("glew", "VERB")
    assert "glaw" not in larger.possible_lemmas("glew", "VERB")
    assert "glorp" in larger.possible_lemmas("glorped", "VERB")


def test_tags_that_a_listed_word_never_has_are_discouraged(model):
    upos, sentences = model.inventory.upos, [["Tulips", "Tulips", "yak"], ["Bill"], ["Daisy"]]
    scores = np.zeros((5, 2 + len(upos) + len(model.inventory.xpos)), np.float32)
    model.parts.discourage(sentences, scores, upos)
    spared = [
        {tag for tag, score in zip(upos, row[1:], strict=False) if not score} for row in scores
    ]
    assert spared == [{"NOUN"}, {"NOUN", "PROPN"}, set(upos), {"VERB", "PROPN"}, {"NOUN", "PROPN"}]


def test_going_on_keeps_the_dictionary_and_takes_one_correction(model):
    corrections = "cats kat NOUN NNS _\nfled fly VERB VBD _\nzorbs zorbo NOUN NNS _\n"
    trees = word_list(corrections + "walked walk VERB VBD _\n" * 40)
    fine_tuned = fitted(trees, "wove weave VERB", model)
    words = [
        "cats NOUN NNS",
        "zorbs NOUN NNS",
        *(f"{w} VERB VBD" for w in ("fled", "swam", "wove")),
    ]
    lemmas = [fine_tuned.predict(f"{word} 0 root").lemmas[0] for word in words]
    assert lemmas == ["kat", "zorbo", "fly", "swim", "weave"]
    assert fine_tuned.possible_lemmas("drew", "VERB") == {"draw"}


@pytest.mark.parametrize("name", ["keys", "paradigms", "starts", "readings"])
def test_a_damaged_dictionary_is_refused(model, name):
    tensors = dict(model.parts.tensors)
    values = tensors[f"dictionary_{name}"]
    tensors[f"dictionary_{name}"] = values[::-1].copy() if name == "keys" else values + 100
    with pytest.raises(ValueError, match=r"do not fit|out of order"):
        _ = Morphology(model.parts.classes, tensors, {}).lemmatiser


def test_the_library_votes_among_the_rules_and_fills_in_where_none_makes_a_word():
    pytest.importorskip("simplemma")
    treebank = word_list("walked walk VERB VBD _\nliked like VERB VBD _\ngo go VERB VB _")
    model = fitted(treebank, library="en")
    words = "scraped", "jumped"
    for each in (model, fitted(treebank[2:], start=model)):
        each.parts.choosers["lemma"].weights.table[:] = 0
        found = [each.predict(f"{word} VERB VBD 0 root").lemmas[0] for word in words]
        assert found == ["scrape", "jump"]
    assert model.predict("terrified VERB VBD 0 root").lemmas == ["terrify"]
    assert fitted(treebank, library="zh").parts.simplemma is None


def test_letters_stand_for_the_whole_lemma():
    assert aligned("추웠다", "춥+었+다") == ["춥+", "었+", "다"]
    assert aligned("갔다", "가+았+다") == ["가+았+", "다"]
    rng = random.Random(0)
    for _ in range(500):
        form, *pieces = ("".join(rng.choices("가나다", k=rng.randint(1, 4))) for _ in range(3))
        assert "".join(aligned(form, "+".join(pieces))) == "+".join(pieces)


def test_new_compounds_are_parted_into_known_morphemes():
    rng = random.Random(0)
    syllables = [chr(0xAC00 + 28 * step) for step in range(1, 80)]
    nouns = ["".join(rng.choices(syllables, k=rng.choice([2, 3]))) for _ in range(120)]
    lemmas = [f"{'+'.join(rng.sample(nouns[:100], 2))}+에서" for _ in range(400)]
    lemmas += [f"{noun}+이+ㄴ" for noun in nouns[:40]]

    def form(lemma):
        return lemma.replace("이+ㄴ", "인").replace("+", "")

    treebank = word_list("\n".join(f"{form(lemma)} {lemma} NOUN N _" for lemma in lemmas))
    listed = [f"{noun}+{ending}" for noun in nouns[100:] for ending in ("에서", "이+ㄴ")]
    model = fitted(treebank, "\n".join(f"{form(lemma)} {lemma} NOUN" for lemma in listed))
    wanted = [f"{a}+{b}+에서" for a, b in zip(nouns[100:], nouns[60:], strict=False)]
    wanted += [f"{noun}+이+ㄴ" for noun in nouns[50:60]]
    found = [model.predict(f"{form(lemma)} NOUN N 0 root").lemmas[0] for lemma in wanted]
    assert np.mean(np.array(found) == wanted) >= 0.9


LEXICON = "approx.\tapproximately\tADV\nAcme Corp.\t\tPROPN\ncafés\tcafé\nC++\n"
TAGS = ("ADV", "NOUN", "PROPN", "VERB")


@pytest.mark.parametrize(
    "data",
    [
        LEXICON.encode("utf-8-sig"),
        LEXICON.replace("\n", "\t\r\n").encode("utf-16"),
        gzip.compress(LEXICON.replace("é", "e\u0301").replace("ADV", "adv").encode(), mtime=0),
        f"# ours\nForm\tLemma\tUPOS\n\n{LEXICON}C++\t_\t_".encode(),
        LEXICON.replace("Acme Corp.", '"Acme Corp."').replace("\t", " \t ").encode(),
    ],
)
def test_a_lexicon_reads_the_same_however_it_was_saved(tmp_path, data):
    (tmp_path / "words").write_bytes(data)
    assert list(Lexicon.read(tmp_path / "words", TAGS).entries.values()) == [
        Entry("approx.", "approximately", "ADV"),
        Entry("Acme Corp.", None, "PROPN"),
        Entry("cafés", "café", None),
        Entry("C++", None, None),
    ]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b"geese,goose,NOUN", "no tab"),
        (b"geese;goose", "no tab"),
        (b"geese goose NOUN", "no tab"),
        (b"geese\tNOUN", "lemma's place"),
        (b"geese\tgoose\tNNS", "unknown UPOS"),
        (b"\tgoose", "form is missing"),
        (b"a\tb\tNOUN\tc", "4 columns"),
        (b"oxen\toxe", "another lemma or UPOS at .*words:1"),
        (b"caf\xe9", "save it as UTF-8"),
    ],
)
def test_a_bad_line_is_named(tmp_path, line, cause):
    (tmp_path / "words").write_bytes(b"oxen\tox\n" + line)
    with pytest.raises(InputError, match=f"words:2: .*{cause}"):
        Lexicon.read(tmp_path / "words", TAGS)


def test_a_dictionary_needs_all_three_fields(tmp_path):
    path = tmp_path / "words"
    path.write_text("oxen\tox\tNOUN\nalas\talas\tINTJ\n")
    assert read_dictionary(path, TAGS) == [Entry("oxen", "ox", "NOUN")]
    path.write_text("oxen\tox\n")
    with pytest.raises(InputError, match="words:1: the UPOS is missing"):
        read_dictionary(path, TAGS)


def test_the_users_words_come_first_and_leave_the_model_alone(model, tmp_path):
    (tmp_path / "words").write_text("cats\tfeline\tVERB\nUS\tAmerica\n")
    lexicon = Lexicon.read(tmp_path / "words", TAGS)
    text = "Cats NOUN NNS 0 root; US NOUN NNS 1 root; us VERB VB 1 root"
    before = model.predict(text).lemmas
    own = model._replace(parts=model.parts.with_lexicon(lexicon))
    assert own.predict(text).lemmas == ["feline", "America", before[2]]
    assert model.predict(text).lemmas == before
    given = (None, "NOUN", None), (None, None, "NNS")
    assert lexicon.tagged(["cats"] * 3, *given) == ("VERB", "NOUN", None)


def test_stems_and_endings_give_each_form_its_own_readings_and_no_other():
    stems = ["blick", "frob", "glorp", "wug"]
    lines = [f"{stem}{ending} {stem} VERB" for stem in stems for ending in ("s", "ed", "ing")]
    lines += ["wugs wug NOUN", "frobbed frob VERB"]
    parts = fitted(TREEBANK, "\n".join(lines)).parts
    assert len(parts.tensors["dictionary_stems"]) == 2  # "frob" and "wug" are each irregular
    for form in {line.split()[0] for line in lines}:
        expected = sum(line.startswith(form + " ") for line in lines)
        assert len(parts.dictionary.readings_of(form)) == expected
    for form in ("blick", "blickbed", "glorpsing", "ing", ""):
        assert parts.dictionary.readings_of(form) == []


def test_a_lemma_that_is_no_word_loses_to_the_dictionary():
    model = fitted(TREEBANK + word_list("ponies poni NOUN NNS _"), "ponies pony NOUN")
    assert model.possible_lemmas("ponies", "NOUN", "NNS") == {"pony"}
