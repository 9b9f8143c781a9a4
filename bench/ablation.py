"""What each part of the context network is worth on dev.

python -m bench.ablation TREEBANK_FOLDER VECTORS.txt
"""

import tempfile
from dataclasses import replace
from pathlib import Path
from statistics import mean

import click
import torch

from rcnnparse import Parser, evaluate, read
from rcnnparse.limits import MAX_WORDS
from rcnnparse.training.recipes import ContextRecipe
from rcnnparse.training.stages import Stages, TrainingJob
from rcnnparse.training.treebank import read_gold


def dev_scores(model: Path, dev: Path, alpha: float | None) -> list[float]:
    """In-beam UAS and LAS with gold tags, then with the model's own."""
    parser, gold = Parser.load(model, mode="in-beam", alpha=alpha), list(read(dev))
    inputs = gold, [sentence.tokens for sentence in gold]
    scores = [evaluate(gold, parser.parse_many(sentences)) for sentences in inputs]
    return [value for each in scores for value in (each.uas, each.las or 0)]


@click.command()
@click.argument("treebank", type=click.Path(exists=True, path_type=Path))
@click.argument("vectors", type=click.Path(exists=True))
@click.option("--epochs", default=7, show_default=True)
@click.option("--seeds", default=2, show_default=True)
def main(treebank: Path, vectors: str, epochs: int, seeds: int) -> None:
    files = treebank / "train.conllu", treebank / "dev.conllu"
    train, dev = (read_gold(path, None, None, MAX_WORDS) for path in files)
    whole = TrainingJob(train, dev, ContextRecipe(), embeddings=vectors, epochs=epochs)
    variants = {
        "Whole network": whole,
        "Without the recursive terms": replace(whole, recipe=ContextRecipe(recursive=False)),
        "Without pretrained vectors": replace(whole, embeddings=None),
    }
    print(
        "| Network | Base score | Gold tags UAS | LAS | Own tags UAS | LAS |\n" + "|---" * 6 + "|"
    )
    with tempfile.TemporaryDirectory() as folder:
        for name, job in variants.items():
            models = [Path(folder, f"{seed}.safetensors") for seed in range(seeds)]
            for seed, model in enumerate(models):
                stages = Stages(
                    replace(job, seed=seed), Path(folder, "stages"), False, torch.device("cpu")
                )
                stages.save(model)
            for mixed, alpha in (("with", None), ("without", 1.0)):
                runs = [dev_scores(model, files[1], alpha) for model in models]
                cells = " | ".join(f"{mean(column):.2f}" for column in zip(*runs, strict=True))
                print(f"| {name} | {mixed} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
