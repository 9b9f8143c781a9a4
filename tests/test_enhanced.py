"""Enhanced graphs. The trees here are model-labelled."""

import random

import networkx
import pytest
from udtools.data import Data

from rcnnparse.sentence import Sentence
from rcnnparse.ud.enhanced.deps import deps_cell, edges_in
from rcnnparse.ud.enhanced.markers import learn_markers, markers_for
from rcnnparse.ud.enhanced.rules import enhanced_graph

ENGLISH = markers_for("en", {})


def basic(text, deps=()):
    """Words are `form/UPOS/head/label`, and optionally `/features`."""
    rows = [[*word.split("/"), "_"][:5] for word in text.split()]
    forms, upos, heads, labels, feats = zip(*rows, strict=True)
    columns = {"upos": upos, "feats": feats, "heads": heads, "labels": labels}
    return Sentence.from_words(forms, lemmas=forms, deps=tuple(deps), **columns)


def changes(text, markers=ENGLISH):
    """The DEPS of each word for which that is not a copy of its arc."""
    tree = basic(text)
    heads, graph = map(int, tree.head_cells), enhanced_graph(tree, markers)
    rows = zip(tree.tokens, heads, tree.label_cells, graph, strict=True)
    return {form: deps_cell(edges) for form, *arc, edges in rows if edges != (tuple(arc),)}


WHO = "PronType=Rel"
CASES = {
    "conjoined nouns": (
        "saw/VERB/0/root Ann/PROPN/1/obj Ben/PROPN/2/conj or/CCONJ/5/cc Cy/PROPN/2/conj",
        {"Ben": "1:obj|2:conj:or", "Cy": "1:obj|2:conj:or"},
    ),
    "a conjunct's own preposition": (
        "sat/VERB/0/root in/ADP/3/case cars/NOUN/1/obl and/CCONJ/6/cc on/ADP/6/case "
        "buses/NOUN/3/conj",
        {"cars": "1:obl:in", "buses": "1:obl:on|3:conj:and"},
    ),
    "conjoined verbs": (
        "she/PRON/2/nsubj bought/VERB/0/root and/CCONJ/4/cc sold/VERB/2/conj it/PRON/2/obj",
        {"she": "2:nsubj|4:nsubj", "sold": "2:conj:and", "it": "2:obj|4:obj"},
    ),
    "an object between the verbs, and a second subject": (
        "she/PRON/2/nsubj ate/VERB/0/root it/PRON/2/obj he/PRON/5/nsubj left/VERB/2/conj",
        {},
    ),
    "a change of voice": (
        "she/PRON/2/nsubj ran/VERB/0/root was/AUX/4/aux:pass seen/VERB/2/conj",
        {"she": "2:nsubj|4:nsubj:pass"},
    ),
    "a chain of control, with two subjects": (
        "Ann/PROPN/3/nsubj Ben/PROPN/1/conj want/VERB/0/root try/VERB/3/xcomp go/VERB/4/xcomp",
        {
            "Ann": "3:nsubj|4:nsubj:xsubj|5:nsubj:xsubj",
            "Ben": "1:conj|3:nsubj|4:nsubj:xsubj|5:nsubj:xsubj",
        },
    ),
    "control by the object": (
        "I/PRON/2/nsubj tell/VERB/0/root him/PRON/2/iobj go/VERB/2/xcomp",
        {"him": "2:iobj|4:nsubj:xsubj"},
    ),
    "a promise": (
        "I/PRON/2/nsubj promise/VERB/0/root him/PRON/2/iobj go/VERB/2/xcomp",
        {"I": "2:nsubj|4:nsubj:xsubj"},
    ),
    "a relative pronoun that controls": (
        f"man/NOUN/0/root who/PRON/3/nsubj/{WHO} tried/VERB/1/acl:relcl go/VERB/3/xcomp",
        {"man": "0:root|3:nsubj|4:nsubj:xsubj", "who": "1:ref"},
    ),
    "a relative pronoun with a preposition": (
        f"town/NOUN/0/root in/ADP/3/case which/PRON/5/obl/{WHO} I/PRON/5/nsubj "
        "live/VERB/1/acl:relcl",
        {"town": "0:root|5:obl:in", "which": "1:ref"},
    ),
    "no relative pronoun": (
        "car/NOUN/0/root I/PRON/3/nsubj want/VERB/1/acl:relcl buy/VERB/3/xcomp",
        {"car": "0:root|4:obj", "I": "3:nsubj|4:nsubj:xsubj"},
    ),
    "an adverbial noun": (
        "day/NOUN/0/root I/PRON/3/nsubj left/VERB/1/acl:relcl",
        {"day": "0:root|3:obl"},
    ),
    "a marker of two words": (
        "won/VERB/0/root Because/ADP/4/case of/ADP/2/fixed luck/NOUN/1/obl",
        {"luck": "1:obl:because_of"},
    ),
    "an unknown marker": ("won/VERB/0/root blorp/ADP/3/case luck/NOUN/1/obl", {}),
}


