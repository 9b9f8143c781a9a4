"""Word vectors in context, from a frozen Hugging Face encoder."""

from __future__ import annotations

import hashlib
import json
import logging
import os
import re
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, NamedTuple

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from rcnnparse.errors import InputError, ModelError
from rcnnparse.extras import require
from rcnnparse.formats.atomic import replace_on_success

if TYPE_CHECKING:
    from torch import Tensor

LAYER_GROUPS = 3
MAX_SUBWORDS_PER_WORD = 16
MAX_WINDOW = 512
BATCH_SUBWORDS = {"cpu": 1024, "cuda": 16384}
CACHE_CHUNK_SENTENCES = 1024
CACHE_VERSION = 1  # Raise it whenever the vectors change, so that old files are not reused.
HUB_FILES = ["*.json", "*.txt", "*.model", "model*.safetensors"]

# Tokens that running text writes with no space before them, and with none after them.
_JOINS_LEFT = re.compile(r"[.,;:!?%)\]}”’…]+|n['’]t|['’](s|m|d|re|ve|ll)", re.IGNORECASE)
_JOINS_RIGHT = re.compile(r"[(\[{“‘$£€]")
_SURROGATE = re.compile("[\ud800-\udfff]")

# Loading changes the global logging settings of transformers, then restores them.
_LOADING = threading.Lock()


class _Window(NamedTuple):
    """One input of the encoder, and what each of its subwords adds to which word."""

    ids: list[int]
    first: int  # The position in `ids` of the subword that `words[0]` and `shares[0]` describe.
    words: list[int]
    shares: list[float]


