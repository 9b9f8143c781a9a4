"""Lifting crossing arcs, and lowering them again."""

from enumeration import all_trees, ancestors, is_projective, is_tree

from rcnnparse.parsing.projective import lift, lower

# A hearing is scheduled on the issue today: "issue" belongs to "hearing".
HEADS = [2, 4, 4, 0, 7, 7, 2, 4]
LABELS = ["det", "nsubj", "aux", "root", "case", "det", "nmod", "obl"]
LIFTED = [2, 4, 4, 0, 7, 7, 4, 4]


def marks(**by_label):
    return [by_label.get(label) for label in LABELS]


def test_lifting_moves_arcs_up_until_the_tree_is_projective():
    for heads in all_trees(5):
        lifted = lift(heads)
        assert is_tree(lifted) and is_projective(lifted)
        assert all(head in ancestors(heads, word) for word, head in enumerate(lifted, 1))
        assert (tuple(lifted) == heads) == is_projective(heads)


def test_lowering_undoes_lifting():
    assert lift(HEADS) == LIFTED
    assert lower(LIFTED, LABELS, marks(nmod="nsubj")) == HEADS


def test_a_word_stays_if_it_is_pinned_or_its_mark_is_not_found():
    assert lower(LIFTED, LABELS, marks(nmod="nsubj"), pinned={7}) == LIFTED
    assert lower(LIFTED, LABELS, marks(nmod="obj")) == LIFTED
    assert lower(LIFTED, LABELS, marks(nmod="case", root="nsubj")) == LIFTED


def test_lowering_keeps_a_tree_whatever_the_marks():
    for heads in all_trees(5):
        for wanted in ("aaaaa", "babab"):
            assert is_tree(lower(heads, "aabba", wanted))


def test_a_deep_tree_is_lifted_without_recursion():
    chain = list(range(5000))
    assert lift([*chain, 4999, 5000]) == [*chain, 4999, 4999]
