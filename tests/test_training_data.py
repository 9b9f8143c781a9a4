"""Training on the files that people have, and beside the files that they keep."""

from dataclasses import replace

import numpy as np
import pytest
from tiny_treebank import column, sentences, train, write

from rcnnparse import InputError, Parser, evaluate, read
from rcnnparse.model.file import load_model
from rcnnparse.sentence import digest_of
from rcnnparse.training.checkpoints import Checkpoints, open_checkpoints
from rcnnparse.training.components.morphology_classes import OutputClasses
from rcnnparse.training.data.examples import CASING_CHANCE, examples_of
from rcnnparse.training.data.inventories import inventory_of
from rcnnparse.training.data.silver import files_of
from rcnnparse.training.data.treebank import Treebank, read_gold, split_off_dev, warn_of_overlap

FEW = sentences(12)
QUICK = {"network": "binary", "epochs": 1}
KEY = "0" * 32


@pytest.fixture
def trees(tmp_path):
    return read_gold(write(tmp_path / "trees.conllu", sentences(400)))


def blocks_of(path):
    return path.read_text().split("\n\n")[:-1]


def rewrite(path, blocks):
    path.write_text("".join(block + "\n\n" for block in blocks))
    return path


def interrupted(monkeypatch, *arguments, **options):
    def stop(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Checkpoints, "save", stop)
        train(*arguments, **options)


def test_with_no_dev_file_a_tenth_is_set_aside(tmp_path, capsys):
    model = load_model(train(tmp_path, sentences(30), dev=False, language="PT_BR", **QUICK))
    held_out = list(read(tmp_path / "train.conllu"))[9::10]
    assert model.about["training"]["sentences"] == 27
    assert model.about["training"]["dev_digest"] == digest_of(held_out)
    assert model.language == "pt-BR"
    notes = capsys.readouterr().err
    assert "3 sentences of" in notes and "gains little without word vectors" in notes


@pytest.mark.parametrize(("size", "held_out"), [(2, 1), (9, 1), (25, 2), (400, 40)])
def test_a_split_loses_nothing_and_shares_nothing(trees, size, held_out):
    (_, rest), (_, dev) = split_off_dev(Treebank("trees", trees[:size]))
    assert len(dev) == held_out
    assert sorted(map(id, rest + dev)) == sorted(map(id, trees[:size]))


def test_one_sentence_needs_a_dev_file(trees):
    with pytest.raises(InputError, match="trees: one sentence cannot be split"):
        split_off_dev(Treebank("trees", trees[:1]))


def test_dev_that_overlaps_training_gets_a_warning(trees, capsys):
    warn_of_overlap(trees[:20], trees[20:40])
    assert not capsys.readouterr().err
    warn_of_overlap(trees[:20], trees[15:40])
    assert "the same words as 5 of its 25 sentences" in capsys.readouterr().err


def test_broken_sentences_are_refused_or_counted(tmp_path, capsys):
    blocks = blocks_of(write(tmp_path / "t.conllu", FEW))
    blocks[1] = blocks[1].replace("\t0\troot", "\t99\troot")
    blocks[4] = blocks[4].replace("\n2\t", "\n7\t")
    path = rewrite(tmp_path / "t.conllu", blocks)
    with pytest.raises(InputError, match=r"t\.conllu:\d+: "):
        read_gold(path)
    kept = [column(words, "form") for at, words in enumerate(FEW) if at not in (1, 4)]
    assert [tree.sentence.tokens for tree in read_gold(path, skip_bad=True)] == kept
    notes = capsys.readouterr().err
    assert "HEAD 99" in notes and "ID 7" in notes and "skipped 2 bad sentences" in notes


def test_of_a_reviewed_file_only_accepted_sentences_count(tmp_path):
    blocks = blocks_of(write(tmp_path / "t.conllu", FEW[:3]))
    unparsed = blocks_of(write(tmp_path / "u.conllu", FEW[3:4], without=["head"]))
    blocks = [blocks[0], "# review = edited\n" + blocks[1], *unparsed, blocks[2]]
    with pytest.raises(InputError, match="no sentence has been accepted"):
        read_gold(rewrite(tmp_path / "t.conllu", blocks))
    blocks[-1] = "# review = accepted\n" + blocks[-1]
    [tree] = read_gold(rewrite(tmp_path / "t.conllu", blocks))
    assert tree.sentence.tokens == column(FEW[2], "form")


def test_several_roots_are_trained_on_and_scored(tmp_path):
    treebank = [[*words[:-1], words[-1]._replace(head=0)] for words in FEW]
    model = train(tmp_path, treebank, treebank, format="conllx", **QUICK)
    gold = list(read(tmp_path / "dev.conllu", format="conllx"))
    scores = evaluate(gold, Parser.load(model, mode="base").parse_many(gold))
    assert scores.right_heads == scores.words - len(gold)  # all but the second roots


