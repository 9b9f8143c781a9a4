import pickle
import re

import pytest

from rcnnparse.sentence import Sentence
from rcnnparse.tree import Tree

FIELDS = (("I", "eat"), ("PRON", "VERB"), ("PRP", "_"), (2, 0), ("nsubj", "root"), 1.0, 2.0, None)
TREE = Tree(*FIELDS)


def test_a_tree_is_a_value_but_not_a_tuple():
    sourced = Tree(*FIELDS, source=Sentence.from_words(TREE.tokens))
    copy = pickle.loads(pickle.dumps(sourced))
    assert {copy, sourced, TREE} == {TREE}
    assert copy.source == sourced.source
    assert Tree(*FIELDS, confidence=(1.0, 1.0)) != TREE
    assert len(TREE) == 2
    assert "heads=(2, 0)" in repr(TREE)
    with pytest.raises(AttributeError):
        TREE.heads = (0, 1)
    with pytest.raises(TypeError):
        iter(TREE)


def test_to_conllu():
    sent_id, _, rest = TREE.to_conllu().partition("\n")
    assert re.fullmatch(r"# sent_id = \w+", sent_id)
    assert rest == (
        "# text = I eat\n"
        "1\tI\t_\tPRON\tPRP\t_\t2\tnsubj\t_\t_\n"
        "2\teat\t_\tVERB\t_\t_\t0\troot\t_\t_\n\n"
    )


def test_to_networkx():
    graph = TREE.to_networkx()
    assert sorted(graph.edges(data="label")) == [(0, 2, "root"), (2, 1, "nsubj")]
    assert graph.nodes[1] == {
        "form": "I",
        "lemma": "_",
        "upos": "PRON",
        "xpos": "PRP",
        "feats": "_",
    }
    source = Sentence.from_words(TREE.tokens, spans=((0, 1), (2, 5)))
    graph = Tree(*FIELDS, (0.9, 1), source, ("I", "eat"), ("Case=Nom", "_"), (0.8, 1)).to_networkx()
    assert [graph.nodes[1][name] for name in ("lemma", "feats", "span")] == [
        "I",
        "Case=Nom",
        (0, 1),
    ]
    assert graph.edges[2, 1] == {"label": "nsubj", "confidence": 0.9, "label_confidence": 0.8}


def test_notebooks_draw_it():
    assert ">nsubj</text>" in TREE._repr_svg_()


def test_the_empty_tree():
    empty = Tree((), (), (), (), (), 0.0, 0.0, None)
    assert (empty.to_conllu(), list(empty.to_networkx())) == ("", [0])
    assert empty.to_svg().startswith("<svg")
