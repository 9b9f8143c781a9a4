"""Word vectors in context, from a Hugging Face encoder."""

from __future__ import annotations

import hashlib
import json
import os
import re
import threading
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, NamedTuple

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from rcnnparse.errors import InputError, ModelError
from rcnnparse.extras import require
from rcnnparse.formats.atomic import replace_on_success
from rcnnparse.parsing.devices import device_errors, survive_forks
from rcnnparse.pretrained import hub
from rcnnparse.pretrained.adapters import dense_layers, merge_adapters
from rcnnparse.pretrained.spacing import Spaces, spaced_texts
from rcnnparse.rerank.arrays import Tensors

if TYPE_CHECKING:
    from torch import Tensor

LAYER_GROUPS = 3
MAX_SUBWORDS_PER_WORD = 16
MAX_WINDOW = 512
BATCH_SUBWORDS = {"cpu": 1024, "cuda": 16384}
CACHE_CHUNK_SENTENCES = 1024
CACHE_VERSION = 1  # Raise it whenever the vectors change, so that old files are not reused.

_SURROGATE = re.compile("[\ud800-\udfff]")


class _Window(NamedTuple):
    """One input of the encoder, and what each of its subwords adds to which word."""

    ids: list[int]
    first: int  # The position in `ids` of the subword that `words[0]` and `shares[0]` describe.
    words: list[int]
    shares: list[float]


