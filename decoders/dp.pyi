from typing import final

from rcnnparse.decoders.search import Decoder

@final
class DpDecoder(Decoder): ...
