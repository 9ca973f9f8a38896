"""What `convert_circuit` writes, as Qiskit and libqasm read it and Aer samples it."""

import json
import math
import os
import subprocess
from pathlib import Path

import cqasm.v3x
import numpy as np
import pytest
from qiskit import ClassicalRegister, QuantumCircuit, QuantumRegister, qasm2, qasm3, transpile
from qiskit.circuit import library
from qiskit_aer import AerSimulator

FOLDER = Path(__file__).parents[1] / "fixtures/circuits"
if "KETLAB_CORPUS" in os.environ:
    FOLDER = Path(os.environ["KETLAB_CORPUS"]) / "circuits"
CASES = [case for case in json.loads((FOLDER / "expected.json").read_text()) if "distribution" in case]

# Qiskit's importer has no classical variables, no assignments and few operators. It reads neither these
# files nor what we write for them.
BEYOND_QISKIT = {"classical_counter", "qiskit_expr", "qiskit_switch", "spec_rus"}

CQASM_GATES = {
    "I": library.IGate, "H": library.HGate, "X": library.XGate, "Y": library.YGate, "Z": library.ZGate,
    "S": library.SGate, "Sdag": library.SdgGate, "T": library.TGate, "Tdag": library.TdgGate,
    "X90": library.SXGate, "mX90": library.SXdgGate, "Z90": library.SGate, "mZ90": library.SdgGate,
    "Y90": lambda: library.YGate().power(0.5), "mY90": lambda: library.YGate().power(0.5).inverse(),
    "Rx": library.RXGate, "Ry": library.RYGate, "Rz": library.RZGate, "U": library.UGate,
    "CNOT": library.CXGate, "CZ": library.CZGate, "SWAP": library.SwapGate, "CR": library.CPhaseGate,
    "CRk": lambda k: library.CPhaseGate(2 * math.pi / 2**k),
    "Rn": lambda x, y, z, theta, phi: library.UnitaryGate(
        np.exp(1j * phi) * library.RVGate(x * theta, y * theta, z * theta).to_matrix()
    ),
}  # fmt: skip


def only(node):
    """The fields of a node of libqasm's tree, which is an object with the node's kind as its one key."""
    (fields,) = node.values()
    return fields


def cqasm_gate(node):
    gate = only(node)
    angles = [float(only(parameter)["value"]) for parameter in gate["parameters"]]
    match gate["name"]:
        case "ctrl":
            return cqasm_gate(gate["gate"]).control(1, annotated=False)
        case "inv":
            return cqasm_gate(gate["gate"]).inverse()
        case name:
            return CQASM_GATES[name](*angles)


def read_cqasm(text):
    tree = json.loads(cqasm.v3x.Analyzer().analyze_string_to_json(text))
    assert "Program" in tree, tree
    circuit, registers = QuantumCircuit(), {}
    for variable in map(only, tree["Program"]["variables"]):
        ((kind, shape),) = variable["typ"].items()
        register = QuantumRegister if kind.startswith("Qubit") else ClassicalRegister
        registers[variable["name"]] = register(int(shape["size"]) if kind.endswith("Array") else 1)
        circuit.add_register(registers[variable["name"]])

    def wires(operand):
        register = registers[only(operand["variable"])["name"]]
        if "indices" not in operand:
            return list(register)
        return [register[int(only(index)["value"])] for index in operand["indices"]]

    for statement in map(only, only(tree["Program"]["block"])["statements"]):
        for operands in zip(*(wires(only(operand)) for operand in statement["operands"]), strict=True):
            if "gate" in statement:
                circuit.append(cqasm_gate(statement["gate"]), operands)
            elif statement["name"] == "measure":
                circuit.measure(operands[1], operands[0])
            else:
                {"reset": circuit.reset, "barrier": circuit.barrier}[statement["name"]](*operands)
    return circuit


READERS = {"qasm2": qasm2.loads, "qasm3": qasm3.loads, "cqasm": read_cqasm}


def sample(circuit, shots):
    if not any(step.name in ("measure", "while_loop") for step in circuit.data):
        circuit = QuantumCircuit(circuit.qubits).compose(circuit.remove_final_measurements(inplace=False))
        circuit.measure_all()
    simulator = AerSimulator(method="statevector", seed_simulator=1)
    result = simulator.run(transpile(circuit, simulator, optimization_level=0), shots=shots).result()
    # Hex keys number the bits as the circuit does, whatever registers they are in.
    return {f"{int(key, 16):0{circuit.num_clbits}b}": n for key, n in result.data()["counts"].items()}


@pytest.mark.parametrize("language", READERS)
@pytest.mark.parametrize("case", CASES, ids=lambda case: case["file"])
def test_a_peer_reads_back_the_same_distribution(ketlab, tmp_path, case, language):
    arguments = json.dumps({"path": str(FOLDER / case["file"]), "to": language})
    command = [ketlab, "--journal", tmp_path, "call", "convert_circuit", arguments]
    converted = subprocess.run(command, check=False, capture_output=True, text=True)
    if converted.returncode:
        assert language != "qasm3" and "line" in converted.stderr
        pytest.skip(converted.stderr)
    text = json.loads(converted.stdout)["text"]
    if language == "qasm3" and Path(case["file"]).stem in BEYOND_QISKIT:
        with pytest.raises(qasm3.QASM3ImporterError):
            qasm3.load(FOLDER / case["file"])
        pytest.skip("Qiskit cannot read the original either")
    circuit = READERS[language](text)
    # Aer simulates each shot of a circuit with resets anew.
    shots = 20 if circuit.num_qubits > 14 and "reset" in circuit.count_ops() else 10_000
    counts, expected = sample(circuit, shots), case["distribution"]
    for key, probability in expected.items():
        spread = math.sqrt(abs(shots * probability * (1 - probability)))
        assert abs(counts.get(key, 0) - shots * probability) <= 5 * spread + 3, key
    if sum(expected.values()) > 1 - 1e-7:
        assert set(counts) <= set(expected)
