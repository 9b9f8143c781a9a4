"""BERT, RoBERTa and XLM-R on the project's own kernels, with no torch."""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any

import numpy as np

from rcnnparse.arrays import Array, Tensors
from rcnnparse.pretrained import derived
from rcnnparse.pretrained.adapters import Merger, adapters_digest
from rcnnparse.pretrained.checkpoint import Checkpoint
from rcnnparse.pretrained.hub import Files
from rcnnparse.pretrained.subwords import STATES_EPSILON, Subwords, Window, layer_groups
from rcnnparse.pretrained.weights import fingerprint, floats
from rcnnparse.rerank.kernels import aligned
from rcnnparse.rerank.transformer import (
    SIZE_UNIT,
    Layer,
    Linear,
    Norm,
    Transformer,
    pack,
    packed_bytes,
)
from rcnnparse.streams import batched

# Positions run at once: enough to pay for fetching the weights, and few enough for the cache.
BATCH_POSITIONS = 192
PACKING_VERSION = 2  # Raise it whenever the derived bytes change.

_LINE = 64  # Each derived part starts on a cache line.
_MODEL_TYPES = "bert", "roberta", "xlm-roberta", "camembert"
_SIZES = (
    "hidden_size", "intermediate_size", "num_attention_heads", "num_hidden_layers", "vocab_size",
    "max_position_embeddings",
)  # fmt: skip


def is_supported(files: Files) -> bool:
    config = files.settings("config.json")
    return (
        config.get("model_type") in _MODEL_TYPES
        and all(isinstance(config.get(size), int) and config[size] > 0 for size in _SIZES)
        and config.get("position_embedding_type", "absolute") == "absolute"
        and not config.get("is_decoder")
        and config["hidden_size"] % (config["num_attention_heads"] * SIZE_UNIT) == 0
        and config.get("hidden_act", "gelu") == "gelu"
        and (files.folder / "tokenizer.json").is_file()
    )


