"""Dask, with real worker processes on loopback."""

import logging
import os
import shutil
import signal
import socket
import sys
import time
from unittest import mock

import psutil
import pytest
from commands import CLEAN, PATIENCE, corpus, refusal, run, succeed, visible_files
from distributed import Client, LocalCluster

from rcnnparse.jobs.cluster import client as cluster_client
from rcnnparse.jobs.report import Report
from rcnnparse.model.file import read_model_file
from rcnnparse.parsing.pipeline import Pipeline


def loopback_cluster(folder, **options):
    return LocalCluster(
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
        local_directory=folder,
        silence_logs=logging.CRITICAL,
        **options,
    )


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    with (
        loopback_cluster(tmp_path_factory.mktemp("dask"), n_workers=2) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture(autouse=True)
def small_pieces(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(cluster_client, "PIECE_BATCHES", 1)


def at_output(monkeypatch, number, action):
    """Call `action` when the client has that many batches back."""
    add, outputs = Report.add, []

    def counting(self, output):
        add(self, output)
        outputs.append(output)
        if len(outputs) == number:
            action()

    monkeypatch.setattr(Report, "add", counting)
    return outputs


def test_killing_a_worker_changes_nothing(tmp_path, monkeypatch, client):
    corpus(tmp_path / "in/large.conllu", 9000, bad=[5, 8900])
    corpus(tmp_path / "in/small.conllu", 4)
    (tmp_path / "in/text.txt").write_text("not tagged at all\n")
    (tmp_path / "model").write_bytes(read_model_file("en")[1])
    command = "parse", "in", "--model", "model", "--mode", "base", "--skip-bad", "--confidence"
    serial = run(*command, "-o", "serial", "--threads", 1)

    def read_and_remove(path):
        model = read_model_file(path)
        os.remove(path)  # workers cannot depend on the file
        return model

    victim = min(client.run(os.getpid).values())
    with monkeypatch.context() as patch:
        patch.setattr("rcnnparse.cli.parse.read_model_file", read_and_remove)
        outputs = at_output(patch, 3, lambda: os.kill(victim, signal.SIGKILL))
        result = run(*command, "-o", "out", "--scheduler", client.scheduler.address)
    assert len(outputs) > 15
    assert (result.exit_code, result.stderr) == (serial.exit_code, serial.stderr)
    assert visible_files(tmp_path / "out") == visible_files(tmp_path / "serial")
    assert set(visible_files(tmp_path / "out")) == {"large.conllu", "small.conllu"}

    client.wait_for_workers(2)
    assert victim not in client.run(os.getpid).values()
    plugins = client.run_on_scheduler(lambda dask_scheduler: list(dask_scheduler.worker_plugins))
    assert not [name for name in plugins if name.startswith("rcnnparse")]

    (tmp_path / "model").write_bytes(read_model_file("en")[1])
    os.remove("in/text.txt")
    rerun = succeed(*command, "-o", "out", "--scheduler", client.scheduler.address)
    assert rerun.stderr.startswith("Already finished: 2 of 2 files")


def test_raw_text_in_one_file_is_numbered_across_pieces(tmp_path, client):
    (tmp_path / "in.txt").write_text("The ferry didn't leave. Did it?\n\n" * 300)
    command = "parse", "in.txt", "--text", "--nbest", 2, "--mode", "in-beam"
    found = succeed(*command, "--scheduler", client.scheduler.address).stdout
    assert found == succeed(*command).stdout
    assert "# sent_id = 600-r2\n" in found


def test_documents_are_split_by_the_workers(tmp_path, client):
    (tmp_path / "in.csv").write_text("id,text\n" + "a,The ferry left. Did it?\nb\n" * 300)
    command = "parse", "in.csv", "--text", "--from=csv", "--skip-bad", "--mode=base", "--offsets"
    with mock.patch.object(Pipeline, "split", side_effect=AssertionError):
        found = succeed(*command, "--scheduler", client.scheduler.address)
    serial = succeed(*command)
    assert (found.stdout, found.stderr) == (serial.stdout, serial.stderr)
    assert "# sent_id = 599-2\n" in found.stdout


def test_an_error_in_a_late_piece_names_its_line(tmp_path, client):
    command = "parse", corpus(tmp_path / "in", 600, bad=[590]), "--mode", "base", "-o", "out"
    assert refusal(*command, "--scheduler", client.scheduler.address) == refusal(*command)
    assert not os.path.exists("out")


def test_a_local_cluster_stays_on_loopback_and_ends(tmp_path, monkeypatch):
    os.mkdir("in")
    shutil.copy(CLEAN, "in")
    us = psutil.Process()
    earlier, workers, hosts = set(us.children(recursive=True)), [], set()
    left_open = {connection.laddr for connection in us.net_connections()}  # by other tests

    def look():
        workers.extend(set(us.children(recursive=True)) - earlier)
        for process in (us, *workers):
            addresses = {connection.laddr for connection in process.net_connections()}
            hosts.update(address.ip for address in addresses - left_open)

    at_output(monkeypatch, 1, look)
    succeed("parse", "in", "-o", "out", "--scheduler", "local", "--threads", 1)
    assert (tmp_path / "out/clean.conllu").read_bytes() == succeed("parse", CLEAN).stdout_bytes
    assert hosts == {"127.0.0.1"}
    assert workers
    for _ in range(10 * PATIENCE):
        if not (workers := list(filter(is_alive, workers))):
            break
        time.sleep(0.1)
    assert not workers


def test_a_killed_supervisor_is_one_error_and_a_rerun_goes_on(tmp_path, monkeypatch):
    corpus(tmp_path / "in/a.conllu", 3)
    corpus(tmp_path / "in/b.conllu", 3000)
    command = "parse", "in", "-o", "out", "--mode", "base", "--threads", 1
    us = psutil.Process()
    earlier = set(us.children())

    def kill():
        [supervisor] = (p for p in set(us.children()) - earlier if "--nworkers=1" in p.cmdline())
        supervisor.kill()

    with monkeypatch.context() as patch:
        at_output(patch, 3, kill)
        result = run(*command, "--scheduler", "local")
    [message] = result.stderr.splitlines()
    assert result.exit_code == 1 and "supervises the local Dask workers has ended" in message
    assert succeed(*command).stderr == "Already finished: 1 of 2 files\n"

    # As when a late heartbeat meets a connection that has closed.
    for name in ("distributed.core", "distributed.batched", "tornado.application", "asyncio"):
        assert not logging.getLogger(name).isEnabledFor(logging.ERROR)


class FinishedPiece:
    """A future whose result takes this long to fetch."""

    status = "finished"

    def __init__(self, seconds):
        self.seconds = seconds

    def done(self):
        return True

    def result(self, timeout):
        if timeout < self.seconds:
            raise cluster_client.DaskTimeoutError
        return ["output"]


def test_a_piece_that_is_lost_with_its_worker_is_not_waited_for():
    def ended():
        raise ChildProcessError

    with pytest.raises(ChildProcessError):
        cluster_client._result(FinishedPiece(float("inf")), ended)


def test_a_piece_that_is_slow_to_fetch_arrives():
    assert cluster_client._result(FinishedPiece(60), lambda: None) == ["output"]


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_an_absent_scheduler_is_one_error(monkeypatch):
    monkeypatch.setattr(cluster_client, "_CONNECT_SECONDS", 0.2)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        message = refusal("parse", CLEAN, "--scheduler", address)
    assert message.startswith(f"{address}: cannot reach a Dask scheduler")


def test_a_lost_scheduler_is_one_error(tmp_path, monkeypatch):
    monkeypatch.setattr(cluster_client, "_CONNECT_SECONDS", 2)
    source = corpus(tmp_path / "in", 3000)
    with loopback_cluster(tmp_path, n_workers=1, processes=False, protocol="tcp://") as cluster:
        address = cluster.scheduler_address
        at_output(monkeypatch, 1, cluster.close)
        message = refusal("parse", source, "-o", "out", "--mode", "base", "--scheduler", address)
    assert message == f"{address}: lost the Dask scheduler"
    assert not os.path.exists("out")


def test_the_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert "rcnnparse[dask]" in refusal("parse", CLEAN, "--scheduler", "local")
