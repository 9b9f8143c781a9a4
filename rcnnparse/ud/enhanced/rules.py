"""UD's enhancements of a basic tree, all but empty nodes."""

from rcnnparse.sentence import Sentence
from rcnnparse.ud.enhanced.deps import Edges, deps_cell
from rcnnparse.ud.enhanced.markers import (
    ADVERBIAL_NOUNS,
    FILLS_GAPS,
    MARKED_RELATIONS,
    SHARES_ROOT,
    SUBJECT_CONTROL,
    Markers,
    marked_label,
    marking_words,
)
from rcnnparse.ud.enhanced.nodes import Nodes

# These relations do not say what part a word plays, so its conjuncts have nothing to share.
_UNSHARED = frozenset({"conj", "discourse", "goeswith", "list", "orphan", "parataxis", "punct"})


def enhanced_graph(sentence: Sentence, markers: Markers) -> tuple[Edges, ...]:
    """Each word's edges, in the order of their heads. The root reaches every word."""
    nodes = Nodes(sentence)
    graph, order = _Graph(nodes, markers), nodes.top_down()
    for word in order:
        if nodes.relations[word] == "conj":
            graph.share_arguments(word)
        elif nodes.relations[word] == "xcomp":
            graph.control(word)
    # Each pass hands on the edges that those before it have made.
    for word in order:
        if nodes.relations[word] == "conj":
            graph.share_heads(word)
    for word in order:
        if nodes.is_relative_clause(word):
            graph.resolve_relative(word)
    return tuple(tuple(sorted(edges.items())) for edges in graph.edges[1:])


def enhanced_cells(sentence: Sentence, markers: Markers) -> tuple[str, ...]:
    """The DEPS column of a sentence that has all its heads."""
    return tuple(map(deps_cell, enhanced_graph(sentence, markers)))


class _Graph:
    def __init__(self, nodes: Nodes, markers: Markers) -> None:
        self.nodes, self.markers = nodes, markers
        self.edges: list[dict[int, str]] = [{}]  # for each word, its label under each of its heads
        self.subjects: dict[int, list[int]] = {}  # by their predicate
        self.objects: dict[int, list[int]] = {}
        self.roles: dict[int, str] = {}  # for each conjunct, the basic label of its coordination
        marking = marking_words(nodes)
        for word in range(1, len(nodes.heads)):
            head, label, relation = nodes.heads[word], nodes.labels[word], nodes.relations[word]
            if relation in MARKED_RELATIONS:
                label = marked_label(nodes, word, label, marking[word], markers)
            elif relation in ("nsubj", "csubj"):
                self.subjects.setdefault(head, []).append(word)
            elif relation in ("obj", "iobj"):
                self.objects.setdefault(head, []).append(word)
            self.edges.append({head: label})

    def share_arguments(self, conjunct: int) -> None:
        """In "She bought and sold it", she sold it."""
        first = self.nodes.heads[conjunct]
        if conjunct not in self.objects:
            for word in self.objects.get(first, ()):
                if word > conjunct:
                    self._add(self.objects, conjunct, word, self.edges[word][first])
        if self._lacks_subject(conjunct):
            for word in self.subjects.get(first, ()):
                label = self._voiced(self.edges[word][first], conjunct)
                self._add(self.subjects, conjunct, word, label)

    def control(self, verb: int) -> None:
        """In "She wants to go" she goes, and in "She told him to go" he does."""
        nodes, head = self.nodes, self.nodes.heads[verb]
        if not self._lacks_subject(verb):
            return
        has_subject_control = f"{SUBJECT_CONTROL} {nodes.lemmas[head]}" in self.markers
        objects = () if has_subject_control else self.objects.get(head)
        for word in (objects or self.subjects.get(head, ()))[-1:]:
            relation = "csubj" if nodes.relations[word] == "csubj" else "nsubj"
            self._add(self.subjects, verb, word, f"{relation}:xsubj")

    def share_heads(self, conjunct: int) -> None:
        """In "She saw Ann and Ben", she saw Ben."""
        nodes, first = self.nodes, self.nodes.heads[conjunct]
        role = self.roles[conjunct] = self.roles.get(first, nodes.labels[first])
        own_markers = nodes.dependents(conjunct, ("case", "mark"))
        for head, label in self.edges[first].items():
            relation = label.partition(":")[0]
            if relation in _UNSHARED or head == conjunct:
                continue
            if own_markers and relation in MARKED_RELATIONS:
                label = marked_label(nodes, conjunct, role, own_markers, self.markers)
            if head or SHARES_ROOT in self.markers:
                self.edges[conjunct].setdefault(head, label)

    def resolve_relative(self, clause: int) -> None:
        """In "the man who left", the man left, and "who" only refers to him."""
        nodes, noun = self.nodes, self.nodes.heads[clause]
        pronouns = nodes.relative_words(clause)
        for pronoun in pronouns:
            for head, label in self.edges[pronoun].items():
                if head != noun:
                    self.edges[noun].setdefault(head, "obl" if label == "advmod" else label)
            self.edges[pronoun] = {noun: "ref"}
        if not pronouns and FILLS_GAPS in self.markers and (gap := self._gap(clause)):
            self.edges[noun].setdefault(*gap)

    def _gap(self, clause: int) -> tuple[int, str] | None:
        """In "the car she wants to buy", the verb that lacks the noun, and the noun's relation."""
        nodes, noun, verb = self.nodes, self.nodes.heads[clause], clause
        if nodes.upos[noun] == "ADV":
            return clause, "advmod"
        if f"{ADVERBIAL_NOUNS} {nodes.lemmas[noun]}" in self.markers:
            return clause, "obl"
        while True:
            if any(nodes.upos[word] == "ADP" for word in nodes.dependents(verb, ("obl",))):
                return verb, "obl"  # "the man she spoke to"
            complements = nodes.dependents(verb, ("xcomp", "ccomp"))
            below = [word for word in complements if nodes.upos[word] == "VERB"]
            if not below:
                break
            verb = below[0]
        lacks_object = verb in self.subjects and not nodes.dependents(verb, ("obj",))
        return (verb, "obj") if nodes.upos[verb] == "VERB" and lacks_object else None

    def _add(self, role: dict[int, list[int]], head: int, word: int, label: str) -> None:
        role.setdefault(head, []).append(word)
        self.edges[word].setdefault(head, label)

    def _lacks_subject(self, word: int) -> bool:
        return word not in self.subjects and not self.nodes.dependents(word, ("expl",))

    def _voiced(self, label: str, verb: int) -> str:
        """In "She left and was seen", she is a passive subject of the second verb alone."""
        nodes = self.nodes
        relation, _, subtype = label.partition(":")
        if subtype not in ("", "pass"):
            return label
        if any(nodes.labels[word] == "aux:pass" for word in nodes.children[verb]):
            return f"{relation}:pass"
        is_finite = nodes.feature(verb, "VerbForm") == "Fin"
        is_active = is_finite or nodes.dependents(verb, ("obj", "cop"))
        return relation if is_active and nodes.feature(verb, "Voice") != "Pass" else label
