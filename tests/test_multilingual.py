"""One model of several invented languages, trained from a folder."""

import json
import pickle

import numpy as np
import pytest
import tiny_encoder
from click.testing import CliRunner
from tiny_treebank import column, sentences, train, write

import rcnnparse
from rcnnparse import InputError, ModelError, Parser
from rcnnparse.cli.info import info
from rcnnparse.model.container import pack, unpack
from rcnnparse.model.file import load_model
from rcnnparse.model.search import MODES
from rcnnparse.training.components.grammar import has_forbidden_child
from rcnnparse.training.config import Config
from rcnnparse.training.data import gathering
from rcnnparse.training.data.language import Language
from rcnnparse.training.data.treebank import Treebank, read_gold
from rcnnparse.training.network import joint


def relabelled(treebank, **labels):
    return [[w._replace(label=labels.get(w.label, w.label)) for w in words] for words in treebank]


# They have the same words, so only the name of the language can tell how to label them.
LANGUAGES = {"aa": {}, "bb": {"amod": "acl:short", "obl": "advmod"}}
UNSEEN = sentences(20, seed=9)


def put(folder, name, treebank, **options):
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    return write(folder / name, treebank, spaced=True, **options)


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    return tiny_encoder.build(tmp_path_factory.mktemp("encoder"))


@pytest.fixture(scope="module")
def path(tmp_path_factory, encoder):
    folder = tmp_path_factory.mktemp("many")
    ud = folder / "ud"
    put(ud, "UD_A-Big/aa_big-ud-train.conllu", sentences(50))
    put(ud, "UD_A-Big/aa_big-ud-dev.conllu", sentences(8, 1))
    put(ud, "aa_small/train.conllu", relabelled(sentences(20, 2), det="nmod"))
    other = relabelled(sentences(60, 3), **LANGUAGES["bb"])
    put(ud, "bb/train.conllu", other, without=("lemma", "feats"))
    return train(folder, files=(ud, None), encoder=encoder, epochs=8)


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("code", LANGUAGES)
def test_each_language_has_its_own_relations(path, code, mode):
    gold = relabelled(UNSEEN, **LANGUAGES[code])
    trees = Parser.load(f"{path}:{code}", mode=mode).parse_many(column(s, "form") for s in gold)
    right = [
        (word.head, word.label) == arc
        for words, tree in zip(gold, trees, strict=True)
        for word, arc in zip(words, zip(tree.heads, tree.labels, strict=True), strict=True)
    ]
    assert np.mean(right) > 0.95


def test_a_language_is_a_whole_pipeline(path):
    parser = pickle.loads(pickle.dumps(Parser.load(f"{path}:aa-AT")))
    [tree] = parser.parse_text("the dogs saw a cat.")
    assert tree.lemmas == ("the", "dog", "see", "a", "cat", ".")
    assert tree.feats[1] == "Number=Plur" and tree.upos[1] == "NOUN"
    assert load_model(f"{path}:aa").about["training"]["treebanks"] == "aa_big aa_small"
    assert not load_model(f"{path}:bb").morphology.classes


def test_with_no_language_there_are_main_relations_and_no_lemmas(path):
    model = load_model(path)
    assert model.language is None and "lemma" not in model.morphology.classes
    assert "acl" in model.inventory.labels and "acl:short" not in model.inventory.labels
    [tree] = Parser.load(path).parse_text("the dogs saw a cat.")
    assert tree.heads == (2, 3, 0, 5, 3, 3)


def test_languages_share_their_weights_in_memory(path):
    one, other = (load_model(f"{path}:{code}").network.tensors for code in LANGUAGES)
    assert all(one[name] is other[name] for name in ("features", "vectors", "lstm0", "hidden"))
    assert not np.array_equal(one["hidden_bias"], other["hidden_bias"])


