"""Fits a model's features and lemmas: tables, dictionary and perceptrons. It needs no network."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from rcnnparse.arrays import Array
from rcnnparse.decoders.batch import Batch
from rcnnparse.decoders.choices import Choices, Chooser
from rcnnparse.decoders.clauses import Clauses, Role
from rcnnparse.formats.reading.wordlists import Entry
from rcnnparse.model.inventory import Inventory
from rcnnparse.morphology.analyser import NO_MORPHOLOGY, Morphology, speller_of
from rcnnparse.morphology.dictionary import Dictionary
from rcnnparse.morphology.lemmas import Forms, Memory
from rcnnparse.morphology.simplemma_lookup import simplemma_code
from rcnnparse.morphology.speller import JOINER
from rcnnparse.sentence import Sentence
from rcnnparse.training.components.choice_tables import lemma_tables
from rcnnparse.training.components.dictionary import dictionary_tensors, json_tensor, readings_of
from rcnnparse.training.components.feature_tables import (
    agreement_table,
    feats_tables,
    needs_subjects,
    without_unused_features,
)
from rcnnparse.training.components.lemma_conventions import PARTICLE
from rcnnparse.training.components.morphology_classes import OutputClasses
from rcnnparse.training.components.perceptrons import Budget, hiding_chances, with_noise
from rcnnparse.training.components.spelling import Spelling, lists_morphemes, speller_tensors
from rcnnparse.training.components.trusted_lemmas import Use, uses_in, without_non_words
from rcnnparse.training.data.examples import Examples
from rcnnparse.ud.guidelines import relation_of

BUDGET = Budget(16, 20, 3, 200_000, 8, 4_000_000)
# The lemma chooser treats forms this rare as unknown, and so learns the open rules.
FORGOTTEN_COUNT = 2
_ROLES = {
    "nsubj": Role.SUBJECT,
    "csubj": Role.SUBJECT,
    "expl": Role.EXPLETIVE,
    "aux": Role.AUXILIARY,
    "cop": Role.AUXILIARY,
    "mark": Role.MARKER,
    "conj": Role.CONJUNCT,
    "acl": Role.RELATIVE_CLAUSE,
    PARTICLE: Role.PARTICLE,
}
# What a few more sentences cannot show anew.
_INHERITED = "library", "trusts_network", "agreement", "needs_subjects"


def fit_morphology(
    sentences: Sequence[Sentence],
    gold: Examples,
    outputs: OutputClasses,
    inventory: Inventory,
    entries: Sequence[Entry] = (),
    start: Morphology = NO_MORPHOLOGY,
    seed: int = 0,
    budget: Budget = BUDGET,
    library: str | None = None,
    new_language: bool = False,
) -> Morphology:
    """From the `sentences`, which are `gold` as arrays, and a dictionary's `entries`.

    `library` is the language's code, if parsing is to ask simplemma too. For a `new_language`,
    `start` keeps only the features that the sentences have.
    """
    classes, batch = dict(outputs.classes), gold.batch
    roles = roles_of(inventory)
    clauses = Clauses(batch, gold.true_heads, gold.classes, roles)
    # Perceptrons that were trained without trees cannot learn to read them from a few more.
    reads_trees = "roles" in start.tensors or not start.classes
    tensors = {name: start.tensors[name] for name in _INHERITED if name in start.tensors}
    tensors |= {"roles": roles} if reads_trees else {}
    uses = list(uses_in(sentences, outputs.conventions))
    forms = Forms([use.form for use in uses])
    if "lemma" in classes:
        tensors |= _named(_lemma_parts(uses, gold, outputs, inventory, entries, start, seed))
        tensors["conventions"] = json_tensor(outputs.conventions)
        if library and (code := simplemma_code(library)):
            tensors["library"] = np.frombuffer(code.encode(), np.uint8)
    if "feats" in classes:
        cells = classes["feats"] = list(classes["feats"])
        numbers, old = gold.outputs["feats"], start.part("feats")
        if new_language:
            old = without_unused_features(old, cells, numbers)
        dictionary = Morphology({}, tensors, {}).dictionary
        tables = feats_tables(cells, forms, batch, numbers, clauses, dictionary, old)
        tensors |= _named({"feats": tables})
        if new_language or not start.classes:
            tensors["agreement"] = agreement_table(cells, batch, numbers, clauses, inventory)
            if needs_subjects(cells, numbers, clauses):
                tensors["needs_subjects"] = np.ones(1, np.int32)

    olds = {name: chooser.weights for name, chooser in start.choosers.items()}
    blank = {name: budget.table(gold, len(classes[name]), olds.get(name)) for name in classes}
    learner = Morphology(classes, tensors, {name: Chooser(each) for name, each in blank.items()})
    rng, choosers = np.random.default_rng(seed), {}
    for name, chooser in learner.choosers.items():
        if name == "feats":
            tasks = _feats_tasks(learner, forms, batch, gold.outputs[name])
        else:
            tasks = _lemma_tasks(learner, forms, uses, batch, gold.outputs[name])
        for epoch in range(budget.epochs(gold, olds.get(name))):
            choices, right = tasks[epoch % len(tasks)]
            order = rng.permutation(gold.epoch_sentences()).astype(np.int32)
            noisy = with_noise(gold, hiding_chances(batch), rng)
            chooser.learn(noisy, choices, right, clauses if reads_trees else None, order)
        choosers[name] = Chooser(budget.averaged(chooser.weights, gold, olds.get(name)))
    return Morphology(classes, tensors, choosers)


def _named(parts: dict[str, dict[str, Array]]) -> dict[str, Array]:
    return {f"{name}_{key}": array for name, part in parts.items() for key, array in part.items()}


def roles_of(inventory: Inventory) -> Array:
    """For `Clauses`. A lifted relation counts as its plain one."""
    labels = inventory.labels
    roles = [_ROLES.get(each, _ROLES.get(relation_of(each), Role.OTHER)) for each in labels]
    return np.array([*zip(map(labels.index, labels), roles, strict=True)], np.int32)


def _lemma_parts(
    uses: list[Use],
    gold: Examples,
    outputs: OutputClasses,
    inventory: Inventory,
    entries: Sequence[Entry],
    start: Morphology,
    seed: int,
) -> dict[str, dict[str, Array]]:
    simple = outputs.conventions.simple_case
    if outputs.conventions.dotless_i:
        entries = [Entry(simple(e.form), e.lemma and simple(e.lemma), *e[2:]) for e in entries]
    columns = uses, *gold.batch.tags.T.tolist(), gold.outputs["lemma"].tolist()
    words = Counter(zip(*columns, strict=True))
    spellings = [Spelling(use.form, use.lemma, upos) for use, upos, _, rule in words if rule >= 0]
    parts = {}
    if start.speller or ("lemma" not in start.classes and lists_morphemes(spellings)):
        tags = inventory.columns[0].numbers([entry.upos for entry in entries])
        listed = [
            Spelling(entry.form, entry.lemma or entry.form, tag)
            for entry, tag in zip(entries, tags, strict=True)
        ]
        once = {word.form: word for word in listed}.values()
        parts["speller"] = speller_tensors(spellings, once, start.part("speller"), seed)
        speller = speller_of(parts["speller"])
        entries = [  # only those that it gets wrong need a place in the dictionary
            entry
            for entry, word in zip(entries, listed, strict=True)
            if speller.spell(word.form, word.upos) != word.lemma
        ]
    if outputs.conventions.joiner:
        compounds = [
            Spelling(use.lemma, JOINER.join(use.parts), upos)
            for use, upos, _, rule in words
            if use.parts and rule >= 0
        ]
        known = {use.lemma for use, *_ in words if not use.parts} | {e.lemma or "" for e in entries}
        parts["compounds"] = speller_tensors(compounds, (), start.part("compounds"), seed, known)
    readings = readings_of(entries, inventory)
    parts["dictionary"] = dictionary_tensors(readings, start)
    dictionary = Dictionary(parts["dictionary"]) if parts["dictionary"] else None
    counts = Counter(reading[:2] for each in readings.values() for reading in each)
    if dictionary and not start.classes:  # in fine-tuning, the words are corrections
        words = without_non_words(words, dictionary)
    rules, old = outputs.classes["lemma"], start.part("lemma")
    parts["lemma"] = lemma_tables(rules, words, dictionary, counts, old)
    if "speller" in parts:
        parts["lemma"]["open"] = parts["lemma"]["open"][:0]
    elif "lemma" in start.classes:  # a few more words cannot show that a rule is productive
        is_new_tag = ~np.isin(parts["lemma"]["open"][:, 0], old["open"][:, 0])
        parts["lemma"]["open"] = np.concatenate([old["open"], parts["lemma"]["open"][is_new_tag]])
    return parts


def _feats_tasks(
    learner: Morphology, forms: Forms, batch: Batch, gold: Array
) -> list[tuple[Choices, Array]]:
    """Choices and right classes, without and with the dictionary, for the epochs in turn."""
    tasks = []
    for analyses in (None, learner.analyse(forms, batch)):
        choices = learner.cell_lists.choices(batch, analyses)
        is_right = choices.classes == gold.repeat(np.diff(choices.starts))
        has_right = np.maximum.reduceat(is_right, choices.starts[:-1])
        tasks.append((choices, np.where(has_right, gold, -1)))
    return tasks


def _lemma_tasks(
    learner: Morphology, forms: Forms, uses: list[Use], batch: Batch, gold: Array
) -> list[tuple[Choices, Array]]:
    """The same for lemmas. Rare words count as unknown to the treebank."""
    lemmas = [use.lemma for use in uses]
    counts = Counter(forms.lowered)
    is_rare = np.array([counts[form] <= FORGOTTEN_COUNT for form in forms.lowered], np.uint8)
    tasks = []
    for memory in (Memory.DICTIONARY, Memory.NOTHING):
        choices, _, _ = learner.lemmatiser.choices(forms, batch.tags, is_rare * np.uint8(memory))
        tasks.append((choices, learner.lemmatiser.right_choices(forms, choices, lemmas, gold)))
    return tasks
