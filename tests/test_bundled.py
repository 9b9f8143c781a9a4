"""What users meet first: the bundled models, on invented sentences."""

import zlib
from pathlib import Path

import pytest

import rcnnparse.model.registry
from rcnnparse import Parser, read
from rcnnparse.model.search import MODES

ENGLISH = Path(__file__).parent / "inputs" / "english"
TELESCOPE = ["She", "saw", "the", "man", "with", "a", "telescope"]


@pytest.fixture(scope="module")
def en():
    return Parser.load()


def test_the_models_leave_room_in_a_wheel_of_100_megabytes():
    folder = Path(rcnnparse.model.registry.__file__).with_name("bundled")
    packed = sum(len(zlib.compress(path.read_bytes())) for path in folder.glob("*.*"))
    assert 50e6 < packed < 94.5e6  # the compiled code and the rest take 5


@pytest.mark.parametrize("mode", MODES)
def test_english_fills_every_column(mode):
    [tree] = Parser.load(mode=mode).parse_text("The children took two boxes.")
    assert tree.lemmas == ("the", "child", "take", "two", "box", ".")
    assert tree.feats[1] == "Number=Plur" and "Tense=Past" in tree.feats[2]
    assert tree.labels == ("det", "nsubj", "root", "nummod", "obj", "punct")
    assert all(
        0.5 < both <= head
        for both, head in zip(tree.label_confidence, tree.confidence, strict=True)
    )


@pytest.mark.parametrize("case", ["all-caps", "headline-verb", "two-subjects"])
def test_headlines_capitals_and_dislocations(en, case):
    [gold] = read(ENGLISH / f"{case}.conllu")
    tree, root = en.parse(gold.tokens), gold.gold()[0].index(0)
    # After a dash, the clause may also stand beside the noun, as `parataxis`.
    assert tree.upos[root] == gold.upos[root]
    assert tree.labels[root] in ("root", "parataxis" if case == "two-subjects" else "root")
    assert sum(label.startswith("nsubj") for label in tree.labels) == 1
    if case == "all-caps":
        assert "PROPN" not in tree.upos


@pytest.mark.parametrize("mode", MODES)
def test_a_label_chooses_its_head(mode):
    parser = Parser.load(mode=mode)
    assert parser.parse(TELESCOPE, labels={7: "nmod"}).heads[6] == 4
    assert parser.parse(TELESCOPE, labels={7: "obl"}).heads[6] == 2


def test_portuguese_from_raw_text():
    [tree] = Parser.load("pt").parse_text("Os alunos gostaram do livro.")
    assert tree.tokens == ("Os", "alunos", "gostaram", "de", "o", "livro", ".")
    assert tree.lemmas[:3] == ("o", "aluno", "gostar")
    assert tree.heads == (2, 3, 0, 6, 6, 3, 3)
    assert tree.spans[3:5] == ((19, 21), (20, 21))  # "de" is no part of "do", but "o" is


def test_korean_from_raw_text():
    [tree] = Parser.load("ko").parse_text("학생이 학교에서 책을 읽었다.")
    assert tree.lemmas[:3] == ("학생+이", "학교+에서", "책+을")
    assert tree.heads == (4, 4, 4, 0, 4)
