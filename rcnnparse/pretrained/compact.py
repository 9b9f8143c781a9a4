"""Compact copies of encoders, which `rcnnparse download` makes for machines with no network.

A copy lacks the layers' matrices, and has their rounded form instead. So it serves only the CPU,
and only the models for which it was made.
"""

import os
from functools import partial
from tempfile import TemporaryDirectory

import safetensors.numpy

from rcnnparse.formats.writing.atomic import write_file
from rcnnparse.pretrained import derived, hub
from rcnnparse.pretrained.eight_bit import EightBitEncoder, is_supported
from rcnnparse.pretrained.vectors import EncoderVectors


def prepare(source: EncoderVectors) -> None:
    """Make the copy, unless it is whole. Originals that were not cached before are not kept."""
    name, revision, add = source.name, source.revision, partial(_add, source)
    if os.path.isdir(name):
        return
    files = hub.local(name, revision)
    try:
        if not hub.from_copy(add, name, revision):
            hub.assets().mkdir(parents=True, exist_ok=True)
            with TemporaryDirectory(dir=hub.assets(), ignore_cleanup_errors=True) as scratch:
                hub.use_or_mend(add, files or hub.fetch(name, revision, scratch))
    except OSError as error:
        raise hub.unwritable(name, hub.assets(), error) from error


def _add(source: EncoderVectors, files: hub.Files) -> bool:
    """Open the encoder, and add it to the compact copy unless it came from there."""
    if not (files.is_compact or is_supported(files)):
        return False  # it runs on torch, from the originals
    copy = files._replace(folder=hub.assets(files.name) / files.folder.name, is_compact=True)
    for adapters in [source.adapters, {}] if source.adapters else [{}]:  # training needs it bare
        encoder = EightBitEncoder(files, source.layers, adapters, keep=False)
        if source.digest not in (None, encoder.digest):
            raise files.changed()
        if not files.is_compact:
            copy.folder.mkdir(parents=True, exist_ok=True)
            weights = safetensors.numpy.save(encoder.checkpoint.compact_tensors())
            write_file(copy.folder / "model.safetensors", weights)
            for file in "config.json", "tokenizer.json", "tokenizer_config.json":
                if (files.folder / file).exists():
                    write_file(copy.folder / file, (files.folder / file).read_bytes())
            derived.write(derived.path_for(copy, encoder.variant), encoder.rounded)
    return True
