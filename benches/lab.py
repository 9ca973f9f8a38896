"""Times ketlab's noise, large circuits and physics tools beside their peers, and checks the answers.

python benches/lab.py [ROW ...] [--dense-evolution PYTHON]
"""

from __future__ import annotations

import argparse
import json
import math
import os
import random
import subprocess
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import doors
import lab_peers as peers

REPEATS = 3
SHOTS = 1000
# The page's list and label for each choice of run_circuit, and its field for each other argument.
CHOICES = {
    "dense": ("backend", "Dense"),
    "mps": ("backend", "MPS"),
    "stabilizer": ("backend", "Stabilizer"),
    "depolarizing": ("noise-model", "Depolarizing"),
    "after_each_gate": ("noise-placement", "After each gate"),
}
FIELDS = {"shots": "shots", "noise_p": "noise-p", "qasm": "source"}


@dataclass(frozen=True)
class Row:
    """A tool call, the time that a peer takes for it, and a check that raises on a wrong result."""

    tool: str
    arguments: dict[str, Any]
    peer: float
    check: Callable[[Any], None]
    stim: float | None = None


def require(what: str, ours: float, theirs: float, tolerance: float) -> None:
    if not abs(ours - theirs) <= tolerance:
        raise RuntimeError(f"{what} is {ours}, and should be {theirs}")


def ask(**arguments: Any) -> Any:
    """An untimed run, for what a timed one does not report."""
    with doors.mcp(1) as client:
        return client.call("run_circuit", **arguments)


def require_like_counts(theirs: dict[str, int], result: Any) -> None:
    """Each bit, and each parity of two neighbours, must be 1 as often within five standard errors."""
    ours, shots = result["counts"], sum(theirs.values())
    require("the number of shots", sum(ours.values()), shots, 0)
    for start in range(len(next(iter(theirs)))):
        for bits in (slice(start, start + 1), slice(start, start + 2)):
            a, b = (sum(n * (key[bits].count("1") % 2) for key, n in c.items()) for c in (ours, theirs))
            require("a parity's count", a, b, 5 * math.sqrt((a + b) * (1 - (a + b) / (2 * shots))) + 1)


def random_brickwork(qubits: int, layers: int, seed: int) -> str:
    return peers.qasm(qubits, peers.brickwork(qubits, layers, partial(peers.rotations, random.Random(seed))))


def noisy(text: str, chance: float) -> dict[str, Any]:
    noise = {"noise_model": "depolarizing", "noise_p": chance, "noise_placement": "after_each_gate"}
    return {"qasm": text, "shots": SHOTS, "backend": "dense", **noise}


def density_matrix(args: argparse.Namespace) -> Row:
    text = random_brickwork(10, 12, args.seed)
    aer = peers.Aer("density_matrix", text, args.noise)
    seconds, counts = aer.time(SHOTS, peers.FUSIONS, SHOTS)
    rho = aer.saved(lambda circuit: circuit.save_density_matrix())["density_matrix"].data
    psi = peers.Aer("statevector", text).saved(lambda circuit: circuit.save_statevector())["statevector"].data

    def check(result: Any) -> None:
        require("the fidelity", result["fidelity_vs_ideal"], (psi.conj() @ rho @ psi).real, 1e-10)
        listed = result["probabilities"]["top_states_by_probability"]
        require("the largest probability", listed[0]["probability"], rho.diagonal().real.max(), 1e-10)
        for state in listed:
            require("a probability", state["probability"], rho.diagonal()[state["index"]].real, 1e-10)
        require_like_counts(counts, result)

    return Row("run_circuit", noisy(text, args.noise), seconds, check)


def trajectories(args: argparse.Namespace) -> Row:
    text = random_brickwork(16, 8, args.seed)
    branching = {"shot_branching_enable": True, "shot_branching_sampling_enable": True}
    seconds, counts = peers.Aer("statevector", text, args.noise).time(SHOTS, [*peers.FUSIONS, branching], 25)
    return Row("run_circuit", noisy(text, args.noise), seconds, partial(require_like_counts, counts))