class EightBitEncoder:
    """Threads may share it. With `keep`, the rounded weights are cached for later processes."""

    def __init__(self, files: Files, layers: int | None, adapters: Tensors, keep: bool) -> None:
        if not is_supported(files):
            raise files.unusable("its config.json or tokenizer.json is damaged")
        config = self._config = files.settings("config.json")
        self._groups = layer_groups(files, config["num_hidden_layers"], layers)
        self.depth = self._groups[-1][-1] + 1
        self.width: int = len(self._groups) * config["hidden_size"]
        self.subwords = Subwords(files, _tokenizer(files), config)
        self.checkpoint = Checkpoint(files, config, self.depth)
        self._products = self.checkpoint.products
        sizes = [_LINE]
        for product in self._products:
            sizes += [packed_bytes(len(product.bias), product.inputs), 4 * product.inputs]
        self._ends = np.cumsum([size + -size % _LINE for size in sizes])
        self.variant = [PACKING_VERSION, self.depth, adapters_digest(adapters)]
        data = derived.read(path := derived.path_for(files, self.variant))
        if data is None:
            if files.is_compact:
                raise files.unusable("its compact copy is damaged, or was made for another model")
            merger = Merger(adapters)
            data = self._derived(merger)
            if merger.unused:
                raise files.changed()
            if keep:
                derived.keep(path, data)
        self.rounded = data
        digest, parts = self._parts(data)
        self.digest = digest.tobytes().decode().strip()
        self.checkpoint.release()
        self._transformer = self._assembled(parts, [None] * len(parts))

    def encode(self, windows: Iterable[Window], vectors: Array, rounds: bool) -> None:
        """Add to the words' `vectors`. `rounds` is as for `Checkpoint.embeddings`."""
        for batch in batched(windows, lambda window: len(window.ids), BATCH_POSITIONS):
            self._run(self._transformer, batch, vectors, rounds)

    def _run(
        self, transformer: Transformer, batch: list[Window], vectors: Array, rounds: bool = False
    ) -> None:
        lengths = [len(window.ids) for window in batch]
        ids, words, shares = (list(chain(*column)) for column in zip(*batch, strict=True))
        transformer.encode(
            self.checkpoint.embeddings(ids, lengths, rounds),
            np.cumsum([0, *lengths], dtype=np.int32),
            np.array(words, np.int32),
            np.array(shares, np.float32),
            vectors,
        )

    def _parts(self, data: Array) -> tuple[Array, list[tuple[Array, Array]]]:
        """Views of the derived bytes: the digest, and each product's patches and factors."""
        digest, *parts = np.split(data, self._ends[:-1])
        rows = zip(parts[::2], parts[1::2], self._products, strict=True)
        return digest, [(patches, raw.view(np.float32)[: p.inputs]) for patches, raw, p in rows]

    def _derived(self, merger: Merger) -> Array:
        """A first rounding shows how large each input is, and the second allows for that.

        A few inputs are always huge, whatever the text, so arbitrary subwords will do.
        """
        data = aligned((self._ends[-1],), np.uint8)
        digest, parts = self._parts(data)
        found = fingerprint(self.depth, self.checkpoint.used, self.subwords.tokenizer.get_vocab())
        self.checkpoint.release()
        digest[:] = list(found.ljust(_LINE).encode())
        for (patches, factors), product in zip(parts, self._products, strict=True):
            factors[:] = 1
            patches[:] = pack(floats(np.vstack(product.matrices)), factors)
        squares = [np.zeros(product.inputs, np.float32) for product in self._products]
        sample = self.subwords.arbitrary_windows()
        self._run(self._assembled(parts, squares), sample, np.zeros((0, self.width), np.float32))
        for (patches, factors), product, seen in zip(parts, self._products, squares, strict=True):
            weights = np.vstack([merger.merged(floats(matrix)) for matrix in product.matrices])
            factors[:] = _balancing_factors(seen, weights)
            patches[:] = pack(weights, factors)
        return data

    def _assembled(
        self, parts: list[tuple[Array, Array]], squares: Sequence[Array | None]
    ) -> Transformer:
        rows = zip(parts, self._products, squares, strict=True)
        linears = [Linear(patches, p.bias, factors, seen) for (patches, factors), p, seen in rows]
        epsilon = self._config.get("layer_norm_eps", 1e-12)
        first, *norms = (Norm(gains, bias, epsilon) for gains, bias in self.checkpoint.norms)

        def layer(n: int) -> Layer:
            joined, attended, up, down = linears[4 * n : 4 * n + 4]
            heads = self._config["num_attention_heads"]
            return Layer(heads, joined, attended, norms[2 * n], up, down, norms[2 * n + 1])

        return Transformer(first, [list(map(layer, g)) for g in self._groups], STATES_EPSILON)


def _balancing_factors(input_squares: Array, weights: Array) -> Array:
    """Rounding errs least if each input is as large as its weights (SmoothQuant, Xiao et al. 2023).

    The medians guard against an input that the sample left idle, or that has no weights.
    """
    with np.errstate(all="ignore"):  # Weights that are not finite show in the vectors.
        inputs, columns = (
            squares + 0.5 * np.median(squares) + 1e-12
            for squares in (input_squares, np.square(weights).sum(axis=0))
        )
        return np.sqrt(np.sqrt(columns / inputs))


def _tokenizer(files: Files) -> Any:
    """With the settings that transformers lets tokenizer_config.json override."""
    tokenizers = files.library("tokenizers", "accurate")
    try:
        tokenizer = tokenizers.Tokenizer.from_file(str(files.folder / "tokenizer.json"))
    except Exception as error:  # Tokenizers raises plain Exception on a damaged file.
        raise files.unusable(f"tokenizer.json: {error}") from error
    settings = files.settings("tokenizer_config.json")
    if isinstance(tokenizer.normalizer, tokenizers.normalizers.BertNormalizer):
        tokenizer.normalizer = tokenizers.normalizers.BertNormalizer(
            handle_chinese_chars=settings.get("tokenize_chinese_chars", True),
            strip_accents=settings.get("strip_accents"),
            lowercase=settings.get("do_lower_case", True),
        )
    if isinstance(tokenizer.pre_tokenizer, tokenizers.pre_tokenizers.ByteLevel):
        tokenizer.pre_tokenizer.add_prefix_space = bool(settings.get("add_prefix_space"))
    return tokenizer
