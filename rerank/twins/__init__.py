"""The networks in torch, for training and for GPUs. Nothing else in `rerank` imports torch."""

from rcnnparse.rerank.networks import Network
from rcnnparse.rerank.twins.base import Twin
from rcnnparse.rerank.twins.binary import BinaryTwin
from rcnnparse.rerank.twins.context import ContextTwin
from rcnnparse.rerank.twins.paper import PaperTwin

_TWINS: dict[str, type[Twin]] = {"paper": PaperTwin, "binary": BinaryTwin, "context": ContextTwin}


def twin_of(network: Network) -> Twin:
    return _TWINS[network.kind](network)
