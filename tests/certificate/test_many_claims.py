"""Claims that are computed together are each what they would be alone."""

import hashlib
from dataclasses import replace

import numpy as np
import pytest

import riskbound as rb
from riskbound.auto.recount import differences
from riskbound.bounds import gaffke
from riskbound.certificate import make_claim
from riskbound.certificate.hashing import checksum

RNG = np.random.default_rng(0)
SCORES = {
    **{f"binary {at}": RNG.random(60) < 0.6 for at in range(4)},
    **{f"real {at}": RNG.random(60) for at in range(3)},
    "perfect": np.ones(60),
    "twin": np.ones(60),
}


@pytest.fixture(scope="module")
def certificate():
    return rb.compare(SCORES, score_range=(0, 1), own_bounds=True).certificate


def problems(certificate, changes):
    claims = [replace(c, **changes.get(at, {})) for at, c in enumerate(certificate.claims)]
    with pytest.raises(rb.VerificationError) as raised:
        replace(certificate, claims=tuple(claims)).verify()
    return raised.value.problems


def test_each_claim_of_a_comparison_is_what_it_would_be_alone(certificate, monkeypatch):
    monkeypatch.setattr(gaffke, "_KNOWN", {})
    assert {claim.theorem for claim in certificate.claims} == {"gaffke", "binomial"}
    for claim in certificate.claims:
        assert claim.recompute() == (claim.estimate, claim.lower, claim.upper)


def test_verify_names_just_the_claims_at_fault(certificate):
    claims = certificate.claims
    miscounted = {**claims[1].inputs, "counts": [1, 1, 1]}
    nested = {**claims[8].inputs, "values": [claims[8].inputs["values"]] * 3}
    changes = {1: {"inputs": miscounted}, 2: {"upper": claims[2].upper - 1e-6}}
    found = problems(certificate, changes | {8: {"inputs": nested}})
    assert len(found) == 3
    for problem, at, why in zip(found, (1, 2, 8), ("suit", "at most", "suit"), strict=True):
        assert claims[at].of in problem
        assert why in problem


def test_a_difference_near_zero_may_differ_in_the_last_digits_of_its_root():
    made = rb.compare({name: SCORES[name] for name in ("binary 0", "binary 1")}).certificate
    inputs = {"values": [0.0, 0.5, 1.0], "counts": [100, 822, 78]}
    terms = {"n": 1000, "budget": rb.Budget.of(0.05), "scale": (-1, 1)}
    claim = make_claim("difference", "gaffke", inputs, **terms)
    assert abs(claim.upper) < 2e-3
    near = replace(made, claims=(replace(claim, upper=claim.upper - 2e-11),), provenance={})
    assert near.verify()
    assert "at most" in problems(near, {0: {"upper": claim.upper - 1e-9}})[0]


def test_a_checksum_is_of_what_the_json_says():
    document = {"b": (1.0, -0.0, 1e22, 0.5, True), 10: None, 9: "x", None: np.float64(2)}
    said = '{"10": null, "9": "x", "b": [1, 0, 10000000000000000000000, 0.5, true], "null": 2}'
    assert checksum(document) == hashlib.sha256(said.encode()).hexdigest()


def lone(certificate, claim):
    return replace(certificate, claims=(claim,), provenance={})


def test_last_digits_never_carry_a_difference_across_zero(certificate):
    inputs = {"values": [0.0, 0.5, 1.0], "counts": [100, 822, 78]}
    terms = {"n": 1000, "budget": rb.Budget.of(0.05)}
    shift = make_claim("difference", "gaffke", inputs, **terms, scale=(-1, 1)).upper - 1e-11
    claim = make_claim("difference", "gaffke", inputs, **terms, scale=(-1 - shift, 1 - shift))
    assert 0 < claim.upper < 2e-11
    honest, forged = (lone(certificate, c) for c in (claim, replace(claim, upper=-1e-13)))
    assert honest.verify()
    assert "at most" in problems(forged, {})[0]
    assert [*differences(forged, honest)]


@pytest.mark.parametrize("low", [0, 1e6, 1e9, -1e9])
def test_a_range_far_from_zero_gets_no_more_leeway(low):
    honest, lower = (
        rb.certify_losses(low + np.linspace(0, top, 200), loss_range=(low, low + 1))
        for top in (1, 0.9)
    )
    assert honest.verify()
    assert "at most" in problems(honest, {0: {"upper": honest.claims[0].upper - 0.01}})[0]
    assert [*differences(lower, honest)]
    assert not [*differences(honest, honest)]


def test_a_lower_bound_cannot_rest_on_floors_above_their_values():
    inputs = {"values": [0.0], "floors": [1.0], "counts": [100]}
    with pytest.raises(rb.Refusal, match="floor"):
        make_claim("loss", "gaffke", inputs, n=100, budget=rb.Budget.of(0.05), side="lower")
