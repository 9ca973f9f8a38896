"""Times ketlab's campaigns beside stim with PyMatching, checks the error rates, and prints Markdown tables.

python benches/qec.py [--no-browser]
"""

from __future__ import annotations

import argparse
import json
import math
from functools import partial
from typing import Any

import doors
from qec_peers import Pipeline, memory_circuit

REPEATS = 3
CHANNELS = (
    "after_clifford_depolarization",
    "before_round_data_depolarization",
    "before_measure_flip_probability",
    "after_reset_flip_probability",
)
# Distance, p, and the peer's shots. ketlab takes four times as many.
POINTS = ((5, 0.001, 2_500_000), (11, 0.001, 200_000), (17, 0.001, 40_000), (11, 0.005, 30_000))


def request(distance: int, rounds: int, p: float, shots: int, workers: int = 1) -> dict[str, Any]:
    source = {
        "kind": "generator",
        "code": "surface_code:rotated_memory_z",
        "distances": [distance],
        "rounds": rounds,
        "noise_model": {"name": "uniform", "channels": dict.fromkeys(CHANNELS, 1)},
        "physical_error_rates": [p],
    }
    limits = {"max_shots": shots, "max_errors": 100_000, "max_seconds": 600, "max_tasks": 1}
    return {"source": source, "decoders": ["pymatching"], "num_workers": workers, "seed": 1, **limits}


def check_rate(row: Any, errors: int, shots: int) -> None:
    pooled = (row["errors"] + errors) / (row["shots"] + shots)
    spread = math.sqrt(pooled * (1 / row["shots"] + 1 / shots))
    if abs(row["errors"] / row["shots"] - errors / shots) > 4 * spread:
        raise RuntimeError(
            f"{row['errors']} errors in {row['shots']} shots; the peer has {errors} in {shots}"
        )


def in_browser(distance: int, p: float, shots: int) -> tuple[float, Any]:
    with doors.page("qec") as page:
        fields = {"distances": distance, "rounds": distance, "physical-error-rates": p, "max-shots": shots}
        fields |= {"max-errors": 100_000, "max-seconds": 600, "num-workers": 1, "seed": 1}
        for name, value in fields.items():
            page.type_in(f"qec-{name}", str(value))
        seconds, record = page.run("qec-run", "qec-results")
        return seconds, record["outputs"]["rows"][0]


def throughput(browser: bool) -> None:
    print(
        "| d | p | Peer | MCP | Ratio | Command line | Two workers | Chromium | Ratio | Error rate, peer and ours |"
    )
    print("|---" * 10 + "|")
    for distance, p, peer_shots in POINTS:
        pipeline, shots = Pipeline(memory_circuit(distance, distance, p)), 4 * peer_shots
        batch = pipeline.fastest_batch(peer_shots)
        peer = min(
            (pipeline.run(peer_shots, batch) for _ in range(REPEATS)), key=lambda run: run.total_seconds
        )
        campaign = partial(request, distance, distance, p, shots)
        with doors.mcp(2) as client:
            one, result = doors.best_of(REPEATS, partial(client.call, "run_campaign", request=campaign(1)))
            two, _ = doors.best_of(REPEATS, partial(client.call, "run_campaign", request=campaign(2)))
        (row,) = result["rows"]
        check_rate(row, peer.errors, peer_shots)
        arguments = json.dumps({"request": campaign(1)})
        terminal, _ = doors.timed(partial(doors.command_line, "call", "run_campaign", arguments))
        page, page_row = in_browser(distance, p, shots) if browser else (math.nan, row)
        if (page_row["shots"], page_row["errors"]) != (row["shots"], row["errors"]):
            raise RuntimeError(f"the browser's counts differ: {page_row} and {row}")
        theirs, scale = 1e6 * peer.total_seconds / peer_shots, 1e6 / shots
        print(
            f"| {distance} | {p} | {theirs:.3g} | {one * scale:.3g} | {theirs / (one * scale):.1f} "
            f"| {terminal * scale:.3g} | {one / two:.2f} times one | {page * scale:.3g} "
            f"| {theirs / (page * scale):.1f} | {peer.errors / peer_shots:.2e}, {row['errors'] / shots:.2e} |",
            flush=True,
        )


def largest() -> None:
    print("| d = 25, 200 rounds, p = 0.001 | Time | Peak memory |\n|---|---|---|")
    for shots in (1, 1000, 5000):
        arguments = json.dumps({"request": request(25, 200, 0.001, shots)})
        seconds, (_, peak) = doors.timed(partial(doors.command_line, "call", "run_campaign", arguments))
        print(f"| ketlab, {shots} shots | {seconds:.2f} s | {peak:.0f} MiB |")
    seconds, _ = doors.timed(lambda: Pipeline(memory_circuit(25, 200, 0.001)))
    print(f"| The peers' set-up, with 1 shot | {seconds:.2f} s | |\n", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--no-browser", action="store_true")
    args = parser.parse_args()
    # First, while this process is small: a child's peak memory starts from its parent's.
    largest()
    print("Microseconds a shot:\n")
    throughput(not args.no_browser)


if __name__ == "__main__":
    main()
