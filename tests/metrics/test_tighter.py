"""Which bound balanced accuracy, AUC and F1 get, and what their claims do not depend on."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import f1_score

import riskbound as rb
from riskbound.metrics.superseded import recounting
from riskbound.plan.forecast import forecast_sizes

METRICS = ["balanced_accuracy", "roc_auc", "f1"]
OLDER = ["balanced-error", "auc", "f1"]


def sample(n, seed=0):
    rng = np.random.default_rng(seed)
    truth = rng.random(n) < 0.15
    scores = rng.normal(size=n) + 1.5 * truth
    return truth, scores > 0.8, scores, rng.integers(n // 4, size=n)


TRUTH, PREDICTION, SCORES, GROUPS = sample(1200)
ROWS = {"y_true": TRUTH, "y_pred": PREDICTION, "y_score": SCORES}


def claims(metrics=METRICS, **options):
    certificate = rb.certify(**ROWS | options, metrics=metrics)
    assert rb.Certificate.from_json(certificate.to_json()).verify()
    return certificate.claims


@pytest.mark.parametrize(
    ("options", "theorems"),
    [
        ({}, ["balanced-error-joint", "auc-blocks", "f1"]),
        ({"groups": GROUPS}, ["balanced-error", "auc-blocks", "f1-groups"]),
        ({"groups": GROUPS, "bound": "kl"}, OLDER),  # nothing then rests on Gaffke's bound
        ({"groups": GROUPS, "anytime": True}, ["balanced-error", None, "f1-groups"]),
        ({"anytime": True}, ["balanced-error", None, "f1"]),
        ({"time": np.arange(1200)}, ["balanced-error", None, None]),
    ],
)
def test_each_design_gets_the_bounds_whose_conditions_it_meets(options, theorems):
    metrics = [metric for metric, theorem in zip(METRICS, theorems, strict=True) if theorem]
    found = claims(metrics, two_sided=True, **options)
    assert [claim.theorem for claim in found] == [theorem for theorem in theorems if theorem]
    assert all(claim.lower < claim.estimate < claim.upper for claim in found)


@pytest.mark.parametrize("groups", [None, GROUPS])
def test_claims_ignore_sorting_by_class_and_how_classes_are_spelt(groups):
    order = np.argsort(TRUTH if groups is None else SCORES, kind="stable")
    names = np.array(["well", "ill"])
    others = claims(
        y_true=names[TRUTH[order] * 1],
        y_pred=names[PREDICTION[order] * 1],
        y_score=np.exp(SCORES[order]) if groups is None else SCORES[order],
        groups=None if groups is None else groups[order],
        pos_label="ill",
    )
    assert [c.lower for c in others] == pytest.approx([c.lower for c in claims(groups=groups)])


@pytest.mark.parametrize("per", ["group", "row"])
def test_grouped_f1_measures_every_row_whatever_the_seed_and_is_tighter_than_a_draw(per):
    sizes = np.bincount(GROUPS)[GROUPS]
    options = {"groups": GROUPS, "per": per} | ({"max_group_size": 15} if per == "row" else {})
    (claim,) = claims("f1", **options)
    weights = None if per == "row" else 1 / sizes
    assert claim.estimate == pytest.approx(f1_score(TRUTH, PREDICTION, sample_weight=weights))
    assert claims("f1", **options, random_state=1) == (claim,)
    with recounting(OLDER):
        (drawn,) = claims("f1", **options)
    assert claim.estimate - claim.lower < 0.7 * (drawn.estimate - drawn.lower)
    assert "drawn" not in str(rb.certify(TRUTH, PREDICTION, metrics="f1", **options))


def test_a_subgroup_of_grouped_f1_weighs_only_its_own_rows():
    site = np.arange(1200) % 3 == 0
    by_site = claims("f1", groups=GROUPS, by={"site": site}, levels={"site": [True]})[1]
    alone = rb.certify(TRUTH[site], PREDICTION[site], metrics="f1", groups=GROUPS[site])["f1"]
    assert by_site.inputs == alone.inputs


@pytest.mark.parametrize("grouped", [False, True])
@pytest.mark.parametrize("is_older", [False, True])
def test_a_run_is_recounted_with_the_theorems_that_it_names(grouped, is_older, cli, tmp_path):
    file, run = tmp_path / "rows.csv", tmp_path / "run"
    pd.DataFrame(ROWS | {"patient": GROUPS}).to_csv(file, index=False)
    flags = f"--truth y_true --prediction y_pred --probability y_score --metric {','.join(METRICS)}"
    flags += " --group patient" if grouped else " --independent"
    with recounting(OLDER * is_older):
        assert cli("certify", file, *flags.split(), "--out", run).status == 0
    found = rb.verify(run, file)
    assert ([claim.theorem for claim in found.certificate.claims] == OLDER) == is_older
    assert found.recounted


@pytest.mark.parametrize("metric", METRICS)
def test_the_forecast_size_passes_about_four_times_in_five(metric):
    def claim(n, seed):
        truth, prediction, scores, groups = sample(n, seed)
        options = {"y_score": scores, "groups": groups if metric == "f1" else None}
        return rb.certify(truth, prediction, metrics=metric, **options)[metric]

    first, truth = claim(1200, 0), claim(100_000, 1).estimate
    room = 0.8 * (first.estimate - first.lower)
    n = 1200 * forecast_sizes([first], first.estimate - room)[0] // first.n
    # With a true rate of 0.8, the count is outside this range for under one seed in 1,000.
    assert 22 <= sum(claim(n, seed).lower >= truth - room for seed in range(2, 42)) <= 39
