"""CSV in both directions between ketlab and sinter."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
import sinter
import stim

SINTER = Path(sys.executable).with_name("sinter")


@pytest.fixture
def run(ketlab, tmp_path):
    return lambda *words: subprocess.check_output([ketlab, "--journal", tmp_path, *words], text=True)


def test_sinter_reads_and_plots_our_csv(run, tmp_path):
    flags = (
        "qec collect --code surface_code:rotated_memory_z --distances 3 5 --rounds 3 -p 0.004 0.008 "
        "--channels all --noise_model uniform --decoders pymatching --max_shots 5000 --max_errors 200 "
        "--max_seconds 60 --json"
    )
    result = json.loads(run(*flags.split()))
    path, picture = result["stats_csv"]["path"], tmp_path / "plot.png"
    theirs = sinter.read_stats_from_csv_files(path)
    assert [(s.shots, s.errors, s.strong_id, s.json_metadata) for s in theirs] == [
        (r["shots"], r["errors"], r["strong_id"], r["json_metadata"]) for r in result["rows"]
    ]
    plot = ["plot", "--in", path, "--x_func", "m.p", "--group_func", "m.d", "--out", picture]
    subprocess.run([SINTER, *plot], check=True, env={"MPLBACKEND": "agg", "HOME": tmp_path})
    assert picture.read_bytes().startswith(b"\x89PNG")


def test_we_load_and_fit_what_sinter_collects(run, tmp_path):
    def task(d):
        circuit = stim.Circuit.generated(
            "repetition_code:memory", distance=d, rounds=d, before_round_data_depolarization=0.15
        )
        return sinter.Task(circuit=circuit, decoder="pymatching", json_metadata={"d": d, "r": d})

    path = tmp_path / "sinter.csv"
    tasks = [task(d) for d in (3, 5, 7)]
    theirs = sinter.collect(num_workers=1, tasks=tasks, max_shots=20_000, save_resume_filepath=path)
    loaded = json.loads(run("call", "load_stats", json.dumps({"paths": [str(path)]})))
    arguments = {
        "run_id": loaded["run_id"],
        "group_by": [],
        "x": "d",
        "rounds_key": "r",
        "x_is_distance": True,
    }
    (group,) = json.loads(run("call", "fit", json.dumps(arguments)))["groups"]
    for point, stats in zip(group["points"], sorted(theirs, key=lambda s: s.json_metadata["d"]), strict=True):
        region = sinter.fit_binomial(num_shots=stats.shots, num_hits=stats.errors, max_likelihood_factor=1000)
        assert point["per_shot"] == pytest.approx(vars(region), rel=1e-3)
        per_round = sinter.shot_error_rate_to_piece_error_rate(region.best, pieces=point["x"])
        assert point["per_round"]["best"] == pytest.approx(per_round)
    assert group["lambda"]["lambda"] > 2
