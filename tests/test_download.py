"""Fetching encoders, from a hub that these tests run on loopback."""

import hashlib
import json
import shutil
import socket
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import numpy as np
import pytest
import tiny_encoder
from commands import refusal, succeed

from rcnnparse.arrays import grouped
from rcnnparse.errors import ModelError
from rcnnparse.pretrained import checkpoint, compact, hub
from rcnnparse.pretrained.adapters import adapter_name
from rcnnparse.pretrained.transformer import TransformerVectors, depth_of
from rcnnparse.pretrained.vectors import EncoderVectors

pytest.importorskip("transformers")
library = pytest.importorskip("huggingface_hub")

NAME, COMMIT = "someone/tiny", "a" * 40
WORDS = [tiny_encoder.TEXT.split()]


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        files = self.server.files
        if self.path.startswith("/api/"):
            siblings = [{"rfilename": name} for name in files]
            data = json.dumps({"id": NAME, "sha": COMMIT, "siblings": siblings}).encode()
        else:
            data = files[self.path.rpartition("/")[2]]
        self.send_response(200)
        self.send_header("ETag", hashlib.sha256(data).hexdigest())
        self.send_header("X-Repo-Commit", COMMIT)
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        return data

    def do_GET(self):
        if not self.path.startswith("/api/"):
            self.server.sent.append(self.path.rpartition("/")[2])
        self.wfile.write(self.do_HEAD())

    def log_message(self, *_):
        pass


def point_at(monkeypatch, port):
    address = f"http://127.0.0.1:{port}"
    monkeypatch.setattr(library, "model_info", library.HfApi(address).model_info)
    monkeypatch.setattr(library.constants, "ENDPOINT", address)
    template = address + "/{repo_id}/resolve/{revision}/{filename}"
    monkeypatch.setattr(library.constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)


def move_home(monkeypatch, home):
    monkeypatch.setattr(library.constants, "HF_HUB_CACHE", str(home / "hub"))
    monkeypatch.setattr(library.constants, "HF_ASSETS_CACHE", str(home / "assets"))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tiny_encoder.build(tmp_path_factory.mktemp("encoder"))


@pytest.fixture(scope="module")
def original(folder):
    return TransformerVectors(folder)


@pytest.fixture(autouse=True)
def server(folder, monkeypatch, tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.files = {path.name: path.read_bytes() for path in folder.iterdir()}
        server.files |= {"vocab.json": b"{}", "onnx/model.safetensors": b"", "model.bin": b""}
        server.sent = []
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(library.constants, "HF_HUB_OFFLINE", False)
        point_at(monkeypatch, server.server_port)
        move_home(monkeypatch, tmp_path / "home")
        yield server
        server.shutdown()


@pytest.fixture
def go_offline(monkeypatch):
    return lambda: monkeypatch.setattr(library.constants, "HF_HUB_OFFLINE", True)


def vectors(original):
    return TransformerVectors(NAME, revision=COMMIT, digest=original.digest)(WORDS)


def test_a_pinned_download_serves_training_offline(server, original, go_offline, capsys):
    np.testing.assert_array_equal(vectors(original), original(WORDS))
    assert f"{NAME} (0 MB)" in capsys.readouterr().err
    assert "model.bin" not in server.sent and server.sent.count("model.safetensors") == 1
    go_offline()
    assert TransformerVectors(NAME, layers=depth_of(NAME)).revision == COMMIT


def flip_a_bit(path):
    data = bytearray(path.read_bytes())
    data[len(data) // 2] ^= 1
    path.write_bytes(data)


@pytest.mark.parametrize(
    ("file", "damage"),
    [
        ("model.safetensors", flip_a_bit),
        ("model.safetensors", lambda path: path.write_bytes(path.read_bytes()[:999])),
        ("model.safetensors", lambda path: path.resolve().unlink()),
        ("config.json", lambda path: path.write_text("{")),
        ("tokenizer.json", lambda path: path.resolve().unlink()),
    ],
)
def test_only_the_damaged_file_is_fetched_again(server, original, monkeypatch, file, damage):
    monkeypatch.setitem(sys.modules, "transformers", None)
    damage(hub.find(NAME, COMMIT).folder / file)
    server.sent.clear()
    with monkeypatch.context() as offline:
        offline.setattr(library.constants, "HF_HUB_OFFLINE", True)
        with pytest.raises(ModelError, match="rcnnparse download") as caught:
            vectors(original)
    assert "pip install" not in str(caught.value) and "train the" not in str(caught.value)
    np.testing.assert_array_equal(vectors(original), original(WORDS))
    assert server.sent == [file]


def test_a_hub_that_never_answers_is_given_up(monkeypatch):
    monkeypatch.setattr(hub, "TIMEOUT", 0.1)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        point_at(monkeypatch, silent.getsockname()[1])
        with pytest.raises(ModelError, match=r"network.*timed out"):
            TransformerVectors(NAME)


def test_a_fault_of_the_disk_is_not_blamed_on_the_network(monkeypatch, tmp_path):
    with monkeypatch.context() as full:
        full.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=0))
        with pytest.raises(ModelError, match=r"no room.*HF_HOME"):
            TransformerVectors(NAME)
    (tmp_path / "file").touch()
    move_home(monkeypatch, tmp_path / "file")
    with pytest.raises(ModelError, match=r"cannot store.*HF_HOME"):
        TransformerVectors(NAME)
    assert "HF_HOME" in refusal("download", "fi")


