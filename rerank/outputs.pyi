from rcnnparse.decoders.choices import Choices
from rcnnparse.rerank.arrays import Array

def score_choices(rows: Array, start: int, class_vectors: Array, choices: Choices) -> Array: ...
