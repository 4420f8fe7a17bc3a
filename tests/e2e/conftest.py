"""Fixtures that start real servers. Every server is stopped, and checked, when its test ends."""

import contextlib
import itertools
import os

import pytest

from harness.programs import MissingProgramError
from harness.server import Server


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item, call):
    """A test that lacks a peer or client is skipped, except in CI, where it fails."""
    report = (yield).get_result()
    missing = call.excinfo and call.excinfo.errisinstance(MissingProgramError)
    if missing and os.environ.get("CI") != "true":
        report.outcome = "skipped"
        report.longrepr = (str(item.path), item.location[1], f"Skipped: {call.excinfo.value}")


@pytest.fixture
def launch(tmp_path):
    """launch(kind="cardis", directory=None, start=True, config=None, wrapper=(), **options)

    `kind` is cardis, redis (8.8), valkey (9.1) or debian (the distribution's Redis).
    """
    numbers = itertools.count()
    with contextlib.ExitStack() as cleanup:

        def launch(
            kind="cardis", directory=None, *, start=True, config=None, wrapper=(), **options
        ):
            if kind == "cardis":
                options.setdefault("io_threads", 2)
            directory = directory or tmp_path / f"{kind}-{next(numbers)}"
            server = Server(kind, directory, options, config=config, wrapper=wrapper)
            # Cardis shuts down in full, so that leak checks run.
            cleanup.callback(server.stop if kind == "cardis" else server.kill)
            return server.start() if start else server

        yield launch


@pytest.fixture
def cardis(launch):
    """Cardis with its default settings, on two loops."""
    return launch("cardis")


@pytest.fixture(params=["debian", "redis", "valkey"])
def peer(request, launch):
    """Runs the test once for each other server."""
    return launch(request.param, save="")
