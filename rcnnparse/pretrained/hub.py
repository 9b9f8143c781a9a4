"""Finds a Hugging Face encoder's files, in a folder or on the hub."""

from __future__ import annotations

import json
import logging
import os
import sys
from contextlib import suppress
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from rcnnparse.errors import InputError, ModelError
from rcnnparse.extras import require

HUB_FILES = ["*.json", "*.txt", "*.model", "model*.safetensors"]


class Files(NamedTuple):
    name: str  # as the user or the model gave it
    folder: Path
    revision: str | None  # The hub's commit. A folder has none.

    def library(self, module: str, extra: str) -> ModuleType:
        try:
            return require(module, extra, f"The encoder {self.name}")
        except InputError as error:
            raise ModelError(str(error)) from error

    def unusable(self, cause: str | Exception) -> ModelError:
        return ModelError(f"{self.name}: cannot use this encoder: {_first_line(cause)}")

    def settings(self, file: str) -> dict[str, Any]:
        """What a JSON file holds, or nothing if there is none."""
        try:
            return dict(json.loads((self.folder / file).read_bytes()))
        except FileNotFoundError:
            return {}
        except (OSError, TypeError, ValueError) as error:
            raise self.unusable(f"{file}: {error}") from error

    def weight_files(self) -> list[Path]:
        shards = self.settings("model.safetensors.index.json").get("weight_map", {})
        return [self.folder / file for file in sorted({*shards.values()} or {"model.safetensors"})]

    def identity(self) -> list[object]:
        """The files' sizes and ages too, since fine-tuning rewrites them in place."""
        paths = sorted(path for pattern in HUB_FILES for path in self.folder.glob(pattern))
        stats = [path.stat() for path in paths if path.exists()]
        return [os.path.realpath(self.folder), *((s.st_size, s.st_mtime_ns) for s in stats)]

    def lack(self) -> str | None:
        if not (self.folder / "config.json").is_file():
            return "it has no config.json"
        if not all(path.is_file() for path in self.weight_files()):
            return "it has no safetensors weights, and other formats can run code"
        if not any(any(self.folder.glob(file)) for file in ("tokenizer.json", "vocab*", "*.model")):
            return "it has no tokenizer.json"
        return None


def find(name: str, revision: str | None = None) -> Files:
    """From a folder, else the hub's cache, else the hub. Only the last uses the network."""
    files = Files(name, Path(name), None)
    if not os.path.isdir(name):
        hub = files.library("huggingface_hub", "accurate")
        with suppress(OSError, ValueError):
            config = hub.hf_hub_download(
                name, "config.json", revision=revision, local_files_only=True
            )
            files = _snapshot(name, os.path.dirname(config))
        if files.revision is None or files.lack():  # The cache may hold only a part.
            files = _snapshot(name, _download(hub, name, revision))
    if lack := files.lack():
        raise files.unusable(lack)
    return files


def _snapshot(name: str, folder: str) -> Files:
    return Files(name, Path(folder), Path(folder).name)


def _download(hub: ModuleType, name: str, revision: str | None) -> str:
    wanted = {"allow_patterns": HUB_FILES, "ignore_patterns": ["*/*"]}
    logger = logging.getLogger("huggingface_hub")
    level = logger.level
    logger.setLevel(logging.CRITICAL)  # It warns of each retry.
    try:
        listed = [file.rfilename for file in hub.model_info(name, revision=revision).siblings]
        size = sum(
            hub.get_hf_file_metadata(hub.hf_hub_url(name, file, revision=revision)).size or 0
            for file in hub.utils.filter_repo_objects(listed, **wanted)
        )
        print(
            f"Downloading the encoder {name} ({size / 1e6:,.0f} MB); later runs use the cache",
            file=sys.stderr,
        )
        return hub.snapshot_download(name, revision=revision, **wanted)
    except Exception as error:  # The hub passes on whatever its HTTP client raises.
        what = f"revision {revision} of this encoder" if revision else "this encoder"
        raise ModelError(
            f"{name}: {what} is not a folder, is not in the Hugging Face cache and could not "
            f"be downloaded. Check the name and the network. ({_first_line(error)})"
        ) from error
    finally:
        logger.setLevel(level)


def _first_line(error: str | Exception) -> str:
    return str(error).strip().partition("\n")[0] or type(error).__name__
