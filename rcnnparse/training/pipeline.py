"""The stages of training in order, for one language or many."""

from dataclasses import replace
from functools import partial

from rcnnparse.model.model import Model
from rcnnparse.model.search import Search
from rcnnparse.model.sections import from_sections, to_sections
from rcnnparse.training.background import in_background
from rcnnparse.training.checkpoints import Checkpoints, digest
from rcnnparse.training.components.parts import Parts
from rcnnparse.training.data.dev import DevSet
from rcnnparse.training.data.language import Language
from rcnnparse.training.job import Job
from rcnnparse.training.log import counted, note
from rcnnparse.training.network.stages import train_network
from rcnnparse.training.tuning import reports
from rcnnparse.training.tuning.tuner import calibrated, pooled_searches, tune

# The parts of a model that come from the trees, as against what is settled on dev.
_LEARNT_PARTS = (
    "tagger", "linear", "labeller", "network", "vectors", "morphology", "grammar", "markers",
)  # fmt: skip


def train_models(job: Job, checkpoints: Checkpoints) -> list[Model]:
    """One for each of the job's languages."""
    job = replace(job, languages=[_with_silver(each, job, checkpoints) for each in job.languages])
    models = _tuned(job, _trained(job, checkpoints), checkpoints)
    for language, model in zip(job.languages, models, strict=True):
        reports.report(language, model)
    if not (starts := [each.start for each in job.languages if each.start]):
        return models
    if reports.got_worse(job.languages, starts, models):
        checkpoints.is_kept = True
        note(
            "Training made dev clearly worse, so the starting model is saved unchanged. "
            f"The fine-tuned one is {checkpoints.path('tuned', '*')}"
        )
        return starts
    if (language := job.languages[0]).later:
        note("Training again with the sentences that were set aside, so that all take effect")
        whole = replace(language, train=[*language.train, *language.later], later=())
        [(again, _)] = _trained(replace(job, languages=[whole]), checkpoints, shows_dev=False)
        learnt = {name: getattr(again, name) for name in _LEARNT_PARTS}
        about = {**models[0].about, "training": again.about["training"]}
        models = [replace(models[0], **learnt, about=about)]
    for language, model in zip(job.languages, models, strict=True):
        reports.report_forgetting(language, model)
    return models


def _with_silver(language: Language, job: Job, checkpoints: Checkpoints) -> Language:
    if not any(each.teacher for each in language.silver):
        return language
    parsed = [s.parsed(checkpoints, job.device, job.config.run.workers) for s in language.silver]
    return replace(language, silver=parsed)


def _trained(
    job: Job, checkpoints: Checkpoints, shows_dev: bool = True
) -> list[tuple[Model, DevSet]]:
    """Each model with all its weights but not tuned, and dev as that model sees it."""
    parts = [Parts(job, language, checkpoints) for language in job.languages]
    gold = sum(each.gold.batch.word_count for each in job.languages)
    silver = sum(each.examples.batch.word_count for each in job.languages) - gold
    note(f"Training on {counted(gold, 'gold word')}{f' and {silver:,} silver ones' * (silver > 0)}")
    network = partial(train_network, job, parts[0], checkpoints, shows_dev)
    # Morphology follows the perceptrons. Only the context network needs none of these to learn.
    tasks = [task for each in parts for task in (each.morphology, each.tokenizer)]
    with in_background(tasks, job.config.run.workers):
        trained = network() if job.network == "context" else None
    vectors, networks = trained or network()
    return [(own.model(n, vectors), dev) for own, (n, dev) in zip(parts, networks, strict=True)]


def _tuned(job: Job, untuned: list[tuple[Model, DevSet]], checkpoints: Checkpoints) -> list[Model]:
    keys = [
        digest(*to_sections(model), dev.examples.tensors(), language.init and language.init.digest)
        for language, (model, dev) in zip(job.languages, untuned, strict=True)
    ]
    searches = untuned[0][0].searches
    if count := job.config.tuning.pooled_languages:
        pool = untuned[:: -(-len(untuned) // count)]
        header, _ = checkpoints.stage(
            "searches", digest(keys), lambda: ({"all": list(map(vars, pooled_searches(pool)))}, {})
        )
        searches = tuple(Search(**settings) for settings in header["all"])

    def tuned(language: Language, model: Model, dev: DevSet, key: str) -> Model:
        settle = tune if language.config.tuning.full else calibrated
        model = replace(model, searches=searches)
        saved = checkpoints.stage(
            "tuned", digest(key, searches), lambda: to_sections(settle(model, dev, language.start))
        )
        return from_sections(*saved)

    tasks = [
        partial(tuned, language, *each, key)
        for language, each, key in zip(job.languages, untuned, keys, strict=True)
    ]
    with in_background(tasks, min(job.config.run.workers, len(tasks))):
        pass
    return [task() for task in tasks]
