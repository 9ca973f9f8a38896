"""An environment in which neither ketlab nor a provider's SDK can reach a real service."""

import json
import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

# Each service's address, and the proxy, which catches a request for any host but loopback.
ADDRESSES = [
    "KETLAB_ANU_URL", "KETLAB_ANU_KEYED_URL", "KETLAB_IBM_URL", "KETLAB_IAM_URL", "HTTP_PROXY", "HTTPS_PROXY",
]  # fmt: skip


@contextmanager
def offline_environment(home: Path) -> Iterator[dict[str, str]]:
    """This process's variables without credentials, with `home` as a home that has no login."""
    kept = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(("QISKIT_IBM_", "KETLAB_ANU_")) and not name.upper().endswith("_PROXY")
    }
    # A port that is ours and does not listen refuses every connection.
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}"
        login = home / ".quantuminspire/config.json"
        login.parent.mkdir()
        login.write_text(json.dumps({"default_host": url, "auths": {}}))
        own = {"HOME": str(home), "USERPROFILE": str(home), "NO_PROXY": "127.0.0.1,localhost"}
        yield kept | dict.fromkeys(ADDRESSES, url) | own
