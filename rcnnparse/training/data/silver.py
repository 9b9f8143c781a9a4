"""Silver data: trees that a model wrote. Learning a stronger model's is distillation, and learning
the model's own, while it is fine-tuned, is replay, which keeps it from forgetting."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from tqdm import tqdm

from rcnnparse.errors import InputError
from rcnnparse.formats.reading.folders import files_in
from rcnnparse.formats.reading.reader import read
from rcnnparse.formats.writing.atomic import write_file
from rcnnparse.model.collection import is_collection, summaries_in
from rcnnparse.model.file import locate, model_from_bytes, read_model_file, read_whole
from rcnnparse.model.model import Model
from rcnnparse.parsing.pipeline import Pipeline
from rcnnparse.sentence import Sentence
from rcnnparse.streams import batched
from rcnnparse.training.checkpoints import Checkpoints, digest
from rcnnparse.training.data.treebank import GoldTree
from rcnnparse.training.log import counted, note
from rcnnparse.ud.guidelines import relation_of

PART_WORDS = 20_000
LONGEST_SILVER = 100  # words; what is longer is mostly a list, or several sentences
SAMPLES = Path(__file__).parents[2] / "model" / "bundled"
# So much new data holds all that a model needs to know.
SELF_SUFFICIENT_WORDS = 100_000
# Past this share of words with a relation that is new, the data is in another scheme altogether.
OTHER_SCHEME = 0.2


class SavedModel(NamedTuple):
    name: str
    digest: str
    model: Model

    @classmethod
    def load(cls, name: str | os.PathLike[str], code: str | None = None) -> SavedModel:
        """Of a model of many languages, `code` picks its own, or else the general one."""
        path, part = locate(name)[0], name
        if code and is_collection(whole := read_whole(path)):
            part = f"{path}:{code}" if code in summaries_in(path, whole) else path
        _, data = read_model_file(part)
        return cls(os.fspath(name), hashlib.sha256(data).hexdigest(), model_from_bytes(path, data))


@dataclass(frozen=True)
class Silver:
    """Files of trees, or of raw text for a `teacher` to parse."""

    name: str
    files: Sequence[Path]
    teacher: SavedModel | None = None
    encoding: str | None = None  # of raw text
    is_replay: bool = False
    held_out: int = 0  # its first sentences, which are not learnt

    def parsed(self, checkpoints: Checkpoints, device: str, threads: int) -> Silver:
        """As files of trees."""
        if not self.teacher:
            return self
        pipeline = Pipeline(self.name, self.teacher.model, {"device": device})
        files, parts = [], batched(self._split(pipeline), len, PART_WORDS)
        for part in tqdm(parts, "Teacher", leave=False, unit="part", disable=None):
            key = digest(self.teacher.digest, [(s.tokens, s.misc) for s in part])
            files.append(path := checkpoints.path("silver", key, "conllu"))
            if not path.exists():
                trees = pipeline.parse_many(part, threads)
                write_file(path, "".join(tree.to_conllu() for tree in trees).encode())
        return replace(self, files=files, teacher=None)

    def trees(self) -> Iterator[GoldTree]:
        sentences = chain.from_iterable(map(read, self.files))
        return (GoldTree.of(each, *each.gold()) for each in sentences)

    def _split(self, pipeline: Pipeline) -> Iterator[Sentence]:
        bad = []
        for path in self.files:
            batches = pipeline.tokenizer.read_batches(path, encoding=self.encoding)
            for item in chain.from_iterable(batches):
                if isinstance(item, Sentence):
                    if len(item) <= LONGEST_SILVER:
                        yield item
                elif item.first:
                    bad.append(str(item.error))
        if bad:
            note(f"Skipped {counted(len(bad), 'bad sentence')} of the text; the first: {bad[0]}")


def silver_trees(sources: Sequence[Silver], excluded: Iterable[Sentence]) -> Iterator[GoldTree]:
    """With no sentence twice, and none that is `excluded`."""
    seen = {hash(sentence.tokens) for sentence in excluded}
    for source in sources:
        known = len(seen)
        for tree in islice(source.trees(), source.held_out, None):
            if len(tree.heads) <= LONGEST_SILVER and hash(tree.sentence.tokens) not in seen:
                seen.add(hash(tree.sentence.tokens))
                yield tree
        if len(seen) == known:
            raise InputError(f"{source.name}: it gives no new sentence to learn from")


def replay_for(
    init: SavedModel, trees: Sequence[GoldTree], language: str | None, held_out: int
) -> list[Silver]:
    """Nothing if no general text is bundled for the model, or the trees are to replace it all."""
    model = init.model
    code = (model.language or "").partition("-")[0]
    sample = SAMPLES / f"{code}.sample.txt.gz"
    labels = [relation_of(r.label) for r in chain.from_iterable(t.relations for t in trees)]
    known = {"_", *map(relation_of, model.inventory.labels)}
    if (
        not (code.isalpha() and sample.is_file() and model.tokenizer)
        or (language or code).partition("-")[0] != code
        or len(labels) >= SELF_SUFFICIENT_WORDS
        or sum(label not in known for label in labels) > OTHER_SCHEME * len(labels)
    ):
        return []
    return [Silver(init.name, [sample], init, is_replay=True, held_out=held_out)]


def files_of(source: str | os.PathLike[str], kind: str) -> list[Path]:
    """The file, or the folder's files at any depth, but for hidden ones."""
    source = Path(source)
    if source.is_file():
        return [source]
    if not source.is_dir():
        raise InputError(f"{source}: no such file or folder of {kind}")
    found = list(filter(Path.is_file, files_in(source, unreadable=[])))
    if not found:
        raise InputError(f"{source}: the folder has no files of {kind}")
    return found
