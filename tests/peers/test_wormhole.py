"""SYK instances against NumPy's own generator, and the protocol against full matrices in NumPy."""

import functools
import itertools
import json
import math
import subprocess

import numpy as np
import pytest

PAULIS = {
    "I": np.eye(2),
    "X": np.array([[0, 1], [1, 0]]),
    "Y": np.array([[0, -1j], [1j, 0]]),
    "Z": np.diag([1, -1]),
}


@pytest.fixture
def call(ketlab):
    return lambda tool, **arguments: json.loads(
        subprocess.check_output([ketlab, "call", tool, json.dumps(arguments)])
    )


def drawn(n_majorana, k_terms, seed):
    quartets = list(itertools.combinations(range(1, n_majorana + 1), 4))
    generator = np.random.default_rng(seed)
    indices = generator.choice(len(quartets), size=k_terms, replace=False)
    return [(list(quartets[index]), int(generator.choice([-1, 1]))) for index in indices]


def commuting(n_majorana, terms):
    holds = np.array(
        [[mode in modes for mode in range(1, n_majorana + 1)] for modes, _ in terms], dtype=np.float32
    )
    return (int(((holds @ holds.T).astype(int) % 2 == 0).sum()) - len(terms)) // 2


def matrix(letters):
    return functools.reduce(np.kron, [PAULIS[letter] for letter in letters])


@pytest.mark.parametrize("n_majorana", range(4, 24, 2))
def test_selection_draws_and_ranks_as_numpy_does(call, n_majorana):
    most = math.comb(n_majorana, 4)
    for k_terms in {1, min(most, 10), min(most, 57), min(most, 400)}:
        found = call("wormhole_select_instance", n_majorana=n_majorana, k_terms=k_terms, n_candidates=12)
        counts = [commuting(n_majorana, drawn(n_majorana, k_terms, seed)) for seed in range(12)]
        target = round(34 / 45 * math.comb(k_terms, 2))
        best = sorted(enumerate(counts), key=lambda entry: abs(entry[1] - target))[:10]
        assert [(entry["seed"], entry["commuting"]) for entry in found["candidates"]] == best
        assert [(term["modes"], term["sign"]) for term in found["terms"]] == drawn(
            n_majorana, k_terms, best[0][0]
        )
    full = call("wormhole_select_instance", n_majorana=n_majorana, k_terms=most, n_candidates=1)
    assert [(term["modes"], term["sign"]) for term in full["terms"]] == drawn(n_majorana, most, 0)


def information(n_majorana, k_terms, seed, model, beta, mu=-12.0, t0=0.3, t1=0.6):
    """The state's axes are P, Q, L and R."""
    n, size = n_majorana // 2, 2 ** (n_majorana // 2)
    chi = [matrix("Z" * a + letter + "I" * (n - a - 1)) for a in range(n) for letter in "XY"]
    terms = drawn(n_majorana, k_terms, seed)
    h = sum(sign * functools.reduce(np.matmul, [chi[mode - 1] for mode in modes]) for modes, sign in terms)
    energies, vectors = np.linalg.eigh(h * math.sqrt(2 / k_terms))
    fermionic, parity = model == "fermionic", matrix("Z" * n)
    links = [(1j * majorana @ parity if fermionic else majorana, majorana.T) for majorana in chi]

    def exponential(factor, state):
        side = vectors * np.exp(factor * energies) @ vectors.conj().T
        return side @ state @ side.T

    def entropy(amplitudes):
        weights = np.linalg.eigvalsh(amplitudes @ amplitudes.conj().T)
        return -sum(weight * math.log(weight) for weight in weights if weight > 1e-14)

    state = np.eye(size)
    if fermionic:
        state = np.outer(state[0], state[-1])
        for left, right in links:
            state = state + left @ state @ right
    state = np.multiply.outer(np.eye(2), exponential(-beta / 4, state))
    state = exponential(1j * t0 * fermionic, state / np.linalg.norm(state))
    state = exponential(-1j * t0, state.reshape(2, 2, 2, -1).swapaxes(1, 2).reshape(2, 2, size, size))
    angle = mu / (4 * n_majorana)
    for left, right in links:
        state = math.cos(angle) * state - 1j * math.sin(angle) * left @ state @ right
    state = exponential(-1j * t1, state).reshape(2, 2, size, 2, -1)
    if fermionic:
        state[:, :, :, 1] *= np.diag(parity)[:, None]
    pair = np.moveaxis(state, 3, 1).reshape(2, 2, -1)
    return (
        entropy(pair.reshape(2, -1))
        + entropy(pair.swapaxes(0, 1).reshape(2, -1))
        - entropy(pair.reshape(4, -1))
    )


@pytest.mark.parametrize("model", ["fermionic", "qubit"])
@pytest.mark.parametrize(
    ("n_majorana", "k_terms", "seed"), [(12, 60, 2**53 - 1), (14, 10, 2**32), (14, 2, 7)]
)
def test_the_signal_is_that_of_full_matrices(call, model, n_majorana, k_terms, seed):
    settings = {"n_majorana": n_majorana, "k_terms": k_terms, "seed": seed, "model": model, "beta": 2.5}
    expected = pytest.approx(information(**settings), abs=1e-11)
    assert call("wormhole_teleportation", mu=-12, **settings)["mutual_information_pt"] == expected
    assert (
        call("wormhole_scan", t1_values=[0.6, 1, 2, 3, 4], **settings)["results"][0]["mu_negative"]
        == expected
    )
