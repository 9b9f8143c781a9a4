from typing import final

# Its methods are for compiled code only; see forest.pxd.
@final
class Forest: ...
