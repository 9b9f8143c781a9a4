"""How each kind of network starts, and what it is trained to do."""

from dataclasses import astuple, replace

import numpy as np

from rcnnparse.arrays import Array
from rcnnparse.decoders.batch import Column
from rcnnparse.devices import torch_device
from rcnnparse.pretrained.vectors import EncoderVectors, StaticVectors
from rcnnparse.rerank.networks import ContextNetwork, Network, WordNetwork, feature_keys
from rcnnparse.rerank.twins import binary, paper, twin_of
from rcnnparse.rerank.twins.context import ContextTwin, Dropout, new_context_network
from rcnnparse.training.components.parts import Parts
from rcnnparse.training.data.examples import Examples
from rcnnparse.training.data.inventories import kin_of
from rcnnparse.training.data.vectors import with_static_vectors
from rcnnparse.training.job import Job
from rcnnparse.training.network.joint import AllLanguages
from rcnnparse.training.network.objectives import MaxMargin, Objective, ThroughTheBeam
from rcnnparse.training.network.resizing import grown_context_network, grown_word_network
from rcnnparse.training.network.trunk import Trunk, TrunkTwin

# Rarer forms and affixes share one embedding, which training thereby learns for unseen ones.
MIN_FORM_COUNT, MIN_AFFIX_COUNT = 2, 5
MOST_KEYS = 30_000  # of forms and affixes together; more data raises the two counts
NOISE_TUNED_ON_WORDS = 205_000
EMBEDDING_SCALE = 0.4  # the root mean square of the paper's and the binary network's word vectors


def objective_for(
    job: Job, first: Parts, source: StaticVectors | EncoderVectors | None
) -> Objective:
    config, language, words = job.config, job.languages[0], job.words
    rng, device, settings = (
        np.random.default_rng(job.seed),
        torch_device(job.device),
        config.network,
    )
    noise = min(1, NOISE_TUNED_ON_WORDS / words) ** 0.4  # the more data, the less is needed
    if language.start:
        settings = replace(settings, rate=config.fine_tuning.rate * settings.rate)
        noise *= config.fine_tuning.noise
    if job.network != "context":
        examples = first.examples.with_tags(first.perceptrons.tags)
        network = _word_network(job, examples, rng)
        return MaxMargin(twin_of(network).to(device), examples, first.kbest_lists(), settings)

    # A small treebank needs smaller batches to get enough steps.
    usual = int(np.clip(7 * words**0.4 if words > 5000 else words / 25, 50, 2000))
    settings = replace(settings, batch_words=settings.batch_words or usual)
    own = [each.network_examples.batch.words for each in job.languages if not each.is_general]
    keys, width = _frequent_keys(np.concatenate(own)), source.width if source else 0
    objective: ThroughTheBeam
    if language.joint_upos:
        trunk = Trunk(job.languages)
        twin: ContextTwin = TrunkTwin(trunk.first_network(config.sizes, keys, width, rng))
        objective = AllLanguages(twin.to(device), trunk, settings)
    else:
        twin, examples = (
            ContextTwin(_context_network(job, keys, width, rng)),
            language.network_examples,
        )
        kin = kin_of(language.inventory)
        objective = ThroughTheBeam(twin.to(device), examples, language.tagset, kin, settings)
        select = examples.batch.select
        objective.vectors = lambda numbers, _: with_static_vectors(select(numbers), source).vectors
    twin.dropout = Dropout(*(rate * noise for rate in astuple(config.dropout)))
    if not settings.recursive:
        for name in ("from_child", "from_head"):
            twin.weights[name].requires_grad_(False).zero_()
    return objective


def _context_network(job: Job, keys: Array, width: int, rng: np.random.Generator) -> ContextNetwork:
    [language], sizes = job.languages, job.config.sizes
    tagset, classes = language.tagset, len(language.inventory.relations)
    members = language.outputs.members()
    if start := language.start:
        assert isinstance(start.network, ContextNetwork)
        widths = dict.fromkeys(members, sizes.output)
        return grown_context_network(
            start.network, keys, start.tagset, tagset, classes, members, widths, rng
        )
    if not width:  # the features get the room that vectors would have had
        sizes = replace(sizes, features=sizes.features + sizes.vectors // 2)
    return new_context_network(sizes, keys, tagset, classes, width, rng, members)


def _word_network(job: Job, examples: Examples, rng: np.random.Generator) -> Network:
    [language], batch, size = job.languages, examples.batch, job.config.network.word_size
    forms, counts = np.unique(batch.words[:, Column.FORM], return_counts=True)
    keys, tagset = forms[counts >= MIN_FORM_COUNT], language.tagset
    if start := language.start:
        assert isinstance(start.network, WordNetwork)
        return grown_word_network(start.network, keys, start.tagset, tagset)
    pretrained = job.embeddings and job.embeddings.table(size, EMBEDDING_SCALE)
    keys = np.union1d(keys, pretrained.keys) if pretrained else keys
    # The vocabulary's embeddings lie between those of unknown words and of the root.
    table = rng.uniform(-paper.INITIAL_RANGE, paper.INITIAL_RANGE, (len(keys) + 2, size))
    if pretrained:
        table[1:-1] += pretrained.for_keys(keys)
    if job.network == "binary":
        return binary.new_binary_network(keys, table.astype(np.float32), rng)
    # UPOS where there is one: with XPOS, each matrix has too few arcs to learn from.
    column = 0 if tagset.upos_count else 1
    root, tags = (tagset.upos_count, tagset.xpos_count)[column] + 1, batch.tags[:, column]
    head_rows = np.repeat(batch.offsets[:-1], batch.lengths) + examples.heads
    seen = np.zeros((root + 1, root + 1), bool)
    seen[np.where(examples.heads > 0, tags[head_rows - 1], root), tags] = True
    return paper.new_paper_network(keys, table.astype(np.float32), seen, column, rng)


def _frequent_keys(words: Array) -> Array:
    """The forms and affixes that get an embedding of their own."""
    keys, merits = [], []
    for column, hashes in enumerate(feature_keys(words).T):
        distinct, counts = np.unique(hashes, return_counts=True)
        keys.append(distinct)
        merits.append(counts / (MIN_FORM_COUNT if column == Column.FORM else MIN_AFFIX_COUNT))
    merit = np.concatenate(merits)
    best = np.argsort(-merit, kind="stable")[: min(MOST_KEYS, np.count_nonzero(merit >= 1))]
    return np.unique(np.concatenate(keys)[best])
