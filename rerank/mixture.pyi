from enum import IntEnum

from rcnnparse.arrays import Array
from rcnnparse.decoders.trees import TreeLists

class Evidence(IntEnum):
    SHARP = 0
    SOFT = 1
    BASE_ALONE = 2
    NETWORK_ALONE = 3
    UNANIMOUS = 4
    LOG_LENGTH = 5
    LOG_DISTANCE = 6
    TAG_GIVEN = 7
    HEAD_ODDS = 8
    HEAD_ODDS_IF_POSITIVE = 9
    HEAD_ODDS_IF_UNANIMOUS = 10
    HEAD_ODDS_TIMES_SHARP = 11
    UNIT = 12
    UNIT_IF_POSITIVE = 13
    LABEL_LEAD = 14
    LIST_DOUBT = 15
    HEAD_DOUBT = 16
    LABEL_ODDS = 17
    LABEL_CHANCE = 18
    RELABELLED = 19
    RIVAL_CHANCE = 20
    MOVED = 21
    MOVE_GAIN = 22
    COLUMNS = 23

def mixture(lists: TreeLists, alpha: float) -> Array: ...
def arc_evidence(
    chosen: TreeLists,
    candidates: TreeLists,
    scores: Array,
    written: Array,
    beliefs: Array | None,
    tagged: Array,
) -> Array: ...
def add_label_evidence(
    evidence: Array, scores: Array, classes: Array, relations: Array
) -> None: ...
def confidence(evidence: Array, classes: Array, weights: Array) -> Array: ...
