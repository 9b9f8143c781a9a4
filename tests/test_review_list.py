"""The list of sentences: its order of doubt, its search, and another model's trees in it."""

import pytest
from commands import INPUTS, succeed
from reviews import (
    DOGS,
    TELESCOPE,
    assessment,
    conllu,
    do,
    parsed,
    plain,
    printed,
    session_of,
    shown,
    story,
    told,
    weigh,
    with_stray_arc,
)

import rcnnparse
from bench.validity import rejections
from rcnnparse import InputError
from rcnnparse.review.fields import Objection, with_cells
from rcnnparse.review.web.api import Api


@pytest.fixture
def path(tmp_path):
    return tmp_path / "trees.conllu"


def found(session, typed, by_doubt=False, show=""):
    keys = Api(session).keys(typed, "doubt" if by_doubt else "file", show)["keys"]
    return [session.document.places[key] for key in keys]


def test_the_order_of_doubt_counts_tags_and_outlasts_corrections(path):
    sentences = parsed(confidence=True)
    sentences[3] = with_cells(sentences[3], 2, upos="ADV")
    sentences[0] = sentences[0].with_status("accepted")
    session = session_of(path, printed(sentences))
    session.keep_on_top(session.document.records[5])
    weigh(session)
    order = found(session, "", by_doubt=True)
    assert order[:2] == [6, 4] and order[-1] == 1
    assert assessment(session, 4).disputes[2].upos == "NOUN"
    do(session, "confirm", 2, place=4)
    do(session, "accept", place=6)
    assert not assessment(session, 4).disputes and found(session, "", by_doubt=True) == order
    assert (found(session, "", show="edited"), found(session, "", show="accepted")) == ([4], [1, 6])


def test_a_wrong_head_comes_first_with_the_chance_that_parse_gives_it(path):
    sentences = list(story())
    sentences[6] = with_cells(sentences[6], 1, head="15")  # "A" as the determiner of "bridge"
    session = session_of(path, printed(sentences))
    weigh(session)
    assert found(session, "", by_doubt=True)[0] == 7 and assessment(session, 7).of_heads[0] < 1e-4
    path.with_name("kept").write_text(succeed("parse", path, "--keep-arcs", "--confidence").stdout)
    for place, kept in enumerate(rcnnparse.read(path.with_name("kept")), 1):
        ours = assessment(session, place)
        assert [*ours.of_heads, *ours.of_arcs] == pytest.approx(sum(kept.chances(), ()), abs=6e-4)


@pytest.mark.parametrize(
    ("word", "cells", "cause"),
    [
        (2, {"head": "1"}, "cycle"),
        (2, {"head": "0", "label": "root"}, "root"),
        (2, {"upos": "NN"}, "Unknown UPOS tag: 'NN'"),
        (2, {"upos": "ADP"}, "Number is not permitted with UPOS ADP"),
        (2, {"label": "nsubj:foo"}, "nsubj:foo"),
        (2, {"lemma": "a b"}, "whitespace"),
        (1, {"label": "aux"}, "'aux' should be 'AUX'"),
    ],
)
def test_what_the_validator_rejects_comes_first_and_is_named(path, word, cells, cause):
    sentences = [*story()[:5], *map(with_stray_arc, story()[5:])]
    sentences[3] = with_cells(sentences[3], word, **cells)
    session = session_of(path, printed(s.with_comment("text", s.text) for s in sentences))
    weigh(session)
    assert set(rejections(path, "en")) == {3} and found(session, "", by_doubt=True)[0] == 4
    [first, second] = Api(session).rows(Api(session).keys(order="doubt")["keys"][:2])
    assert first["rank"] < 0 <= second["rank"]
    assert cause in " ".join(fault.message for fault in assessment(session, 4).faults)
    assert (word in assessment(session, 4).disputes) == ("upos" in cells)


def by_another_model():
    return [with_stray_arc(s).with_chances([0.9] * len(s), None) for s in story()]


def test_another_models_trees_are_named_and_replaced_where_nobody_has_touched_them(path):
    session = session_of(path, printed(by_another_model()))
    do(session, "accept")
    do(session, "confirm", 1, place=2)
    path.write_text(saved := path.read_text().replace("\tgoat\t", "\tkid\t"))  # in a text editor
    session.reload()
    weigh(session)
    with pytest.raises(Objection) as objection:
        do(session, "renew")
    assert "sentences 3 (p3), 4 (p4), 6 (p6), 7 (p7), 8 (p8)." in plain(str(objection.value))
    assert "trees.copy-1.conllu" in told(session, "renew", insist=True)
    assert [n for n, s in enumerate(rcnnparse.read(path), 1) if s.label_cells[0] == "dep"] == [
        1,
        2,
        5,
    ]
    assert not Api(session).status()["renewable"] and not shown(session, 3).status
    session.reverse()
    assert path.read_text() == saved == path.with_name("trees.copy-1.conllu").read_text()


def test_no_tree_that_a_person_made_is_offered_for_replacement(path):
    gold, own = [*map(with_stray_arc, story())], parsed(confidence=True)
    own[2] = with_stray_arc(own[2]).with_chances([0.9] * len(own[2]), None)
    for sentences in (gold, own):
        do(session_of(path, printed(sentences)), "accept")
        weigh(session := session_of(path))
        assert not session.renewable()


def test_the_search(path):
    korean = "1 학교에서 학교+에서 ADV NNG+JKB _ 0 root _ _\n\n"
    others = (INPUTS / "same" / "nfd.conllu").read_text() + conllu(
        "1 it’s it PRON _ Tense=Past|VerbForm=Part 0 root _ _\n\n1 كتب كَتَبَ VERB _ _ 0 root _ _\n\n"
    )
    pattern = 'pattern { V [lemma="see"]; V -[obj]-> O }'
    session = session_of(path, conllu(TELESCOPE, DOGS, korean) + others)
    last = len(session.document.records)
    for typed, places in {
        "TELE": [1], "see": [1], "lemma=see deprel=root": [1], "lemma=see label=obj": [],
        "don't dog": [2], "dogs": [2], "word=tele": [], "form=saw upos=verb tense=past": [1],
        '"the man"': [1], '"man the"': [], "“a  telescope.”": [1], 'lemma="10 000"': [6],
        "학교": [3], "lemma=에서": [3], "xpos=jkb": [3], "crêpes": [5], "feats=Tense=Past saw": [1],
        "Case=Abl": [], "Tense=Past|VerbForm=Part": [last - 1], "it's": [last - 1], '"obl"': [],
        "feats=VerbForm=Part|Tense=Past": [last - 1], "don’t dog": [2], "lemma=كتب": [last],
        pattern: [1],
    }.items():  # fmt: skip
        assert found(session, typed) == places, typed
    api, key = Api(session), session.find(None).key
    assert api.sentence(key, query='"e man"')["found"] == [3, 4]
    assert api.sentence(key, query=pattern)["found"] == [2, 4]
    [row] = api.rows([key], '"with a"')
    assert row["text"] == ("…e saw the man ", "with a", " telescope.")
    with pytest.raises(InputError, match="does not know pos="):
        found(session, "pos=NOUN")
    with pytest.raises(InputError, match="pattern:1:"):
        found(session, "pattern { V -[")
