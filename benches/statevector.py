"""Times ketlab's state vector beside Aer and Qulacs, checks its answers, and prints Markdown tables.

python benches/statevector.py [--qubits 22] [--threads 1] [--large]
"""

from __future__ import annotations

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import doors
from statevector_peers import FAMILIES, benchmark_circuit, read_gates

REPEATS = 3
PEERS = ("aer-f64", "qulacs")


def peer_seconds(path: Path, peer: str, threads: int) -> float:
    script = Path(__file__).with_name("statevector_peers.py")
    command = [sys.executable, str(script), "time", str(path), peer, "--threads", str(threads)]
    return float(json.loads(subprocess.check_output(command))["seconds"])


def aer_probabilities(path: Path) -> Any:
    from qiskit_aer import AerSimulator

    circuit = read_gates(path)
    circuit.save_probabilities()
    return AerSimulator(method="statevector").run(circuit).result().data()["probabilities"]


def check(result: Any, expected: Any, tolerance: float) -> None:
    listed = result["probabilities"]["top_states_by_probability"]
    pairs = [(state["probability"], expected[state["index"]]) for state in listed]
    for ours, theirs in [*pairs, (listed[0]["probability"], expected.max())]:
        if abs(ours - theirs) > tolerance * theirs:
            raise RuntimeError(f"a probability is {ours}, and Aer has {theirs}")


def compare(folder: Path, qubits: int, threads: int, seed: int) -> None:
    print("| Circuit | Aer | Qulacs | MCP | Ratio | Command line | MCP, f32 | Chromium | Ratio |")
    print("|---" * 9 + "|")
    native_ratios, browser_ratios = [], []
    for family in FAMILIES:
        text, path = benchmark_circuit(family, qubits, seed), folder / f"{family}.qasm"
        path.write_text(text)
        expected = aer_probabilities(path)
        peers = [peer_seconds(path, peer, threads) for peer in PEERS]
        with doors.mcp(threads) as client:
            run = partial(client.call, "run_circuit", qasm=text)
            native, result = doors.best_of(REPEATS, run)
            check(result, expected, 1e-8)
            single, result = doors.best_of(REPEATS, partial(run, precision="f32"))
            check(result, expected, 1e-3)
        command = partial(doors.command_line, "run", str(path), "--json", "--threads", str(threads))
        terminal, _ = doors.best_of(REPEATS, command)
        with doors.page() as page:
            page.type_in("source", text)
            browser, record = min(
                (page.run("run", "results") for _ in range(REPEATS)), key=lambda run: run[0]
            )
            check(record["outputs"], expected, 1e-8)
        native_ratios.append(min(peers) / native)
        browser_ratios.append(min(peers) / browser)
        print(
            f"| {family} | {peers[0]:.3f} s | {peers[1]:.3f} s | {native:.3f} s | {native_ratios[-1]:.1f} "
            f"| {terminal:.3f} s | {single:.3f} s | {browser:.3f} s | {browser_ratios[-1]:.1f} |",
            flush=True,
        )
    native, browser = map(statistics.geometric_mean, (native_ratios, browser_ratios))
    print(f"| Geometric mean | | | | {native:.1f} | | | | {browser:.1f} |\n")


def small_calls() -> None:
    def start() -> None:
        with doors.started("mcp") as process:
            doors.Mcp(process)

    first = statistics.median(doors.timed(start)[0] for _ in range(21))
    with doors.mcp(1) as client:
        bell = next(iter(client.call("list_presets")["presets"].values()))
        run = partial(client.call, "run_circuit", qasm=bell)
        warm = statistics.median(doors.timed(run)[0] for _ in range(101))
    print(f"`ketlab mcp` starts, answers its first request and ends in {1000 * first:.1f} ms.")
    print(f"A Bell state through MCP, recorded, takes {1000 * warm:.1f} ms.\n")


def largest(folder: Path, seed: int) -> None:
    print("| Run | Time | State | Peak memory |\n|---|---|---|---|")
    for qubits in (22, 26, 29):
        path = folder / "large.qasm"
        path.write_text(benchmark_circuit("qaoa", qubits, seed))
        seconds, (_, peak) = doors.timed(partial(doors.command_line, "run", str(path), "--json"))
        print(f"| qaoa, {qubits} qubits | {seconds:.2f} s | {2 ** (qubits - 16)} MiB | {peak:.0f} MiB |")
    with doors.page() as page:
        page.type_in("source", benchmark_circuit("qaoa", 26, seed))
        print(f"| qaoa, 26 qubits, in Chromium | {page.run('run', 'results')[0]:.2f} s | 1024 MiB | |\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--qubits", type=int, default=22)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--large", action="store_true", help="also run up to 29 qubits, which takes 9 GB")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        # First, while this process is small: a child's peak memory starts from its parent's.
        if args.large:
            largest(Path(folder), args.seed)
        small_calls()
        compare(Path(folder), args.qubits, args.threads, args.seed)


if __name__ == "__main__":
    main()
