"""What `transpile_circuit` writes, as Qiskit and libqasm read it."""

import doors
import pytest
from qiskit import QuantumCircuit, qasm2
from qiskit.circuit.library import PermutationGate
from qiskit.circuit.random import random_circuit
from qiskit.quantum_info import Operator, Statevector
from test_conversion import READERS

ONE_WAY = [[0, 1], [2, 1], [1, 3], [4, 3]]
# libqasm reports angles to six digits only.
TOLERANCES = {"cqasm": 1e-4, "qasm2": 1e-9, "qasm3": 1e-9}


@pytest.fixture(scope="module")
def server():
    with doors.mcp(threads=1) as server:
        yield server


def placed(circuit, step):
    return [circuit.find_bit(qubit).index for qubit in step.qubits]


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize(
    ("gates", "language"),
    [("cz ry rz x", "cqasm"), ("cz rz sx x", "qasm3"), ("ecr rz sx x", "qasm3"), ("ecr rx rz", "qasm2"), ("cx u3", "qasm2")],
)  # fmt: skip
def test_the_unitary_is_kept_up_to_the_layouts(server, gates, language, seed):
    source = random_circuit(5, 6, max_operands=3, seed=seed)
    arguments = {"basis_gates": gates.split(), "coupling_map": ONE_WAY, "language": language}
    result = server.call("transpile_circuit", qasm=qasm2.dumps(source), **arguments)
    fitted = READERS[language](result["text"])
    assert set(fitted.count_ops()) <= set(gates.split())
    assert all(placed(fitted, step) in ONE_WAY for step in fitted.data if len(step.qubits) > 1)

    # A permutation's pattern lists, for each place, the qubit that moves to it.
    expected = QuantumCircuit(5)
    expected.append(PermutationGate(result["initial_layout"]), range(5))
    expected.compose(source, inplace=True)
    expected.append(PermutationGate(result["final_layout"]).inverse(), range(5))
    assert Operator(fitted).equiv(Operator(expected), atol=TOLERANCES[language])


@pytest.mark.parametrize("backend", ["Emulated Tuna-17", "emulated_heavy_hex"])
def test_the_text_for_a_device_keeps_the_distribution(server, backend):
    source = random_circuit(4, 6, max_operands=3, seed=7)
    result = server.call("transpile_circuit", qasm=qasm2.dumps(source.measure_all(False)), backend=backend)
    fitted = READERS[result["language"]](result["text"])
    used = sorted({qubit for step in fitted.data for qubit in placed(fitted, step)})
    small, read = QuantumCircuit(len(used)), {}
    for step in fitted.data:
        qubits = [used.index(qubit) for qubit in placed(fitted, step)]
        if step.name == "measure":
            read[fitted.find_bit(step.clbits[0]).index] = qubits[0]
        else:
            small.append(step.operation, qubits)
    found = Statevector(small).probabilities([read[bit] for bit in range(4)])
    assert found == pytest.approx(Statevector(source).probabilities(), abs=TOLERANCES[result["language"]])
