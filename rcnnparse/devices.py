"""The devices that a network can run on."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING

from rcnnparse.errors import InputError
from rcnnparse.extras import require

if TYPE_CHECKING:
    import torch

# Torch raises most of these as plain RuntimeError, so only their text tells them from our bugs.
_OUT_OF_MEMORY = re.compile(r"out of memory|_ALLOC(ATION)?_FAILED|can't allocate memory", re.I)
_DRIVER_FAULT = re.compile(r"CUDA|cuDNN|CUDNN_STATUS|CUBLAS_STATUS|NVIDIA driver|NVML")


def torch_device(name: str) -> torch.device:
    """The torch device for a name. One that is not there is an error, never a fall-back."""
    if not isinstance(name, str) or not re.fullmatch(r"cpu|torch-cpu|cuda(:\d{1,2})?", name):
        raise InputError(f"unknown device {name!r}; choose cpu, cuda, cuda:N or torch-cpu")
    library = require("torch", "torch", f"The device {name}")
    survive_forks()
    if name.endswith("cpu"):
        return library.device("cpu")
    with device_errors(name):
        count = library.cuda.device_count()
    number = int(name.partition(":")[2] or 0)
    if number >= count:
        raise InputError(f"the device {name} is not there: torch finds {count} CUDA devices")
    return library.device("cuda", number)


@contextmanager
def device_errors(device: object) -> Iterator[None]:
    """Turn torch's out-of-memory and driver errors into one line that says what to do."""
    try:
        yield
    except RuntimeError as error:
        cause = str(error).strip().partition("\n")[0]
        if _OUT_OF_MEMORY.search(cause):
            raise InputError(
                f"the device {device} is out of memory. Stop other programs that use it, or "
                f"choose another device. ({cause.partition('. ')[0]})"
            ) from error
        if "forked subprocess" in cause:
            raise InputError(
                f"the device {device} cannot be used in a process that was forked after CUDA had "
                'started. Start processes with the method "spawn", or use threads.'
            ) from error
        if _DRIVER_FAULT.search(cause):
            raise InputError(
                f"the device {device} failed. Check that the driver suits this build of torch, or "
                f"use the device cpu. ({cause})"
            ) from error
        raise


@cache
def survive_forks() -> None:
    """Give torch one thread in forked children, where it would wait for OpenMP's lost threads."""
    import torch

    if hasattr(os, "fork"):
        os.register_at_fork(after_in_child=lambda: torch.set_num_threads(1))
