import os
import re
from typing import NamedTuple

import pytest

import likewise
from likewise.cli import run
from likewise.runtime.job import Job
from likewise.vision.weights import load_weights


class Ran(NamedTuple):
    status: int
    written: list
    said: list


@pytest.fixture
def job():
    with Job(2) as running:
        yield running


@pytest.fixture
def cli(capfd, tmp_path, monkeypatch):
    """Runs a command line in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def call(*words):
        status = run([str(word) for word in words])
        out, err = capfd.readouterr()
        progress = re.compile(r"compiling|: \d+%( [\d:]+ left)?$")
        said = [line for line in err.splitlines() if not progress.search(line)]
        return Ran(status, out.splitlines(), said)

    return call


@pytest.fixture
def weights(job):
    try:
        return load_weights(None, job)
    except likewise.InputError:
        if os.environ.get("CI"):
            raise
        pytest.skip("facebook/dinov2-small cannot be downloaded")