def mps(args: argparse.Namespace) -> Row:
    text = random_brickwork(60, 12, args.seed)
    aer = peers.Aer("matrix_product_state", text)
    settings = [
        {"mps_sample_measure_algorithm": sampling, "mps_lapack": lapack}
        for sampling in ("mps_probabilities", "mps_apply_measure")
        for lapack in (False, True)
    ]
    seconds, counts = aer.time(SHOTS, settings, 50)
    arguments = {"qasm": text, "shots": SHOTS, "backend": "mps"}
    result = ask(**arguments, observables=["X30 Z31"])
    top = {entry["state"]: entry["probability"] for entry in result["top_k_states"]}
    chances, expectation = aer.top_and_expectation(list(top), 30)
    require("an expectation", result["expectations"][0]["value"], expectation, 1e-5)
    for ours, theirs in zip(top.values(), chances, strict=True):
        require("a probability", ours, theirs, 1e-3 * theirs)
    return Row("run_circuit", arguments, seconds, partial(require_like_counts, counts))


def stabilizer(args: argparse.Namespace) -> Row:
    qubits, shots = 1000, args.stabilizer_shots
    gates = peers.brickwork(qubits, 50, partial(peers.cliffords, random.Random(args.seed)))
    text, state = peers.qasm(qubits, gates), peers.stim_state(gates)
    seconds, _ = peers.Aer("stabilizer", text).time(shots, [{}], shots)
    arguments = {"qasm": text, "shots": shots, "backend": "stabilizer"}
    generators = state.current_inverse_tableau().inverse().to_stabilizers()[::50]
    result = ask(**arguments, observables=[str(pauli)[1:].replace("_", "I") for pauli in generators])
    for found, pauli in zip(result["expectations"], generators, strict=True):
        require("a stabilizer's expectation", found["value"], pauli.sign.real, 0)

    def check(result: Any) -> None:
        require("the number of shots", sum(result["counts"].values()), shots, 0)
        for key in list(result["counts"])[:5]:
            # stim raises an error if the outcome is impossible.
            copy = state.copy()
            for qubit, bit in enumerate(reversed(key)):
                copy.postselect_z(qubit, desired_value=bit == "1")

    return Row("run_circuit", arguments, seconds, check, peers.stim_seconds(qubits, gates, shots))


def dense_evolution(python: str, names: list[str]) -> Iterator[tuple[str, Row]]:
    """Its noisy figures are single random draws, so ours are checked against closed forms instead."""
    script = str(Path(__file__).with_name("lab_dense_evolution.py"))
    # Its libraries size their thread pools by the cores that they may use.
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    theirs = json.loads(subprocess.check_output([python, script, *names]))["results"]
    os.sched_setaffinity(0, cores)

    def ramp(layer: int, qubit: int) -> Iterator[peers.Gate]:
        yield "ry", round(0.1 + 0.01 * qubit + 0.05 * layer, 2), (qubit,)

    p = 0.05
    noise = {"noise_model": "depolarizing", "noise_p": p}
    richardson = sum(weight * (1 - 4 * p * k / 3) ** 4 for k, weight in enumerate([3, -3, 1], 1))
    ghz_fidelity = ((1 - 2 * p / 3) ** 8 + (1 - 4 * p / 3) ** 8 + (2 * p / 3) ** 8) / 2
    # The tool, its arguments, where its figure is, and the right figure if it is not the peer's.
    calls: dict[str, tuple[str, dict[str, Any], Callable[[Any], float], float | None]] = {
        "wormhole_scan": (
            "wormhole_scan",
            {"model": "qubit", "t1_values": [0.1 * (i + 1) for i in range(20)]},
            lambda result: result["peak"]["delta"],
            None,
        ),
        "select_instance": ("wormhole_select_instance", {}, lambda result: result["seed"], None),
        "zne": (
            "mitigate_zne",
            {"qasm": peers.qasm(4, peers.ghz(4)), "pauli_string": "ZZZZ", **noise},
            lambda result: result["zne_extrapolated"],
            richardson,
        ),
        "noisy_run": (
            "run_circuit",
            {"qasm": peers.qasm(8, peers.ghz(8)), "shots": SHOTS, **noise},
            lambda result: result["fidelity_vs_ideal"],
            ghz_fidelity,
        ),
        "mps_run": (
            "run_circuit",
            {"qasm": peers.qasm(40, peers.brickwork(40, 4, ramp)), "backend": "mps", "top_k": 32},
            lambda result: result["top_k_states"][0]["probability"],
            None,
        ),
    }

    def check(name: str, result: Any) -> None:
        _, _, figure, exact = calls[name]
        expected = theirs[name]["value"] if exact is None else exact
        require(name, figure(result), expected, 1e-6 * abs(expected))

    for name in names:
        yield name, Row(calls[name][0], calls[name][1], theirs[name]["warm_s"], partial(check, name))


