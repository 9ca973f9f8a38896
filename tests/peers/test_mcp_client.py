"""ketlab as the official Python MCP client sees it. That client checks results against their schemas."""

import hashlib
import json
import math
import os
import random

import anyio
import pytest
from mcp import Client, StdioServerParameters

pytestmark = pytest.mark.anyio

HEAD = 'OPENQASM 3.0; include "stdgates.inc";'
BELL = f"{HEAD} qubit[2] q; bit[2] c; h q[0]; cx q[0], q[1]; c = measure q;"
SLOW = f"{HEAD} qubit[22] q; for int k in [1:2000] {{ ry(0.1 * k) q; cx q[0:20], q[1:21]; }}"


@pytest.fixture(params=["legacy", "auto"])
def connect(request, ketlab, tmp_path):
    arguments = ["mcp", "--journal", str(tmp_path)]
    server = StdioServerParameters(command=ketlab, args=arguments, env=dict(os.environ), cwd=tmp_path)
    return lambda: Client(server, mode=request.param)


async def call(client, name, **arguments):
    result = await client.call_tool(name, arguments)
    assert not result.is_error, result.content
    assert json.loads(result.content[0].text) == result.structured_content
    return result.structured_content


async def test_a_bell_state_is_run_fetched_replayed_and_guarded(connect, tmp_path):
    async with connect() as client:
        run = await call(client, "run_circuit", qasm=BELL, exact_distribution=True)
        assert run["distribution"] == pytest.approx({"00": 0.5, "11": 0.5})
        run_id = run["run_id"]
        record = await call(client, "journal_get", run_id=run_id)
        assert record["outputs"]["counts"] == run["counts"]
        assert (await call(client, "journal_replay", run_id=run_id))["verdict"] == "reproduced"
        (resource,) = (await client.list_resources()).resources
        assert json.loads((await client.read_resource(resource.uri)).contents[0].text) == record

        path = tmp_path / "runs" / f"{run_id}.json"
        path.chmod(0o644)
        path.write_text(path.read_text().replace('"shots":1000', '"shots":2000'))
        refused = await client.call_tool("journal_get", {"run_id": run_id})
        assert refused.is_error and "damaged" in refused.content[0].text
        assert (await call(client, "journal_list"))["records"][0]["integrity"] == "failed"


