"""Train the two peers on DATA_FOLDER/treebanks/en_ewt, with no pretrained vectors.

Each takes about an hour on one core. They go to DATA_FOLDER/peers, where `python -m bench`
looks for them, unless OUTPUT names another folder.
"""

import shutil
import tempfile
import time
from pathlib import Path
from typing import Any

import click

from rcnnparse.sentence import Sentence

from .harness import benchmark, data_argument, limit_option, read_split
from .systems import PEER_FILES, SPACY, UDPIPE, udpipe_sentence

_UDPIPE_OPTIONS = "embedding_xpostag=20;embedding_feats=0;use_gold_tags=1"
_SPACY_OPTIONS = {
    "corpora.train.gold_preproc": True,
    "corpora.dev.gold_preproc": True,
    "components.parser.min_action_freq": 1,
}
_SPACY_STEPS_PER_EVALUATION = 400


@click.command(help=__doc__)
@data_argument
@click.argument("output", required=False, type=click.Path(file_okay=False, path_type=Path))
@limit_option
@click.option(
    "--spacy-steps",
    type=click.IntRange(1),
    default=7200,
    show_default=True,
    help="The most steps; it stops sooner on a plateau, and keeps its best on dev.",
)
@benchmark
def main(data_folder: Path, output: Path | None, limit: int | None, spacy_steps: int) -> None:
    output = output or data_folder / "peers"
    train, dev = (read_split(data_folder, split, limit) for split in ("train", "dev"))
    paths = {peer: output / name for peer, name in PEER_FILES.items()}
    for path in paths.values():
        if path.exists():
            raise click.ClickException(f"{path}: already exists")
    output.mkdir(parents=True, exist_ok=True)
    start = time.process_time()
    _train_udpipe(train, dev, paths[UDPIPE])
    middle = time.process_time()
    _train_spacy(train, dev, paths[SPACY], spacy_steps)
    for peer, seconds in {UDPIPE: middle - start, SPACY: time.process_time() - middle}.items():
        click.echo(f"{peer}: {seconds / 60:.1f} CPU minutes, saved as {paths[peer]}")


def _train_udpipe(train: list[Sentence], dev: list[Sentence], path: Path) -> None:
    """A parser alone, which reads gold UPOS and XPOS."""
    from ufal import udpipe

    def treebank(sentences: list[Sentence]) -> Any:
        result = udpipe.Sentences()
        for sentence in sentences:
            tree = udpipe_sentence(sentence)
            for word, arc in enumerate(zip(sentence.gold()[0], sentence.label_cells, strict=True)):
                tree.setHead(word + 1, *arc)
            result.append(tree)
        return result

    error = udpipe.ProcessingError()
    model = udpipe.Trainer.train(
        "morphodita_parsito", treebank(train), treebank(dev), "none", "none", _UDPIPE_OPTIONS, error
    )
    if error.occurred():
        raise click.ClickException(f"{UDPIPE}: {error.message}")
    path.write_bytes(model)


def _train_spacy(train: list[Sentence], dev: list[Sentence], path: Path, steps: int) -> None:
    """A tagger and a parser, as `spacy init config --optimize efficiency` sets them up."""
    from spacy.cli.init_config import init_config
    from spacy.cli.train import train as run_training

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        config = init_config(lang="en", pipeline=["tagger", "parser"], optimize="efficiency")
        config.to_disk(folder / "config.cfg")
        overrides = _SPACY_OPTIONS | {
            "paths.train": _save_docs(train, folder / "train.spacy"),
            "paths.dev": _save_docs(dev, folder / "dev.spacy"),
            "training.max_steps": steps,
            "training.eval_frequency": _SPACY_STEPS_PER_EVALUATION,
        }
        run_training(folder / "config.cfg", folder / "runs", overrides=overrides)
        shutil.move(folder / "runs" / "model-best", path)


def _save_docs(sentences: list[Sentence], path: Path) -> str:
    from spacy.tokens import Doc, DocBin
    from spacy.vocab import Vocab

    vocab, docs = Vocab(), DocBin()
    for sentence in sentences:
        heads = [head - 1 if head else word for word, head in enumerate(sentence.gold()[0])]
        labels = ["ROOT" if label == "root" else label for label in sentence.label_cells]
        tags = [tag or "" for tag in sentence.xpos]
        docs.add(Doc(vocab, list(sentence.tokens), tags=tags, heads=heads, deps=labels))
    docs.to_disk(path)
    return str(path)


if __name__ == "__main__":
    main()