class TransformerVectors:
    """A frozen encoder, from a hub name or a folder, that gives each word one vector.

    The layers are split into a lower, a middle and an upper group. A word's vector joins the
    three groups' means over their normalised layers and over the word's subwords.
    """

    def __init__(self, name: str | os.PathLike[str], device: str = "cpu") -> None:
        self.name = os.fspath(name)
        try:
            self._torch = require("torch", "transformers", f"The encoder {self.name}")
            transformers = require("transformers", "transformers", f"The encoder {self.name}")
        except InputError as error:
            raise ModelError(str(error)) from error
        with _LOADING, _quiet(transformers):
            tokenizer, self._model = _load(self.name)
        self._place_on(device)
        self._running = threading.Lock()

        self._tokenizer = tokenizer.backend_tokenizer
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        self._tokenizer.encode_special_tokens = True
        self._padding = tokenizer.pad_token_id or 0
        self._unknown = tokenizer.unk_token_id or 0
        self._control_ids = set(tokenizer.all_special_ids) - {tokenizer.unk_token_id}
        sample = self._tokenizer.encode("a")
        text = [at for at, special in enumerate(sample.special_tokens_mask) if not special]
        self._opening, self._closing = sample.ids[: text[0]], sample.ids[text[-1] + 1 :]

        config = self._model.config
        # RoBERTa and its kin reserve two positions, and not every tokenizer states its limit.
        positions = getattr(config, "max_position_embeddings", MAX_WINDOW + 2) - 2
        length = min(positions, tokenizer.model_max_length, MAX_WINDOW)
        self._capacity = length - len(self._opening) - len(self._closing)
        layers = np.arange(1, config.num_hidden_layers + 1)
        self._groups = np.array_split(layers, min(LAYER_GROUPS, len(layers)))
        self.width: int = len(self._groups) * config.hidden_size

    def __call__(self, sentences: Sequence[Sequence[str]]) -> NDArray[np.float32]:
        """Return one row for each word of each sentence, in order."""
        return self._encode(sentences, bfloat16=False)

    def cached(
        self, sentences: Sequence[Sequence[str]], folder: str | os.PathLike[str]
    ) -> NDArray[np.float16]:
        """Return the vectors, less precisely, mapped from a file that the first call writes."""
        key = json.dumps([CACHE_VERSION, self._identity(), [list(words) for words in sentences]])
        path = Path(folder) / f"{hashlib.sha256(key.encode()).hexdigest()[:32]}.npy"
        with suppress(OSError, ValueError, EOFError):  # Absent or damaged: write it anew.
            return np.load(path, mmap_mode="r")
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with replace_on_success(path) as file:
                self._write(sentences, file)
        except OSError as error:
            raise InputError(f"{folder}: cannot cache the encoder's vectors: {error}") from error
        return np.load(path, mmap_mode="r")

    def _identity(self) -> list[object]:
        """The name, and for a folder its files' ages, since fine-tuning rewrites them in place."""
        if not os.path.isdir(self.name):
            return [self.name]
        files = sorted(file for pattern in HUB_FILES for file in Path(self.name).glob(pattern))
        return [os.path.realpath(self.name), *(file.stat().st_mtime_ns for file in files)]

    def _write(self, sentences: Sequence[Sequence[str]], file: BinaryIO) -> None:
        total = sum(map(len, sentences))
        header = {"descr": "<f2", "fortran_order": False, "shape": (total, self.width)}
        # Emulated bfloat16 is slower than float32. Torch has no public test in all its versions.
        native = getattr(self._torch.cpu, "_is_avx512_bf16_supported", lambda: False)()
        with tqdm(total=total, desc="Encoding", unit=" words", leave=False, disable=None) as bar:
            np.lib.format.write_array_header_1_0(file, header)
            for start in range(0, len(sentences), CACHE_CHUNK_SENTENCES):
                chunk = sentences[start : start + CACHE_CHUNK_SENTENCES]
                vectors = self._encode(chunk, bfloat16=native and self._device.type == "cpu")
                file.write(vectors.astype("<f2").tobytes())
                bar.update(len(vectors))

    def _place_on(self, device: str) -> None:
        torch = self._torch
        try:
            self._device = torch.device(device)
            dtype = torch.float16 if self._device.type == "cuda" else torch.float32
            self._model.to(self._device, dtype).eval().requires_grad_(False)
        except (RuntimeError, AssertionError) as error:
            raise InputError(f"cannot use the device {device!r}: {error}") from error
        if self._device.type == "cpu" and torch.backends.mkldnn.is_available():
            for module in self._model.modules():
                if type(module) is torch.nn.Linear:
                    module.register_forward_pre_hook(_enter_onednn)
                    module.register_forward_hook(_leave_onednn)

    def _encode(self, sentences: Sequence[Sequence[str]], bfloat16: bool) -> NDArray[np.float32]:
        torch = self._torch
        windows: list[_Window] = []
        total = 0
        for sentence in sentences:
            windows += self._windows(sentence, total)
            total += len(sentence)
        budget = BATCH_SUBWORDS.get(self._device.type, BATCH_SUBWORDS["cpu"])
        vectors = np.zeros((total, self.width), np.float32)
        with torch.inference_mode(), torch.autocast("cpu", torch.bfloat16, enabled=bfloat16):
            for batch in _batches(windows, budget):
                words, sums = self._pool(batch, self._run(batch))
                vectors[words] += sums
        return vectors

    def _subwords(self, text: str) -> list[int]:
        """Between one and MAX_SUBWORDS_PER_WORD ids, none of them a control token."""
        text = _SURROGATE.sub("\ufffd", text)
        ids = self._tokenizer.encode(text, add_special_tokens=False).ids
        if not self._control_ids.isdisjoint(ids):
            # SentencePiece vocabularies hold "<s>" as an ordinary piece too, so spell it out.
            ids = self._tokenizer.encode(" ".join(text), add_special_tokens=False).ids
        if len(ids) > MAX_SUBWORDS_PER_WORD:
            half = MAX_SUBWORDS_PER_WORD // 2
            ids = ids[:half] + ids[-half:]
        return ids or [self._unknown]

    def _windows(self, sentence: Sequence[str], first_word: int) -> Iterator[_Window]:
        ids: list[int] = []
        words: list[int] = []
        shares: list[float] = []
        for word, text in enumerate(_spaced(sentence), first_word):
            subwords = self._subwords(text)
            ids += subwords
            words += [word] * len(subwords)
            shares += [1 / len(subwords)] * len(subwords)
        for seen, kept in _spans(len(ids), self._capacity):
            first = len(self._opening) + kept.start - seen.start
            framed = self._opening + ids[seen] + self._closing
            yield _Window(framed, first, words[kept], shares[kept])

    def _run(self, batch: list[_Window]) -> Sequence[Tensor]:
        """The embeddings and every layer's states, each [windows, positions, hidden]."""
        longest = len(batch[0].ids)
        ids = [window.ids + [self._padding] * (longest - len(window.ids)) for window in batch]
        mask = [[1] * len(window.ids) + [0] * (longest - len(window.ids)) for window in batch]
        # Transformers installs hooks to collect the states and promises no thread safety.
        with self._running:
            return self._model(
                input_ids=self._torch.tensor(ids, device=self._device),
                attention_mask=self._torch.tensor(mask, device=self._device),
                output_hidden_states=True,
            ).hidden_states

    def _pool(
        self, batch: list[_Window], states: Sequence[Tensor]
    ) -> tuple[NDArray[np.int64], NDArray[np.float32]]:
        """The words of a batch, and what the batch adds to the vector of each."""
        torch = self._torch
        _, longest, hidden = states[0].shape
        rows = [
            number * longest + window.first + at
            for number, window in enumerate(batch)
            for at in range(len(window.words))
        ]
        means = [
            sum(torch.layer_norm(states[layer].float(), (hidden,)) for layer in group) / len(group)
            for group in self._groups
        ]
        subwords = torch.cat(means, dim=-1).flatten(0, 1)[rows]
        shares = subwords.new_tensor([share for window in batch for share in window.shares])
        owners = [word for window in batch for word in window.words]
        words, slots = np.unique(owners, return_inverse=True)
        sums = subwords.new_zeros(len(words), self.width)
        sums.index_add_(0, torch.from_numpy(slots).to(self._device), subwords * shares[:, None])
        return words, sums.cpu().numpy()


