import pickle
import re
from dataclasses import replace

import pytest

from rcnnparse.sentence import Sentence
from rcnnparse.tree import Tree

SENTENCE = Sentence.from_words(
    ["I", "eat"], upos=["PRON", "VERB"], xpos=["PRP", "_"], heads=[2, 0], labels=["nsubj", "root"]
)
TREE = Tree(SENTENCE)


def test_a_tree_is_a_value_but_not_a_tuple():
    sourced = Tree(SENTENCE, source=Sentence.from_words(TREE.tokens))
    copy = pickle.loads(pickle.dumps(sourced))
    assert {copy, sourced, TREE} == {TREE}
    assert copy.source == sourced.source
    assert Tree(SENTENCE, confidence=(1.0, 1.0)) != TREE
    assert len(TREE) == 2
    assert "heads=(2, 0)" in repr(TREE)
    with pytest.raises(AttributeError):
        TREE.heads = (0, 1)
    assert [word.form for word in copy] == ["I", "eat"] and copy.root.form == "eat"
    assert pickle.loads(pickle.dumps(copy)).deps == (((2, "nsubj"),), ((0, "root"),))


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
    full = replace(SENTENCE, spans=((0, 1), (2, 5)), lemmas=("I", "eat"), feats=("Case=Nom", "_"))
    graph = Tree(full, confidence=(0.9, 1), label_confidence=(0.8, 1)).to_networkx()
    assert [graph.nodes[1][name] for name in ("lemma", "feats", "span")] == [
        "I",
        "Case=Nom",
        (0, 1),
    ]
    assert graph.edges[2, 1] == {"label": "nsubj", "confidence": 0.9, "label_confidence": 0.8}


def test_notebooks_draw_it():
    assert ">nsubj</text>" in TREE._repr_svg_()


def test_the_empty_tree():
    empty = Tree(Sentence.from_words(()))
    assert (empty.to_conllu(), list(empty.to_networkx())) == ("", [0])
    assert empty.to_svg().startswith("<svg")
