"""Tiny models, each trained once when a test first asks for it, and skips for missing extras."""

import os
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

# Set before numpy and torch load: on arrays this small, their threads only wait for each other.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# For bench, which is not installed. It comes last, since `make sanitize` tests a build elsewhere.
sys.path.append(str(Path(__file__).parents[1]))

# What `.ci/check-platform` does without. `make build` installs them all.
HEAVY = "torch transformers tomlkit doit spacy dask distributed matplotlib pandas playwright ufal"
MISSING = {name for name in [*HEAVY.split(), "psutil", "threadpoolctl"] if not find_spec(name)}


def _skipped_if_missing(report, error):
    while error and getattr(error, "name", None) not in MISSING:
        error = error.__cause__ or error.__context__
    if error:
        report.outcome, report.longrepr = "skipped", (report.fspath, 0, f"needs {error.name}")
    return report


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    report = yield
    call = getattr(report, "call", None)
    return _skipped_if_missing(report, call and call.excinfo and call.excinfo.value)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(call):
    return _skipped_if_missing((yield), call.excinfo and call.excinfo.value)


@pytest.fixture(scope="session", autouse=True)
def own_assets_cache(tmp_path_factory):
    """Or the tiny encoders' rounded weights would push the user's out."""
    os.environ["HF_ASSETS_CACHE"] = folder = str(tmp_path_factory.mktemp("assets"))
    if constants := sys.modules.get("huggingface_hub.constants"):
        constants.HF_ASSETS_CACHE = folder


@pytest.fixture(scope="session", autouse=True)
def own_state_folder(tmp_path_factory):
    """Keeps the tests' outputs out of the user's record."""
    folder = str(tmp_path_factory.mktemp("state"))
    os.environ.update(XDG_STATE_HOME=folder, WIN_PD_OVERRIDE_LOCAL_APPDATA=folder)


@pytest.fixture(scope="session")
def tiny_model(tmp_path_factory):
    """Gives the file of a model with the named network, trained on `tiny_treebank`."""
    import tiny_treebank
    from filelock import FileLock

    from rcnnparse.model.model import FORMAT_VERSION

    root = tmp_path_factory.getbasetemp()
    if "PYTEST_XDIST_WORKER" in os.environ:  # whose folders lie side by side
        root = root.parent

    def trained(network):
        if "torch" in MISSING:
            return Path(__file__).parent / "models" / f"{network}-{FORMAT_VERSION}.safetensors"
        model = root / f"tiny-{network}" / "model.safetensors"
        with FileLock(root / f"tiny-{network}.lock"):
            return model if model.exists() else tiny_treebank.train(model.parent, network=network)

    return trained


@pytest.fixture(params=["context", "paper", "binary"])
def any_model(request, tiny_model):
    """A tiny model of each network in turn."""
    return tiny_model(request.param)


@pytest.fixture
def download():
    """Fetches a model's encoder. Offline the test is skipped, unless REQUIRE_DOWNLOADS=1."""
    from rcnnparse import ModelError, Parser

    def fetch(model):
        try:
            Parser.load(model)
        except ModelError as error:
            if os.environ.get("REQUIRE_DOWNLOADS"):
                raise
            pytest.skip(str(error))

    return fetch
