"""Quantum Inspire's own SDK against our stand-in, sharing one login file with ketlab."""

import json
import subprocess
import sys

import pytest

# The SDK fixes its home folder on import and keeps tokens in memory, so each use is a process.
PRELUDE = """
import json, pathlib, sys, webbrowser
from compute_api_client import BackendTypesApi
from qi2_shared.pagination import PageReader
from quantuminspire.api import Api
webbrowser.open = lambda *_, **__: None
api = Api()
def run(body, backend, **options):
    path = pathlib.Path("circuit.cq")
    path.write_text("version 3.0\\n" + body)
    return api.execute_algorithm(path, backend, **options).job_id
"""

BELL = "qubit[2] q\nbit[2] b\nH q[0]\nCNOT q[0], q[1]\nb = measure q\n"


@pytest.fixture
def host(stand_ins, home):
    url = stand_ins["qi"]["url"]
    config_path(home).write_text(json.dumps({"default_host": url, "auths": {}}))
    return url


def config_path(home):
    return home / ".quantuminspire/config.json"


def output(command, home):
    done = subprocess.run(command, cwd=home, capture_output=True, text=True, timeout=60, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout


def sdk(home, code):
    """Runs `code`, and gives the value that it leaves in `found`."""
    script = f"{PRELUDE}\nfound = None\n{code}\nprint(json.dumps(found))"
    return json.loads(output([sys.executable, "-c", script], home).splitlines()[-1])


def call(ketlab, home, tool, **arguments):
    return json.loads(output([ketlab, "call", tool, json.dumps(arguments)], home))


def age(home, host):
    """Makes the access token look spent, and gives the refresh token."""
    config = json.loads(config_path(home).read_text())
    tokens = config["auths"][host]["tokens"]
    tokens["generated_at"] = 0.0
    config_path(home).write_text(json.dumps(config))
    return tokens["refresh_token"]


def test_the_sdk_and_ketlab_take_turns_with_one_login(ketlab, home, host):
    theirs = sdk(
        home,
        f"""
api.login({host!r})
job = run({BELL!r}, 6, num_shots=300, store_raw_data=True)
crossed = run("qubit[3] q; bit[2] b; X q[0]; b[1] = measure q[0]", 1, num_shots=5)
uncoupled = run("qubit[4] q; CZ q[0], q[3]", 6)
found = {{
    "job": job,
    "result": api.get_results(job_id=job)[0].model_dump(mode="json"),
    "crossed": api.get_results(job_id=crossed)[0].results,
    "uncoupled": api.get_job(uncoupled).model_dump(mode="json"),
    "queue": api.get_queue(6, user_only=True).number_of_jobs_in_queue,
    "backends": [backend.name for backend in api._resource_manager._invoke(
        BackendTypesApi, "read_backend_types_backend_types_get", page_reader=PageReader())],
}}
""",
    )
    assert theirs["backends"] == ["QX emulator", "Tuna-5", "Ry emulator", "Tuna-9", "Tuna-17"]
    assert set(theirs["result"]["results"]) == {"00", "11"}
    assert len(theirs["result"]["raw_data"]) == 300
    assert (theirs["crossed"], theirs["queue"]) == ({"001": 5}, 0)
    assert theirs["uncoupled"]["status"] == "failed"
    assert "not connected" in theirs["uncoupled"]["message"]

    # A refresh token works once, so each turn shows that the one before saved its pair.
    spent = [age(home, host)]
    read = call(ketlab, home, "qi_get_results", job_id=theirs["job"])
    assert read["results"][0]["results"] == theirs["result"]["results"]
    ours = call(ketlab, home, "qi_submit_circuit", circuit="version 3.0\n" + BELL, backend_type_id=6)
    spent.append(age(home, host))
    counts = sdk(home, f"found = api.get_results(job_id={ours['job_id']})[0].results")
    spent.append(age(home, host))
    assert call(ketlab, home, "qi_get_results", job_id=ours["job_id"])["logical_counts"] == counts
    assert len({*spent, age(home, host)}) == 4


def test_the_sdk_uses_and_ends_a_login_that_ketlab_made(ketlab, home, host):
    output([ketlab, "login", "qi", "--host", host], home)
    code = f"found = api.get_job(run({BELL!r}, 7, num_shots=10)).status.value; api.logout()"
    assert sdk(home, code) == "completed"
    assert not call(ketlab, home, "login_status")["qi"]["logged_in"]
