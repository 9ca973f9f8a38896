"""The IBM stand-in and ketlab's client, each against qiskit-ibm-runtime."""

import json
import subprocess

import numpy as np
import pytest
from qiskit import QuantumCircuit, qasm2, qasm3
from qiskit.circuit.library import ECRGate
from qiskit.circuit.random import random_circuit
from qiskit.primitives import BitArray, DataBin, PrimitiveResult, SamplerPubResult
from qiskit.quantum_info import Operator, Statevector, hellinger_fidelity
from qiskit_ibm_runtime import RuntimeEncoder, RuntimeJobV2
from qiskit_ibm_runtime.api.client import RuntimeClient
from qiskit_ibm_runtime.api.client_parameters import ClientParameters
from qiskit_ibm_runtime.utils.backend_converter import convert_to_target
from qiskit_ibm_runtime.utils.backend_decoder import (
    configuration_from_server_data,
    properties_from_server_data,
)
from qiskit_ibm_runtime.utils.validations import validate_isa_circuits

HEAD = 'OPENQASM 3.0;\ninclude "stdgates.inc";\n'
FLIPS = f"{HEAD}bit[70] wide; bit[2] c; x $0; x $1; wide[69] = measure $0; c[0] = measure $1;"


@pytest.fixture
def client(stand_ins, monkeypatch):
    variables = stand_ins["ibm"]["variables"]
    for name, value in (variables | {"IAM_URL": variables["KETLAB_IAM_URL"]}).items():
        monkeypatch.setenv(name, value)
    key, crn, url = (
        variables[name] for name in ["QISKIT_IBM_TOKEN", "QISKIT_IBM_INSTANCE", "KETLAB_IBM_URL"]
    )
    return RuntimeClient(ClientParameters("ibm_quantum_platform", key, url, crn, url_resolver=lambda *_: url))


@pytest.fixture
def call(ketlab, client):
    return lambda tool, **arguments: json.loads(
        subprocess.check_output([ketlab, "call", tool, json.dumps(arguments)])
    )


def target_of(client, name):
    configuration = configuration_from_server_data(client.backend_configuration(name))
    return convert_to_target(configuration, properties_from_server_data(client.backend_properties(name)))


def run(client, text, backend="standin_heron"):
    params = {"version": 2, "support_qiskit": True, "pubs": [[text, None, 10]]}
    reply = client.program_run("sampler", backend, params, None, None, None, ["peer"], max_execution_time=60)
    return RuntimeJobV2(None, client, reply["id"], "sampler", None)


def test_the_sdk_and_ketlab_see_the_same_backends(client, call):
    ours = call("ibm_list_backends", source="real", include_targets=True)["backends"]
    assert [backend["name"] for backend in ours] == [backend["name"] for backend in client.list_backends()]
    for backend in ours:
        status = client.backend_status(backend["name"])
        assert all(backend[field] == status[field] for field in ["operational", "pending_jobs", "status_msg"])
        theirs, chip = target_of(client, backend["name"]), backend["target"]
        assert theirs.num_qubits == backend["num_qubits"]
        entangler = theirs["cz" if "cz" in theirs else "ecr"]
        errors = {tuple(coupler["qubits"]): coupler["error"] for coupler in chip["couplers"]}
        assert errors == {pair: gate.error for pair, gate in entangler.items()}
        assert (1 in errors.values()) == (backend["name"] != "standin_small")
        properties = properties_from_server_data(client.backend_properties(backend["name"]))
        for number, qubit in enumerate(chip["qubits"]):
            published = properties.qubit_property(number)
            assert qubit["readout_error"] == [published[f"prob_meas{1 - bit}_prep{bit}"][0] for bit in (0, 1)]
            assert qubit["gate_error"] == theirs["sx"][(number,)].error


def test_the_sdk_runs_a_job_on_the_stand_in_and_decodes_its_results(client, call):
    job = run(client, FLIPS)
    result = job.result()[0]
    assert result.data.wide.get_int_counts() == {1 << 69: 10}
    assert job.metrics()["usage"]["qpu_charge_time_seconds"] == 3
    assert [found["id"] for found in client.jobs_get(job_tags=["peer"])["jobs"]] == [job.job_id()]
    ours = call("ibm_get_results", job_id=job.job_id())["results"][0]
    assert ours["counts"] == result.join_data().get_counts()


@pytest.mark.parametrize(
    ("backend", "statements"),
    [
        ("standin_heron", "h $0;"),
        ("standin_heron", "cz $0, $2;"),
        ("standin_heron", "cx $0, $1;"),
        ("standin_small", "x $5;"),
        ("standin_eagle", "gate ecr a, b { } ecr $0, $1;"),
    ],
)
def test_the_stand_in_fails_what_the_sdk_calls_no_isa_circuit(client, backend, statements):
    text = f"{HEAD}bit[1] c; {statements} c[0] = measure $0;"
    with pytest.raises(Exception, match="not supported|qubits"):
        validate_isa_circuits([qasm3.loads(text)], target_of(client, backend))
    job = run(client, text, backend)
    assert job.status() == "ERROR"
    assert "not supported by the target" in job.error_message()


@pytest.mark.parametrize("backend", ["standin_small", "standin_heron", "standin_eagle"])
def test_what_ketlab_submits_is_an_isa_circuit_that_gives_the_right_distribution(client, call, backend):
    target = target_of(client, backend)
    for seed in range(3):
        circuit = random_circuit(5, 4, max_operands=2, seed=seed)
        ideal = Statevector(circuit).probabilities_dict()
        circuit.measure_all()
        job_id = call("ibm_submit_circuit", qasm=qasm2.dumps(circuit), backend_name=backend, shots=4000)[
            "job_id"
        ]

        sent: QuantumCircuit = qasm3.loads(
            client.job_get(job_id, exclude_params=False)["params"]["pubs"][0][0]
        )
        validate_isa_circuits([sent], target)
        assert all(Operator(step.operation).equiv(ECRGate()) for step in sent.get_instructions("ecr"))
        counts = call("ibm_get_results", job_id=job_id)["results"][0]["counts"]
        assert hellinger_fidelity(counts, ideal) > 0.99


def test_ketlab_decodes_what_the_sdk_encodes(client, call):
    random = np.random.default_rng(1)

    def register(n_bits, shape=(), order="C"):
        array = BitArray.from_bool_array(random.random((*shape, 50, n_bits)) < 0.3).array
        return BitArray(np.array(array, order=order), n_bits)

    pubs = [
        SamplerPubResult(DataBin(z=register(1), wide=register(131), a=register(8))),
        SamplerPubResult(DataBin(columns=register(19, order="F"))),
        SamplerPubResult(DataBin(sweep=register(9, (2, 3)), shape=(2, 3))),
    ]
    job_id = run(client, FLIPS).job_id()
    encoded = json.dumps(PrimitiveResult(pubs), cls=RuntimeEncoder)
    client._session.put(f"/jobs/{job_id}/results", data=encoded, headers={"Content-Type": "application/json"})

    ours = call("ibm_get_results", job_id=job_id)["results"]
    assert [result["counts"] for result in ours] == [pub.join_data().get_counts() for pub in pubs]
    assert [result["total_shots"] for result in ours] == [50, 50, 300]