def test_a_mostly_blank_column_stays_mostly_blank(tmp_path):
    def only_verbs(treebank):
        return [[w if w.form == "saw" else w._replace(xpos="_") for w in ws] for ws in treebank]

    model = train(tmp_path, only_verbs(sentences(40)), only_verbs(sentences(10, 1)), epochs=8)
    for mode in ("base", "rerank"):
        for words in only_verbs(sentences(10, 2)):
            tree = Parser.load(model, mode=mode).parse(column(words, "form"))
            assert tree.xpos == column(words, "xpos")


def test_recasing_changes_the_shapes_of_some_sentences_and_nothing_else(trees):
    outputs = OutputClasses([tree.sentence for tree in trees])
    examples = examples_of(trees, inventory_of(trees), outputs)
    upper = [
        replace(t, sentence=replace(t.sentence, tokens=tuple(map(str.upper, t.sentence.tokens))))
        for t in trees
    ]
    shouted = examples_of(upper, inventory_of(trees), outputs).batch.words
    words = examples.recased(np.random.default_rng(0)).batch.words
    starts = examples.batch.offsets[:-1]
    is_shouted = np.logical_and.reduceat((words == shouted).all(axis=1), starts)
    is_plain = np.logical_and.reduceat((words == examples.batch.words).all(axis=1), starts)
    assert is_shouted.mean() == pytest.approx(CASING_CHANCE, rel=0.6)
    assert 0.85 < is_plain.mean() < 0.97


def test_embeddings_report_their_coverage(tmp_path, monkeypatch, capsys):
    file = tmp_path / "vectors.txt"
    file.write_text("the 1 2\ndog 3 5\nzebra 0 1\n")
    interrupted(monkeypatch, tmp_path, FEW, embeddings=file)
    forms = {word.form for words in FEW for word in words}
    assert f"vectors found for 2 of the {len(forms)} distinct" in capsys.readouterr().err
    file.write_text("der 1 2\nHund 3 5\n")
    with pytest.raises(InputError, match="none of its 2 words is in the treebank"):
        train(tmp_path, FEW, embeddings=file)


def test_a_bundled_models_name_stands_for_its_vectors(tmp_path):
    model, bundled = load_model(train(tmp_path, FEW, embeddings="en", epochs=1)), load_model("en")
    assert np.array_equal(model.vectors.keys, bundled.vectors.keys)
    # The model keeps a projection of them, in four bits.
    source, kept = (each.vectors.for_keys(bundled.vectors.keys) for each in (bundled, model))
    unexplained = kept - source @ np.linalg.lstsq(source, kept, rcond=None)[0]
    assert unexplained.std() < 0.15 * kept.std()


def test_a_folder_of_text_teaches_the_tokenizer_as_its_files_do(tmp_path):
    (folder := tmp_path / "text").mkdir()
    (folder / "zoo.txt").write_text("Zebras and zebras.")

    def tensors(*text):
        config = {"data": {"text": text}}
        return load_model(
            train(tmp_path, FEW, spaced=True, config=config, **QUICK)
        ).tokenizer.tensors

    def are_equal(one, other):
        return all(np.array_equal(array, other.get(name)) for name, array in one.items())

    of_folder = tensors(folder)
    assert are_equal(of_folder, tensors(folder / "zoo.txt")) and not are_equal(of_folder, tensors())


def test_a_folders_files_are_those_that_parse_reads(tmp_path):
    for name in ("text/a.txt", "text/.hidden/b.txt", "elsewhere/c.txt"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    try:
        (tmp_path / "text" / "linked").symlink_to(tmp_path / "elsewhere", target_is_directory=True)
    except OSError:
        pytest.skip("needs links")
    assert [path.name for path in files_of(tmp_path / "text", "text")] == ["a.txt", "c.txt"]


def test_only_its_own_files_are_deleted(tmp_path):
    with open_checkpoints(tmp_path / "c", False) as checkpoints:
        checkpoints.save("network", KEY, {"done": 1}, {})
        (tmp_path / "c.checkpoint" / "mine.safetensors").write_text("mine")
    assert [path.name for path in (checkpoints.folder).iterdir()] == ["mine.safetensors"]


@pytest.mark.parametrize("resume", [False, True])
def test_a_second_run_with_the_same_output_is_refused(tmp_path, resume):
    with open_checkpoints(tmp_path / "model.safetensors", False) as first:
        first.save("network", KEY, {"done": 1}, {})
        with pytest.raises(InputError, match="another run is training this model"):
            train(tmp_path, FEW, resume=resume, **QUICK)
        assert first.load("network", KEY)[0]["done"] == 1
