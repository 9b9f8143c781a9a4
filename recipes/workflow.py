"""A model's recipe as tasks for doit, which runs a task only if its inputs' content has changed.

    treebanks ─────────────────────────────────────────┐
    text ─► teacher ─► silver ─► augmented, recombined ┼─► train ─► bundle
    vectors, dictionaries, word lists ─────────────────┘

`train` keeps its own stages by content too, the encoder's vectors and the network among them.
"""

import shutil
import subprocess
from collections.abc import Callable, Iterable, Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from inspect import getfile
from pathlib import Path
from typing import Any

import click
from doit.tools import config_changed

from rcnnparse import train
from rcnnparse.model.file import locate
from rcnnparse.model.registry import ACCURATE
from recipes.manifest import BUNDLED, HERE, Table, manifest, texts_of
from recipes.steps import (
    augmentation,
    conventions,
    dictionaries,
    isolated_vectors,
    recombination,
    silver,
    subword_vectors,
    text,
    treebanks,
    word_lists,
)


@dataclass
class Workflow:
    name: str
    recipe: Table
    treebank_folder: Path
    text_folder: Path | None
    work: Path  # this model's own
    device: str
    threads: int
    tasks: list[Table] = field(default_factory=list)

    def plan(self, bundles: bool) -> list[Table]:
        is_joint = "language" not in self.recipe
        data, inputs = self._joint_data() if is_joint else self._one_language_data()
        made = {f"{self.name}.safetensors": self._train(data, inputs)}
        if "replay" in self.recipe:
            made[f"{self.name}.sample.txt.gz"] = self._replay_sample()
        for name, path in made.items() if bundles else ():
            self._add(BUNDLED / name, shutil.copyfile, path, inputs=[path])
        return self.tasks

    def _add(
        self, output: Path | list[Path], step: Callable[..., Any], *arguments: Any,
        inputs: Iterable[Path] = (), facts: Any = None, **machine: Any,
    ) -> None:  # fmt: skip
        """A task that calls `step(*arguments, output, **machine)`.

        It runs again when the arguments, the inputs, the step's module or any further `facts`
        change. How the `machine` is used does not count.
        """
        outputs = output if isinstance(output, list) else [output]

        def act() -> None:
            outputs[0].parent.mkdir(parents=True, exist_ok=True)
            step(*arguments, output, **machine)

        self.tasks.append(
            {
                "name": str(outputs[0]),
                "actions": [act],
                "targets": outputs,
                "file_dep": [*inputs, getfile(step)],
                "uptodate": [config_changed(repr((arguments, facts)))],
            }
        )

    def _treebank(self, joined: str, folder: Path, splits: Sequence[str]) -> dict[str, Path]:
        """The files of those splits that it has. "a+b" joins two treebanks."""
        keys, files = joined.split("+"), {}
        for split in splits:
            found = [p for key in keys for p in treebanks.sources(key, split, self.treebank_folder)]
            if found:
                files[split] = folder / keys[0] / f"{split}.conllu"
                self._add(
                    files[split], treebanks.write, keys, split, self.treebank_folder,
                    self.recipe.get("xpos", True),
                    inputs=[*found, Path(conventions.__file__)],
                    facts=[manifest()["treebanks"][key] for key in keys],
                )  # fmt: skip
        return files

    def _joint_data(self) -> tuple[Table, list[Path]]:
        """A language's first treebank sets its conventions. One that is missing is left out."""
        first, further, extras = (self.work / name for name in ("first", "further", "extras"))
        files: list[Path] = []
        languages, missing = set(), []
        for key in self.recipe["treebanks"]:
            code = key.partition("_")[0].partition("-")[0]
            place = (further, ["train"]) if code in languages else (first, ["train", "dev"])
            if own := self._treebank(key, *place):
                languages.add(code)
                files += own.values()
            else:
                missing.append(key)
        if not files:
            raise click.ClickException(f"{self.treebank_folder} has none of the treebanks")
        if missing:
            click.echo(f"Not in {self.treebank_folder}: {', '.join(missing)}", err=True)
        for code in sorted(languages.intersection(self.recipe["dictionaries"])):
            files.append(self._dictionary(code, extras))
        for code in sorted(languages.intersection(self.recipe["word_lists"])):
            files.append(extras / f"{code}.words.txt")
            self._add(files[-1], word_lists.write, code)
        folders = [f for f in (first, further, extras) if any(f in p.parents for p in files)]
        # `train` reads whole folders, so what an earlier recipe put there must go.
        for path in {p for f in folders for p in f.rglob("*.*") if p.is_file()} - set(files):
            path.unlink()
        return {"train": folders, "dev": None}, files

    def _one_language_data(self) -> tuple[Table, list[Path]]:
        recipe, code = self.recipe, self.recipe["language"]
        data: Table = {"train": [], "dev": [], "language": code}
        with_dev = recipe.get("dev", recipe["treebanks"][:1])
        for key in recipe["treebanks"]:
            splits = ["train", "dev"] if key in with_dev else ["train"]
            own = self._treebank(key, self.work / "treebanks", splits)
            if "train" not in own:
                raise click.ClickException(f"{self.treebank_folder} lacks the treebank {key}")
            for split, path in own.items():
                data[split].append(path)
        inputs = [*data["train"], *data["dev"], *self._texts()]
        data["dev"] = data["dev"] or None
        data["text"] = list(map(str, self._texts()))
        if code in recipe.get("dictionaries", [code]):
            data["dictionary"] = self._dictionary(code, self.work)
        if vectors := recipe.get("vectors"):
            data["embeddings"] = self.work / "vectors.txt"
            step = subword_vectors if "encoders" in vectors else isolated_vectors
            self._add(data["embeddings"], step.write, code, vectors)
        inputs += [data[name] for name in ("dictionary", "embeddings") if name in data]
        if "silver" in recipe:
            data["taught"] = self.work / "silver"
            settings = {"teacher": code + ACCURATE, **recipe["silver"]}
            inputs += self._silver(data["taught"], **settings)
        return data, inputs

    def _texts(self) -> dict[Path, float]:
        if self.text_folder is None:
            raise click.UsageError(f"{self.name} needs --text")
        shares = {self.text_folder / f"{k}.txt.gz": n for k, n in texts_of(self.recipe).items()}
        if not (found := {path: share for path, share in shares.items() if path.is_file()}):
            raise click.ClickException(f"{self.text_folder} has no text such as {min(shares).name}")
        return found

    def _dictionary(self, code: str, folder: Path) -> Path:
        output = folder / f"{code}.dictionary.tsv"
        texts = list(self._texts()) if "text" in self.recipe else []
        modules = [HERE / "steps" / "dictionaries" / f"{name}.py" for name in (code, "sources")]
        self._add(output, dictionaries.write, code, texts, inputs=[*texts, *modules])
        return output

    def _silver(
        self, folder: Path, teacher: str, words: int, augmented: bool, recombined: bool = False
    ) -> list[Path]:
        numbers = range(-(-words // text.PIECE_WORDS))
        pieces = [self.work / "text" / f"{number:03}.txt" for number in numbers]
        parsed = [folder / f"{number:03}.conllu" for number in numbers]
        self._add(pieces, text.write_sample, self._texts(), words, inputs=self._texts())
        weights = Path(locate(teacher)[0])

        def add(output: Path, step: Callable[..., None], source: Path) -> None:
            machine: Table = {"device": self.device, "threads": self.threads}
            self._add(output, step, teacher, source, inputs=[source, weights], **machine)

        files = list(parsed)
        for piece, output in zip(pieces, parsed, strict=True):
            add(output, silver.label, piece)
            if recombined:
                files.append(folder / f"recombined-{output.name}")
                add(files[-1], recombination.label, output)
        if augmented:
            files.append(folder / "augmented.conllu")
            self._add(files[-1], augmentation.write, self.recipe["language"], parsed, inputs=parsed)
        for path in set(folder.glob("*.conllu")) - set(files):
            path.unlink()
        return files

    def _replay_sample(self) -> Path:
        output, texts = self.work / "sample.txt.gz", manifest()["texts"]
        shares = {
            path: share
            for path, share in self._texts().items()
            if texts[path.name.partition(".")[0]].get("shipped")
        }
        words = self.recipe["replay"]["words"]
        self._add(output, text.write_shipped_sample, shares, words, inputs=shares)
        return output

    def _train(self, data: Table, inputs: list[Path]) -> Path:
        output = self.work / f"{self.name}.safetensors"
        self._add(
            output,
            _train,
            self.recipe,
            data,
            inputs=inputs,
            device=self.device,
            workers=self.threads,
        )
        return output


def _train(recipe: Table, data: Table, output: Path, device: str, workers: int) -> None:
    options = dict(data)
    config = deepcopy(recipe.get("config", {}))
    machine = {"workers": workers, "threads": 1 if workers == 1 else None}
    config["run"] = {**machine, **config.get("run", {}), "cache": str(output.with_name("cache"))}
    config.setdefault("data", {})["text"] = options.pop("text", [])
    steps = {name: table for name, table in recipe.items() if name != "config"}
    config["about"] = {"commit": _commit(), "recipe": steps}
    train(**options, **recipe["train"], output=output, config=config, device=device)


def _commit() -> str:
    """With "-dirty" if the code or the recipe has changes that are not committed."""
    command = ["git", "describe", "--always", "--dirty", "--exclude=*"]
    described = subprocess.run(command, cwd=HERE, capture_output=True, text=True)
    return described.stdout.strip() or "unknown"
