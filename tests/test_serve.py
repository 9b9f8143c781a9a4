"""`rcnnparse serve`, as its clients meet it. Every server here is the test's own, on loopback."""

import json
import shutil
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from urllib.error import HTTPError
from urllib.parse import urlencode, urlsplit
from urllib.request import urlopen

import httpx
import pytest
from commands import (
    CLEAN,
    INPUTS,
    INTERRUPTIBLE,
    PATIENCE,
    interrupt,
    posix_only,
    refusal,
    started,
    succeed,
)
from udapi.core.root import Root
from udapi.tool.udpipeonline import UDPipeOnline

from rcnnparse import Parser
from rcnnparse.model import file
from rcnnparse.model.registry import fast_names
from rcnnparse.parsing.search.engine import Engine
from rcnnparse.routing.router import Router
from rcnnparse.serving import connections, server
from rcnnparse.serving.catalogue import Catalogue

TEXT = "Zoë didn't  sell the car.\n\nIt was old. She kept it!"
MIXED = (
    "We went to the coast last summer, and all of us had a very good time in the old town there."
    "\n\nAs crianças não queriam voltar para casa, porque gostam muito do mar.\n"
)
ALL = {"tokenizer": "", "tagger": "", "parser": ""}


@pytest.fixture(scope="module")
def catalogue():
    return Catalogue([])


@contextmanager
def serving(catalogue, threads=2):
    listener, address = connections.listen("127.0.0.1", 0)
    running = server.server_for(catalogue, threads)
    thread = threading.Thread(target=running.run, args=[[listener]], daemon=True)
    thread.start()
    try:
        with httpx.Client(base_url=address, trust_env=False, timeout=PATIENCE) as client:
            yield client
    finally:
        running.should_exit = True
        thread.join(PATIENCE)


@pytest.fixture(scope="module")
def client(catalogue):
    with serving(catalogue) as client:
        yield client


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")


def result(client, data, **parameters):
    reply = client.post("/process", data={"data": data, **parameters})
    assert reply.status_code == 200, reply.text
    return reply.json()["result"]


def rows(conllu):
    return [line.split("\t") for line in conllu.splitlines() if "\t" in line]


def column(conllu, number):
    return [row[number] for row in rows(conllu) if row[0].isdigit()]


def test_each_way_of_asking_gives_the_parsers_trees(client):
    raw = f"tokenizer=&tagger&parser=&data={TEXT}".encode()  # as `curl --data` sends it
    replies = [
        client.get("/process", params={"data": TEXT, **ALL}),
        client.post("/process", data={"data": TEXT, **ALL}),
        client.post("/process", content=raw),
        client.post("/process", data=ALL, files={"data": ("a.txt", f"\ufeff{TEXT}".encode())}),
        client.post("/process", params=ALL, files={"data": (None, TEXT.encode())}),
    ]
    expected = rows("".join(tree.to_conllu() for tree in Parser.load().parse_text(TEXT)))
    expected[-1][-1] = "SpaceAfter=No"
    for reply in replies:
        assert reply.json().keys() == {"model", "acknowledgements", "result"}
        assert rows(reply.json()["result"]) == expected


def test_udapis_client_works_unchanged(client):
    udpipe = UDPipeOnline("english-ewt-ud-2.15-241121", server=str(client.base_url))
    assert sorted(udpipe.list_models()) == fast_names()
    assert udpipe.segment_text("It was old. She kept it!") == ["It was old.", "She kept it!"]
    root = Root()
    root.text = "Stop. Dogs bark."
    assert len(udpipe.tokenize_tag_parse_tree(root)) == 1
    udpipe.tag_parse_tree(root)
    assert [node.lemma for node in root.descendants] == ["stop", ".", "dog", "bark", "."]
    multipart = udpipe.perform_request({"data": "Zoë left.", "input": "conllu", **ALL})
    assert multipart == result(client, "Zoë left.", **ALL)


def test_only_the_stages_that_are_asked_for_show(client):
    whole, split = result(client, TEXT, **ALL), result(client, TEXT, tokenizer="")
    assert {cell for row in rows(split) for cell in row[2:9]} == {"_"}
    assert split.startswith("# newdoc\n# newpar\n") and "# sent_id = 3\n" in split
    tagged = result(client, split, tagger="")
    assert column(tagged, 3) == column(whole, 3) and set(column(tagged, 6)) == {"_"}
    parsed = result(client, split, parser="", tagger="none")
    assert column(parsed, 6) == column(whole, 6) and set(column(parsed, 3)) == {"_"}
    assert "4:nsubj" in column(result(client, split, parser="enhanced"), 8)


