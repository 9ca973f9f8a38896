"""Compares ketlab's transpiler with Qiskit's at optimization level 1, and prints Markdown tables.

KETLAB_CORPUS=FOLDER python benches/transpile.py [--each]
"""

from __future__ import annotations

import argparse
import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import geometric_mean
from typing import Any, NamedTuple

import doors
from qiskit import QuantumCircuit, qasm2
from qiskit.transpiler import CouplingMap, PassManager, generate_preset_pass_manager

REPEATS = 5
SEED = 1
# A device, its gates for ketlab, and those that Qiskit needs besides to translate a Toffoli gate.
CHIPS: tuple[tuple[str, list[str], list[str]], ...] = (
    ("Emulated Tuna-17", ["cz", "ry", "rz", "x"], ["rx"]),
    ("emulated_heavy_hex", ["cz", "rz", "sx", "x"], []),
)


class Row(NamedTuple):
    name: str
    their_gates: int
    our_gates: int
    their_passes: float
    their_seconds: float
    our_seconds: float


def load(text: str) -> QuantumCircuit:
    return qasm2.loads(text, custom_instructions=qasm2.LEGACY_CUSTOM_INSTRUCTIONS)


def text_to_text(passes: PassManager, text: str) -> Any:
    return qasm2.dumps(passes.run(load(text)))


def couplers(server: doors.Mcp, device: str) -> list[list[int]]:
    """A device's working couplers, both ways round, so that both sides get one map and no calibration."""
    tool = "qi_list_backends" if "Tuna" in device else "ibm_list_backends"
    found = server.call(tool, source="emulated", include_targets=True)["backends"]
    (pairs,) = (backend["couplers"] for backend in found if backend["name"] == device)
    return sorted(map(list, {pair for a, b in pairs for pair in ((a, b), (b, a))}))


def rows(server: doors.Mcp, device: str, gates: list[str], extra: list[str]) -> Iterator[Row]:
    pairs = couplers(server, device)
    coupling = CouplingMap(pairs)
    # Built once, outside the timings, which favours Qiskit.
    passes = generate_preset_pass_manager(
        1, basis_gates=gates + extra, coupling_map=coupling, seed_transpiler=SEED
    )
    for path in sorted(Path(os.environ["KETLAB_CORPUS"]).glob("circuits/qasm2/qasmbench_*.qasm")):
        text = path.read_text()
        try:
            circuit = load(text)
        except qasm2.QASM2ParseError:
            continue
        if circuit.num_qubits > coupling.size() or "if_else" in circuit.count_ops():
            continue
        their_passes, theirs = doors.best_of(REPEATS, partial(passes.run, circuit))
        their_seconds, _ = doors.best_of(REPEATS, partial(text_to_text, passes, text))
        call = partial(server.call, "transpile_circuit", qasm=text, basis_gates=gates, coupling_map=pairs)
        our_seconds, result = doors.best_of(REPEATS, call)
        ours = load(result["text"])
        for step in ours.data:
            qubits = [ours.find_bit(qubit).index for qubit in step.qubits]
            is_native = step.name in gates and (len(qubits) == 1 or qubits in pairs)
            if not is_native and step.name not in ("measure", "reset", "barrier"):
                raise RuntimeError(f"{path.name}: {step.name} on {qubits} is not native")
        their_gates, our_gates = theirs.count_ops()["cz"], ours.count_ops()["cz"]
        name = path.stem.removeprefix("qasmbench_")
        yield Row(name, their_gates, our_gates, their_passes, their_seconds, our_seconds)


def print_each(device: str, measured: list[Row]) -> None:
    print(f"| {device} | Qiskit's CZs | ketlab's | Qiskit's passes, ms | Text to text | ketlab's call |")
    print("|---|---|---|---|---|---|")
    for row in measured:
        print(
            f"| {row.name} | {row.their_gates} | {row.our_gates} | {1e3 * row.their_passes:.2f} "
            f"| {1e3 * row.their_seconds:.2f} | {1e3 * row.our_seconds:.2f} |"
        )
    print()


def summary(device: str, measured: list[Row]) -> str:
    gates = [row.our_gates / row.their_gates for row in measured]
    whole = [row.their_seconds / row.our_seconds for row in measured]
    passes = [row.their_passes / row.our_seconds for row in measured]
    return (
        f"| {device} | {len(measured)} | {geometric_mean(gates):.2f} ({max(gates):.2f}) "
        f"| {geometric_mean(whole):.1f} ({min(whole):.1f}) | {geometric_mean(passes):.1f} ({min(passes):.1f}) |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--each", action="store_true", help="also print a row for each circuit")
    args = parser.parse_args()
    with doors.mcp(threads=1) as server:
        measured = {device: list(rows(server, device, gates, extra)) for device, gates, extra in CHIPS}
    if args.each:
        for device, found in measured.items():
            print_each(device, found)
    print("Geometric means, with the worst circuit in brackets:\n")
    print("| Couplers | Circuits | CZs over Qiskit's | Speed-up, text to text | Over Qiskit's passes alone |")
    print("|---|---|---|---|---|")
    for device, found in measured.items():
        print(summary(device, found))


if __name__ == "__main__":
    main()
