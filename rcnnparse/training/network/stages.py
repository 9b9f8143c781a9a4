"""The stages that train the network: on fixed inputs, with the encoder adapting, and closing."""

from dataclasses import replace
from functools import cache, partial

import torch

from rcnnparse.arrays import quantised, restored
from rcnnparse.decoders.beam import BeamDecoder
from rcnnparse.decoders.linear import ACTION_COUNT, LinearModel
from rcnnparse.decoders.weights import Weights
from rcnnparse.devices import torch_device
from rcnnparse.model.model import Model
from rcnnparse.model.search import choose_search
from rcnnparse.parsing.search.engine import Engine
from rcnnparse.pretrained.vectors import EncoderVectors, StaticVectors
from rcnnparse.rerank.mixture import mixture
from rcnnparse.rerank.networks import ContextNetwork, Network
from rcnnparse.training.checkpoints import Checkpoints, digest
from rcnnparse.training.components.parts import Parts
from rcnnparse.training.components.perceptrons import untagged
from rcnnparse.training.config import Rounding
from rcnnparse.training.data.dev import DevSet
from rcnnparse.training.data.encoded import Encoder
from rcnnparse.training.data.language import Language
from rcnnparse.training.data.vectors import compacted, with_static_vectors
from rcnnparse.training.job import Job
from rcnnparse.training.log import counted, note
from rcnnparse.training.network import kinds
from rcnnparse.training.network.adapting import AdaptedEncoder
from rcnnparse.training.network.joint import AllLanguages
from rcnnparse.training.network.loop import fit
from rcnnparse.training.network.objectives import ThroughTheBeam
from rcnnparse.training.tuning.tuner import best_alpha

Source = StaticVectors | EncoderVectors | None