def test_conllu_keeps_what_no_stage_replaces(client):
    given = (INPUTS / "keep/enhanced.conllu").read_text(encoding="utf-8")
    assert result(client, given) == result(client, given.replace("\n", "\r\n").strip()) == given
    mistagged = given.replace("PROPN\tNNP", "NOUN\tNN")
    assert column(result(client, mistagged, parser=""), 3) == column(mistagged, 3)
    retagged = result(client, mistagged, tagger="")
    assert column(retagged, 3)[0] == "PROPN"
    assert [row[6:] for row in rows(retagged)] == [row[6:] for row in rows(given)]
    assert "_" not in column(result(client, given, parser=""), 8)
    assert result(client, "", **ALL) == result(client, "", parser="") == ""


def test_the_tokenizers_options(client):
    lines = "Stop. I can't.\n\nno end\nhere"
    found = result(client, lines, tokenizer="presegmented;ranges;normalized_spaces")
    assert found.count("# text = ") == 3 and found.count("# newpar") == 2 and "Spaces" not in found
    marked = [(row[1], row[9].partition("TokenRange=")[2]) for row in rows(found)]
    tokens = [(form, lines[slice(*map(int, at.split(":")))]) for form, at in marked if at]
    assert len(tokens) == 8 and all(form == written for form, written in tokens)


def test_the_plain_formats(client):
    def output(format):
        return result(client, TEXT, tokenizer="", output=format)

    for text in (TEXT, f"{TEXT} ", f"{TEXT}\n", "I can't", "<p>Hi</p>"):
        assert result(client, text, tokenizer="", output="plaintext") == text
    assert output("horizontal=paragraphs").startswith(
        "Zoë did n't sell the car .\n\nIt was old .\nS"
    )
    for format in ("horizontal", "vertical"):
        assert result(client, output(format), input=format, output=format) == output(format)
    assert column(result(client, "in New\xa0York\r\n", input="horizontal"), 1) == ["in", "New York"]
    assert column(result(client, "in\tADP\nNew York", input="vertical"), 1) == ["in", "New York"]


def test_json_has_alternatives_and_confidences(client):
    words = "She saw the man with a telescope"
    lines = result(client, words, input="horizontal", parser="", tagger="", output="json", nbest=3)
    found, trees = [*map(json.loads, lines.splitlines())], Parser.load().kbest(words.split(), k=3)
    assert [tuple(one["heads"]) for one in found] == [tree.heads for tree in trees]
    assert found[0]["confidence"] == pytest.approx(trees[0].confidence, abs=1e-3)


def test_a_bundled_model_is_loaded_once_it_is_asked_for(monkeypatch):
    loaded, load = [], Router.load
    monkeypatch.setattr(Router, "load", lambda name: loaded.append(name) or load(name))
    catalogue = Catalogue([])
    assert loaded == ["en"] and "de" in catalogue.listing()["models"]
    assert catalogue.find("german") == catalogue.find("de") and loaded == ["en", "de"]


@pytest.mark.parametrize("name", ["pt", "por", "pt-BR", "pt_bosque", "portuguese-bosque-ud-2.15"])
def test_a_model_is_found_by_its_language(client, name):
    reply = client.post("/process", data={"data": "Gosto do mar.", "model": name, **ALL}).json()
    assert reply["model"] == "pt" and column(reply["result"], 1)[1:3] == ["de", "o"]


def test_foreign_text_is_marked_unless_a_model_is_named(client):
    marked = result(client, MIXED, **ALL)
    parsed = succeed("parse", "--text", input=MIXED).stdout
    assert [row[:8] for row in rows(marked)] == [row[:8] for row in rows(parsed)]
    assert "Foreign=Yes" in marked and "Lang=pt" in marked
    assert "Lang=" not in result(client, MIXED, model="en", **ALL)


def test_the_command_takes_auto():
    with started("serve", "--port=0", "--model=auto") as process:
        address = process.stdout.readline().decode().strip()
        with httpx.Client(base_url=address, timeout=PATIENCE) as client:
            assert client.get("/models").json()["default_model"] == "auto"
            assert column(result(client, MIXED, **ALL), 2)[-4:] == ["de", "o", "mar", "."]
            reply = client.post("/process", data={"data": "", "model": "english"})
            assert reply.json()["model"] == "en"


