"""Any encoder that transformers can load: for training, CUDA and uncommon architectures."""

import logging
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
import transformers
from torch import Tensor

from rcnnparse.arrays import Array, Tensors
from rcnnparse.devices import device_errors, torch_device
from rcnnparse.pretrained.adapters import Merger, adapter_name
from rcnnparse.pretrained.hub import Files
from rcnnparse.pretrained.subwords import NOBODY, STATES_EPSILON, Subwords, Window, layer_groups
from rcnnparse.pretrained.weights import fingerprint

BATCH_SUBWORDS = {"cpu": 512, "cuda": 16384}

# Loading changes the global logging settings of transformers, then restores them.
_LOADING = threading.Lock()


class TorchEncoder:
    def __init__(self, files: Files, layers: int | None, adapters: Tensors, device: str) -> None:
        self.device = torch_device(device)
        with _LOADING, _quiet():
            tokenizer, self._model, self._groups = _load(files, layers, self.device)
        config = self._model.config
        self.depth: int = config.num_hidden_layers
        self.width: int = len(self._groups) * config.hidden_size
        sizes = {n: getattr(config, n, None) for n in ("vocab_size", "max_position_embeddings")}
        self.subwords = Subwords(files, tokenizer.backend_tokenizer, sizes)
        self._padding = tokenizer.pad_token_id or 0
        self._model.eval().requires_grad_(False)
        # The pooler is not run, and may be random.
        weights = [w.numpy() for n, w in self._model.named_parameters() if "pooler" not in n]
        self.digest = fingerprint(self.depth, weights, tokenizer.get_vocab())
        dense = [
            module
            for name, module in self._model.named_modules()
            if type(module) is torch.nn.Linear and "pooler" not in name
        ]
        # The layers that can take an adapter, by its name, from the lowest up.
        self.dense_layers = {adapter_name(layer.weight.numpy()): layer for layer in dense}
        merger = Merger(adapters)
        for layer in dense:
            # Not in place: the loaded matrix may be a view of the downloaded file.
            layer.weight.data = torch.from_numpy(merger.merged(layer.weight.numpy()))
            if self.device.type == "cpu" and torch.backends.mkldnn.is_available():
                layer.register_forward_pre_hook(_enter_onednn)
                layer.register_forward_hook(_leave_onednn)
        if merger.unused:
            raise files.changed()
        with device_errors(self.device):
            self._model.to(self.device)
        self._running = threading.Lock()

    def encode(self, windows: Iterable[Window], vectors: Array, _rounds: bool) -> None:
        """Add to the words' `vectors`. CUDA tries half precision first, which can overflow."""
        with device_errors(self.device), torch.inference_mode():
            for batch in self._batches(windows):
                for is_half in (True, False) if self.device.type == "cuda" else (False,):
                    with torch.autocast(self.device.type, torch.float16, enabled=is_half):
                        words, sums = self._pool(batch, self._run(batch))
                    if np.isfinite(found := sums.cpu().numpy()).all():
                        break
                vectors[words] += found

    def differentiable(self, texts: Sequence[Sequence[str]], joins: bool) -> Tensor:
        """The words' vectors on the device, with gradients for whatever hooks are set."""
        vectors = torch.zeros(sum(map(len, texts)), self.width, device=self.device)
        for batch in self._batches(self.subwords.windows(texts, joins)):
            words, sums = self._pool(batch, self._run(batch))
            vectors = vectors.index_add(0, torch.from_numpy(words).to(self.device), sums)
        return vectors

    def _batches(self, windows: Iterable[Window]) -> Iterator[list[Window]]:
        """Windows of like length, longest first, within a budget that counts the padding."""
        ordered = sorted(windows, key=lambda window: -len(window.ids))
        start = 0
        while start < len(ordered):
            size = max(1, BATCH_SUBWORDS[self.device.type] // len(ordered[start].ids))
            yield ordered[start : start + size]
            start += size

    def _run(self, batch: list[Window]) -> Sequence[Tensor]:
        """Every layer's states, each [windows, positions, hidden]."""
        longest = len(batch[0].ids)
        ids = [window.ids + [self._padding] * (longest - len(window.ids)) for window in batch]
        mask = [[1] * len(window.ids) + [0] * (longest - len(window.ids)) for window in batch]
        # Transformers installs hooks to collect the states and promises no thread safety.
        with self._running:
            return self._model(
                input_ids=torch.tensor(ids, device=self.device),
                attention_mask=torch.tensor(mask, device=self.device),
                output_hidden_states=True,
            ).hidden_states[1:]

    def _pool(self, batch: list[Window], states: Sequence[Tensor]) -> tuple[Array, Tensor]:
        """The words of a batch, and what the batch adds to the vector of each."""
        _, longest, hidden = states[0].shape
        kept = [
            (number * longest + at, word, window.shares[at])
            for number, window in enumerate(batch)
            for at, word in enumerate(window.words)
            if word != NOBODY
        ]
        rows, owners, shares = zip(*kept, strict=True)
        normal = [torch.layer_norm(s.float(), (hidden,), eps=STATES_EPSILON) for s in states]
        means = [torch.stack([normal[layer] for layer in group]).mean(0) for group in self._groups]
        subwords = torch.cat(means, dim=-1).flatten(0, 1)[list(rows)]
        words, slots = np.unique(owners, return_inverse=True)
        sums = subwords.new_zeros(len(words), self.width)
        parts = subwords * subwords.new_tensor(shares)[:, None]
        return words, sums.index_add_(0, torch.from_numpy(slots).to(self.device), parts)


def read_config(files: Files) -> Any:
    try:
        config = transformers.AutoConfig.from_pretrained(files.folder, **_LOCAL)
    except Exception as error:  # Transformers has no class of its own.
        raise files.unusable(error) from error
    if config.is_encoder_decoder or not hasattr(config, "num_hidden_layers"):
        raise files.unusable("it is not an encoder alone; choose one like BERT or RoBERTa")
    return config


# Given a hub name, transformers would use the network on every load, and ask the hub to convert
# weights that are not safetensors.
_LOCAL: dict[str, Any] = {"local_files_only": True, "trust_remote_code": False}


def _load(
    files: Files, layers: int | None, device: torch.device
) -> tuple[Any, Any, list[list[int]]]:
    """The tokenizer, the model in float32 whatever the checkpoint has, and the layers' groups."""
    config = read_config(files)
    depth = config.num_hidden_layers
    groups = layer_groups(files, depth, layers)
    # On a CPU, the fused attention's gradient takes seven times as long in bfloat16.
    options = _LOCAL | ({"attn_implementation": "eager"} if device.type == "cpu" else {})
    try:
        if layers is not None and layers < depth:
            for name, value in config.to_dict().items():
                if isinstance(value, list) and len(value) == depth and name != "architectures":
                    setattr(config, name, value[:layers])  # a setting for each layer
            config.num_hidden_layers = layers
        model, report = transformers.AutoModel.from_pretrained(
            files.folder, config=config, use_safetensors=True, output_loading_info=True, **options
        )
        tokenizer = transformers.AutoTokenizer.from_pretrained(files.folder, **_LOCAL)
    except Exception as error:  # Tokenizers raises plain Exception on a damaged file.
        raise files.unusable(error) from error
    # Transformers fills in missing weights at random.
    if missing := sorted(key for key in report["missing_keys"] if "pooler" not in key):
        raise files.unusable(f"its weights lack {missing[0]}")
    if not tokenizer.is_fast:
        raise files.unusable("it has no tokenizer.json")
    return tokenizer, model.float(), groups


@contextmanager
def _quiet() -> Iterator[None]:
    """Hide the progress bars and the load report."""
    settings = transformers.logging
    verbosity, had_bars = settings.get_verbosity(), settings.is_progress_bar_enabled()
    settings.set_verbosity(logging.CRITICAL)
    settings.disable_progress_bar()
    try:
        yield
    finally:
        settings.set_verbosity(verbosity)
        if had_bars:
            settings.enable_progress_bar()


def _enter_onednn(_module: object, inputs: tuple[Tensor]) -> Tensor:
    """Send a float32 product to oneDNN: torch's default, MKL, is half as fast on AMD."""
    # Autocast reaches oneDNN by itself, and adapters in training need plain tensors.
    is_plain = torch.is_autocast_enabled("cpu") or torch.is_grad_enabled()
    return inputs[0] if is_plain else inputs[0].to_mkldnn()


def _leave_onednn(_module: object, _inputs: object, output: Tensor) -> Tensor:
    return output.to_dense()