@pytest.mark.parametrize("start", [":aa", ""])
def test_one_language_can_be_fine_tuned(path, tmp_path, start):
    new = relabelled(sentences(40, 4), obj="iobj")
    model = train(tmp_path, new, new[:8], init=f"{path}{start}", language="aa", epochs=6)
    tree = Parser.load(model).parse(["the", "dogs", "saw", "a", "cat", "."])
    assert (tree.labels[4], tree.lemmas[2]) == ("iobj", "see")


def labels_of(model, words="the old dog saw a cat ."):
    return Parser.load(model).parse(words.split()).labels


def test_all_languages_can_be_fine_tuned_and_a_new_one_added(path, tmp_path):
    put(tmp_path, "ud/aa/train.conllu", sentences(20, 4))
    put(tmp_path, "ud/bb/train.conllu", relabelled(sentences(20, 5), **LANGUAGES["bb"]))
    put(tmp_path, "ud/cc/train.conllu", relabelled(sentences(60, 6), obj="iobj"))
    options = {"files": (tmp_path / "ud", None), "init": path}
    still = train(tmp_path / "still", epochs=1, config={"network": {"rate": 1e-9}}, **options)
    for code in LANGUAGES:  # the shared network is put together again from the languages' own
        old, new = (load_model(f"{each}:{code}").network.tensors for each in (path, still))
        for name in ("label_weights", "label_bias", "hidden_bias"):
            assert new[name] == pytest.approx(old[name], abs=0.02), name
    model = train(tmp_path, epochs=6, **options)
    assert labels_of(f"{model}:bb")[1] == "acl:short" and labels_of(f"{model}:cc")[5] == "iobj"


def test_adapting_silver_data_dictionaries_and_subtypes_serve_many_languages(encoder, tmp_path):
    put(tmp_path, "ud/aa/train.conllu", sentences(50))
    put(tmp_path, "ud/aa_x/train.conllu", relabelled(sentences(30, 2), amod="amod:old"))
    put(tmp_path, "ud/bb/train.conllu", sentences(20, 3))
    put(tmp_path, "silver/bb_news.conllu", silver := sentences(30, 4))
    (tmp_path / "ud" / "aa.dictionary.tsv").write_text("geese\tgoose\tNOUN\n")
    config = {
        "run": {"workers": 2},
        "network": {"epoch_words": 800},
        "languages": {"aa": {"data": {"subtypes": ["amod:old"]}}},
    }
    options = {"encoder": encoder, "adapt": 1, "taught": tmp_path / "silver", "config": config}
    model = train(tmp_path, files=(tmp_path / "ud", None), epochs=8, **options)
    aa, bb = (load_model(f"{model}:{code}") for code in LANGUAGES)
    assert aa.vectors.adapters and aa.about["training"]["taught_words"] is None
    assert 0 < bb.about["training"]["taught_words"] <= sum(map(len, silver))
    assert labels_of(f"{model}:aa")[1] == "amod:old"
    assert Parser.load(f"{model}:aa").parse(["geese"], ["NOUN"]).lemmas == ("goose",)
    put(tmp_path, "silver/news.conllu", silver)
    with pytest.raises(InputError, match="tells none of the treebanks' languages"):
        train(tmp_path, files=(tmp_path / "ud", None), **options)


@pytest.mark.parametrize(("first_share", "expected"), [(0.01, 0.1), (0.5, 0.5), (1, 1)])
def test_closing_epochs_give_the_first_treebank_its_share(
    encoder, tmp_path, monkeypatch, first_share, expected
):
    put(tmp_path, "first/aa/train.conllu", sentences(10))
    put(tmp_path, "first/aa/dev.conllu", sentences(4, 1))
    put(tmp_path, "further/aa/train.conllu", sentences(90, 2))
    epochs, order = [], joint.AllLanguages.order

    def watched(objective, rng):
        epochs.append(order(objective, rng))
        return epochs[-1]

    monkeypatch.setattr(joint.AllLanguages, "order", watched)
    config = {"closing": {"epochs": 1, "first_share": first_share}, "rounding": {"feature_bits": 4}}
    files = [tmp_path / "first", tmp_path / "further"], None
    model = train(tmp_path, files=files, encoder=encoder, epochs=1, adapt=1, config=config)
    shares = [np.mean(each[each < 100] < 10) for each in epochs]
    assert shares == pytest.approx([0.1, 0.1, expected], abs=0.06)
    assert abs(load_model(f"{model}:aa").network.tensors["features"]).max() == 7


