from rcnnparse.decoders.linear import LinearModel
from rcnnparse.decoders.scorer import SubtreeScorer
from rcnnparse.decoders.search import Decoder

class BeamDecoder(Decoder):
    def __init__(
        self,
        model: LinearModel,
        width: int,
        scorer: SubtreeScorer | None = None,
        alpha: float = 0,
        threshold: float | None = None,
        composes: bool = True,
    ) -> None: ...
