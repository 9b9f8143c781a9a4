"""One parser across batches, threads and processes, and under Ctrl-C."""

import multiprocessing
import pickle
import random
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import islice, repeat
from pathlib import Path

import pytest
from commands import posix_only
from tiny_treebank import column, sentences

import rcnnparse
from rcnnparse import InputError, Parser

MODES = ["base", "rerank", "in-beam"]
# Shuffled, so that the parser is unsure and the smallest difference in a score shows.
SENTENCES = [
    random.Random(0).sample(column(words, "form"), len(words)) for words in sentences(250, seed=3)
]


@pytest.mark.parametrize("mode", MODES)
def test_the_same_trees_and_scores_in_any_batch_or_thread(any_model, mode):
    parser = Parser.load(any_model, mode=mode, alpha=0.6, beam=4, k=8)
    alone = list(map(parser.parse, SENTENCES))
    assert list(parser.parse_many(SENTENCES)) == alone
    assert list(parser.parse_many(SENTENCES[::-1], threads=3)) == alone[::-1]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(parser.parse, SENTENCES[:60])) == alone[:60]


@pytest.mark.parametrize("threads", [1, 2])
def test_parse_many_is_lazy(tiny_model, threads):
    parser = Parser.load(tiny_model("paper"), mode="base")
    endless = parser.parse_many(repeat(SENTENCES[0]), threads)
    assert list(islice(endless, 3)) == [parser.parse(SENTENCES[0])] * 3


@pytest.mark.parametrize("threads", [1, 2])
def test_the_trees_before_a_bad_sentence_are_not_lost(tiny_model, threads):
    trees = Parser.load(tiny_model("paper"), mode="base").parse_many([*SENTENCES, [3]], threads)
    assert [list(tree.tokens) for tree in islice(trees, len(SENTENCES))] == SENTENCES
    with pytest.raises(InputError, match="sentence 251: token 1 is int"):
        next(trees)


def test_a_pickle_keeps_the_settings_and_outlives_the_file(any_model, tmp_path):
    path = shutil.copy(any_model, tmp_path / "gone.safetensors")
    parser = Parser.load(path, mode="in-beam", beam=3, alpha=0.25)
    path.unlink()
    copy = pickle.loads(pickle.dumps(parser))
    assert repr(copy) == repr(parser)
    assert copy.kbest(SENTENCES[0]) == parser.kbest(SENTENCES[0])


@pytest.mark.filterwarnings("ignore:.*multi-threaded.*:DeprecationWarning")
@posix_only
def test_an_inherited_parser_works_after_fork(tiny_model):
    parser = Parser.load(tiny_model("context"))
    expected = list(parser.parse_many(SENTENCES[:20], threads=2))

    def check():
        assert list(parser.parse_many(SENTENCES[:20], threads=2)) == expected

    child = multiprocessing.get_context("fork").Process(target=check, daemon=True)
    child.start()
    child.join(120)
    assert child.exitcode == 0


def test_a_spawned_process_gives_the_same_trees(tiny_model):
    parser = Parser.load(tiny_model("context"))
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        trees = pool.map_async(parser.parse, SENTENCES[:20]).get(120)
    assert trees == list(parser.parse_many(SENTENCES[:20]))


@pytest.mark.parametrize(("mode", "decoder"), [("base", "dp"), ("base", "beam"), ("in-beam", None)])
@posix_only
def test_ctrl_c_is_taken_inside_compiled_code(tiny_model, mode, decoder):
    parser = Parser.load(tiny_model("context"), mode=mode, decoder=decoder, beam=1024)
    before = parser.parse(["a", "dog"])

    def interrupt(_number, frame):
        # Python would run this only after the search, unless the search asks for it.
        if frame.f_code.co_name == "decode":
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
            raise KeyboardInterrupt

    previous = signal.signal(signal.SIGVTALRM, interrupt)
    signal.setitimer(signal.ITIMER_VIRTUAL, 0.02, 0.02)
    try:
        with pytest.raises(KeyboardInterrupt) as caught:
            parser.parse((SENTENCES[0] * 5000)[:5000])
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, previous)
    assert any(entry.name.endswith("poll_signals") for entry in caught.traceback)
    assert parser.parse(["a", "dog"]) == before


def test_parsing_never_imports_torch():
    program = f"""
import sys
from rcnnparse import Parser
for model in sys.argv[1:]:
    for mode in {MODES}:
        parser = Parser.load(model, mode=mode)
        tree = parser.kbest(["the", "dog", "saw", "a", "cat"])[0]
        parser.embed(parser.score(tree.tokens, tree.heads))
        tree.to_conllu()
print(len(sys.argv[1:]), sorted({{"torch", "networkx", "transformers"}} & set(sys.modules)))
"""
    models = list((Path(__file__).parent / "models").resolve().glob("*.safetensors"))
    root = Path(rcnnparse.__file__).parent.parent
    output = subprocess.check_output([sys.executable, "-c", program, *models], cwd=root, text=True)
    assert output == f"{len(models)} []\n" and models
