from collections.abc import Sequence
from enum import IntEnum
from typing import final

from rcnnparse.arrays import Array
from rcnnparse.decoders.batch import Batch
from rcnnparse.ud.grammar import Grammar

class Fault(IntEnum):
    TAG = 1
    DIRECTION = 2
    SECOND_SUBJECT = 4
    SECOND_OBJECT = 8
    OBLIQUE = 16
    CHILD = 32
    SPLIT_WORD = 64
    AUXILIARY = 128
    COPULA = 256
    UNFITTED = 512

class Mark(IntEnum):
    EXTERNAL_TAG = 31
    NEGATIVE = 32
    POSSESSIVE = 64
    TYPO = 128
    MAY_BE_AUXILIARY = 256
    MAY_BE_COPULA = 512
    STANDS_ALONE = 1024
    FEATS_ARE_OPEN = 2048
    UPOS_GIVEN = 4096
    XPOS_GIVEN = 8192
    LABEL_GIVEN = 16384

@final
class Rules:
    grammar: Grammar
    relations: Array
    unknown: int
    def __init__(self, labels: Sequence[str], upos: Sequence[str], grammar: Grammar) -> None: ...
    def marks(self, lemmas: Sequence[str], feats: Sequence[str]) -> Array: ...
    def faults(self, batch: Batch, heads: Array, labels: Array, marks: Array) -> Array: ...
