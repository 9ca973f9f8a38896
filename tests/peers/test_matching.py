"""Our matchings weigh what PyMatching's do, on the graph that it builds from Stim's error model."""

import json
import subprocess

import numpy as np
import pymatching
import pytest
from qec_peers import memory_circuit


@pytest.mark.parametrize(
    ("distance", "p", "shots"), [(5, 0.001, 20000), (11, 0.001, 5000), (17, 0.001, 2000), (11, 0.005, 2000)]
)
def test_weights_equal_pymatchings(distance, p, shots, tmp_path, examples):
    circuit = memory_circuit(distance, distance, p)
    path = tmp_path / "memory.stim"
    circuit.to_file(path)
    run = subprocess.run([examples / "weights", path, str(shots)], stdout=subprocess.PIPE, check=True)
    ours = [json.loads(line) for line in run.stdout.splitlines()]
    assert len(ours) == shots
    assert sum(len(shot["events"]) for shot in ours) > shots

    peer = pymatching.Matching.from_detector_error_model(circuit.detector_error_model(decompose_errors=True))
    syndromes = np.zeros((shots, circuit.num_detectors), dtype=np.uint8)
    for syndrome, shot in zip(syndromes, ours, strict=True):
        syndrome[shot["events"]] = 1
    _, theirs = peer.decode_batch(syndromes, return_weights=True)

    # PyMatching rounds an edge by up to half of one of 2^24 levels, and we by a sixteenth of that.
    # No matching has more edges than its weight over the lightest edge's.
    edges = [data["weight"] for _, _, data in peer.edges()]
    rounding = (0.5 + 0.5 / 16) * max(edges) / (2**24 - 1) / min(edges)
    np.testing.assert_allclose([shot["weight"] for shot in ours], theirs, rtol=rounding, atol=0)
