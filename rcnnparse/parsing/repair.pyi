from typing import final

from rcnnparse.decoders.tagset import Tagset
from rcnnparse.parsing.rules import Rules
from rcnnparse.rerank.arrays import Array

@final
class Repair:
    def __init__(
        self,
        rules: Rules,
        tagset: Tagset,
        heads: Array,
        labels: Array,
        tags: Array,
        marks: Array,
        label_scores: Array,
        tag_scores: Array,
    ) -> None: ...
    def run(self) -> tuple[float, int]: ...
