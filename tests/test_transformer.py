import json
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import tiny_encoder

from rcnnparse.errors import InputError, ModelError
from rcnnparse.pretrained import transformer
from rcnnparse.pretrained.transformer import TransformerVectors

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")
hub = pytest.importorskip("huggingface_hub")

SENTENCES = [
    ["The", "dog", "barked", "."],
    [],
    ["cat"],
    tiny_encoder.TEXT.split() * 4,
    ["She", "reads", "naïve", "books", "in", "the", "park"],
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tiny_encoder.build(tmp_path_factory.mktemp("encoder"))


@pytest.fixture(scope="module")
def encoder(folder):
    return TransformerVectors(folder)


@pytest.fixture
def copy(folder, tmp_path):
    return shutil.copytree(folder, tmp_path / "copy")


@pytest.fixture(autouse=True)
def downloads(monkeypatch, tmp_path):
    """An empty hub cache, and a hub that records requests and is out of reach."""
    requests = []

    def fail(name, **_):
        requests.append(name)
        raise ConnectionError("no route")

    monkeypatch.setattr(hub.constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr(hub, "snapshot_download", fail)
    return requests


def edit_json(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_text("utf-8")) | changes), "utf-8")


@pytest.mark.parametrize("groups", [[[1]], [[1], [2]], [[1, 2], [3, 4], [5]]])
def test_vectors_are_group_means_over_the_subwords_of_natural_text(tmp_path, groups):
    folder = tiny_encoder.build(tmp_path, layers=groups[-1][-1])
    words, text = ["The", "dog", "(", "barked", ")", "."], " The dog (barked)."
    inputs = transformers.AutoTokenizer.from_pretrained(folder)(text, return_tensors="pt")
    model = transformers.AutoModel.from_pretrained(folder)
    states = torch.cat(model(**inputs, output_hidden_states=True).hidden_states).detach().numpy()
    states = (states - states.mean(-1, keepdims=True)) / states.std(-1, keepdims=True)
    joined = np.hstack([states[group].mean(0) for group in groups])
    spans = [range(1, 2), range(2, 3), range(3, 5)]  # " The", " dog", and " (" in two bytes.
    end = len(joined) - 1
    spans += [range(5, end - 2), range(end - 2, end - 1), range(end - 1, end)]
    assert len(spans[3]) > 1

    encoder = TransformerVectors(folder)
    vectors = encoder([words])
    assert (vectors.dtype, encoder.width) == (np.float32, len(groups) * tiny_encoder.HIDDEN)
    np.testing.assert_allclose(vectors, [joined[span].mean(0) for span in spans], atol=1e-4)


@pytest.mark.parametrize(
    "text", [' He said "no", (twice).', " I ca|n't pay $5!", ' Go home."', " It|’s “fine”"]
)
def test_spaces_are_those_of_running_text(text):
    words = text.replace("|", " ")
    for mark in '",().$!“”':
        words = words.replace(mark, f" {mark} ")
    assert "".join(transformer._spaced(words.split())) == text.replace("|", "")


@pytest.mark.parametrize("budget", [1, 70, 1024])
def test_batching_keeps_the_order_and_the_values(encoder, monkeypatch, budget):
    alone = np.concatenate([encoder([sentence]) for sentence in SENTENCES])
    monkeypatch.setitem(transformer.BATCH_SUBWORDS, "cpu", budget)
    assert len(alone) == sum(map(len, SENTENCES))
    np.testing.assert_allclose(encoder(SENTENCES), alone, atol=1e-4)


@pytest.mark.parametrize("capacity", [1, 5, 30])
def test_windows_keep_each_subword_once_with_context_at_linear_cost(capacity):
    for length in range(200):
        spans, positions = list(transformer._spans(length, capacity)), range(length)
        assert [at for _, kept in spans for at in positions[kept]] == list(positions)
        assert sum(len(positions[seen]) for seen, _ in spans) <= 2 * length + capacity
        for seen, kept in spans:
            assert seen.stop - seen.start <= capacity
            assert seen.start <= max(0, kept.start - capacity // 4)
            assert seen.stop >= min(length, kept.stop + capacity // 4)


def test_a_long_sentence_takes_each_word_from_its_window(encoder):
    words = list(np.random.default_rng(0).choice(["the", "dog", "cat", "saw"], 100))
    vectors = encoder([words])
    for seen, kept in transformer._spans(len(words), tiny_encoder.POSITIONS - 2):
        window = encoder([words[seen]])[kept.start - seen.start : kept.stop - seen.start]
        np.testing.assert_allclose(vectors[kept], window, atol=1e-4)


@pytest.mark.parametrize("word", ["", " ", "\0", "\ud800", "x" * 100_000, "<pad>"], ids=len)
def test_any_word_gets_a_vector(encoder, word):
    vectors = encoder([["(", word, "dog"]])
    assert vectors.shape == (3, encoder.width)
    assert (vectors.std(axis=1) > 0.1).all()
    assert 1 <= len(encoder._subwords(word)) <= transformer.MAX_SUBWORDS_PER_WORD


@pytest.mark.parametrize("word", ["<s>", "</s>", "<mask>", "<pad>", "<unk>"])
def test_control_tokens_are_plain_text(encoder, word):
    assert encoder._tokenizer.decode(encoder._subwords(word), skip_special_tokens=True) == word


def test_control_tokens_are_plain_text_in_a_sentencepiece_vocabulary(copy):
    import tokenizers

    pieces = ["<s>", "<pad>", "</s>", "<unk>", "<mask>", "▁", "<", "s", ">", "a"]
    backend = tokenizers.Tokenizer(tokenizers.models.Unigram([(p, -1.0) for p in pieces], 3))
    backend.pre_tokenizer = tokenizers.pre_tokenizers.Metaspace()
    backend.save(str(copy / "tokenizer.json"))
    subwords = TransformerVectors(copy)._subwords(" <s>")
    assert "".join(pieces[number] for number in subwords).replace("▁", "") == "<s>"


def test_threads_agree(encoder):
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda sentence: encoder([sentence]), SENTENCES * 4))
    for sentence, result in zip(SENTENCES * 4, results, strict=True):
        np.testing.assert_allclose(result, encoder([sentence]), atol=1e-5)