def test_a_tree_in_which_a_function_word_has_a_child_is_told_apart(tmp_path):
    right = [s for s in sentences(400) if "case" in column(s, "label")]
    first = next(i for i, word in enumerate(right[0]) if word.label == "case")
    wrong = [w._replace(head=first + 1) if i == first + 1 else w for i, w in enumerate(right[0])]
    trees = read_gold(write(tmp_path / "t.conllu", [wrong, *right]), None, None, 99, False)
    language = Language(None, Config(), [], trees, [])
    found = has_forbidden_child(language.sentences, language.inventory, language.grammar)
    assert found.nonzero()[0].tolist() == [0]


def test_info_lists_the_languages(path):
    runner = CliRunner()
    languages = json.loads(runner.invoke(info, [f"{path}:bb", "--json"]).output)["languages"]
    assert list(languages) == ["aa", "bb", "multi"] and languages["aa"]["las"] > 90
    rows = [line.split() for line in runner.invoke(info, [str(path)]).output.splitlines()]
    assert ["aa", f"{languages['aa']['words']:,}"] in [row[:3:2] for row in rows]


def test_a_wrong_language_or_a_damaged_one_is_refused(path, tmp_path):
    with pytest.raises(ModelError, match="no language 'cc', only aa, bb, multi"):
        load_model(f"{path}:cc")
    header, tensors = unpack("", path.read_bytes())
    tensors["languages.bb"] = tensors["languages.bb"][:-200]
    (damaged := tmp_path / "damaged").write_bytes(pack(header, tensors))
    with pytest.raises(ModelError, match="damaged"):
        load_model(f"{damaged}:bb")
    assert load_model(f"{damaged}:aa").language == "aa"  # which reads no other language


def test_earlier_folders_and_larger_treebanks_set_the_conventions(tmp_path):
    sizes = {"b/de_x": 9, "a/de_y": 2, "a/deu-at_z": 5, "a/fr": 1}
    for name, count in sizes.items():
        put(tmp_path, f"{name}/train.conllu", sentences(count))
    (tmp_path / "b" / "fr.words.txt").write_text("un\r\ndeux\r\n", "utf-8-sig")
    put(tmp_path, "b/fr_blank/train.conllu", sentences(5), without=("form",))
    put(tmp_path, "a/fr/dev.conllu", sentences(1, 1))
    paths = [tmp_path / "a", tmp_path / "b", tmp_path / "a"]
    de, fr, _ = gathering.read_languages(
        paths, lambda path: Treebank("", read_gold(path)), Config()
    )
    assert [each.name for each in de.treebanks] == ["deu-at_z", "de_y", "de_x"]
    assert [each.name for each in fr.treebanks] == ["fr"] and fr.words == ["un", "deux"]


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("de/train.conllu", {"encoder": None}, "needs an encoder"),
        ("de/train.conllu", {"language": "de"}, "language goes with treebank files"),
        ("de/test.conllu", {}, "no treebank is in this folder"),
        ("German/train.conllu", {}, "does not tell its language"),
    ],
)
def test_a_folder_that_cannot_be_used_is_refused(tmp_path, name, options, message):
    put(tmp_path / "ud", name, sentences(3))
    with pytest.raises(InputError, match=message):
        rcnnparse.train(tmp_path / "ud", None, tmp_path / "m", **{"encoder": "x", **options})


def test_a_contest_has_a_bounded_size_and_every_right_class():
    members, targets = np.arange(50_000)[:, None], np.array([49_999, -1, 7])
    rivals, places = joint._contest(members, targets, np.random.default_rng(0))
    assert len(rivals) <= joint.MOST_CLASSES + 2
    assert rivals[places[[0, 2]], 0].tolist() == [49_999, 7] and places[1] == -1
