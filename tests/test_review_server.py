"""The command, and who its server answers."""

import json
import re
import socket
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest
from commands import PATIENCE, refusal, started
from reviews import DOGS, TELESCOPE, conllu, served, session_of


def ask(address, path=None, body=None, **headers):
    url = urlsplit(address)
    connection = HTTPConnection(url.netloc, timeout=PATIENCE)
    try:
        method, data = ("GET", None) if body is None else ("POST", json.dumps(body))
        connection.request(method, path or url.path, data, headers)
        response = connection.getresponse()
        return response.status, response.read().decode(), response.headers
    finally:
        connection.close()


def call(address, name, **parameters):
    return json.loads(ask(address, f"{urlsplit(address).path}api/{name}", parameters)[1])


def new_tab(address):
    """What a tab sends with an edit of the first sentence."""
    tab = {name: value for name, value in call(address, "start").items() if isinstance(value, int)}
    return tab | {"key": call(address, "keys", **tab)["keys"][0]}


def test_only_the_page_itself_is_answered(tmp_path):
    with served(session_of(tmp_path / "a.conllu", conllu(DOGS))) as address:
        url = urlsplit(address)
        status, page, headers = ask(address)
        assert status == 200 and "default-src 'self'" in headers["Content-Security-Policy"]
        assert not re.search("https?://", page)
        start = f"{url.path}api/start"
        assert ask(address, start, {}, Origin=f"http://{url.netloc}")[0] == 200
        assert ask(address, start, {}, Host=f"localhost:{url.port}")[0] == 200
        for path in ("/", "/api/start", "/main.js", url.path[:-2] + "/", "/%E2%82%AC/"):
            assert ask(address, path)[0] == ask(address, path, {})[0] == 403
        assert ask(address, start, {}, Host=f"example.test:{url.port}")[0] == 403
        for origin in ("http://example.test", "null", f"http://127.0.0.1:{url.port + 1}"):
            assert ask(address, start, {}, Origin=origin)[0] == 403
        assert ask(address, url.path + "../server.py")[0] == 404


def test_the_first_line_is_the_address_and_a_kill_loses_nothing(tmp_path):
    source, output = tmp_path / "in.conllu", tmp_path / "out.conllu"
    source.write_text(conllu(TELESCOPE))
    with started("review", source, "-o", output, "--no-browser", text=True) as process:
        address = process.stdout.readline().strip()
        assert re.fullmatch(r"http://127\.0\.0\.1:\d+/[\w-]{32}/", address)
        tab = new_tab(address)
        call(address, "edit", **tab, action="head", word=7, value="4")
        process.kill()
    assert source.read_text() == conllu(TELESCOPE) and "Pinned=Head" in output.read_text()


def test_an_edit_is_made_once_and_only_by_the_last_tab(tmp_path):
    with served(session := session_of(tmp_path / "a.conllu", conllu(DOGS) * 3)) as address:
        old, new = new_tab(address), new_tab(address)
        replies = [call(address, "edit", **tab, action="join-sentence") for tab in (old, new, new)]
    assert [reply.get("kind") for reply in replies] == ["TakenOver", None, "Outdated"]
    assert len(session.document.records) == 2


def test_work_that_was_overwritten_unnoticed_is_rescued_when_the_server_stops(tmp_path, capsys):
    with served(session_of(path := tmp_path / "a.conllu", conllu(DOGS))) as address:
        call(address, "edit", **new_tab(address), action="accept")
        ours = path.read_text()
        path.write_text(conllu(DOGS))
    assert (tmp_path / "a.copy-1.conllu").read_text() == ours
    assert "a.copy-1.conllu" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("text", "cause"),
    [("", "no sentences"), ("Plain words here.\n", "--text"), (conllu(DOGS)[:-30], ":8: ")],
)
def test_a_bad_file_gets_one_error_and_no_output(tmp_path, text, cause):
    (source := tmp_path / "in.conllu").write_text(text)
    assert cause in refusal("review", source, "--no-browser")
    assert list(tmp_path.iterdir()) == [source]


def test_a_port_in_use_is_named(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"cannot listen on '127.0.0.1', port {port}: " in refusal(
            "review", "a", "--port", port
        )