@pytest.mark.parametrize(
    ("parameters", "cause"),
    [
        ({"model": "czech"}, "'czech' is not served; choose en, "),
        ({"model": "en-accurate"}, "is not served"),
        ({"model": file.read_model_file("en")[0]}, "is not served"),
        ({"tokenizer": "joint_with_parsing"}, "no option 'joint_with_parsing'"),
        ({"tagger": "x"}, "tagger has no option 'x'"),
        ({"parser": "beam_search=5"}, "parser has no option"),
        ({"output": "matxin"}, "'matxin' is not offered"),
        ({"output": "conllu=v1"}, "no option 'v1'"),
        ({"output": "json", "parser": "none"}, "add the parameter 'parser'"),
        ({"nbest": "0"}, "nbest must be"),
        ({"parsre": ""}, "unknown parameter 'parsre'"),
        ({"data": None}, "'data' is missing"),
        ({"data": "a\n\0"}, "data:2: NUL"),
        ({"tokenizer": None}, "for raw text, add the parameter 'tokenizer'"),
        ({"tokenizer": None, "input": "horizontal", "data": "a " * 5001}, "data:1: a sentence of"),
        ({"tokenizer": None, "data": (INPUTS / "bad/id-gap.conllu").read_text("utf-8")}, "data:"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_honoured_is_refused_with_its_cause(client, parameters, cause):
    given = {"data": "Dogs bark.", **ALL, **parameters}
    reply = client.post("/process", data={k: v for k, v in given.items() if v is not None})
    assert reply.status_code == 400 and cause in reply.text


def test_bodies_that_cannot_be_read_are_refused(client):
    multipart = {"Content-Type": "multipart/form-data; boundary=b"}
    for cause, sent in {
        "data:2: not UTF-8": {"content": b"tokenizer=&data=a%0Acaf%E9"},
        "data:1: not UTF-8": {"files": {"data": ("a.txt", b"caf\xe9")}},
        "given twice": {"content": b"data=a&data=b"},
        "send the parameters as": {"json": {"data": "a"}},
        "malformed": {"content": b"data=a", "headers": multipart},
    }.items():
        reply = client.post("/process", **sent)
        assert reply.status_code == 400 and cause in reply.text


@contextmanager
def unfinished(client, length):
    """The replies to a POST that has sent no body, and waits to be asked for it."""
    with connected(client) as peer:
        head = (
            f"POST /process HTTP/1.1\nHost: a\nExpect: 100-continue\nContent-Length: {length}\n\n"
        )
        peer.sendall(head.replace("\n", "\r\n").encode())
        with peer.makefile("rb") as replies:
            yield (int(line.split()[1]) for line in replies if line.startswith(b"HTTP/"))


def test_a_long_body_is_refused_before_it_is_read(client):
    with unfinished(client, server.MAX_BODY_BYTES + 1) as statuses:
        assert next(statuses) == 413
    assert client.post("/process", content=iter([b"a" * (1 << 20)] * 5)).status_code == 413
    with pytest.raises(HTTPError, match="413") as refused:  # which sends all before it reads
        urlopen(f"{client.base_url}/process", b"a" * 3 * server.MAX_BODY_BYTES)
    refused.value.close()
    long_lists = {"data": "a " * 40_000, "nbest": 64, **ALL}
    assert client.post("/process", data=long_lists).status_code == 413


def test_a_full_queue_refuses_at_once(catalogue, monkeypatch):
    monkeypatch.setattr(server, "MAX_REQUESTS", 2)
    with serving(catalogue) as client, ExitStack() as stack:
        stalled = [stack.enter_context(unfinished(client, 9)) for _ in range(2)]
        assert [next(statuses) for statuses in stalled] == [100, 100]
        reply = client.get("/process?data=")
        assert (reply.status_code, reply.headers["Retry-After"]) == (503, "1")
        assert client.get("/models").status_code == 200


def test_a_stalled_request_loses_its_place(catalogue, monkeypatch):
    monkeypatch.setattr(server, "MAX_REQUESTS", 1)
    with serving(catalogue) as client:
        with monkeypatch.context() as hurried:
            hurried.setattr(server, "ARRIVAL_SECONDS", 0.01)
            with unfinished(client, 9) as statuses:
                assert 408 in statuses
        assert result(client, "") == ""


def connected(client):
    return socket.create_connection((client.base_url.host, client.base_url.port), PATIENCE)


def sent(peer, text):
    body = urlencode({"data": text, **ALL}).encode()
    peer.sendall(b"POST /process HTTP/1.1\r\nHost: a\r\nContent-Length: %d\r\n\r\n" % len(body))
    peer.sendall(body)
    return peer


def test_idle_connections_make_way(catalogue, monkeypatch):
    monkeypatch.setattr(connections, "MAX_CONNECTIONS", 20)
    monkeypatch.setattr(connections, "IDLE_SECONDS", 10 * PATIENCE)
    with serving(catalogue) as client, ExitStack() as stack:
        idle = [stack.enter_context(connected(client)) for _ in range(40)]
        assert column(result(client, "Hi.", **ALL), 1) == ["Hi", "."]
        assert idle[0].recv(1) == b""


@pytest.mark.parametrize("start", [b"", b"GET /hea", b"GET /health HTTP/1.1\r\nHost: a\r\n\r\nGE"])
def test_an_idle_connection_is_closed(catalogue, monkeypatch, start):
    monkeypatch.setattr(connections, "IDLE_SECONDS", 0.2)
    with serving(catalogue) as client, connected(client) as peer, peer.makefile("rb") as replies:
        peer.sendall(start)
        assert (b"200 OK" in replies.read()) == (b"Host" in start)


@pytest.fixture
def batches(monkeypatch):
    """The first word of each batch that is parsed. Each takes a while."""
    seen, parse = [], Engine.parse

    def slowly(engine, requests, *arguments):
        seen.append(requests[0].tokens[0])
        time.sleep(0.1)
        return parse(engine, requests, *arguments)

    monkeypatch.setattr(Engine, "parse", slowly)
    return seen


def wait_for(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_a_small_request_passes_large_ones_and_abandoned_work_is_dropped(
    catalogue, batches, monkeypatch
):
    monkeypatch.setattr(connections, "IDLE_SECONDS", 0.2)  # waiting for a reply is not idling
    with serving(catalogue, threads=1) as client, ExitStack() as stack:
        for _ in range(2):
            sent(stack.enter_context(connected(client)), "Dogs bark.\n" * 40_000)
        wait_for(lambda: len(batches) > 6)
        assert column(result(client, "Hi.", **ALL), 1) == ["Hi", "."]
    # The server has ended, so it has nothing more in hand. Each large request has 60 batches.
    assert "Hi" in batches and len(batches) < 30


def test_pages_of_other_origins_are_refused(client):
    def status(headers):
        return client.post("/process", data={"data": ""}, headers=headers).status_code

    rebound = {"Origin": "http://example.org", "Host": "example.org"}
    foreign = [{"Origin": "null"}, {"Origin": "http://localhost:1"}, rebound]
    assert {*map(status, [*foreign, {"Sec-Fetch-Site": "cross-site"}])} == {403}
    proxied = {"Origin": "https://example.org", "Sec-Fetch-Site": "same-origin"}
    assert {*map(status, [{}, {"Origin": str(client.base_url)}, proxied])} == {200}
    assert client.get("/health").json() == {"status": "ok"}


@posix_only
def test_sigterm_finishes_what_is_in_hand():
    slowly = (
        "import time; from rcnnparse.serving import server as s; parts = s.result_in_parts\n"
        "s.result_in_parts = lambda *a: print(flush=True) or time.sleep(2) or parts(*a)"
    )
    with started("serve", "--port=0", prelude=slowly) as process, ExitStack() as stack:
        address = process.stdout.readline().decode().strip()
        client = stack.enter_context(httpx.Client(base_url=address, timeout=PATIENCE))
        stack.enter_context(connected(client))  # an idle one does not hold it up
        answer = stack.enter_context(ThreadPoolExecutor(1)).submit(result, client, "Hi.", **ALL)
        process.stdout.readline()
        process.terminate()
        assert column(answer.result(), 1) == ["Hi", "."]
        assert process.communicate(timeout=PATIENCE) == (b"", b"")


def test_fifty_clients_at_once_get_their_own_answers(client):
    texts = [f"She sold {number} cars. " * 5 for number in range(50)]
    with ThreadPoolExecutor(50) as pool:
        together = list(pool.map(lambda text: result(client, text, **ALL), texts))
    assert together == [result(client, text, **ALL) for text in texts]


def test_the_command_serves_a_file_under_its_name_on_loopback(tmp_path):
    model = shutil.copy(file.read_model_file("en")[0], tmp_path / "mine.safetensors")
    with started("serve", "--port=0", "--model", model, prelude=INTERRUPTIBLE) as process:
        address = process.stdout.readline().decode().strip()
        assert urlsplit(address).hostname == "127.0.0.1"
        with httpx.Client(base_url=address, trust_env=False, timeout=PATIENCE) as client:
            listing = client.get("/models").json()
            parsed = result(client, CLEAN.read_text(encoding="utf-8"), parser="")
        assert listing["default_model"] == "mine"
        assert listing["models"]["mine"] == ["tokenizer", "tagger", "parser"]
        assert column(parsed, 6) == column(succeed("parse", CLEAN).stdout, 6)
        assert "cannot listen" in refusal("serve", "--port", urlsplit(address).port)
        interrupt(process)
        assert process.communicate(timeout=PATIENCE) == (b"", b"")
