"""The component, in real spaCy pipelines."""

import pickle
import shutil
import subprocess
import sys
from dataclasses import replace
from importlib import metadata
from unittest import mock

import pytest
import spacy
from spacy import displacy
from spacy.matcher import DependencyMatcher
from spacy.tokens import Doc, DocBin
from spacy.util import ignore_error

import rcnnparse.spacy_component  # noqa: F401  (registers the factory, as the entry point does)
from rcnnparse import InputError, ModelError, Parser
from rcnnparse.model.file import load_model, model_to_bytes
from rcnnparse.parsing.engine import Engine

TEXT = "Maria Lopez sold her old car to the baker. He didn't like it."
TOY_TEXT = "the dog saw a cat."


def pipeline(lang="en", **config):
    nlp = spacy.blank(lang)
    nlp.add_pipe("rcnnparse", config=config)
    return nlp


def analysis(doc):
    return [(t.text, t.head.i, t.dep_, t.pos_, t.tag_, t._.head_confidence) for t in doc]


def sentences(doc):
    return [sentence.text for sentence in doc.sents]


@pytest.fixture(scope="module")
def nlp():
    return pipeline()


@pytest.fixture
def toy(tiny_model, tmp_path):
    """A model file of the test's own."""
    return shutil.copy(tiny_model("context"), tmp_path / "toy.safetensors")


@pytest.mark.parametrize(
    "settings", [{}, {"mode": "in-beam", "beam": 2, "alpha": 0.5}, {"decoder": "beam", "k": 3}]
)
def test_a_doc_gets_the_parsers_own_trees(settings):
    doc, parser = pipeline(**settings)(TEXT), Parser.load(**settings)
    assert sentences(doc) == ["Maria Lopez sold her old car to the baker.", "He didn't like it."]
    for span in doc.sents:
        tree = parser.parse([token.text for token in span])
        heads = tuple(0 if t == t.head else t.head.i - span.start + 1 for t in span)
        assert heads == tree.heads
        assert [t.dep_ for t in span] == ["ROOT" if x == "root" else x for x in tree.labels]
        columns = [(t.pos_, t.tag_, t._.head_confidence) for t in span]
        assert columns == list(zip(tree.upos, tree.xpos, tree.confidence, strict=True))


def test_dependency_matcher_and_displacy(nlp):
    doc, matcher = nlp(TEXT), DependencyMatcher(nlp.vocab)
    verb = {"RIGHT_ID": "verb", "RIGHT_ATTRS": {"POS": "VERB", "DEP": "ROOT"}}
    thing = {"LEFT_ID": "verb", "REL_OP": ">", "RIGHT_ID": "thing", "RIGHT_ATTRS": {"DEP": "obj"}}
    matcher.add("verb-object", [[verb, thing]])
    found = [[doc[i].text for i in tokens] for _, tokens in matcher(doc)]
    assert found == [["sold", "car"], ["like", "it"]]
    assert ">nsubj</textPath>" in displacy.render(doc, style="dep", jupyter=False)


def test_noun_chunks_follow_ud(nlp):
    doc = nlp(TEXT)
    expected = ["Maria Lopez", "her old car", "the baker", "He", "it"]
    assert [chunk.text for chunk in doc.noun_chunks] == expected
    assert [chunk.text for chunk in doc[10:].noun_chunks] == ["He", "it"]
    (stored,) = DocBin(docs=[doc], store_user_data=True).get_docs(nlp.vocab)
    assert [chunk.text for chunk in stored.noun_chunks] == expected
    assert analysis(stored) == analysis(doc)
    with pytest.raises(InputError, match="parsed"):
        list(nlp.make_doc(TEXT).noun_chunks)


def test_pipe_parses_many_docs_at_once(nlp):
    texts = [TEXT, "", "Go!", " ", "Dogs bark."] * 4
    with mock.patch.object(Engine, "parse", autospec=True, side_effect=Engine.parse) as parse:
        docs = list(nlp.pipe(texts, batch_size=10))
    assert parse.call_count == 2
    assert list(map(analysis, docs)) == [analysis(nlp(text)) for text in texts]


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_processes_and_threads_change_nothing(nlp):
    docs = pipeline(threads=2).pipe([TEXT] * 4, n_process=2, batch_size=2)
    assert list(map(analysis, docs)) == [analysis(nlp(TEXT))] * 4


@pytest.mark.parametrize(
    ("starts", "expected"),
    [
        ([True, False, False, False, False, False], ["Dogs bark . Cats purr ."]),
        ([True, False, True, False, False, False], ["Dogs bark", ". Cats purr ."]),
        ([True, True, None, None, None, None], ["Dogs", "bark .", "Cats purr ."]),
        ([True, None, None, False, None, None], ["Dogs bark . Cats purr ."]),
    ],
)
def test_boundaries_that_are_set_are_kept(nlp, starts, expected):
    doc = nlp(Doc(nlp.vocab, ["Dogs", "bark", ".", "Cats", "purr", "."], sent_starts=starts))
    assert sentences(doc) == expected
    assert [token.dep_ for token in doc].count("ROOT") == len(expected)


