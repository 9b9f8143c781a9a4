"""A teacher's parses of raw text, as further examples. They are model-labelled."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
from tqdm import tqdm

from rcnnparse.errors import InputError
from rcnnparse.parsing.pipeline import Pipeline
from rcnnparse.rerank.arrays import Tensors
from rcnnparse.sentence import Sentence
from rcnnparse.streams import batched
from rcnnparse.training.checkpoints import Checkpoints
from rcnnparse.training.examples import Examples, joined
from rcnnparse.training.log import counted, note
from rcnnparse.training.treebank import GoldTree

CHECKPOINT_WORDS = 20_000
LONGEST_TAUGHT = 100  # words; what is longer is mostly a list, or several sentences
# Gold trees are repeated in an epoch until they make up about this share of it.
GOLD_SHARE, MOST_GOLD_REPEATS = 0.25, 4


@dataclass(frozen=True)
class Lessons:
    """A teacher, and the files that it is to parse."""

    teacher: Pipeline
    teacher_digest: str
    files: list[Path]
    encoding: str | None

    def fingerprint(self) -> bytes:
        digest = hashlib.sha256(repr((self.teacher_digest, self.encoding)).encode())
        for path in self.files:
            with path.open("rb") as file:
                while block := file.read(1 << 20):
                    digest.update(block)
        return digest.digest()

    def sentences(self, excluded: Iterable[Sentence]) -> Iterator[Sentence]:
        """The text as the teacher splits it, with nothing twice and nothing that is `excluded`."""
        seen = {hash(sentence.tokens) for sentence in excluded}
        total, before = sum(path.stat().st_size for path in self.files), 0
        bad = []
        with tqdm(None, "Teacher", total, False, unit="B", unit_scale=True, disable=None) as bar:

            def progress(done: int, _size: int | None) -> None:
                bar.update(before + done - bar.n)

            for path in self.files:
                read = self.teacher.tokenizer.read_batches
                for batch in read(path, encoding=self.encoding, progress=progress):
                    for item in batch:
                        if not isinstance(item, Sentence):
                            bad += [str(item.error)] * item.first
                        elif len(item) <= LONGEST_TAUGHT and hash(item.tokens) not in seen:
                            seen.add(hash(item.tokens))
                            yield item
                before += path.stat().st_size
        if bad:
            note(f"Skipped {counted(len(bad), 'bad sentence')} of the text; the first: {bad[0]}")

    def parsed(self, sentences: list[Sentence]) -> list[GoldTree]:
        return [
            GoldTree.of(
                replace(
                    sentence, upos=_tags(tree.upos), xpos=_tags(tree.xpos), lemmas=tree.lemmas,
                    feats=tree.feats,
                ),
                tree.heads,
                tree.labels,
            )
            for sentence, tree in zip(sentences, self.teacher.parse_many(sentences), strict=True)
        ]  # fmt: skip


def text_files(source: Path) -> list[Path]:
    """The file, or the folder's files at any depth, but for hidden ones."""
    if source.is_file():
        return [source]
    if not source.is_dir():
        raise InputError(f"{source}: no such file or folder of text")
    found = [
        path
        for path in sorted(source.rglob("*"))
        if path.is_file() and not any(p.startswith(".") for p in path.relative_to(source).parts)
    ]
    if not found:
        raise InputError(f"{source}: the folder has no files of text")
    return found


def with_lessons(
    gold: Examples,
    lessons: Lessons,
    excluded: Iterable[Sentence],
    as_examples: Callable[[list[GoldTree]], Examples],
    checkpoints: Checkpoints,
) -> Examples:
    """The gold examples, and then the teacher's."""

    def taught(sentences: list[Sentence]) -> Tensors:
        return as_examples(lessons.parsed(sentences)).tensors()

    parts = [
        checkpoints.stage(f"taught{number}", partial(taught, sentences))
        for number, sentences in enumerate(
            batched(lessons.sentences(excluded), len, CHECKPOINT_WORDS)
        )
    ]
    words = sum(len(part["heads"]) for part in parts)
    if not words:
        raise InputError(f"{lessons.files[0]}: the text has no new sentence to learn from")
    wanted = GOLD_SHARE / (1 - GOLD_SHARE) * words / gold.batch.word_count
    repeats = int(np.clip(round(wanted), 1, MOST_GOLD_REPEATS))
    note(f"The teacher parsed {words:,} words; each gold tree counts {counted(repeats, 'time')}")
    return joined([replace(gold, repeats=gold.repeats * repeats).tensors(), *parts])


def _tags(tags: tuple[str, ...]) -> tuple[str | None, ...]:
    return tuple(None if tag == "_" else tag for tag in tags)
