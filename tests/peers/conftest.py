import os
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="session")
def ketlab():
    return os.environ.get("KETLAB_BINARY", str(ROOT / "target/release/ketlab"))


@pytest.fixture
def anyio_backend():
    return "asyncio"
