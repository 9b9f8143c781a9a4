"""Base noun phrases of a UD tree, for `Tree` and for spaCy's `Doc` alike."""

from collections.abc import Sequence

_NOUNS = frozenset({"NOUN", "PROPN", "PRON"})
_MODIFIERS = frozenset({"amod", "compound", "det", "nummod", "nmod:desc", "nmod:poss"})
_REST_OF_NAME = frozenset({"flat", "goeswith"})


def subtree_edges(heads: Sequence[int]) -> tuple[list[int], list[int]]:
    """The index of the first and of the last word under each word. Heads count from 1."""
    edges = [-1] * len(heads), [-1] * len(heads)
    for edge, order in zip(edges, (range(len(heads)), reversed(range(len(heads)))), strict=True):
        for start in order:
            word = start
            while word >= 0 and edge[word] < 0:
                edge[word], word = start, heads[word] - 1
    return edges


def base_noun_phrases(
    upos: Sequence[str], heads: Sequence[int], labels: Sequence[str]
) -> list[tuple[int, int, int]]:
    """The indices of the first word, the noun and the last word of each. None overlap.

    A phrase is a noun with its modifiers before it, the rest of its name, and the modifiers that
    directly follow it and have nothing after them, as in "o carro velho".
    """
    lefts, rights = subtree_edges(heads)
    firsts, lasts = list(range(len(heads))), list(range(len(heads)))
    relations = [label.partition(":")[0] for label in labels]
    for word, head in enumerate(heads):
        noun = head - 1
        if not head or upos[noun] not in _NOUNS:
            continue
        if relations[word] in _REST_OF_NAME:
            lasts[noun] = max(lasts[noun], word)
        elif labels[word] in _MODIFIERS or relations[word] in _MODIFIERS:
            follows_directly = lefts[word] == lasts[noun] + 1 and rights[word] == word
            if word < noun:
                firsts[noun] = min(firsts[noun], lefts[word])
            elif follows_directly and upos[word] not in _NOUNS:
                lasts[noun] = word
    phrases, stop = [], len(heads)
    # From the right, so that a noun inside a longer phrase is met after that phrase's head.
    for noun in reversed(range(len(heads))):
        if upos[noun] in _NOUNS and noun < stop and relations[noun] not in _REST_OF_NAME:
            phrases.append((firsts[noun], noun, min(lasts[noun], stop - 1)))
            stop = firsts[noun]
    return phrases[::-1]