async def test_every_listed_tool_answers_within_its_schema(connect):
    async with connect() as client:
        run_id = (await call(client, "run_circuit", qasm=BELL))["run_id"]
        noise = {"name": "uniform", "channels": {"before_round_data_depolarization": 1}}
        source = {"kind": "generator", "code": "repetition_code:memory", "distances": [3, 5, 7], "rounds": 2}
        source |= {"noise_model": noise, "physical_error_rates": [0.2]}
        limits = {"max_shots": 2000, "max_errors": 50, "max_seconds": 60, "max_tasks": 3}
        request = {"source": source, "decoders": ["pymatching"], **limits}
        campaign = await call(client, "run_campaign", request=request)
        rows = campaign["run_id"]
        arguments = {
            "generate_circuit": {"code": "color_code:memory_xyz", "distance": 3, "rounds": 2},
            "inspect_circuit": {"stim_text": "H 0\nM 0\nDETECTOR rec[-1]"},
            "load_stats": {"paths": [campaign["stats_csv"]["path"]]},
            "fit": {"run_id": rows, "group_by": [], "x": "d", "rounds_key": "rounds", "x_is_distance": True},
            "run_campaign": {"request": request},
            "compare": {"run_a": rows, "run_b": rows, "match_on": ["d"]},
            "build_circuit": {"n_qubits": 1, "ops": [{"gate": "h", "qubits": [0]}]},
            "convert_circuit": {"qasm": BELL, "to": "cqasm"},
            "run_circuit": {"qasm": f"{BELL} reset q;", "include_visualizations": True},
            "qi_run_local": {"circuit": "version 3; qubit q; bit b; H q; b = measure q"},
            "wormhole_scan": {"t1_values": [0.3, 0.6]},
            "mitigate_zne": {"qasm": BELL, "pauli_string": "ZZ", "noise_model": "bitflip", "noise_p": 0.1},
            "mitigate_density_matrix": {"qasm": BELL, "noise_model": "combined", "noise_p": 0.1},
            "vector_healing": {"vectors": [[1, None], ["NaN", 2], [3, 4]]},
            "journal_get": {"run_id": run_id},
            "journal_replay": {"run_id": run_id},
        }
        to_tuna = {"circuit": BELL, "backend_type_id": 9009}
        to_ibm = {"qasm": BELL, "backend_name": "emulated_heavy_hex"}
        for service, submission in {"qi": to_tuna, "ibm": to_ibm}.items():
            job = {"job_id": (await call(client, f"{service}_submit_circuit", **submission))["job_id"]}
            arguments |= {f"{service}_check_job": job, f"{service}_get_results": job}
            arguments[f"{service}_submit_circuit"] = submission
            arguments[f"{service}_list_backends"] = {"source": "emulated", "include_targets": True}
        compared = await call(client, "compare_backends", circuit=BELL, backends=[9009, "emulated_heavy_hex"])
        arguments["compare_backends"] = {"run_id": compared["run_id"]}
        arguments["transpile_circuit"] = {"qasm": BELL, "backend": "Emulated Tuna-17"}
        draws = ["random_int", "coin_flip", "random_hex", "dice_roll", "random_float"]
        arguments |= {f"quantum_{draw}": {"source": "local"} for draw in draws}
        names = [tool.name for tool in (await client.list_tools()).tools]
        assert set(names) > set(arguments)
        names.remove("cancel_job")
        too_late = await client.call_tool("cancel_job", job)
        assert too_late.is_error and "too late" in too_late.content[0].text
        for name in names:
            await call(client, name, **arguments.get(name, {}))


async def test_a_long_run_reports_progress_and_is_cancelled(connect):
    heard = []
    async with connect() as client:
        with anyio.fail_after(60), anyio.CancelScope() as scope:

            async def listen(progress, total, message):
                heard.append(progress / total)
                if len(heard) == 3:
                    scope.cancel()

            await client.call_tool("run_circuit", {"qasm": SLOW}, progress_callback=listen)
        assert 0 < heard[0] < heard[1] < heard[2] < 1
        assert (await call(client, "journal_list"))["records"] == []


async def test_python_alone_can_check_a_record(connect, tmp_path):
    draw = random.Random(1)
    angles = [math.ldexp(draw.uniform(-1, 1), draw.randint(-70, 70)) for _ in range(3000)]
    angles += [math.ldexp(1, power) for power in range(-80, 80)]
    async with connect() as client:
        ops = [{"gate": "rx", "qubits": [0], "params": [angle]} for angle in angles]
        await call(client, "build_circuit", n_qubits=1, ops=ops)
        await call(client, "run_circuit", qasm=f"{BELL} // |ψ⟩ 😀\t\x7f")
    records = [json.loads(path.read_text()) for path in (tmp_path / "runs").iterdir()]
    assert len(records) == 2
    for record in records:
        stated = record.pop("record_sha256")
        text = json.dumps(record, sort_keys=True, separators=(",", ":"))
        assert hashlib.sha256(text.encode()).hexdigest() == stated


async def test_python_alone_can_check_a_draw_against_its_record(connect):
    async with connect() as client:
        reply = await call(client, "quantum_random_float", count=1024, source="local")
        record = await call(client, "journal_get", run_id=reply["run_id"])
    text = json.dumps({"salt": reply["salt"], "values": reply["floats"]}, separators=(",", ":"))
    assert hashlib.sha256(text.encode()).hexdigest() == record["outputs"]["values_sha256"]
