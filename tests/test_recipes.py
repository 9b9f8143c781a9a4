"""Every recipe runs whole at toy size, and redoes just what a change touches."""

import gzip
import shutil

import pytest
import tiny_encoder
import tiny_treebank
import tomlkit
from click.testing import CliRunner

from rcnnparse import Parser, read_trees
from rcnnparse.model.file import load_model
from rcnnparse.model.registry import BUNDLED as BUNDLED_MODELS
from rcnnparse.training.config import load_config
from recipes.__main__ import main
from recipes.manifest import BUNDLED, HERE, MODELS, manifest, notice, read_toml, recipe_of, texts_of
from recipes.steps import treebanks
from recipes.steps.conventions import updated

FOLDERS = "en_ewt", "en_gum", "en_childes", "pt_bosque", "ko_gsd", "more/es_coser", "multi/es"


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    root = tmp_path_factory.mktemp("data")
    for seed, name in enumerate(FOLDERS):
        (folder := root / "treebanks" / name).mkdir(parents=True)
        for split, count in (("train", 20), ("dev", 5)):
            sentences = tiny_treebank.sentences(count, 100 * seed + count)
            tiny_treebank.write(folder / f"{split}.conllu", sentences, spaced=True)
    (root / "text").mkdir()
    lines = (" ".join(word.form for word in each) for each in tiny_treebank.sentences(40, 999))
    text = gzip.compress("\n".join(line.capitalize() for line in lines).encode())
    for code in ("en", "es", "ko", "pt"):
        (root / "text" / f"{code}_news_ntrex.txt.gz").write_bytes(text)
    (root / "text" / "en_forum.txt.gz").write_bytes(gzip.compress(b"Forum users saw a cat."))
    tiny_encoder.build(root / "encoder")
    return root


def build(name, data, work, **changes):
    """Returns the names of the files that were made."""
    recipe, encoder = recipe_of(name), str(data / "encoder")
    # A dictionary's sources are downloads of hundreds of megabytes.
    toy = {"dictionaries": [], "config": tiny_treebank.TINY, **changes, "train": {"epochs": 1}}
    if "silver" in recipe:
        toy["silver"] = {"teacher": "en", "words": 200, **changes.get("silver", {})}
        is_subword = "encoders" in recipe["vectors"]
        toy["vectors"] = (
            {"encoders": [encoder]} if is_subword else {"encoder": encoder, "words": 50}
        )
    else:
        toy["train"] |= {"encoder": encoder, "adapt": 1}
        toy["config"] = toy["config"] | {"adapting": {"epoch_words": 100, "batch_words": 50}}
        toy["config"]["closing"] = {"epochs": 1}
        toy["config"]["network"] = toy["config"]["network"] | {"epoch_words": 500}
    (change := work / "toy.toml").write_text(tomlkit.dumps(toy))
    before = {path: path.stat().st_mtime_ns for path in work.rglob("*")}
    folders = ["--treebanks", data / "treebanks", "--text", data / "text", "--work", work]
    result = CliRunner().invoke(main, [name, "--change", str(change), *map(str, folders)])
    assert result.exit_code == 0, result.output
    made = (path for path in work.rglob("*") if before.get(path) != path.stat().st_mtime_ns)
    return {path.name for path in made if path.is_file()} - {"done.sqlite"}


# The other students differ from Spanish only in their data, which some recombine.
@pytest.mark.parametrize("name", ["en", "en-accurate", "es", "ko", "multi", "pt"])
def test_a_recipe_builds_its_model(name, data, tmp_path):
    build(name, data, tmp_path)
    path = f"{tmp_path / name / name}.safetensors" + ":es" * (name == "multi")
    [tree] = Parser.load(path).parse_text("the dog saw a cat.")
    assert len(tree) == 6
    about = load_model(path).about["config"]["about"]
    assert about["commit"] and about["recipe"]["treebanks"] == recipe_of(name)["treebanks"]


def test_recombined_sentences_are_silver_data_while_the_recipe_asks_for_them(data, tmp_path):
    build("es", data, tmp_path, silver={"recombined": True})
    plain, recombined = (
        {tree.tokens for tree in read_trees(tmp_path / "es" / "silver" / name)}
        for name in ("000.conllu", "recombined-000.conllu")
    )
    assert recombined - plain
    assert "es.safetensors" in build("es", data, tmp_path)
    assert [path.name for path in (tmp_path / "es" / "silver").iterdir()] == ["000.conllu"]


def test_only_what_a_change_touches_is_made_again(data, tmp_path):
    data = shutil.copytree(data, tmp_path / "data")
    (work := tmp_path / "work").mkdir()
    assert {"000.conllu", "vectors.txt", "pt.safetensors"} <= build("pt", data, work)
    train = data / "treebanks" / "pt_bosque" / "train.conllu"
    train.touch()
    assert build("pt", data, work) == set()
    assert build("pt", data, work, replay={"words": 9}) >= {"sample.txt.gz"}
    tiny_treebank.write(train, tiny_treebank.sentences(21), spaced=True)
    made = build("pt", data, work, replay={"words": 9})
    assert {"train.conllu", "pt.safetensors"} <= made
    assert not made & {"000.conllu", "vectors.txt", "sample.txt.gz", "dev.conllu"}


