"""From words to an encoder's inputs, and from its layers to the groups of a word's vector."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from rcnnparse.pretrained.hub import Files

LAYER_GROUPS = 3
STATES_EPSILON = 1e-5  # for normalising each layer's states
MAX_SUBWORDS_PER_WORD = 16
MAX_WINDOW = 512
NOBODY = -1
_REMEMBERED_WORDS, _REMEMBERED_LENGTH = 50_000, 40

_SURROGATE = re.compile("[\ud800-\udfff]")


class Window(NamedTuple):
    """One input of the encoder, and what share of each position goes to which word."""

    ids: list[int]
    words: list[int]  # NOBODY where a position gives only context
    shares: list[float]


def layer_groups(files: Files, depth: int, layers: int | None) -> list[list[int]]:
    """The lowest `layers` of `depth` layers, split into a lower, a middle and an upper group."""
    kept = depth if layers is None else layers
    if not 1 <= kept <= depth:
        raise files.unusable(f"it has {depth} layers, so {kept} cannot be kept")
    return [group.tolist() for group in np.array_split(range(kept), min(LAYER_GROUPS, kept))]


class Subwords:
    """Wraps a `tokenizers.Tokenizer`. `config` holds the encoder's settings."""

    def __init__(self, files: Files, tokenizer: Any, config: dict[str, Any]) -> None:
        self.tokenizer = tokenizer
        tokenizer.no_padding()
        tokenizer.no_truncation()
        tokenizer.encode_special_tokens = True
        added, size = tokenizer.get_added_tokens_decoder(), tokenizer.get_vocab_size(False)
        special = {token.content: number for number, token in added.items() if token.special}
        if size <= len(special):
            raise files.unusable("it has no tokenizer.json")
        if max([size - 1, *added]) >= config["vocab_size"]:
            raise files.unusable("its tokenizer has more subwords than its weights")
        settings = files.settings("tokenizer_config.json")
        names = [settings.get("unk_token"), "<unk>", "[UNK]"]
        unknown = [special[name] for name in names if isinstance(name, str) and name in special]
        self._unknown = unknown[0] if unknown else 0
        self._control_ids = set(special.values()) - set(unknown)
        self._is_sentencepiece = type(tokenizer.model).__name__ == "Unigram"
        sample = tokenizer.encode("a")
        text = [at for at, is_special in enumerate(sample.special_tokens_mask) if not is_special]
        self._opening, self._closing = sample.ids[: text[0]], sample.ids[text[-1] + 1 :]
        # RoBERTa and its kin reserve two positions. An absent or negative limit is none.
        limits = (config.get("max_position_embeddings"), 2), (settings.get("model_max_length"), 0)
        lengths = [int(n) - reserved for n, reserved in limits if n is not None and n >= 0]
        self._capacity = min([MAX_WINDOW, *lengths]) - len(self._opening) - len(self._closing)
        if self._capacity < 1:
            raise files.unusable("its inputs are too short")
        self._remembered = lru_cache(_REMEMBERED_WORDS)(self._split)

    def windows(self, sentences: Sequence[Sequence[str]], joins: bool) -> Iterator[Window]:
        """The words come with their spaces, and are numbered through. `joins` is as in `ids`."""
        word = 0
        for sentence in sentences:
            ids: list[int] = []
            words: list[int] = []
            shares: list[float] = []
            for text in sentence:
                subwords = self.ids(text, joins)
                ids += subwords
                words += [word] * len(subwords)
                shares += [1 / len(subwords)] * len(subwords)
                word += 1
            for seen, kept in spans(len(ids), self._capacity):
                before = len(self._opening) + kept.start - seen.start
                after = len(self._closing) + seen.stop - kept.stop
                yield Window(
                    self._opening + ids[seen] + self._closing,
                    [NOBODY] * before + words[kept] + [NOBODY] * after,
                    [0.0] * before + shares[kept] + [0.0] * after,
                )

    def arbitrary_windows(self) -> list[Window]:
        """A fixed sample of common subwords, on which to measure the layers' inputs."""
        size = self.tokenizer.get_vocab_size(False)
        ids = [(1000 + 7919 * at % 19_000) % size for at in range(112)]
        length = min(14, self._capacity)
        framed = (self._opening + ids[at:][:length] + self._closing for at in range(0, 112, 14))
        return [Window(each, [NOBODY] * len(each), [0.0] * len(each)) for each in framed]

    def ids(self, text: str, joins: bool = False) -> list[int]:
        """Between one and MAX_SUBWORDS_PER_WORD ids, none of them a control token.

        SentencePiece puts a space before any text. With `joins`, a word that has none gets none.
        """
        return (self._remembered if len(text) <= _REMEMBERED_LENGTH else self._split)(text, joins)

    def _split(self, text: str, joins: bool) -> list[int]:
        text = _SURROGATE.sub("\ufffd", text)
        if joins and self._is_sentencepiece and not text.startswith(" "):
            normalizer = self.tokenizer.normalizer
            normal = normalizer.normalize_str(text) if normalizer else text
            ids = [piece.id for piece in self.tokenizer.model.tokenize("▁".join(normal.split()))]
        else:
            ids = self.tokenizer.encode(text, add_special_tokens=False).ids
        if not self._control_ids.isdisjoint(ids):
            # SentencePiece vocabularies hold "<s>" as an ordinary piece too, so spell it out.
            ids = self.tokenizer.encode(" ".join(text), add_special_tokens=False).ids
        if len(ids) > MAX_SUBWORDS_PER_WORD:
            half = MAX_SUBWORDS_PER_WORD // 2
            ids = ids[:half] + ids[-half:]
        return ids or [self._unknown]


def spans(length: int, capacity: int) -> Iterator[tuple[slice, slice]]:
    """Overlapping windows, each with the part of it to keep. The kept parts tile the length."""
    margin = capacity // 4
    done = 0
    while done < length:
        start = max(0, min(done - margin, length - capacity))
        stop = min(start + capacity, length)
        kept_stop = length if stop == length else stop - margin
        yield slice(start, stop), slice(done, kept_stop)
        done = kept_stop
