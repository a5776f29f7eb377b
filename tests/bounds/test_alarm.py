"""The alarm's evidence, against its recursion, and its false alarms and delays."""

import subprocess
import sys
from dataclasses import FrozenInstanceError
from itertools import product

import numpy as np
import pytest

import riskbound as rb
from riskbound.bounds import alarm_evidence
from tests.coverage import assert_covers


def naive(losses, b, h):
    stakes = np.array([b * 2.0**j / (1 + b * 2.0**j) for j in range(-3, 4)])
    accounts, evidence = np.zeros(7), []
    for t, x in enumerate(losses, 1):
        accounts = (accounts + h / ((t + h - 1) * (t + h))) * (1 - stakes + stakes * x / b)
        evidence.append(accounts.mean() + h / (t + h))
    return evidence


def test_reference_values():
    assert rb.monitor([1, 0, 1, 1]).evidence[-1] == pytest.approx(1.00289812, abs=1e-8)
    assert rb.monitor([1] * 30).alarm_at == 9
    late = rb.monitor([0] * 100_000 + [1] * 30)
    assert (late.alarm_at, late.rise_at, late.before, late.since) == (100_012, 100_001, 0, 1)


@pytest.mark.parametrize(("n", "horizon"), [(1, 10), (256, 1), (257, 10_000), (9000, 500)])
@pytest.mark.parametrize("limit", [0.02, 0.5, 0.97])
def test_blocks_agree_with_the_recursion(n, horizon, limit):
    losses = np.random.default_rng(n).beta(limit, 1 - limit, n)
    found = alarm_evidence(losses, limit, horizon=horizon)
    np.testing.assert_allclose(found, naive(losses, limit, horizon), rtol=1e-10)


@pytest.mark.parametrize("limit", [1e-300, 1e-6, 1 - 1e-12])
def test_extreme_streams_neither_overflow_nor_vanish(limit):
    with np.errstate(over="raise", invalid="raise", divide="raise"):
        evidence = alarm_evidence(np.repeat([1, 0, 1], 3000), limit)
    assert np.all((evidence > 0) & (evidence <= 1e50))


def test_the_evidence_has_mean_one_at_the_limit():
    paths = np.array([*product([0, 1], repeat=8)])
    chances = np.where(paths, 0.3, 0.7).prod(axis=1)
    evidence = np.array([alarm_evidence(path, 0.3, horizon=2) for path in paths])
    np.testing.assert_allclose(chances @ evidence, 1)


def dependent(rng, n):
    """The risk is at the limit, but for a while after each third error in a row."""
    losses = rng.random(n) < 0.16
    for t in range(3, n):
        if losses[t - 1] and losses[t - 2] and losses[t - 3]:
            losses[t : t + 20] &= rng.random(len(losses[t : t + 20])) < 0.25
    return losses


def spiky_after_a_loss(rng, n):
    """The mean is always the limit, and the spread depends on the last loss."""
    draws, losses = rng.random(n).tolist(), [0.0]
    for u in draws:
        losses.append(float(u < 0.16) if losses[-1] > 0.1 else 0.32 * u)
    return losses[1:]


STREAMS = {
    "coin": lambda rng, n: rng.random(n) < 0.16,
    "real": lambda rng, n: rng.beta(0.16, 0.84, n),
    "dependent": dependent,
    "dependent and real": spiky_after_a_loss,
}


@pytest.mark.parametrize("kind", STREAMS)
def test_false_alarms_at_the_limit(kind):
    rng = np.random.default_rng(0)
    # With a short horizon most of the capital is placed, which is the hard case.
    results = (
        rb.monitor(STREAMS[kind](rng, 2000), 0.16, loss_range=(0, 1), horizon=50)
        for _ in range(500)
    )
    assert_covers(sum(result.alarm_at is not None for result in results), 500)


def test_a_late_rise_is_caught_soon_and_placed_well():
    rng, risks = np.random.default_rng(0), np.repeat([0.14, 0.32], [100_000, 1000])
    results = [rb.monitor(rng.random(risks.size) < risks, 0.16) for _ in range(61)]
    assert 0 < np.median([each.alarm_at - 100_000 for each in results]) <= 200
    assert np.median([abs(each.rise_at - 100_001) for each in results]) < 30


def test_units_do_not_matter():
    losses = np.random.default_rng(0).random(400)
    scaled = rb.monitor(10 + 5 * losses, 11.5, loss_range=(10, 15))
    unit = rb.monitor(losses, 0.3, loss_range=(0, 1))
    assert scaled.alarm_at == unit.alarm_at is not None
    assert scaled.since == pytest.approx(10 + 5 * unit.since)
    with pytest.raises(FrozenInstanceError):
        scaled.alarm_at = None


def test_silence_is_no_guarantee():
    assert "no guarantee" in rb.monitor([0] * 1000).headline
    assert "measured 100%, above the limit of 10%" in rb.monitor([1] * 5).headline


@pytest.mark.parametrize(
    ("losses", "options"),
    [
        ([], {}),
        ([0, np.nan], {}),
        ([0.5], {}),
        ([2], {"loss_range": (0, 1)}),
        *(([0], {"limit": limit}) for limit in (0, 1, 10, np.nan, "10%")),
        ([0], {"horizon": 0}),
        ([0], {"confidence_level": 1}),
    ],
)
def test_bad_input_is_refused(losses, options):
    with pytest.raises(rb.Refusal):
        rb.monitor(losses, **options)


def test_it_loads_neither_scikit_learn_nor_pandas():
    code = "import riskbound, sys; str(riskbound.monitor([1] * 20)); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout
    assert not {b"sklearn", b"pandas"} & set(loaded.split())