def in_chromium(row: Row) -> float:
    with doors.page() as page:
        for value in row.arguments.values():
            if value in CHOICES:
                page.choose(*CHOICES[value])
        for name, field in FIELDS.items():
            if name in row.arguments:
                page.type_in(field, str(row.arguments[name]))
        seconds, record = min((page.run("run", "results") for _ in range(REPEATS)), key=lambda run: run[0])
        row.check(record["outputs"])
        return seconds


def report(name: str, row: Row, browser: bool) -> None:
    with doors.mcp(1) as client:
        call = partial(client.call, row.tool, **row.arguments)
        native, result = doors.best_of(REPEATS, call)
        row.check(result)
    command = partial(doors.command_line, "call", row.tool, "-", "--threads", "1")
    terminal, (result, _) = doors.best_of(REPEATS, partial(command, text=json.dumps(row.arguments)))
    row.check(result)
    page = in_chromium(row) if browser and row.tool == "run_circuit" else None

    def shown(seconds: float | None) -> str:
        return "" if seconds is None else f"{1000 * seconds:,.1f} ms"

    cells = [name, shown(row.peer), shown(native), f"{row.peer / native:.1f}", shown(terminal)]
    cells += [shown(page), f"{row.peer / page:.1f}" if page else "", shown(row.stim)]
    print(f"| {' | '.join(cells)} |", flush=True)


AER_ROWS = {row.__name__: row for row in (density_matrix, trajectories, mps, stabilizer)}
DENSE_EVOLUTION_ROWS = ["wormhole_scan", "select_instance", "zne", "noisy_run", "mps_run"]


def main() -> None:
    names = [*AER_ROWS, *DENSE_EVOLUTION_ROWS]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"of {', '.join(names)}; default: all")
    parser.add_argument("--dense-evolution", metavar="PYTHON", help="an interpreter that has that package")
    parser.add_argument("--noise", type=float, default=0.01, help="the depolarizing chance")
    parser.add_argument("--stabilizer-shots", type=int, default=100, help="Aer takes 0.1 s for each")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--no-browser", action="store_true")
    args = parser.parse_args()
    rows = args.rows or names
    if unknown := set(rows) - set(names):
        parser.error(f"there is no row {unknown.pop()}; choose among {', '.join(names)}")
    others = [name for name in rows if name not in AER_ROWS]
    if others and not args.dense_evolution:
        parser.error(f"give --dense-evolution, or choose among {', '.join(AER_ROWS)}")

    print("| Workload | Peer | MCP | Ratio | Command line | Chromium | Ratio | stim |\n" + "|---" * 8 + "|")
    for name in rows:
        if name in AER_ROWS:
            report(name, AER_ROWS[name](args), not args.no_browser)
    if others:
        for name, row in dense_evolution(args.dense_evolution, others):
            report(name, row, not args.no_browser)


if __name__ == "__main__":
    main()