def _spaced(sentence: Sequence[str]) -> Iterator[str]:
    """Each word, after a space where running text would have one: byte-level encoders see it."""
    joined = quoting = False
    for at, word in enumerate(sentence):
        if word == '"':
            # A quotation may have begun in an earlier sentence.
            quoting = not quoting and at < len(sentence) - 1
        closes = _JOINS_LEFT.fullmatch(word) or (word == '"' and not quoting)
        yield word if joined or closes else " " + word
        joined = bool(_JOINS_RIGHT.fullmatch(word)) or (word == '"' and quoting)


def _spans(length: int, capacity: int) -> Iterator[tuple[slice, slice]]:
    """Overlapping windows, each with the part of it to keep. The kept parts tile the length."""
    margin = capacity // 4
    done = 0
    while done < length:
        start = max(0, min(done - margin, length - capacity))
        stop = min(start + capacity, length)
        kept_stop = length if stop == length else stop - margin
        yield slice(start, stop), slice(done, kept_stop)
        done = kept_stop


def _batches(windows: list[_Window], budget: int) -> Iterator[list[_Window]]:
    """Windows of like length, longest first, at most `budget` subwords with the padding."""
    windows = sorted(windows, key=lambda window: -len(window.ids))
    start = 0
    while start < len(windows):
        size = max(1, budget // len(windows[start].ids))
        yield windows[start : start + size]
        start += size


def _enter_onednn(_module: object, inputs: tuple[Tensor]) -> Tensor:
    """Send a float32 product to oneDNN: torch's default, MKL, is half as fast on AMD."""
    import torch

    # Autocast reaches oneDNN by itself.
    return inputs[0] if torch.is_autocast_enabled("cpu") else inputs[0].to_mkldnn()


def _leave_onednn(_module: object, _inputs: object, output: Tensor) -> Tensor:
    return output.to_dense()


@contextmanager
def _quiet(transformers: Any) -> Iterator[None]:
    """Hide the progress bars, the load report and the hub's retry warnings."""
    settings, hub_logger = transformers.logging, logging.getLogger("huggingface_hub")
    verbosity, hub_level = settings.get_verbosity(), hub_logger.level
    had_bars = settings.is_progress_bar_enabled()
    settings.set_verbosity(logging.CRITICAL)
    hub_logger.setLevel(logging.CRITICAL)
    settings.disable_progress_bar()
    try:
        yield
    finally:
        settings.set_verbosity(verbosity)
        hub_logger.setLevel(hub_level)
        if had_bars:
            settings.enable_progress_bar()


def _load(name: str) -> tuple[Any, Any]:
    """The tokenizer and the model: from a folder, else the hub's cache, else the hub.

    Transformers only ever sees a folder. Given a hub name it would use the network on every
    load, and ask the hub to convert weights that are not safetensors.
    """
    from huggingface_hub import hf_hub_download, snapshot_download

    if os.path.isdir(name):
        return _load_folder(name, name)
    with suppress(OSError, ValueError, ModelError):  # Not in the cache, or only in part.
        config = hf_hub_download(name, "config.json", local_files_only=True)
        return _load_folder(os.path.dirname(config), name)
    print(f"Downloading the encoder {name}; later runs use the cached copy", file=sys.stderr)
    try:
        folder = snapshot_download(name, allow_patterns=HUB_FILES, ignore_patterns=["*/*"])
    except Exception as error:  # The hub passes on whatever its HTTP client raises.
        raise ModelError(
            f"{name}: this encoder is not a folder, is not in the Hugging Face cache and could not "
            f"be downloaded. Check the name and the network. ({_first_line(error)})"
        ) from error
    return _load_folder(folder, name)


def _load_folder(folder: str, name: str) -> tuple[Any, Any]:
    from transformers import AutoModel, AutoTokenizer

    def unusable(cause: str) -> ModelError:
        return ModelError(f"{name}: cannot use this encoder: {cause}")

    if not os.path.isfile(os.path.join(folder, "config.json")):
        raise unusable("it has no config.json")
    if not any(Path(folder).glob("*.safetensors")):
        raise unusable("it has no safetensors weights, and other formats can run code")
    local: dict[str, Any] = {"local_files_only": True, "trust_remote_code": False}
    try:
        model, report = AutoModel.from_pretrained(
            folder, use_safetensors=True, output_loading_info=True, **local
        )
        tokenizer = AutoTokenizer.from_pretrained(folder, **local)
    except Exception as error:  # Tokenizers raises plain Exception on a damaged file.
        raise unusable(_first_line(error)) from error
    # Transformers fills in missing weights at random, and a missing vocabulary with an empty one.
    if missing := sorted(key for key in report["missing_keys"] if "pooler" not in key):
        raise unusable(f"its weights lack {missing[0]}")
    if not tokenizer.is_fast or len(tokenizer) <= len(tokenizer.all_special_ids):
        raise unusable("it has no tokenizer.json")
    if len(tokenizer) > model.config.vocab_size:
        raise unusable("its tokenizer has more subwords than its weights")
    if model.config.is_encoder_decoder:
        raise unusable("it is an encoder-decoder model; choose one like BERT or RoBERTa")
    return tokenizer, model


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0] or type(error).__name__
