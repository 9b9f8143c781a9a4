"""Case markers and conjunctions in labels, such as `obl:in`, `conj:and` and Czech `obl:v:loc`.

UD's validator has a closed list of these for each language, and treebanks spell them in their
own ways. So a label is never composed: it is looked up among those that a treebank has.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping

from rcnnparse.lang.loader import lists
from rcnnparse.sentence import Sentence
from rcnnparse.ud.enhanced.deps import edges_in
from rcnnparse.ud.enhanced.nodes import Nodes

# From a basic label, its marking words and a morphological case, parted by spaces, to the
# enhanced label: "obl ve Loc" gives "obl:v:loc", and "obl out_of" gives "obl:out_of".
Markers = Mapping[str, str]

# Treebanks also differ in two conventions. Markers hold these keys if theirs follows them.
SHARES_ROOT = "root"  # a conjunct of the root is a root too
FILLS_GAPS = "gap"  # "car" is the object in "the car she bought", which has no pronoun
# They also hold "KIND lemma" for each lemma of these kinds.
SUBJECT_CONTROL, ADVERBIAL_NOUNS = "subject_control", "adverbial_nouns"

MARKED_RELATIONS = frozenset({"acl", "advcl", "conj", "nmod", "obl"})


def markers_for(language: str | None, learnt: Markers) -> Markers:
    """A model's markers, with those that its language lists in case its treebank had no graphs."""
    listed = lists(language, "enhanced")
    spellings = dict(entry.rsplit("=", 1) for entry in listed["spellings"])
    markers = dict.fromkeys(listed["conventions"], "yes")
    for relation in MARKED_RELATIONS:
        forms = {marker: marker for marker in listed[relation]}
        forms |= {form: marker for form, marker in spellings.items() if marker in forms}
        markers |= {f"{relation} {form}": f"{relation}:{marker}" for form, marker in forms.items()}
    for kind in (SUBJECT_CONTROL, ADVERBIAL_NOUNS):
        markers |= {f"{kind} {lemma}": "yes" for lemma in listed[kind]}
    return markers | dict(learnt)


def learn_markers(treebank: Iterable[Sentence], known: Markers) -> Markers:
    """From those gold trees that have graphs. `known` ones stay unless the treebank differs."""
    votes: dict[tuple[str, str, str], Counter[str]] = defaultdict(Counter)
    conventions: Counter[str] = Counter()  # the uses that follow each, less those that do not
    for sentence in treebank:
        if set(sentence.deps) <= {"_"}:
            continue
        nodes = Nodes(sentence)
        marking = marking_words(nodes)
        for word, cell in enumerate(sentence.deps, 1):
            label, head = nodes.labels[word], nodes.heads[word]
            if label == "conj" and not nodes.heads[head]:
                conventions[SHARES_ROOT] += 1 if cell.startswith("0:") else -1
            if label == "acl:relcl" and not nodes.relative_words(word):
                conventions[FILLS_GAPS] += 1 if "|" in sentence.deps[head - 1] else -1
            if nodes.relations[word] not in MARKED_RELATIONS:
                continue
            for other, marked in edges_in(cell):
                if other == str(head) and f"{marked}:".startswith(f"{label}:"):
                    for spelling in set(_spellings(nodes, marking[word])):
                        votes[label, spelling, nodes.feature(word, "Case")][marked] += 1
    markers = dict(known) | dict.fromkeys(+conventions, "yes")
    # In this order, a marker with a case follows the same marker with none, which it falls back on.
    for (label, spelling, case), counts in sorted(votes.items()):
        if (best := counts.most_common(1)[0][0]) != (
            _find(markers, label, spelling, case) or label
        ):
            markers[f"{label} {spelling} {case}".rstrip()] = best
    return markers


def marking_words(nodes: Nodes) -> dict[int, list[int]]:
    """The dependents that mark the relation of each word that can have a marked one."""
    marking, coordinations = {}, defaultdict(list)
    for word, relation in enumerate(nodes.relations):
        if relation == "conj":
            marking[word] = nodes.dependents(word, ("cc",))
            coordinations[nodes.heads[word]].append(word)
        elif relation in MARKED_RELATIONS:
            marking[word] = nodes.dependents(word, ("case", "mark"))
            if not marking[word] and relation in ("acl", "advcl"):  # "when" is an adverb
                marking[word] = [*filter(nodes.is_wh_word, nodes.dependents(word, ("advmod",)))]
    for conjuncts in coordinations.values():
        # In "A, B and C", the "and" joins B as well.
        nearest = next(filter(None, map(marking.get, reversed(conjuncts))), [])
        for conjunct in reversed(conjuncts):
            nearest = marking[conjunct] = marking[conjunct] or nearest
    return marking


def marked_label(nodes: Nodes, word: int, label: str, marking: list[int], markers: Markers) -> str:
    """`label` with the markers of `word`: all of them if that is known, or else one."""
    case = nodes.feature(word, "Case")
    for some in (marking, *([marker] for marker in reversed(marking))):
        for spelling in _spellings(nodes, some):
            if found := _find(markers, label, spelling, case):
                return found
    return label


def _find(markers: Markers, label: str, spelling: str, case: str) -> str | None:
    return markers.get(f"{label} {spelling} {case}") or markers.get(f"{label} {spelling}".rstrip())


def _spellings(nodes: Nodes, marking: list[int]) -> Iterator[str]:
    """By their forms, and then by their lemmas, if they have them."""
    words = [part for word in marking for part in (word, *nodes.dependents(word, ("fixed",)))]
    yield "_".join(nodes.forms[word] for word in words)
    if "_" not in (lemmas := [nodes.lemmas[word] for word in words]):
        yield "_".join(lemmas)
