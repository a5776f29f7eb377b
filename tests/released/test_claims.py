"""The same rows give the claims that commit 18f74e3 gave.

The cases use only names from that commit's manual, so moving a module never changes one. The
stored claims are never regenerated; see tests/samples/README.md.
"""

import json
import random
from dataclasses import replace
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge
from sklearn.naive_bayes import GaussianNB

import riskbound as rb
from riskbound.metrics.superseded import recounting

SAMPLES = Path(__file__).parents[1] / "samples"
STORED = json.loads((SAMPLES / "claims-18f74e3.json").read_bytes())
FIELDS = ("metric", "of", "subgroup", "n", "theorem", "delta", "estimate", "lower", "upper")
TASKS = ("two-classes", "three-classes", "regression")
CAP = 2.0
SUPERSEDED = {"auc", "balanced-error", "f1"}  # a recount still takes these


def sample(task, n_rows=240, *, seed=0, grouped=False):
    """Draw independent rows, and the outputs of a fixed model on them.

    With `grouped`, the groups are independent, and a group's rows share a site and a shift.
    `RandomState` is used because NumPy promises that its stream never changes.
    """
    rng = np.random.RandomState(seed)
    groups = rng.randint(n_rows // 3, size=n_rows) if grouped else np.arange(n_rows)
    X = rng.normal(size=(n_rows, 3)).round(4)
    site = rng.choice(["north", "south"], n_rows)[groups]
    signal = 2 * X[:, 0] + 0.6 * X[:, 1]
    noisy = signal + 0.4 * rng.normal(size=n_rows) + 0.3 * rng.normal(size=n_rows)[groups]
    rows = SimpleNamespace(X=X, site=site, groups=groups if grouped else None, y_score=None)
    if task == "regression":
        rows.y, rows.y_pred = (10 + noisy).round(4), (10 + signal).round(4)
    elif task == "two-classes":
        labels = np.array(["no", "yes"])
        rows.y, rows.y_pred = (labels[np.digitize(each, [0.3])] for each in (noisy, signal))
        rows.y_score = (1 / (1 + np.exp(0.6 - 2 * signal))).round(6)
    else:
        labels = np.array(["cat", "dog", "fox"])
        rows.y, rows.y_pred = (labels[np.digitize(each, [-1, 1])] for each in (noisy, signal))
        low, high = ((1 / (1 + np.exp(2 * (signal - cut)))).round(6) for cut in (-1, 1))
        rows.y_score = np.column_stack([low, high - low, 1 - high])
    return rows


# The command line: every recipe, on every kind of target that it takes.

FOR_ANY_TARGET = [
    "hold-out",
    "cross-validation",
    "bootstrap",
    "pick-to-learn",
    "stability-neighbours",
    "pac-bayes-gibbs",
    "pac-bayes-mcallester",
    "pac-bayes-bernstein",
    "pac-bayes-boltzmann",
    "pac-bayes-lever",
    "privacy",
]
FOR_CLASSES = [
    "complexity",
    "union",
    "pick-to-learn-plain",
    "support-vectors",
    "condensed-neighbours",
    "pac-bayes-forest",
    "pac-bayes-optimised",
    "pac-bayes-first-order",
    "pac-bayes-tandem",
    "pac-bayes-split-kl",
    "pac-bayes-c1",
    "pac-bayes-c2",
    "private-stump",
]
FOR_TWO_CLASSES = [
    "shell",
    "vc-hypergeometric",
    "vc",
    "vc-relative",
    "vc-entropy",
    "vc-entropy-relative",
    "local-vc",
    "rademacher",
    "rademacher-self-bounding",
    "rademacher-bousquet",
    "discrepancy",
    "local-rademacher",
    "local-rademacher-bousquet",
    "margin",
    "stability-svm",
    "stability-logistic",
    "pac-bayes",
    "pac-bayes-linear",
    "pac-bayes-linear-vote",
]
RECIPES = {
    "two-classes": [*FOR_ANY_TARGET, *FOR_CLASSES, *FOR_TWO_CLASSES],
    "three-classes": [*FOR_ANY_TARGET, *FOR_CLASSES],
    "regression": [*FOR_ANY_TARGET, "stability-ridge"],
}
# These take any candidates. No option asks for that commit's default ones, so their cases rest.
RETIRED = "default-candidates/"
TAKE_MODELS = ("hold-out", "cross-validation", "bootstrap", "privacy")
# On the small table these bounds are vacuous, which would pin next to nothing.
ROWS_NEEDED = {
    "vc-entropy-relative": 600,
    "local-vc": 2500,
    "local-rademacher": 2500,
    "local-rademacher-bousquet": 2500,
    "stability-neighbours": 2500,
    "stability-svm": 20_000,
    "pac-bayes-forest": 800,
    "pac-bayes-first-order": 800,
    "pac-bayes-tandem": 800,
    "pac-bayes-split-kl": 800,
    "pac-bayes-c1": 800,
    "pac-bayes-c2": 800,
}


def select(task, *options, n_rows=160):
    def command(cli, folder):
        rows = sample(task, n_rows)
        table = pd.DataFrame(rows.X, columns=["a", "b", "c"]).assign(y=rows.y)
        table.to_csv(folder / "table.csv", index=False)
        always = ["--target", "y", "--jobs", 1, "--json"]
        result = cli("select", folder / "table.csv", *always, *options)
        assert result.status == 0, result.err
        return json.loads(result.out)

    return command


def command_cases():
    for task, names in RECIPES.items():
        cap = ["--cap", CAP] if task == "regression" else []
        for name in names:
            options, n_rows = ["--method", name, *cap], ROWS_NEEDED.get(name, 160)
            models = ["--models", "linear", "--no-blend"] if name in TAKE_MODELS else []
            yield f"recipe/{name}/{task}", select(task, *options, *models, n_rows=n_rows)
    released = ["--models", "linear", "--no-blend", "--cap", 9.3]
    yield "default-cap/select", select("regression", *released)


# Python: every metric, by every route.


def cost(y_true, y_pred):
    return np.where(y_true == y_pred, 0, np.where(np.isin(y_true, ["yes", "fox"]), 5, 1))


def pinball(y_true, y_pred):
    return np.minimum(np.maximum(0.8 * (y_true - y_pred), 0.2 * (y_pred - y_true)), 1.5)


CLASS_METRICS = {
    "error": "error",
    "accuracy": "accuracy",
    "recall": "recall",
    "sensitivity": "sensitivity",
    "specificity": "specificity",
    "precision": "precision",
    "npv": "npv",
    "f1": "f1",
    "balanced_accuracy": "balanced_accuracy",
    "roc_auc": "roc_auc",
    "brier": "brier",
    "Loss": rb.Loss(cost, (0, 5), name="cost"),
}
REGRESSION_METRICS = {
    "capped_mae": "capped_mae",
    "capped_mse": "capped_mse",
    "error_quantile": "error_quantile",
    "ErrorQuantile": rb.ErrorQuantile(0.75),
    "Loss": rb.Loss(pinball, (0, 1.5), name="pinball"),
}
METRICS = dict(zip(TASKS, [CLASS_METRICS, CLASS_METRICS, REGRESSION_METRICS], strict=True))
CAPS = {"capped_mae": CAP, "capped_mse": 3.0}
LABELS = {"two-classes": ["no", "yes"], "three-classes": ["cat", "dog", "fox"]}
NOT_ANYTIME = ("roc_auc", "error_quantile", "ErrorQuantile")
WAYS = {
    "plain": {},
    "groups": {"grouped": True},
    "by": {"by_site": True},
    "groups-by": {"grouped": True, "by_site": True},
    "two-sided": {"two_sided": True},
    "anytime": {"anytime": True},
    "kl": {"bound": "kl"},
    "groups-kl": {"grouped": True, "bound": "kl"},
}


def caps_of(metrics):
    return {name: cap for name, cap in CAPS.items() if name in metrics} or None


def certify(task, names, grouped=False, by_site=False, **options):
    rows = sample(task, grouped=grouped)
    if options.get("anytime"):
        options["labels"] = LABELS.get(task)
    return rb.certify(
        rows.y,
        rows.y_pred,
        y_score=rows.y_score if {"roc_auc", "brier"} & set(names) else None,
        metrics=[METRICS[task][name] for name in names],
        cap=caps_of(names),
        groups=rows.groups,
        by={"site": rows.site} if by_site else None,
        **options,
    )


def certify_losses(kind, grouped=False, by_site=False, **options):
    rows = sample("regression", grouped=grouped)
    errors = np.abs(rows.y - rows.y_pred)
    values, limits = {
        "zero-one": ((errors > 0.7).astype(int), {}),
        "range": (np.minimum(errors, 3) - 1, {"loss_range": (-1, 2)}),
        "cap": (errors, {"cap": 1}),
        "score": (10 / (1 + errors), {"loss_range": (0, 10), "higher_is_better": True}),
    }[kind]
    by = {"site": rows.site} if by_site else None
    return rb.certify_losses(values, groups=rows.groups, by=by, **limits, **options)


def compare(kind, grouped=False, **options):
    rows = sample("regression", grouped=grouped)
    guesses = {"full": rows.y_pred, "short": 10 + 2 * rows.X[:, 0], "constant": 10}
    errors = {name: np.abs(rows.y - guess) for name, guess in guesses.items()}
    if kind == "zero-one":
        scores = {name: (each < 0.7).astype(int) for name, each in errors.items()}
    else:
        scores = {name: np.minimum(each, CAP) for name, each in errors.items()}
        options |= {"score_range": (0, CAP), "higher_is_better": False}
    return with_equal_shares(rb.compare(scores, groups=rows.groups, **options).certificate)


def with_equal_shares(certificate):
    """The pairs now leave some budget for the best. At the released shares they are the same."""
    claims = [replace(claim, delta=0.05 / 3).recomputed() for claim in certificate.claims]
    for now, then in zip(certificate.claims, claims, strict=True):
        assert now.upper - now.estimate <= 1.05 * (then.upper - then.estimate)
        assert now.estimate - now.lower <= 1.05 * (then.estimate - then.lower)
    return replace(certificate, claims=tuple(claims))


def certify_posterior(kind, **options):
    losses = (np.random.RandomState(0).uniform(size=(50, 200)) < 0.1).astype(int)
    if kind == "means":
        losses, options["loss_range"] = 2 * losses.mean(axis=1), (0, 2)
    return rb.certify_posterior(losses, divergence=4.5, n_samples=200, n_draws=50, **options)


def certify_private(kind, **options):
    losses = np.random.RandomState(0).uniform(size=300)
    if kind == "zero-one":
        return rb.certify_private((losses < 0.1).astype(int), epsilon=0.2, **options)
    return rb.certify_private(2 * losses**4, epsilon=0.2, loss_range=(0, 2), **options)


def fit_search(task, names, grouped=False, by_site=False, bound="gaffke", **options):
    """The candidates have closed forms, so no solver's tolerance shows in a claim."""
    rows = sample(task, grouped=grouped)
    if task == "regression":
        estimator, grid = Ridge(), {"alpha": [100.0, 1.0]}
    else:
        estimator, grid = GaussianNB(), {"var_smoothing": [3.0, 1e-9]}
    search = rb.CertifiedSearch(
        estimator,
        grid,
        cv=3,
        method=rb.HoldOut(bound=bound),
        metrics=[METRICS[task][name] for name in names],
        **{"cap": caps_of(names), **options},
    )
    by = {"site": rows.site} if by_site else None
    return search.fit(rows.X, rows.y, groups=rows.groups, by=by), rows


def search(task, names, **options):
    return fit_search(task, names, **options)[0].certificate_


def refit(task, name, grouped=False):
    fitted, rows = fit_search(task, [name], grouped)
    fresh = sample(task, 600, seed=1, grouped=grouped)
    groups = 1000 + fresh.groups if grouped else None
    _, certificate = fitted.certify_refit(rows.X, rows.y, fresh.X, groups_unlabelled=groups)
    return certificate


def ways(*, without=()):
    return [(way, options) for way, options in WAYS.items() if options.keys().isdisjoint(without)]


def metric_cases():
    """Each metric alone, with the whole budget; and all together, in each way of certifying."""
    for task, metrics in METRICS.items():
        for name in metrics:
            yield f"certify/{task}/{name}", partial(certify, task, [name])
            yield f"search/{task}/{name}", partial(search, task, [name])
            if name in ("error", "accuracy", *CAPS):
                yield f"refit/{task}/{name}", partial(refit, task, name)
                yield f"refit/{task}/{name}/groups", partial(refit, task, name, grouped=True)
        for way, options in ways():
            names = [name for name in metrics if way != "anytime" or name not in NOT_ANYTIME]
            yield f"certify/{task}/all/{way}", partial(certify, task, names, **options)
        for way, options in ways(without=["anytime"]):
            yield f"search/{task}/all/{way}", partial(search, task, list(metrics), **options)
    for task, label in (("two-classes", "no"), ("three-classes", "dog")):
        for route in (certify, search):
            case = partial(route, task, list(CLASS_METRICS), pos_label=label, confidence_level=0.9)
            yield f"{route.__name__}/{task}/all/pos-label", case
    released_caps = {"capped_mae": 9.5, "capped_mse": 90}  # that release's defaults
    yield "default-cap/search", partial(search, "regression", list(CAPS), cap=released_caps)


def loss_cases():
    for kind in ("zero-one", "range", "cap", "score"):
        for way, options in ways():
            yield f"certify_losses/{kind}/{way}", partial(certify_losses, kind, **options)
    for kind in ("zero-one", "losses"):
        for way, options in ways(without=["by_site", "two_sided"]):
            yield f"compare/{kind}/{way}", partial(compare, kind, **options)
    both = {"plain": {}, "two-sided": {"two_sided": True}}
    for kind in ("zero-one", "means"):
        for way, options in (both | {"priors": {"n_priors": 4}}).items():
            yield f"certify_posterior/{kind}/{way}", partial(certify_posterior, kind, **options)
    private = {"add-remove": {"neighbours": "add-remove"}, "tried": {"n_tried": 3}}
    for kind in ("zero-one", "range"):
        for way, options in (both | private).items():
            yield f"certify_private/{kind}/{way}", partial(certify_private, kind, **options)


COMMANDS = dict(command_cases())
CALLS = dict([*metric_cases(), *loss_cases()])


def pinned_part(certificate):
    claims = certificate["claims"]
    pinned = {
        "method": certificate["method"],
        "data_sha256": certificate["provenance"]["data_sha256"],
        "assumptions": certificate["assumptions"],
        "claims": [[claim[field] for field in FIELDS] for claim in claims],
    }
    # Two of the stability recipes are vacuous on any table that is quick to fit, so the
    # constants behind their bounds are pinned too.
    inputs = claims[0]["inputs"]
    return pinned | {name: inputs[name] for name in ("stability", "influence") if name in inputs}


def close_to(value, rel=1e-9):
    return pytest.approx(value, rel=rel, abs=1e-15) if isinstance(value, float) else value


def theorems_of(name):
    return {claim[FIELDS.index("theorem")] for claim in STORED[name]["claims"]}


def margin(claim, side):
    return (claim.upper if side == "both" else claim.estimate) - claim.lower


def assert_as_released(name, certificate):
    found, released = pinned_part(certificate), dict(STORED[name])
    claims, released_claims = found.pop("claims"), released.pop("claims")
    assert [claim[:3] for claim in claims] == [claim[:3] for claim in released_claims]
    for claim, before in zip(claims, released_claims, strict=True):
        expected = dict(zip(FIELDS, map(close_to, before), strict=True))
        if name.startswith("recipe/pac-bayes"):
            # An optimiser finds the posterior, and where it stops depends on the processor. The
            # bound is flat there, but the estimate moves by up to about 1e-8.
            expected["estimate"] = close_to(before[FIELDS.index("estimate")], rel=1e-6)
        assert dict(zip(FIELDS, claim, strict=True)) == expected, claim[:3]
    assert found == {field: close_to(value) for field, value in released.items()}


@pytest.mark.parametrize("name", COMMANDS)
def test_a_command_makes_the_released_claims(name, cli, tmp_path, monkeypatch):
    # The command line cannot be given privacy's noise, so the system's own source is fixed.
    monkeypatch.setattr(random.SystemRandom, "random", lambda self: 0.5)
    with recounting(theorems_of(name)):
        assert_as_released(name, COMMANDS[name](cli, tmp_path))


@pytest.mark.parametrize("name", CALLS)
def test_a_call_makes_the_released_claims(name):
    with recounting(theorems_of(name)):
        assert_as_released(name, json.loads(CALLS[name]().to_json()))


@pytest.mark.parametrize("name", [name for name in CALLS if theorems_of(name) & SUPERSEDED])
def test_no_margin_is_now_over_a_twentieth_wider_than_the_released_one(name):
    for claim, stored in zip(CALLS[name]().claims, STORED[name]["claims"], strict=True):
        before = SimpleNamespace(**dict(zip(FIELDS, stored, strict=True)))
        if before.theorem in SUPERSEDED and before.estimate is not None:
            # Grouped F1 now measures all rows. It is looser only if it is lower, and wider too.
            before.estimate = max(before.estimate, claim.estimate)
            assert margin(claim, claim.side) <= 1.05 * margin(before, claim.side), stored[:3]


def test_every_case_is_stored_and_every_stored_case_is_run():
    assert {name for name in STORED if not name.startswith(RETIRED)} == {*COMMANDS, *CALLS}


@pytest.fixture(autouse=True)
def _released_draws():
    """That commit drew a group's row by its name alone."""
    with patch("riskbound.sampling.grouped._stirred", lambda lots, *_: lots):
        yield


@pytest.fixture(autouse=True)
def _released_shares(monkeypatch):
    """That commit paid for both error and accuracy, and for both recall and sensitivity."""
    monkeypatch.setattr("riskbound.evaluation.joint._twins", lambda metrics: [])


@pytest.mark.parametrize("name", [name for name in CALLS if "-classes/all/" in name])
def test_paying_once_for_one_event_loosens_no_claim(name, monkeypatch):
    monkeypatch.undo()
    with recounting(theorems_of(name)):
        claims = CALLS[name]().claims
    for claim, stored in zip(claims, STORED[name]["claims"], strict=True):
        before = SimpleNamespace(**dict(zip(FIELDS, stored, strict=True)))
        assert claim.delta > before.delta
        assert before.lower <= claim.lower <= claim.upper <= before.upper, stored[:3]
