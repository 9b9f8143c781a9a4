from rcnnparse.decoders.batch import Batch

class SubtreeScorer:
    batch: Batch
    def __init__(self, batch: Batch) -> None: ...
