"""The public `train`: checks everything that can be checked before the long work starts."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from rcnnparse.devices import device_errors, torch_device
from rcnnparse.errors import InputError
from rcnnparse.extras import require
from rcnnparse.formats.writing.atomic import write_file
from rcnnparse.limits import MAX_WORDS
from rcnnparse.model.collection import collection_to_bytes, is_collection
from rcnnparse.model.file import locate, model_to_bytes, read_whole
from rcnnparse.model.search import checked_width
from rcnnparse.parsing.pipeline import Pipeline
from rcnnparse.pretrained.vectors import EncoderVectors
from rcnnparse.rerank.networks import NETWORKS
from rcnnparse.textfiles import display_name
from rcnnparse.training.checkpoints import open_checkpoints
from rcnnparse.training.data.inventories import extended
from rcnnparse.training.data.silver import SavedModel, Silver, files_of, replay_for
from rcnnparse.training.data.treebank import Treebank, read_gold
from rcnnparse.training.log import note

StrPath = str | os.PathLike[str]

_LANGUAGE_CODE = re.compile(r"[A-Za-z]{2,3}([-_][A-Za-z0-9]{1,8})*")


def train(
    train: StrPath | Sequence[StrPath],
    dev: StrPath | Sequence[StrPath] | None,
    output: StrPath,
    *,
    network: str = "context",
    embeddings: StrPath | None = None,
    encoder: StrPath | None = None,
    epochs: int | None = None,
    seed: int = 0,
    device: str = "cpu",
    resume: bool = False,
    licence: str | None = None,
    format: str | None = None,
    encoding: str | None = None,
    max_words: int = MAX_WORDS,
    init: StrPath | None = None,
    teacher: StrPath | None = None,
    unlabelled: StrPath | None = None,
    language: str | None = None,
    skip_bad: bool = False,
    adapt: int | None = None,
    taught: StrPath | None = None,
    dictionary: StrPath | None = None,
    config: StrPath | Mapping[str, Any] | None = None,
) -> dict[str, Any]:
    """Train a model on treebank files, tune it on others, and save it. Returns dev scores.

    Of several treebanks, the first sets the conventions. If `dev` is None, part of each is set
    aside. `network` is "context", "paper" or "binary", and `epochs` counts its passes.
    `embeddings` is a word2vec or GloVe text file, or a bundled model's name; `encoder` is a
    Hugging Face name or folder. `init` is a model to fine-tune. `adapt` counts further epochs,
    in which the encoder learns too. `taught` is a file or folder of trees that `parse` wrote.
    The model `teacher` parses the raw text in the file or folder `unlabelled`, to learn from too.
    `dictionary` has lines of form, lemma and UPOS, for the lemmatiser to know.
    Folders as `train` give one model of all the languages in them, and dev scores for each.
    `language` and `licence` are stored in the model. `skip_bad` passes over broken sentences.
    `config` is a TOML file or a mapping that overrides hyperparameters.
    Checkpoints go to the folder `output` + ".checkpoint", from which `resume` goes on.
    """
    train_paths = _paths("train", train)
    dev_paths = [] if dev is None else _paths("dev", dev)
    optional = {"embeddings": embeddings, "encoder": encoder, "init": init, "teacher": teacher}
    optional |= {"unlabelled": unlabelled, "taught": taught, "dictionary": dictionary}
    for name, path in {"output": output, **{k: v for k, v in optional.items() if v}}.items():
        if not isinstance(path, str | os.PathLike):
            raise InputError(f"{name} must be a path, not {path!r}")
    if network not in NETWORKS:
        raise InputError(f"unknown network {network!r}; choose {', '.join(NETWORKS)}")
    if encoder is not None and (network != "context" or embeddings is not None):
        raise InputError("an encoder goes with the context network only, in place of embeddings")
    if init is not None and (embeddings is not None or encoder is not None):
        raise InputError(
            "a model to start from brings its own vectors: give no embeddings or encoder"
        )
    if (teacher is None) != (unlabelled is None):
        raise InputError("a teacher and unlabelled text go together: give both or neither")
    if epochs is not None:
        epochs = checked_width("epochs", epochs, 10_000)
    if adapt is not None:
        adapt = checked_width("adapt", adapt, 10_000)
    if not isinstance(seed, int) or seed < 0:
        raise InputError(f"seed must be a whole number, 0 or more, not {seed!r}")
    language = _checked_language(language)
    inputs = *train_paths, *dev_paths, embeddings, unlabelled, taught, dictionary
    _check_output(Path(output), *inputs, *(locate(name)[0] for name in (init, teacher) if name))
    require("torch", "torch", "Training")
    torch_device(device)
    from rcnnparse.training.config import load_config
    from rcnnparse.training.data import gathering
    from rcnnparse.training.data.language import Language
    from rcnnparse.training.data.vectors import Embeddings
    from rcnnparse.training.job import Job
    from rcnnparse.training.pipeline import train_models

    start, has_encoder = None, encoder is not None
    if init is not None:
        start = SavedModel.load(init)
        if network not in ("context", kind := start.model.network.kind):
            raise InputError(f"{start.name}: this model's network is {kind}, not {network}")
        network, has_encoder = kind, isinstance(start.model.vectors, EncoderVectors)
    if adapt and not has_encoder:
        raise InputError(
            "adapting is for a Hugging Face encoder: give one, or a model that has one"
        )
    if is_joint := any(map(os.path.isdir, train_paths)):
        _check_folders(train_paths, has_encoder, init, dev=dev, language=language)
    presets = {network: True, "encoder": has_encoder, "joint": is_joint, "fine-tuning": start}
    presets["new language"] = start and not is_joint and start.model.about.get("any_language")
    settings = load_config(config, *filter(presets.get, presets))

    def treebank(path: StrPath) -> Treebank:
        _check_output(Path(output), path)
        return Treebank(display_name(path), read_gold(path, encoding, format, max_words, skip_bad))

    # Each language's files. Of one language, they are all its own.
    sources = {"trees": taught, "text": unlabelled, "words": dictionary}
    listed = {kind: _files(path, kind, Path(output)) for kind, path in sources.items() if path}
    if is_joint:
        languages = gathering.read_languages(list(map(Path, train_paths)), treebank, settings)
    else:
        sets = list(map(treebank, train_paths)), list(map(treebank, dev_paths))
        languages = [gathering.one_language(language, *sets, settings, learns_dev=bool(start))]
    codes = [each.code for each in languages]
    files = {
        kind: gathering.by_language(str(sources[kind]), found, codes)
        if is_joint
        else {language: found}
        for kind, found in listed.items()
    }
    found = {tag for each in languages if is_joint for s in each.sentences for tag in s.upos if tag}
    upos = extended(start.model.inventory.upos if start and is_joint else (), found)

    def completed(own: Language) -> Language:
        part = own.code if is_joint else None
        trees, text, words = (files.get(kind, {}).get(own.code) for kind in sources)
        silver = [Silver(os.fspath(taught), trees)] if taught and trees else []
        if teacher and text:
            model = SavedModel.load(teacher, part)
            _ = Pipeline(model.name, model.model, {}).tokenizer  # it must split text
            silver.append(Silver(model.name, text, model, encoding))
        first = SavedModel.load(init, part) if init and is_joint else start
        if first and not silver:
            silver = replay_for(first, own.train, own.code, own.config.fine_tuning.replay_held_out)
        if words and len(words) > 1:
            raise InputError(f"{words[1]}: a language takes one dictionary, and has {words[0]}")
        own = replace(
            own, init=first, silver=silver, has_encoder=has_encoder, joint_upos=upos,
            dictionary_file=str(words[0]) if words else own.dictionary_file,
        )  # fmt: skip
        # Read now, so that a fault is found before the long work.
        _ = own.dictionary, [files_of(path, "text") for path in own.config.data.text]
        return own

    job = Job(
        list(map(completed, languages)), settings, network,
        None if embeddings is None else Embeddings.read(os.fspath(embeddings)),
        None if encoder is None else os.fspath(encoder), epochs, adapt or 0, seed, device, licence,
    )  # fmt: skip
    if job.embeddings:
        job.embeddings.report_coverage(job.languages[0].gold.batch)
    elif network != "context" and start is None:
        note(f"Note: the {network} network gains little without word vectors; see --embeddings")
    with device_errors(device), open_checkpoints(Path(output), resume, settings.run.cache) as store:
        models = train_models(job, store)
        if not is_joint:
            write_file(output, model_to_bytes(models[0]))
            return models[0].about["dev_scores"]
        named = dict(zip(map(str, codes), models, strict=True))
        write_file(output, collection_to_bytes(named))
        return {code: model.about["dev_scores"] for code, model in named.items()}


def _check_folders(
    folders: list[StrPath], has_encoder: bool, init: StrPath | None, **others: object
) -> None:
    if files := [path for path in folders if not os.path.isdir(path)]:
        raise InputError(f"{files[0]}: not a folder; give either treebank files or folders")
    if init and not is_collection(read_whole(locate(init)[0])):
        raise InputError(
            f"{init}: a folder of treebanks can fine-tune only a model of many languages"
        )
    if not has_encoder:
        raise InputError(
            f"{folders[0]}: a folder of treebanks needs an encoder that knows their languages, "
            "such as FacebookAI/xlm-roberta-base"
        )
    if given := [name for name, value in others.items() if value is not None]:
        raise InputError(f"{given[0]} goes with treebank files, not with a folder of them")


def _paths(name: str, paths: object) -> list[StrPath]:
    listed: list[Any] = list(paths) if isinstance(paths, list | tuple) else [paths]
    if not listed or not all(isinstance(path, str | os.PathLike) for path in listed):
        raise InputError(f"{name} must be a path or a list of paths, not {paths!r}")
    return listed


def _files(source: StrPath, kind: str, output: Path) -> list[Path]:
    if Path(source).resolve() in output.resolve().parents:
        raise InputError(
            f"{output}: its checkpoints would be read as {kind}; write it outside {source}"
        )
    return files_of(source, kind)


def _checked_language(language: object) -> str | None:
    if language is None:
        return None
    if not isinstance(language, str) or not _LANGUAGE_CODE.fullmatch(language):
        raise InputError(f"language must be a code such as en, pt-BR or grc, not {language!r}")
    main, *rest = re.split("[-_]", language)
    return "-".join([main.lower(), *rest])


def _check_output(output: Path, *inputs: StrPath | None) -> None:
    if output.is_dir():
        raise InputError(f"{output}: is a folder; name the model file")
    if not output.parent.is_dir():
        raise InputError(f"{output}: the folder {output.parent} does not exist")
    for path in inputs:
        if path and output.exists() and os.path.exists(path) and output.samefile(path):
            raise InputError(f"{output}: the model would overwrite an input file")