def test_the_cache_is_written_once_and_mapped(encoder, tmp_path, monkeypatch):
    monkeypatch.setattr(transformer, "CACHE_CHUNK_SENTENCES", 2)
    first = encoder.cached(SENTENCES, tmp_path / "new")
    assert isinstance(first, np.memmap) and first.dtype == np.float16
    np.testing.assert_allclose(first, encoder(SENTENCES), atol=0.1)
    monkeypatch.setattr(encoder, "_encode", None)
    np.testing.assert_array_equal(encoder.cached(SENTENCES, tmp_path / "new"), first)


def test_the_cache_tells_sentences_and_weights_apart(copy, tmp_path):
    encoder = TransformerVectors(copy)
    for sentences in [["a", "b"]], [["a"], ["b"]], [["a b"]], []:
        assert len(encoder.cached(sentences, tmp_path / "cache")) == sum(map(len, sentences))
    TransformerVectors(tiny_encoder.build(copy, seed=1)).cached([["a b"]], tmp_path / "cache")
    assert len(list((tmp_path / "cache").iterdir())) == 5


def test_a_damaged_cache_file_is_replaced(encoder, tmp_path):
    expected = np.array(encoder.cached(SENTENCES, tmp_path))
    (path,) = tmp_path.iterdir()
    path.write_bytes(path.read_bytes()[:500])
    np.testing.assert_array_equal(encoder.cached(SENTENCES, tmp_path), expected)


def test_an_interrupted_cache_leaves_nothing(encoder, tmp_path, monkeypatch):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    monkeypatch.setattr(encoder, "_encode", interrupt)
    with pytest.raises(KeyboardInterrupt):
        encoder.cached(SENTENCES, tmp_path)
    assert not list(tmp_path.iterdir())


def test_a_bad_cache_folder_or_device_is_refused(encoder, folder):
    with pytest.raises(InputError, match=r"config\.json: cannot cache"):
        encoder.cached(SENTENCES, folder / "config.json")
    with pytest.raises(InputError, match="device 'abacus'"):
        TransformerVectors(folder, "abacus")


def test_a_hub_name_is_downloaded_only_if_the_cache_lacks_it(folder, encoder, tmp_path, downloads):
    repository, commit = tmp_path / "hub" / "models--someone--tiny", "0" * 40
    snapshot = shutil.copytree(folder, repository / "snapshots" / commit)
    (repository / "refs").mkdir()
    (repository / "refs" / "main").write_text(commit)
    np.testing.assert_allclose(TransformerVectors("someone/tiny")(SENTENCES), encoder(SENTENCES))
    assert downloads == []
    (snapshot / "model.safetensors").unlink()
    for name in "someone/tiny", "someone/other":
        with pytest.raises(ModelError, match=f"{name}: .*network.*no route"):
            TransformerVectors(name)
    assert downloads == ["someone/tiny", "someone/other"]


def test_a_missing_extra_is_named(folder, monkeypatch):
    monkeypatch.setitem(sys.modules, "transformers", None)
    with pytest.raises(ModelError, match=r'pip install "rcnnparse\[transformers\]"'):
        TransformerVectors(folder)


@pytest.mark.parametrize("name", ["config.json", "model.safetensors", "tokenizer.json"])
@pytest.mark.parametrize("damage", [lambda path: path.unlink(), lambda path: path.write_text("{")])
def test_a_damaged_folder_is_refused(copy, name, damage):
    damage(copy / name)
    with pytest.raises(ModelError, match="copy: cannot use this encoder"):
        TransformerVectors(copy)


def test_missing_weights_are_not_made_up(copy):
    edit_json(copy / "config.json", num_hidden_layers=4)
    with pytest.raises(ModelError, match=r"lack encoder\.layer\.3"):
        TransformerVectors(copy)


def test_code_in_the_folder_is_not_run(copy):
    (copy / "custom.py").write_text(f"open({str(copy / 'ran')!r}, 'w').close()")
    classes = {"AutoConfig": "custom.Config", "AutoModel": "custom.Model"}
    edit_json(copy / "config.json", model_type="custom", auto_map=classes)
    with pytest.raises(ModelError, match="custom code"):
        TransformerVectors(copy)
    assert not (copy / "ran").exists()


def test_nothing_is_printed(folder):
    program = (
        "import sys; from rcnnparse.pretrained.transformer import TransformerVectors;"
        "TransformerVectors(sys.argv[1])([['dog'] * 100])"
    )
    result = subprocess.run([sys.executable, "-c", program, folder], capture_output=True)
    assert (result.returncode, result.stdout, result.stderr) == (0, b"", b"")