@pytest.mark.parametrize("is_large", [False, True])
def test_a_compact_copy_works_offline_in_another_place(
    folder, original, monkeypatch, tmp_path, go_offline, is_large
):
    if is_large:
        monkeypatch.setattr(checkpoint, "_LARGEST_RESIDENT_TABLE", 0)
    compact.prepare(EncoderVectors(NAME, {}, None, COMMIT, original.digest))
    assert len(list(tmp_path.rglob("model.safetensors"))) == 1
    go_offline()
    move_home(monkeypatch, (tmp_path / "home").rename(tmp_path / "image"))
    compact.prepare(EncoderVectors(NAME, {}, None, COMMIT, original.digest))
    same = shutil.copytree(folder, tmp_path / "same")
    np.testing.assert_array_equal(vectors(original), TransformerVectors(same)(WORDS))
    error = abs(vectors(original) - TransformerVectors(same, rounds=False)(WORDS)).mean()
    assert 0 < error < 0.05 if is_large else error == 0
    assert TransformerVectors(NAME, layers=depth_of(NAME)).digest == original.digest


def test_a_compact_copy_serves_an_adapted_model_and_training(folder, original, go_offline):
    matrix = original._encoder.checkpoint.products[1].matrices[0]
    factor = np.full((1, len(matrix)), 0.1, np.float32)
    adapters = {f"{adapter_name(matrix)}.{side}": factor for side in ("down", "up")}
    tensors = grouped("adapters", adapters)
    compact.prepare(EncoderVectors(NAME, tensors, None, COMMIT, original.digest))
    go_offline()
    adapted = TransformerVectors(NAME, adapters=adapters)(WORDS)
    np.testing.assert_array_equal(adapted, TransformerVectors(folder, adapters=adapters)(WORDS))
    assert (adapted != vectors(original)).any()


def test_a_damaged_compact_copy_is_refused_and_made_again(original, monkeypatch, tmp_path):
    compact.prepare(EncoderVectors(NAME, {}, None, COMMIT, original.digest))
    flip_a_bit(next(tmp_path.rglob("model.safetensors")))
    monkeypatch.setattr(library.constants, "HF_HUB_OFFLINE", True)
    with pytest.raises(ModelError, match="rcnnparse download"):
        vectors(original)
    monkeypatch.setattr(library.constants, "HF_HUB_OFFLINE", False)
    compact.prepare(EncoderVectors(NAME, {}, None, COMMIT, original.digest))
    monkeypatch.setattr(library.constants, "HF_HUB_OFFLINE", True)
    np.testing.assert_array_equal(vectors(original), original(WORDS))


def test_the_command(go_offline):
    go_offline()
    assert succeed("download", "en", "pt").stdout == "en works offline\npt works offline\n"
    assert "no such model" in refusal("download", "de", "xyzzy")
    assert "rcnnparse download" in refusal("parse", "--text", "--model", "multi", input="Kaixo")
