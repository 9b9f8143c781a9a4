"""The devices that a network can run on."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from rcnnparse.errors import InputError
from rcnnparse.extras import require

if TYPE_CHECKING:
    import torch


def torch_device(name: str) -> torch.device:
    """The torch device for a name. One that is not there is an error, never a fall-back."""
    if not isinstance(name, str) or not re.fullmatch(r"cpu|torch-cpu|cuda(:\d{1,2})?", name):
        raise InputError(f"unknown device {name!r}; choose cpu, cuda, cuda:N or torch-cpu")
    library = require("torch", "torch", f"The device {name}")
    if name.endswith("cpu"):
        return library.device("cpu")
    count = library.cuda.device_count()
    number = int(name.partition(":")[2] or 0)
    if number >= count:
        raise InputError(f"the device {name} is not there: torch finds {count} CUDA devices")
    return library.device("cuda", number)