class TransformerVectors:
    """An encoder, from a hub name or a folder, that gives each word one vector.

    The layers are split into a lower, a middle and an upper group. A word's vector joins the
    three groups' means over their normalised layers and over the word's subwords.

    Only the lowest `layers` layers are loaded, and `revision` names a commit on the hub. The
    `digest` is that of the encoder as downloaded, before any `adapters` change it.
    """

    def __init__(
        self,
        name: str | os.PathLike[str],
        device: str = "cpu",
        layers: int | None = None,
        revision: str | None = None,
        adapters: Tensors | None = None,
    ) -> None:
        self.name = os.fspath(name)
        try:
            self._torch = require("torch", "transformers", f"The encoder {self.name}")
            require("transformers", "transformers", f"The encoder {self.name}")
        except InputError as error:
            raise ModelError(str(error)) from error
        survive_forks()
        tokenizer, self._model, self.revision = hub.load(self.name, layers, revision)
        self.digest = hub.fingerprint(tokenizer, self._model)
        self._layers = dense_layers(self._model)
        self._adapters = adapters or {}
        self.adapters_fit = merge_adapters(self._layers, self._adapters)
        self._place_on(device)
        self._running = threading.Lock()

        self._tokenizer = tokenizer.backend_tokenizer
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        self._tokenizer.encode_special_tokens = True
        self._is_sentencepiece = type(self._tokenizer.model).__name__ == "Unigram"
        self._padding = tokenizer.pad_token_id or 0
        self._unknown = tokenizer.unk_token_id or 0
        self._control_ids = set(tokenizer.all_special_ids) - {tokenizer.unk_token_id}
        sample = self._tokenizer.encode("a")
        text = [at for at, special in enumerate(sample.special_tokens_mask) if not special]
        self._opening, self._closing = sample.ids[: text[0]], sample.ids[text[-1] + 1 :]

        config = self._model.config
        length = _window_length(
            getattr(config, "max_position_embeddings", None), tokenizer.model_max_length
        )
        self._capacity = length - len(self._opening) - len(self._closing)
        if self._capacity < 1:
            raise ModelError(f"{self.name}: cannot use this encoder: its inputs are too short")
        depth = self.depth = config.num_hidden_layers
        self._groups = np.array_split(np.arange(1, depth + 1), min(LAYER_GROUPS, depth))
        self.width: int = len(self._groups) * config.hidden_size

    def __call__(
        self, sentences: Sequence[Sequence[str]], spaces: Spaces | None = None
    ) -> NDArray[np.float32]:
        """Return one row for each word of each sentence, in order."""
        return self._encode(spaced_texts(sentences, spaces), spaces is not None, bfloat16=False)

    def cached(
        self,
        sentences: Sequence[Sequence[str]],
        folder: str | os.PathLike[str],
        spaces: Spaces | None = None,
    ) -> NDArray[np.float16]:
        """Return the vectors, less precisely, mapped from a file that the first call writes."""
        texts, joins = spaced_texts(sentences, spaces), spaces is not None
        changes = [
            hashlib.sha256(a.tobytes()).hexdigest() for _, a in sorted(self._adapters.items())
        ]
        key = json.dumps([CACHE_VERSION, self._identity(), self.digest, *changes, joins, texts])
        path = Path(folder) / f"{hashlib.sha256(key.encode()).hexdigest()[:32]}.npy"
        with suppress(OSError, ValueError, EOFError):  # Absent or damaged: write it anew.
            return np.load(path, mmap_mode="r")
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with replace_on_success(path) as file:
                self._write(texts, joins, file)
        except OSError as error:
            raise InputError(f"{folder}: cannot cache the encoder's vectors: {error}") from error
        return np.load(path, mmap_mode="r")

    def trainable_layers(self) -> dict[str, Any]:
        """The `dense_layers`, from now on in float32, as gradients need."""
        self._model.float()
        return self._layers

    def differentiable(self, sentences: Sequence[Sequence[str]], spaces: Spaces | None) -> Tensor:
        """The vectors as a tensor on the device, with gradients for whatever hooks are set."""
        texts = spaced_texts(sentences, spaces)
        vectors = self._torch.zeros(sum(map(len, texts)), self.width, device=self._device)
        for words, sums in self._pooled(texts, spaces is not None):
            vectors = vectors.index_add(0, self._torch.from_numpy(words).to(self._device), sums)
        return vectors

    def _identity(self) -> list[object]:
        """The name, and for a folder its files' ages, since fine-tuning rewrites them in place."""
        if not os.path.isdir(self.name):
            return [self.name, self.revision]
        files = sorted(file for pattern in hub.HUB_FILES for file in Path(self.name).glob(pattern))
        return [os.path.realpath(self.name), *(file.stat().st_mtime_ns for file in files)]

    def _write(self, sentences: list[list[str]], joins: bool, file: BinaryIO) -> None:
        total = sum(map(len, sentences))
        header = {"descr": "<f2", "fortran_order": False, "shape": (total, self.width)}
        # Emulated bfloat16 is slower than float32. Torch has no public test in all its versions.
        native = getattr(self._torch.cpu, "_is_avx512_bf16_supported", lambda: False)()
        with tqdm(total=total, desc="Encoding", unit=" words", leave=False, disable=None) as bar:
            np.lib.format.write_array_header_1_0(file, header)
            for start in range(0, len(sentences), CACHE_CHUNK_SENTENCES):
                chunk = sentences[start : start + CACHE_CHUNK_SENTENCES]
                vectors = self._encode(chunk, joins, native and self._device.type == "cpu")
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

    def _encode(
        self, sentences: list[list[str]], joins: bool, bfloat16: bool
    ) -> NDArray[np.float32]:
        """The words come with their spaces. `joins` is as in `_subwords`."""
        torch = self._torch
        vectors = np.zeros((sum(map(len, sentences)), self.width), np.float32)
        precision = torch.autocast("cpu", torch.bfloat16, enabled=bfloat16)
        with device_errors(self._device), torch.inference_mode(), precision:
            for words, sums in self._pooled(sentences, joins):
                vectors[words] += sums.cpu().numpy()
        return vectors

    def _pooled(
        self, sentences: list[list[str]], joins: bool
    ) -> Iterator[tuple[NDArray[np.int64], Tensor]]:
        windows: list[_Window] = []
        total = 0
        for sentence in sentences:
            windows += self._windows(sentence, total, joins)
            total += len(sentence)
        budget = BATCH_SUBWORDS.get(self._device.type, BATCH_SUBWORDS["cpu"])
        for batch in _batches(windows, budget):
            yield self._pool(batch, self._run(batch))

    def _subwords(self, text: str, joins: bool = False) -> list[int]:
        """Between one and MAX_SUBWORDS_PER_WORD ids, none of them a control token.

        SentencePiece puts a space before any text. With `joins`, a word that has none gets none.
        """
        text = _SURROGATE.sub("\ufffd", text)
        if joins and self._is_sentencepiece and not text.startswith(" "):
            normalizer = self._tokenizer.normalizer
            normal = normalizer.normalize_str(text) if normalizer else text
            ids = [piece.id for piece in self._tokenizer.model.tokenize("▁".join(normal.split()))]
        else:
            ids = self._tokenizer.encode(text, add_special_tokens=False).ids
        if not self._control_ids.isdisjoint(ids):
            # SentencePiece vocabularies hold "<s>" as an ordinary piece too, so spell it out.
            ids = self._tokenizer.encode(" ".join(text), add_special_tokens=False).ids
        if len(ids) > MAX_SUBWORDS_PER_WORD:
            half = MAX_SUBWORDS_PER_WORD // 2
            ids = ids[:half] + ids[-half:]
        return ids or [self._unknown]

    def _windows(self, sentence: list[str], first_word: int, joins: bool) -> Iterator[_Window]:
        ids: list[int] = []
        words: list[int] = []
        shares: list[float] = []
        for word, text in enumerate(sentence, first_word):
            subwords = self._subwords(text, joins)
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
    ) -> tuple[NDArray[np.int64], Tensor]:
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
        return words, sums


def _window_length(positions: int | None, tokenizer_limit: int | None) -> int:
    """The longest input. A limit that is absent or negative is no limit, as in XLNet."""
    length = MAX_WINDOW
    if positions is not None and positions >= 0:
        length = min(length, positions - 2)  # RoBERTa and its kin reserve two.
    if tokenizer_limit is not None and tokenizer_limit >= 0:
        length = min(length, int(tokenizer_limit))
    return length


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

    # Autocast reaches oneDNN by itself, and adapters in training need plain tensors.
    is_plain = torch.is_autocast_enabled("cpu") or torch.is_grad_enabled()
    return inputs[0] if is_plain else inputs[0].to_mkldnn()


def _leave_onednn(_module: object, _inputs: object, output: Tensor) -> Tensor:
    return output.to_dense()
