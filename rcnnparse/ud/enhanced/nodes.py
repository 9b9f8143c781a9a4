"""A basic tree's words, by their ids and by their heads."""

from collections.abc import Collection

from rcnnparse.sentence import Sentence

_PENN_WH_TAGS = frozenset({"WDT", "WP", "WP$", "WRB"})


class Nodes:
    """A basic tree in which every list is indexed by a word's id, and 0 is the root."""

    def __init__(self, sentence: Sentence) -> None:
        """The sentence must have all its heads."""
        heads = list(map(int, sentence.head_cells))
        self.forms = ["", *map(str.lower, sentence.tokens)]
        self.lemmas = ["", *map(str.lower, sentence.lemmas)]
        self.upos, self.xpos = [None, *sentence.upos], [None, *sentence.xpos]
        self.feats, self.heads = ["_", *sentence.feats], [0, *heads]
        # DEPS has no way to leave a label out.
        pairs = zip(heads, sentence.label_cells, strict=True)
        self.labels = [""] + [
            "root" if not head else "dep" if label == "_" else label for head, label in pairs
        ]
        self.relations = [label.partition(":")[0] for label in self.labels]
        self.children: list[list[int]] = [[] for _ in self.heads]
        for word, head in enumerate(heads, 1):
            self.children[head].append(word)

    def top_down(self) -> list[int]:
        order = list(self.children[0])
        for word in order:
            order += self.children[word]
        return order

    def dependents(self, head: int, relations: Collection[str]) -> list[int]:
        return [word for word in self.children[head] if self.relations[word] in relations]

    def feature(self, word: int, name: str) -> str:
        """Its value, or an empty string."""
        return f"|{self.feats[word]}".partition(f"|{name}=")[2].partition("|")[0]

    def is_wh_word(self, word: int) -> bool:
        kind = self.feature(word, "PronType")
        return "Rel" in kind or "Int" in kind or self.xpos[word] in _PENN_WH_TAGS

    def is_relative_clause(self, word: int) -> bool:
        return self.labels[word] in ("acl:relcl", "advcl:relcl")

    def relative_words(self, clause: int) -> list[int]:
        """The words of a relative clause that stand for what it modifies."""
        found, waiting = [], list(self.children[clause])
        for word in waiting:
            if self.relations[word] in ("acl", "parataxis") or self.is_relative_clause(word):
                continue
            is_relative = "Rel" in self.feature(word, "PronType")
            if not (is_relative or (word < clause and self.is_wh_word(word))):
                waiting += self.children[word]
            elif not any(map(self.is_relative_clause, self.children[word])):  # not "what I said"
                found.append(word)
        return found
