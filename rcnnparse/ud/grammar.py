"""What a Universal Dependencies treebank allows, beyond UD's universal rules and against them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Grammar:
    """Relations are named without their subtypes."""

    # The universal rules that the treebank does not obey, and for which relations.
    exemptions: Mapping[str, Sequence[str]] = field(default_factory=dict)
    # Lemmas with their lower-cased forms, the commonest first. Empty if any word may be one.
    auxiliaries: Mapping[str, Sequence[str]] = field(default_factory=dict)
    copulas: Mapping[str, Sequence[str]] = field(default_factory=dict)
    # For each UPOS, the values of ExtPos that it has had, the commonest first.
    external_tags: Mapping[str, Sequence[str]] = field(default_factory=dict)
    # Whether ExtPos also stands on words that head no fixed expression.
    loose_external_tags: bool = False
    # The UPOS tags that have had Typo=Yes. Empty if the head of `goeswith` need not have it.
    typo_tags: Sequence[str] = ()

    def __post_init__(self) -> None:
        tables = (self.exemptions, self.auxiliaries, self.copulas, self.external_tags)
        lists = [self.typo_tags, *(names for table in tables for names in table.values())]
        if not all(isinstance(name, str) for names in lists for name in names):
            raise ValueError("the grammar holds something that is not text")
