"""What an interrupted training run leaves behind, so that it can go on."""

import shutil
from collections.abc import Callable
from pathlib import Path

import numpy as np
import safetensors.numpy

from rcnnparse.errors import InputError
from rcnnparse.formats.atomic import replace_on_success
from rcnnparse.rerank.arrays import Array, Tensors


class Checkpoints:
    """A folder with one safetensors file per stage. `fingerprint` stands for data and options."""

    def __init__(self, folder: Path, fingerprint: str, resume: bool) -> None:
        self.folder = folder
        mark = folder / "fingerprint"
        if resume and mark.exists():
            if mark.read_text() != fingerprint:
                raise InputError(
                    f"{folder}: this checkpoint is from other data or options; "
                    "train without --resume to start again"
                )
            return
        try:
            folder.mkdir(exist_ok=True)
            for old in folder.glob("*.safetensors"):
                old.unlink()
        except OSError as error:
            raise InputError(f"{folder}: cannot write checkpoints: {error.strerror}") from error
        with replace_on_success(mark) as file:
            file.write(fingerprint.encode())

    def load(self, name: str) -> dict[str, Array] | None:
        path = self.folder / f"{name}.safetensors"
        try:
            return safetensors.numpy.load_file(path) if path.exists() else None
        except safetensors.SafetensorError as error:
            raise InputError(f"{path}: damaged checkpoint; delete it to redo its stage") from error

    def save(self, name: str, tensors: Tensors) -> None:
        arrays = {key: np.asarray(array, order="C") for key, array in tensors.items()}
        with replace_on_success(self.folder / f"{name}.safetensors") as file:
            file.write(safetensors.numpy.save(arrays))

    def stage(self, name: str, compute: Callable[[], Tensors]) -> Tensors:
        """The stage's saved result, or else a new one, which is then saved."""
        tensors: Tensors | None = self.load(name)
        if tensors is None:
            tensors = compute()
            self.save(name, tensors)
        return tensors

    def remove(self) -> None:
        shutil.rmtree(self.folder)
