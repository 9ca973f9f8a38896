"""The circuits of the lab benchmark, and Aer and stim on them: their times and their answers.

A timing covers a warm simulator's way from a circuit in its own form to its samples, on one thread.
"""

from __future__ import annotations

import math
import random
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import stim
from doors import best_of, timed
from qiskit import qasm2
from qiskit.quantum_info import Pauli
from qiskit_aer import AerSimulator
from qiskit_aer.noise import NoiseModel, depolarizing_error

# A name, an angle if the gate has one, and qubits.
Gate = tuple[str, float | None, tuple[int, ...]]
Settings = Sequence[dict[str, Any]]

# The six ways in which a one-qubit Clifford gate can permute X, Y and Z.
CLIFFORDS = [[], ["h"], ["s"], ["h", "s"], ["s", "h"], ["h", "s", "h"]]
FUSIONS: Settings = [
    {"fusion_enable": False},
    *({"fusion_threshold": 1, "fusion_max_qubit": width} for width in (2, 3, 4, 5)),
]


def brickwork(qubits: int, layers: int, singles: Callable[[int, int], Iterator[Gate]]) -> list[Gate]:
    """Each layer has `singles(layer, qubit)` on every qubit, then cx on alternate pairs."""
    gates: list[Gate] = []
    for layer in range(layers):
        gates += [gate for qubit in range(qubits) for gate in singles(layer, qubit)]
        gates += [("cx", None, (qubit, qubit + 1)) for qubit in range(layer % 2, qubits - 1, 2)]
    return gates


def rotations(rng: random.Random, _: int, qubit: int) -> Iterator[Gate]:
    return ((name, rng.uniform(-math.pi, math.pi), (qubit,)) for name in ("ry", "rz"))


def cliffords(rng: random.Random, _: int, qubit: int) -> Iterator[Gate]:
    return ((name, None, (qubit,)) for name in rng.choice(CLIFFORDS))


def ghz(qubits: int) -> list[Gate]:
    return [("h", None, (0,)), *(("cx", None, (qubit, qubit + 1)) for qubit in range(qubits - 1))]


def qasm(qubits: int, gates: list[Gate]) -> str:
    lines = ["OPENQASM 2.0;", 'include "qelib1.inc";', f"qreg q[{qubits}];", f"creg c[{qubits}];"]
    for name, angle, operands in gates:
        call = name if angle is None else f"{name}({angle:.15f})"
        lines.append(f"{call} {','.join(f'q[{qubit}]' for qubit in operands)};")
    return "\n".join([*lines, "measure q -> c;", ""])


class Aer:
    """One method on one circuit, with depolarizing noise of `chance` on each qubit after each gate."""

    def __init__(self, method: str, text: str, chance: float = 0) -> None:
        self.circuit = qasm2.loads(text)
        self.options: dict[str, Any] = {"method": method, "max_parallel_threads": 1}
        if chance:
            error, model = depolarizing_error(4 * chance / 3, 1), NoiseModel()
            model.add_all_qubit_quantum_error(error, ["ry", "rz"])
            model.add_all_qubit_quantum_error(error.tensor(error), ["cx"])
            self.options["noise_model"] = model

    def run(self, circuit: Any, shots: int, setting: dict[str, Any]) -> Any:
        result = AerSimulator(**self.options, **setting).run(circuit, shots=shots).result()
        if not result.success:
            raise RuntimeError(result.status)
        return result

    def time(self, shots: int, settings: Settings, trial_shots: int) -> tuple[float, dict[str, int]]:
        """The seconds and the counts at the setting that is fastest for `trial_shots`."""
        sample = partial(self.run, self.circuit)
        if len(settings) > 1:
            settings = sorted(settings, key=lambda one: timed(partial(sample, trial_shots, one))[0])
        work = partial(sample, shots, settings[0])
        seconds, result = timed(work)
        if seconds < 5:
            seconds = min(seconds, best_of(2, work)[0])
        return seconds, result.get_counts()

    def saved(self, save: Callable[[Any], object]) -> Any:
        """What `save` asks of the state before the measurements."""
        circuit = self.circuit.remove_final_measurements(inplace=False)
        save(circuit)
        return self.run(circuit, 1, {}).data()

    def top_and_expectation(self, states: list[str], first: int) -> tuple[list[float], float]:
        """The probabilities of `states`, and the expectation of X on `first` with Z on the next qubit."""

        def save(circuit: Any) -> None:
            circuit.save_amplitudes_squared([int(state, 2) for state in states])
            circuit.save_expectation_value(Pauli("ZX"), [first, first + 1])

        data = self.saved(save)
        return list(data["amplitudes_squared"]), data["expectation_value"]


def stim_gates(gates: list[Gate]) -> Any:
    return stim.Circuit("\n".join(f"{name} {' '.join(map(str, qubits))}" for name, _, qubits in gates))


def stim_seconds(qubits: int, gates: list[Gate], shots: int) -> float:
    circuit = stim_gates(gates)
    circuit.append("M", range(qubits))
    return best_of(3, lambda: circuit.compile_sampler().sample(shots, bit_packed=True))[0]


def stim_state(gates: list[Gate]) -> Any:
    simulator = stim.TableauSimulator()
    simulator.do(stim_gates(gates))
    return simulator