@pytest.mark.parametrize(("text", "expected"), CASES.values(), ids=CASES)
def test_the_rules(text, expected):
    assert changes(text) == expected


def test_labels_stay_plain_in_a_language_with_no_markers():
    text = "mora/VERB/0/root in/ADP/3/case Roma/PROPN/1/obl e/CCONJ/5/cc Pisa/PROPN/3/conj"
    assert changes(text, markers_for("it", {})) == {"Pisa": "1:obl|3:conj"}


def test_markers_and_conventions_are_learnt_as_the_treebank_writes_them():
    inside = "je/VERB/0/root ve/ADP/3/case škole/NOUN/1/obl/Case=Loc spí/VERB/1/conj"
    into = "jde/VERB/0/root ve/ADP/3/case středu/NOUN/1/obl/Case=Acc otce/NOUN/3/nmod/Case=Gen"
    treebank = [
        basic(inside, ["0:root", "3:case", "1:obl:v:loc", "0:root|1:conj"]),
        basic(into, ["0:root", "3:case", "1:obl:v:acc", "3:nmod:gen"]),
        basic(into, ["_"] * 4),
    ]
    markers = learn_markers(treebank, {"obl s": "obl:s"})
    assert changes(inside, markers) == {"škole": "1:obl:v:loc", "spí": "0:root|1:conj"}
    assert changes(into, markers) == {"středu": "1:obl:v:acc", "otce": "3:nmod:gen"}
    assert markers["obl s"] == "obl:s"
    assert learn_markers(treebank[2:], {}) == {}


def test_the_validator_allows_every_english_marker():
    labels = {label for key, label in ENGLISH.items() if label != "yes"}
    assert len(labels) > 300
    assert labels - Data().get_edeprel_for_language("en") == set()


def test_any_tree_gives_a_connected_graph_with_no_loops():
    labels = ["conj", "acl:relcl", "xcomp"] * 2 + ["nsubj", "obj", "cc", "case", "obl", "_"]
    draw = random.Random(0)
    for _ in range(500):
        order = draw.sample(range(1, 11), 10)
        heads = {word: draw.choice(order[:i] or [0]) for i, word in enumerate(order)}
        tree = basic(
            " ".join(
                f"and/VERB/{heads[word]}/{draw.choice(labels)}/{draw.choice(['_', '_', WHO])}"
                for word in sorted(heads)
            )
        )
        graph = networkx.DiGraph()
        for word, edges in enumerate(enhanced_graph(tree, ENGLISH), 1):
            assert all((head == 0) == (label == "root") for head, label in edges)
            assert edges_in(deps_cell(edges)) == [(str(head), label) for head, label in edges]
            graph.add_edges_from((head, word) for head, _ in edges)
        assert networkx.descendants(graph, 0) == set(heads)
        assert not networkx.number_of_selfloops(graph)
