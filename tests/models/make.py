"""Made the models in this folder, and recorded the trees that they gave.

They stand for the files that users have saved. A new model format gets new files beside them;
these stay as they are. Run from the tests folder: python -m models.make
"""

import json
import shutil
import tempfile
from pathlib import Path

import numpy as np
import tiny_treebank

from rcnnparse import Parser
from rcnnparse.model.model import FORMAT_VERSION
from rcnnparse.rerank.networks import NETWORKS

# The second sentence is outside the grammar, and has every kind of character that hashing treats.
SENTENCES = [
    "the old dog saw a cat of the girl in the park .",
    "Near “McCoy’s” 2,024 CAFÉS the books , liked Żółw a",
]
SEARCHES = [
    {"mode": "base", "decoder": "beam"},
    {"mode": "rerank", "decoder": "dp", "alpha": 0.5},
    {"mode": "in-beam", "alpha": 0.5},
]
FIELDS = ["upos", "xpos", "heads", "labels", "base_score", "network_score", "confidence"]
FIELDS += ["lemmas", "feats", "label_confidence"]


def save(name, **options):
    path = Path(__file__).with_name(f"{name}-{FORMAT_VERSION}.safetensors")
    with tempfile.TemporaryDirectory() as folder:
        if name.endswith("vectors"):
            words = sorted({word for forms in tiny_treebank.LEXICON.values() for word in forms})
            vectors = np.random.default_rng(0).normal(size=(len(words), 12)).round(3)
            options["embeddings"] = Path(folder, "vectors.txt")
            np.savetxt(options["embeddings"], np.column_stack([words, vectors]), "%s")
        shutil.copy(tiny_treebank.train(folder, **options), path)
    with path.with_suffix(".jsonl").open("w", encoding="utf-8") as file:
        for settings in SEARCHES:
            for tree in Parser.load(path, **settings).parse_many(map(str.split, SENTENCES)):
                fields = {name: getattr(tree, name) for name in FIELDS}
                record = {"settings": settings, "tokens": tree.tokens, "tree": fields}
                print(json.dumps(record, ensure_ascii=False), file=file)


def main():
    for network in NETWORKS:
        save(network, network=network)
    save("context-vectors", spaced=True, language="xx")


if __name__ == "__main__":
    main()
