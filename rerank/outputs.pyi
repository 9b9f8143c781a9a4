from rcnnparse.arrays import Array
from rcnnparse.decoders.choices import Choices

def score_choices(rows: Array, start: int, class_vectors: Array, choices: Choices) -> Array: ...