def test_a_release_of_ud_is_read_by_its_own_file_names(tmp_path):
    for name in ("UD_German-GSD/de_gsd-ud-train", "UD_German-PUD/de_pud-ud-test"):
        (path := tmp_path / f"{name}.conllu").parent.mkdir()
        path.write_text(f"# sent_id = {path.stem}\n\n")
    assert treebanks.text_of("de_gsd", "train", tmp_path) == "# sent_id = de_gsd-ud-train\n\n"
    assert treebanks.text_of("de_pud", "train", tmp_path) == "# sent_id = de_pud-ud-test\n\n"
    assert treebanks.text_of("de_gsd", "dev", tmp_path) == ""


def test_treebanks_that_share_a_file_are_parted_by_their_ids(tmp_path):
    (folder := tmp_path / "multi" / "de").mkdir(parents=True)
    (folder / "train.conllu").write_text("# sent_id = dev-s1\n\n# sent_id = n01001011\n\n")
    assert treebanks.text_of("de_gsd", "train", tmp_path) == "# sent_id = dev-s1\n\n"
    assert treebanks.text_of("de_pud", "train", tmp_path) == "# sent_id = n01001011\n\n"


def test_the_notice_is_the_manifests():
    assert (BUNDLED / "NOTICE.md").read_text("utf-8") == notice()


def test_every_bundled_model_has_a_recipe_whose_data_is_credited():
    assert set(MODELS) == {*BUNDLED_MODELS, "multi"}
    for recipe in map(recipe_of, MODELS):
        assert set("+".join(recipe["treebanks"]).split("+")) <= set(manifest()["treebanks"])
        assert set(texts_of(recipe)) <= set(manifest()["texts"])
        assert set(recipe["resources"]) <= set(manifest()["resources"])


@pytest.mark.parametrize("name", [name for name in MODELS if "silver" in recipe_of(name)])
def test_a_fast_model_was_made_with_the_settings_of_its_recipe(name):
    steps, recorded = recipe_of(name), load_model(name).about["config"]
    config = load_config(steps.pop("config"))
    assert recorded.pop("about")["recipe"] == steps
    del recorded["data"]["text"]  # which the steps give
    recorded["data"] = {key: value for key, value in recorded["data"].items() if value is not None}
    assert load_config(recorded).record() == config.record()


@pytest.mark.parametrize("name", MODELS)
def test_a_model_states_its_terms_and_the_package_has_their_texts(name):
    recipe = recipe_of(name)
    stated = load_model(name).about["licence"]
    for entry in map(manifest()["resources"].get, recipe["resources"]):
        if not entry["licence"].startswith("CC "):  # for which a link is enough
            assert (BUNDLED / "licences" / entry["text"]).stat().st_size > 500
        assert "MPL" not in entry["licence"] or "MPL 1.1" in stated
    assert "NOTICE.md" in recipe["train"]["licence"]


def test_english_can_be_built_without_childes(data, tmp_path):
    build("en", data, tmp_path, **read_toml(HERE / "without-childes.toml"))
    assert {path.name for path in (tmp_path / "en" / "treebanks").iterdir()} == {"en_ewt", "en_gum"}


def test_the_shipped_sample_has_no_text_that_needs_each_authors_name(data, tmp_path):
    build("en", data, tmp_path)
    assert b"Forum" in (tmp_path / "en" / "text" / "000.txt").read_bytes()
    sample = gzip.decompress((tmp_path / "en" / "sample.txt.gz").read_bytes())
    assert sample and b"Forum" not in sample


@pytest.mark.parametrize(
    ("verb", "labels"),
    [
        ("chiudere", ["nsubj:pass", "aux:pass", "root", "case", "obl:agent"]),
        ("partire", ["nsubj", "aux", "root", "case", "obl"]),
    ],
)
def test_an_italian_participle_is_passive_unless_its_verb_is_unaccusative(verb, labels):
    rows = [
        ("Luca", "PROPN", "_", 3, "nsubj"),
        ("essere", "AUX", "_", 3, "aux"),
        (verb, "VERB", "VerbForm=Part", 0, "root"),
        ("da", "ADP", "_", 5, "case"),
        ("Roma", "PROPN", "_", 3, "obl"),
    ]
    text = "".join(
        f"{n}\t{lemma}\t{lemma}\t{tag}\t_\t{feats}\t{head}\t{label}\t_\t_\n"
        for n, (lemma, tag, feats, head, label) in enumerate(rows, 1)
    )
    assert [row.split("\t")[7] for row in updated("it", text).split("\n") if row] == labels


def test_the_later_parts_of_a_split_russian_word_lose_their_own_analysis():
    rows = [
        "1 не не PART _ Polarity=Neg 0 root _ _",
        "2 давно давно ADV _ Degree=Pos 1 goeswith _ _",
    ]
    new = updated("ru", "\n".join(rows).replace(" ", "\t")).replace("\t", " ")
    assert new.split("\n")[:2] == [
        "1 не не PART _ Polarity=Neg|Typo=Yes 0 root _ _",
        "2 давно _ X _ _ 1 goeswith _ _",
    ]
