"""UD's analysis of text in a language that the parser does not know: a flat row of `X`."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from unicodedata import category

from rcnnparse.lang.codes import language_code
from rcnnparse.parsing.finishing.results import with_kept
from rcnnparse.parsing.pseudo_projective import with_required
from rcnnparse.parsing.request import Request
from rcnnparse.sentence import Sentence, misc_items, misc_of, misc_value
from rcnnparse.sentence.columns import changed
from rcnnparse.text.plain import plain_spelling
from rcnnparse.tree import Tree

_FOREIGN = "Foreign=Yes"


def foreign_tree(request: Request, language: str, mode: str) -> Tree:
    """All that came with the words stays, required arcs too. No arc has any confidence."""
    tokens, (given_upos, given_xpos) = request.tokens, request.tags
    source = request.source or Sentence.from_words(tokens)
    forms = list(map(plain_spelling, tokens))
    guessed = ["PUNCT" if all(category(c)[0] == "P" for c in form) else "X" for form in forms]
    upos = tuple([given or guess for given, guess in zip(given_upos, guessed, strict=True)])
    heads, labels = _flat_arcs(upos, request.arcs, request.labels)

    def filled(cells: Sequence[str], others: Iterable[str]) -> tuple[str, ...]:
        pairs = zip(cells, others, strict=True)
        return tuple([other if request.retag or cell == "_" else cell for cell, other in pairs])

    sentence = replace(
        with_language(source, language),
        upos=upos,
        xpos=tuple(given_xpos),
        lemmas=filled(source.lemmas, forms),
        feats=filled(source.feats, (_FOREIGN if tag == "X" else "_" for tag in upos)),
        head_cells=heads,
        label_cells=labels,
        deps=(),
        empty_nodes=(),
    )
    unsure = (0.0,) * len(tokens)
    tree = Tree(
        sentence,
        network_score=None if mode == "base" else 0.0,
        confidence=unsure,
        label_confidence=unsure,
        source=request.source,
        language=language,
    )
    return with_kept(tree, request.checked) if request.source else tree


def with_language(sentence: Sentence, language: str) -> Sentence:
    """With `Lang=` on each word that has none, by which UD's validator chooses its rules."""
    cells = [
        cell if misc_value(cell, "Lang") else misc_of([f"Lang={language}", *misc_items(cell)])
        for cell in sentence.misc
    ]
    return changed(sentence, {"misc": tuple(cells)})


def stated_language(sentence: Sentence) -> str | None:
    """The commonest `Lang=`, if every word has one."""
    if not sentence.misc or "Lang=" not in sentence.misc[0]:
        return None
    codes = [misc_value(cell, "Lang") or "" for cell in sentence.misc]
    return language_code(Counter(codes).most_common(1)[0][0]) if all(codes) else None


def without_placeholders(sentence: Sentence) -> Sentence | None:
    """The sentence as it was before `foreign_tree`, if that made it and nobody has checked it."""
    if not (language := stated_language(sentence)) or any(sentence.checked()):
        return None
    cells, blank = list(zip(sentence.upos, sentence.feats, strict=True)), ("_",) * len(sentence)
    is_flat = (sentence.head_cells, sentence.label_cells) == _flat_arcs(sentence.upos, {}, {})
    is_untagged = all(tag == "PUNCT" or feats == _FOREIGN for tag, feats in cells)
    if ("X", _FOREIGN) not in cells or not (is_flat or is_untagged):
        return None
    lemmas = zip(sentence.lemmas, map(plain_spelling, sentence.tokens), strict=True)
    items = map(misc_items, sentence.misc)
    return replace(
        sentence,
        upos=tuple(None if tag == "PUNCT" or feats == _FOREIGN else tag for tag, feats in cells),
        feats=tuple("_" if feats == _FOREIGN else feats for feats in sentence.feats),
        lemmas=tuple("_" if lemma == form else lemma for lemma, form in lemmas),
        head_cells=blank if is_flat else sentence.head_cells,
        label_cells=blank if is_flat else sentence.label_cells,
        misc=tuple(misc_of(item for item in own if item != f"Lang={language}") for own in items),
        language=language,
    )


def _flat_arcs(
    upos: Sequence[str | None], arcs: Mapping[int, int], labels: Mapping[int, str]
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The HEAD and DEPREL cells: all words under the first, but for required arcs and labels."""
    words = range(1, len(upos) + 1)
    root = next((word for word in words if upos[word - 1] != "PUNCT"), 1)
    heads = with_required([root * (word != root) for word in words], arcs)
    names = (
        "root" if not head else "punct" if tag == "PUNCT" else "flat" if head < word else "dep"
        for word, head, tag in zip(words, heads, upos, strict=True)
    )
    return tuple(map(str, heads)), tuple(map(labels.get, words, names))
