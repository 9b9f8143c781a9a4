"""What release 0.1.0 pickled still loads, and behaves as it did."""

import pickle
from pathlib import Path

import pytest

from rcnnparse import InputError, ModelError, evaluate, read

TESTS = Path(__file__).parent


@pytest.fixture(scope="module")
def old():
    return pickle.loads((TESTS / "pickles" / "0.1.0.pickle").read_bytes())


def test_sentences_equal_those_read_today(old):
    assert old["sentences"] == list(read(TESTS / "inputs" / "clean.conllu"))
    assert (old["sentences"][0].spans, old["sentences"][0].doc_id) == (None, None)


def test_a_parser_keeps_its_model_and_settings(old):
    trees = list(old["file_parser"].parse_many(s.tokens for s in old["sentences"]))
    assert [(t.heads, t.labels, t.upos) for t in trees] == [
        (t.heads, t.labels, t.upos) for t in old["trees"]
    ]
    assert [t.score for t in trees] == pytest.approx([t.score for t in old["trees"]])
    assert "mode='base', decoder='beam', beam=2" in repr(old["bundled_parser"])
    assert old["bundled_parser"].parse(["Dogs", "eat", "meat"]).heads == (2, 0, 2)


def test_a_tree_writes_what_it_wrote(old):
    tree = old["sourced_tree"]
    assert tree.to_conllu() == old["sourced_conllu"]
    assert (tree.lemmas, tree.label_confidence, tree.spans) == (tree.source.lemmas, None, None)
    assert pickle.loads(pickle.dumps(tree)) == tree


def test_scores_still_add_up(old):
    today = evaluate(old["sentences"], old["trees"])
    assert (old["scores"].uas, old["scores"].las) == (today.uas, today.las)
    assert (old["scores"] + today).words == 2 * today.words


def test_errors_keep_their_classes(old):
    assert [type(error) for error in old["errors"]] == [InputError, ModelError]