def train_network(
    job: Job, first: Parts, checkpoints: Checkpoints, shows_dev: bool
) -> tuple[Source, list[tuple[Network, DevSet]]]:
    """The pretrained vectors, and each language's network with its dev set as that reads it.

    The paper's and the binary network learn from the k-best lists of the `first` language.
    """
    config, languages, judged = job.config, job.languages, job.languages[-1]
    source: Source = judged.start.vectors if judged.start else None
    encoder = None
    if judged.has_encoder:
        encoder = Encoder.open(job, source, checkpoints)
        source = encoder.source
    elif job.embeddings and job.network == "context":
        source = job.embeddings.table_for(judged.gold.batch)
    objective = kinds.objective_for(job, first, source)

    def dev_set(language: Language) -> DevSet:
        dev = language.dev_examples
        if encoder:
            dev = dev.with_vectors(encoder.vectors([tree.sentence for tree in language.dev]))
        return DevSet(language.dev, replace(dev, batch=with_static_vectors(dev.batch, source)))

    def judge(trunk: Network) -> float:
        network = objective.network_of(trunk, judged)
        if job.network == "context":
            return _own_uas(network, dev_set(judged))
        return _reranked_uas(untuned(), network, dev_set(judged))

    untuned = cache(partial(first.model, objective.twin.network, source))
    # The initial weights stand for the sizes, the classes, the seed and any starting model.
    key = digest(
        objective.twin.network.tensors, objective.examples.tensors(), source and source.tensors,
        encoder and encoder.key_for(languages), type(objective).__name__, config.network,
        config.dropout, job.epoch_count, job.seed, judged.init and config.fine_tuning,
        job.network != "context" and (first.key, config.parser, judged.dev_digest),
    )  # fmt: skip

    def encode_unless_done(stage: str, epochs: int) -> None:
        header, _ = checkpoints.load(stage, key) or ({"done": 0}, {})
        if encoder and header["done"] < epochs:
            objective.vectors = encoder.for_training(languages)

    encode_unless_done("network", job.epoch_count)
    run = partial(fit, objective, checkpoints=checkpoints, judge=judge if shows_dev else None)
    device, threads = torch_device(job.device), torch.get_num_threads()
    before = [weight.detach().clone() for weight in objective.twin.parameters()]
    with torch.random.fork_rng([device] if device.type == "cuda" else []):
        frozen_threads = config.run.threads or max(threads - (config.run.workers > 1), 1)
        run("network", key, job.epoch_count, job.seed, frozen_threads)
        if judged.init:
            for weight, old in zip(objective.twin.parameters(), before, strict=True):
                _interpolate(weight.data, old, config.fine_tuning.interpolation)
        if job.adapt:
            assert encoder and isinstance(objective, ThroughTheBeam)
            note(f"Adapting the encoder for {counted(job.adapt, 'epoch')}")
            adapted, encoder = AdaptedEncoder(job, objective, encoder.source), None  # frees memory

            def judge_adapted(trunk: Network) -> float:
                nonlocal encoder
                encoder = Encoder.open(job, adapted.source(), checkpoints)
                return judge(trunk)

            key = digest(key, config.adapting, job.adapt)
            run(
                "adapted", key, job.adapt, job.seed + 1, config.run.threads or threads,
                judge=judge_adapted if shows_dev else None,
            )  # fmt: skip
            source = adapted.finish()
            encoder = Encoder.open(job, source, checkpoints)
        if encoder and isinstance(objective, AllLanguages) and (epochs := config.closing.epochs):
            note(f"Closing with {counted(epochs, 'epoch')}")
            objective.close()
            rate = config.closing.rate * objective.settings.rate
            objective.settings = replace(objective.settings, rate=rate)
            key = digest(key, objective.examples.repeats, [e.config.closing for e in languages])
            encode_unless_done("closed", epochs)
            run("closed", key, epochs, job.seed + 2, frozen_threads)
    trunk = objective.twin.export()
    if job.embeddings and isinstance(source, StaticVectors):
        assert isinstance(trunk, ContextNetwork)
        source, trunk = compacted(source, trunk)
    if encoder:  # all at once, which keeps every core busy
        encoder.encode([[tree.sentence for tree in each.dev] for each in languages])
    networks = (_rounded(objective.network_of(trunk, each), config.rounding) for each in languages)
    return source, list(zip(networks, map(dev_set, languages), strict=True))


def _rounded(network: Network, rounding: Rounding) -> Network:
    bits = {"features": rounding.feature_bits}
    bits |= dict.fromkeys(("feats_parts", "lemma_parts"), rounding.class_bits)
    tensors = dict(network.tensors)
    for name in bits.keys() & tensors.keys():
        if bits[name] < 8:
            tensors |= quantised(name, restored(tensors, name), bits[name])
    return type(network)(tensors)


def _interpolate(weight: torch.Tensor, old: torch.Tensor, share: float) -> None:
    """Weight interpolation. A new class's row or column began as zeros, and keeps all it learnt."""
    is_known = old.any(0, keepdim=True) & old.any(-1, keepdim=True)
    weight.lerp_(old, (1 - share) * is_known.to(old.dtype))


def _own_uas(network: Network, dev: DevSet) -> float:
    """Of the network alone, with no tags given."""
    batch = untagged(dev.examples.batch)
    scorer = network.scorer(batch, network.encode(batch))
    trees = BeamDecoder(LinearModel(Weights(2, ACTION_COUNT)), 8, scorer, 1).decode(batch, 1)
    return 100 * float((trees.heads == dev.heads).mean())


def _reranked_uas(model: Model, network: Network, dev: DevSet) -> float:
    """At the best α, with gold tags and with the model's own together."""
    engine = Engine(replace(model, network=network), uses_network=False)
    search = choose_search(model.searches, "rerank")
    lists = [engine.candidates(each, search) for each in dev.encodings(engine, "rerank")]
    alpha = best_alpha(lists, dev.heads)
    right = [(each.top(mixture(each, alpha), 1).heads == dev.heads).mean() for each in lists]
    return 100 * float(sum(right)) / len(right)
