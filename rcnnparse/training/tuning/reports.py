"""Scores models on dev, and tells the user."""

from collections.abc import Mapping, Sequence
from itertools import islice
from typing import Any

import numpy as np

from rcnnparse.model.model import Model
from rcnnparse.parsing.pipeline import Pipeline
from rcnnparse.training.data.dev import dev_scores, wrong_arcs
from rcnnparse.training.data.language import Language
from rcnnparse.training.data.treebank import GoldTree
from rcnnparse.training.log import note
from rcnnparse.training.tuning.trials import is_real_gain
from rcnnparse.tree import Tree

_TITLES = {"uas": "UAS", "las": "LAS", "upos": "UPOS", "feats": "UFeats", "lemmas": "Lemmas"}


def report(language: Language, model: Model) -> None:
    """Of many languages, only each one's default search is shown."""
    if model.tokenizer:
        scores = model.about["tokenizer"].items()
        shown = "".join(f", {name} F1 {value:.2f} on dev" for name, value in scores)
        note(language.titled(f"Tokenizer: {model.tokenizer.description}{shown}"))
    else:
        text = (
            "The treebank does not show how its text is spaced (# text, SpaceAfter=No), so the "
            "model will need tokens. For English, --language en gives it rules to split text by."
        )
        note(language.titled(text))
    for search in model.searches[: 1 if language.joint_upos else None]:
        both = model.about["dev_scores"][search.name]
        gold = _shown(model, {name: both["gold_tags"][name] for name in ("uas", "las")})
        text = f"dev {gold} with gold tags; {_shown(model, both['own_tags'])} with own tags"
        note(language.titled(f"{search.name}: {text}"))


def got_worse(languages: Sequence[Language], old: Sequence[Model], new: Sequence[Model]) -> bool:
    """Shows the scores before and after fine-tuning. True if they fell by more than chance."""
    errors: dict[str, list[int]] = {"Before": [], "After": []}
    for language, *models in zip(languages, old, new, strict=True):
        for title, model in zip(errors, models, strict=True):
            trees = _parsed(model, language.dev)
            shown = _shown(model, dev_scores(language.dev, trees))
            note(language.titled(f"{title}: dev {shown} with own tags"))
            errors[title] += map(wrong_arcs, language.dev, trees)
    return is_real_gain(np.array(errors["After"]), np.array(errors["Before"]))


def report_forgetting(language: Language, model: Model) -> None:
    if (replay := language.replay) and (old := list(islice(replay.trees(), replay.held_out))):
        changed = sum(map(wrong_arcs, old, _parsed(model, old))) / sum(len(t.heads) for t in old)
        text = f"On general text, {1 - changed:.1%} of the arcs are still those of {replay.name}"
        note(language.titled(text))


def _parsed(model: Model, gold: Sequence[GoldTree]) -> list[Tree]:
    pipeline = Pipeline("", model, {"max_words": max(len(tree.heads) for tree in gold)})
    requests = (pipeline.requests.from_sentence(tree.sentence, retag=True) for tree in gold)
    return [best for [best] in pipeline.parse_gathered(requests)]


def _shown(model: Model, scores: Mapping[str, Any]) -> str:
    """Without the columns that dev lacks, or that the model does not predict."""
    classes = model.morphology.classes
    has = {"upos": model.inventory.upos, "feats": "feats" in classes, "lemmas": "lemma" in classes}
    titled = ((title, scores.get(name)) for name, title in _TITLES.items() if has.get(name, True))
    return " ".join(f"{title} {value:.2f}" for title, value in titled if value is not None)
