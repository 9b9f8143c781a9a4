"""Tiny models, each trained once, when a test first asks for it."""

import os
from functools import cache

import pytest

# Set before numpy and torch load: on arrays this small, their threads only wait for each other.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


@pytest.fixture(scope="session")
def tiny_model(tmp_path_factory):
    """Gives the file of a model with the named network, trained on `tiny_treebank`."""
    import tiny_treebank

    @cache
    def trained(network):
        return tiny_treebank.train(tmp_path_factory.mktemp(network), network=network)

    return trained


@pytest.fixture(params=["context", "paper", "binary"])
def any_model(request, tiny_model):
    """A tiny model of each network in turn."""
    return tiny_model(request.param)
