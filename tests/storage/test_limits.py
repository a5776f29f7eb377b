"""No number in a certificate, and no packing of a model, makes checking a run take long."""

import json
import math
import zipfile
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import Ridge

import riskbound as rb
from riskbound.bounds import binomial, union
from riskbound.bounds.budget import Budget
from riskbound.bounds.kl import kl_upper
from riskbound.certificate import VerificationError
from riskbound.storage import model_size
from riskbound.storage.model_file import dump_model, load_model
from riskbound.storage.model_hash import hash_model
from riskbound.storage.schema_shape import check_schema
from tests.archives import deflated, zipped

CERTIFICATE = rb.certify([0] * 100, [0] * 90 + [1] * 10)
HUGE = 10**18


@pytest.mark.parametrize(
    ("n", "theorem", "inputs", "words"),
    [
        (HUGE, "binomial", {"n_errors": HUGE // 10}, "limit of 1,000,000,000"),
        (100, "threshold-odds", {"n_errors": 1, "own": [1, HUGE], "others": [1, 9]}, "limit of"),
        (100, "threshold-odds", {"n_errors": 1, "own": [1, "1e18"], "others": [1, 9]}, "limit of"),
        (100, "vc-hypergeometric", {"n_errors": 1, "n_ghosts": HUGE, "log_growth": 1}, "limit of"),
        (
            100,
            "refit",
            {
                "certified": {"theorem": "binomial", "inputs": {"n_errors": 1}},
                "distance": {"values": [0, 1], "counts": [1e18, 1e17]},
            },
            "limit of",
        ),
        (
            10**9,
            "ladder",
            {"level": 5, "n_levels": 10**9, "query": 10**9, "n_improvements": 10**8},
            "from 0 to 20,000",
        ),
        (
            100,
            "ladder",
            {"level": 5, "n_levels": 10**300, "query": 10**300, "n_improvements": 10**4},
            "must be at most",
        ),
    ],
)
def test_a_count_past_the_limit_does_not_verify(n, theorem, inputs, words):
    claim = replace(CERTIFICATE.claims[0], n=n, theorem=theorem, inputs=inputs)
    with pytest.raises(VerificationError, match=words):
        CERTIFICATE.amended(claims=(claim,), provenance={"n_rows": n}).verify()


def test_deep_nesting_is_no_certificate():
    text = CERTIFICATE.to_json().replace('"seed":', f'"x": {"[" * 500}{"]" * 500}, "seed":')
    with pytest.raises(rb.Refusal, match="nested over 32 levels"):
        rb.Certificate.from_json(text)


def test_a_far_tail_is_summed_from_few_terms_and_is_still_right(monkeypatch):
    lengths, cumsum = [], np.cumsum
    monkeypatch.setattr(np, "cumsum", lambda terms: lengths.append(len(terms)) or cumsum(terms))
    k, n, p = 10**8, 10**9, 0.1003
    found = binomial._log_cdf(k, n, p, 1 - p, n * p - k)
    assert found == pytest.approx(stats.binom.logcdf(k, n, p), rel=1e-9)
    assert lengths[0] < 20_000


def highest_shell_by_trying_all(errors, n_rules, n, mean):
    count, budget = union.count_rules_between(errors, n_rules), Budget.of(0.05)
    width = math.sqrt(budget.split(8 * n).nats / (2 * n))
    for shell in range(n, 0, -1):
        seen = count((shell - 1) / n - width, shell / n + width)
        price = math.log(2 * n * max(1, min(sum(n_rules), 2 * seen)))
        bound = float(kl_upper(mean, n, delta=budget.pay(price)))
        if n * bound > shell - 1:
            break
    return min(bound, shell / n)


@pytest.mark.parametrize("seed", range(6))
def test_skipping_shells_finds_the_one_that_trying_all_does(seed):
    rng = np.random.default_rng(seed)
    errors = sorted(rng.random(4) ** 2)
    n_rules = [1, *(10 ** int(power) for power in rng.integers(0, 200, 3))]
    found = union.shell_upper(errors, n_rules, 300, delta=0.05, mean=errors[0])
    assert found == pytest.approx(highest_shell_by_trying_all(errors, n_rules, 300, errors[0]))


def test_the_scan_of_shells_does_not_visit_each(monkeypatch):
    calls, search = [], np.searchsorted
    monkeypatch.setattr(np, "searchsorted", lambda *given: calls.append(1) or search(*given))
    union.shell_upper([0.1, 0.1], [1, 10**20_000], 10**6, delta=0.05, mean=0.3)
    union.shell_upper([0.1, 0.9], [1, 10**20_000], 10**5, delta=0.05, mean=0.9)
    assert len(calls) < 100


def test_a_model_that_unpacks_too_far_is_refused_unread(monkeypatch):
    monkeypatch.setattr(json, "loads", None)
    monkeypatch.setattr(model_size, "ALWAYS_ALLOWED_BYTES", 10**6)
    monkeypatch.setattr(model_size, "ALWAYS_ALLOWED_VALUES", 10**4)
    with pytest.raises(rb.Refusal, match="describes over 10,000 values"):
        hash_model(deflated({"schema.json": "[" + "[]," * 10**4 + "0]"}))
    with pytest.raises(rb.Refusal, match="unpacks to over 1,000,000 bytes"):
        hash_model(deflated({"schema.json": "{}", "a.npy": bytes(2 * 10**6)}))
    with pytest.raises(rb.Refusal, match="packed in a way"):
        hash_model(zipped({"schema.json": "{}"}, zipfile.ZIP_BZIP2))


def test_a_model_of_any_size_is_saved_so_that_it_opens(monkeypatch):
    model = DummyRegressor().fit([[0]], [1])
    model.constant_ = np.zeros((1, 10**6))  # nothing packs better
    monkeypatch.setattr(model_size, "ALWAYS_ALLOWED_BYTES", 0)
    usual = dump_model(model)
    assert len(usual) < 10**5
    monkeypatch.setattr(model_size, "MOST_SWELLING", 10)
    assert hash_model(plain := dump_model(model))
    assert load_model(plain).constant_.shape == (1, 10**6)
    monkeypatch.undo()
    assert hash_model(plain) == hash_model(usual)


@pytest.mark.parametrize("dtype", ["float65", "", "f8,,", "datetime64[ns, Nowhere]"])
def test_an_invalid_dtype_in_a_schema_is_damage(dtype):
    X = pd.DataFrame({"a": np.arange(60.0) % 7})
    schema = rb.CertifiedSearch(Ridge(), {}, independent=True).fit(X, X.a**2).schema_
    check_schema(schema)
    schema["columns"][0]["dtype"] = dtype
    with pytest.raises(rb.Refusal, match="a dtype is not valid"):
        check_schema(schema)
