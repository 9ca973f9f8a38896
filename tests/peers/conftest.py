import json
import os
import subprocess
from pathlib import Path

import pytest
from offline import offline_environment

# What `tests/run` builds.
BUILT = Path(__file__).parents[2] / "target/debug"
# The benchmarks' client, which some tests use, would take the release.
KETLAB = os.environ.setdefault("KETLAB_BINARY", str(BUILT / "ketlab"))


@pytest.fixture
def home(tmp_path_factory, monkeypatch):
    """A home with no login. In this process and its children, every service refuses to connect."""
    folder = tmp_path_factory.mktemp("home")
    with offline_environment(folder) as environment:
        for name in os.environ.keys() - environment.keys():
            monkeypatch.delenv(name)
        for name, value in environment.items():
            monkeypatch.setenv(name, value)
        yield folder


@pytest.fixture
def ketlab(home):
    return KETLAB


@pytest.fixture
def examples():
    return BUILT / "examples"


@pytest.fixture
def stand_ins(home):
    """Fresh stand-in services: what each says of itself, by name."""
    binary = os.environ.get("KETLAB_STAND_INS", BUILT / "stand-ins")
    with subprocess.Popen([binary], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        yield json.loads(process.stdout.readline())


@pytest.fixture
def anyio_backend():
    return "asyncio"