def test_english_boundaries_know_abbreviations_and_paragraphs(nlp):
    doc = nlp("A Heading\n\nDr. Lee met us in\nthe U.S. last year. It\0 rained.")
    expected = ["A Heading\n\n", "Dr. Lee met us in\nthe U.S. last year.", "It\0 rained."]
    assert sentences(doc) == expected


def test_other_languages_split_at_punctuation_and_keep_their_chunker(toy):
    nlp = pipeline("de", model=str(toy))
    assert sentences(nlp(f"{TOY_TEXT}\n{TOY_TEXT}\n")) == [f"{TOY_TEXT}\n"] * 2
    assert nlp.vocab.get_noun_chunks is nlp.Defaults.syntax_iterators["noun_chunks"]


def test_white_space_hangs_from_a_neighbour_and_leaves_the_parse_alone(nlp):
    doc = nlp("\n The  dog barked.\n\nIt ran.\n")
    spaces = [(t.head.text, t.dep_, t.pos_, t._.head_confidence) for t in doc if t.is_space]
    assert spaces == [(head, "dep", "SPACE", None) for head in ("The", "The", ".", ".")]
    assert sentences(doc) == ["\n The  dog barked.\n\n", "It ran.\n"]

    def words(doc):
        return [(t.head.text, t.dep_, t._.head_confidence) for t in doc if not t.is_space]

    assert words(doc) == words(nlp("The dog barked. It ran."))


def test_docs_without_words(nlp):
    assert list(nlp("").sents) == []
    doc = nlp(Doc(nlp.vocab, ["\n", "\t"]))
    assert [(token.head.i, token.dep_) for token in doc] == [(0, "ROOT"), (0, "dep")]


def test_given_tags_are_kept_unless_retag(toy):
    for retag, expected in ((False, "ADJ"), (True, "NOUN")):
        nlp = pipeline(model=str(toy), retag=retag)
        doc = nlp.make_doc(TOY_TEXT)
        doc[1].pos_ = "ADJ"
        assert nlp(doc)[1].pos_ == expected


def test_a_upos_that_spacy_would_refuse_is_left_out(toy):
    model = load_model(toy)
    renamed = tuple(tag.replace("NOUN", "Noun-ish") for tag in model.inventory.upos)
    toy.write_bytes(
        model_to_bytes(replace(model, inventory=replace(model.inventory, upos=renamed)))
    )
    doc = pipeline(model=str(toy))(TOY_TEXT)
    assert [(t.pos_, t.dep_) for t in doc[:2]] == [("DET", "det"), ("", "nsubj")]
    assert doc[1].tag_ in ("NN", "NNS")


def test_a_saved_pipeline_outlives_its_model_file(toy, tmp_path):
    nlp = pipeline(model=str(toy), mode="in-beam", beam=3)
    expected = analysis(nlp(TOY_TEXT))
    toy.unlink()
    nlp.to_disk(tmp_path / "saved")
    copies = [
        spacy.load(tmp_path / "saved"),
        pickle.loads(pickle.dumps(nlp)),
        spacy.util.load_model_from_config(nlp.config).from_bytes(nlp.to_bytes()),
    ]
    assert [analysis(copy(TOY_TEXT)) for copy in copies] == [expected] * 3


def test_a_bundled_model_is_saved_by_name(nlp, tmp_path):
    nlp.to_disk(tmp_path)
    assert not list(tmp_path.rglob("*.safetensors"))
    assert analysis(spacy.load(tmp_path)(TEXT)) == analysis(nlp(TEXT))


def test_bad_settings_are_named(toy):
    with pytest.raises(InputError, match="unknown mode 'fast'"):
        pipeline(model=str(toy), mode="fast")
    with pytest.raises(ModelError, match="nowhere: no such model file"):
        pipeline(model="nowhere")(TEXT)


def test_one_bad_doc_costs_no_other(toy):
    nlp = pipeline(model=str(toy), max_words=6)
    texts = [TOY_TEXT, "Go. The old dog saw the red cat.", TOY_TEXT]
    docs = nlp.pipe(texts)
    assert next(docs).has_annotation("DEP")
    with pytest.raises(InputError, match="<doc>:2: a sentence of 8 words"):
        next(docs)
    nlp.set_error_handler(ignore_error)
    assert list(map(analysis, nlp.pipe(texts))) == [analysis(nlp(TOY_TEXT))] * 2


def test_the_installed_entry_point(tmp_path):
    # A build leaves an egg-info folder in the checkout; only an installer writes a RECORD.
    if not any(found.read_text("RECORD") for found in metadata.distributions(name="rcnnparse")):
        pytest.skip("rcnnparse is not installed")
    program = (
        "import sys; sys.modules['torch'] = None; import spacy; nlp = spacy.blank('en'); "
        "nlp.add_pipe('rcnnparse'); print(nlp('The dog barked.')[1].dep_)"
    )
    output = subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path, text=True)
    assert output == "nsubj\n"
