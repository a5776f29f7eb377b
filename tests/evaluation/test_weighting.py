"""Per patient or per lesion."""

import numpy as np
import pandas as pd
import pytest
from sklearn.naive_bayes import GaussianNB

import riskbound as rb
from tests.coverage import assert_covers

COLUMNS = ("--truth", "lesion", "--prediction", "call", "--group", "patient_id")
PER_ROW = ("--per", "row", "--max-group-size", 10)


def lesions(seed=0, n_patients=300):
    """One in five patients has ten lesions, of which 40% are found; a lone lesion, 97%."""
    rng = np.random.default_rng(seed)
    sizes = np.where(rng.random(n_patients) < 0.2, 10, 1)
    patient = np.repeat(np.arange(n_patients), sizes)
    call = rng.random(len(patient)) < np.where(sizes[patient] > 1, 0.4, 0.97)
    return pd.DataFrame({"patient_id": patient, "lesion": 1, "call": call.astype(int)})


FOUND = (0.8 * 0.97 + 2 * 0.4) / 2.8  # the share of all lesions
ROWS = lesions()
POOLED = f"{ROWS.call.mean():.1%}"


@pytest.fixture
def gate(cli, tmp_path):
    ROWS.to_csv(tmp_path / "rows.csv", index=False)
    return lambda rule, *more: cli(
        "certify", tmp_path / "rows.csv", *COLUMNS, "--require", rule, *more
    )


def test_a_gate_asks_which_is_meant(gate):
    asked = gate("sensitivity>=0.75")
    assert (asked.status, asked.out) == (2, "")
    assert all(each in asked.err for each in ("--per group", "--per row", POOLED))
    assert gate("sensitivity>=0.99").status == 1  # it fails either way


def test_both_answers_work(gate):
    by_patient = gate("sensitivity>=0.75", "--per", "group")
    headline = by_patient.out.splitlines()[0]
    assert by_patient.status == 0
    assert "mean over patients" in headline
    assert POOLED in headline
    by_lesion = gate("sensitivity>=0.75", *PER_ROW)
    assert by_lesion.status == 1
    assert "pooled over their rows" in by_lesion.out.splitlines()[0]
    assert "no possible group has more than 10 rows" in by_lesion.out
    assert gate("sensitivity>=0.45", *PER_ROW).status == 0
    assert "More groups could help" in gate(f"sensitivity>={ROWS.call.mean() - 0.02}", *PER_ROW).out


@pytest.mark.parametrize("limit", [(), ("--max-group-size", 9)])
def test_rows_need_a_limit_that_holds(gate, limit):
    result = gate("sensitivity>=0.45", "--per", "row", *limit)
    assert result.status == 2
    assert "The largest here has 10" in result.err


def test_a_gate_does_not_ask_where_they_agree(cli, tmp_path):
    rows = ROWS.assign(call=(np.random.default_rng(1).random(len(ROWS)) < 0.9).astype(int))
    rows.to_csv(tmp_path / "rows.csv", index=False)
    assert cli("certify", tmp_path / "rows.csv", *COLUMNS, "--require", "recall>=0.8").status == 0


def per_row(rows, **options):
    sampled = {"groups": rows.patient_id, "per": "row", "max_group_size": 10}
    return rb.certify(rows.lesion, rows.call, **sampled, **options)


@pytest.mark.parametrize(("metric", "truth"), [("recall", FOUND), ("f1", 2 * FOUND / (1 + FOUND))])
def test_claims_about_rows_cover(metric, truth):
    claims = [
        per_row(lesions(seed, 100), metrics=metric, random_state=seed)[metric] for seed in range(80)
    ]
    assert_covers(sum(claim.lower > truth for claim in claims), len(claims))
    assert np.mean([claim.estimate for claim in claims]) == pytest.approx(truth, abs=0.025)


@pytest.mark.parametrize("way", [{"two_sided": True}, {"anytime": True}, {"bound": "kl"}])
def test_claims_about_rows_are_stored_and_verified(way):
    rows = ROWS.assign(lesion=np.random.default_rng(0).integers(0, 2, len(ROWS)))
    certificate = per_row(rows, metrics=["error", "balanced_accuracy"], **way)
    assert certificate["error"].estimate == pytest.approx((rows.lesion != rows.call).mean())
    assert certificate["error"].n == 300
    assert rb.Certificate.from_json(certificate.to_json()).verify()


def test_a_monitor_does_not_hold_groups_to_a_bound_on_rows():
    columns = {"truth": "lesion", "prediction": "call", "groups": "patient_id"}
    with pytest.raises(ValueError, match="pooled over rows"):
        rb.monitor_table(per_row(ROWS), lesions(1), **columns)


def test_several_claims_get_a_caution():
    certificate = rb.certify(
        ROWS.lesion, ROWS.call, groups=ROWS.patient_id.rename("subj"), metrics=["error", "recall"]
    )
    headline, caution, *_ = str(certificate).splitlines()
    assert "mean over 'subj' groups" in headline
    assert f"recall (class 1) measured {POOLED}" in caution


def test_a_comparison_says_how_it_weighs():
    is_lone = ROWS.groupby("patient_id").call.transform("size") == 1
    table = pd.DataFrame({"patient_id": ROWS.patient_id, "a": is_lone, "b": ~is_lone}).astype(int)
    by_patient = rb.compare_table(table, groups="patient_id")
    assert by_patient.could_be_best == ["a"]
    assert "mean over patients; pooled over rows, a - b measured -0." in by_patient.headline
    by_row = rb.compare_table(table, groups="patient_id", per="row", max_group_size=10)
    assert by_row.could_be_best == ["b"]
    assert by_row.means["b"] == pytest.approx(table.b.mean())


def test_selection_says_how_it_weighs():
    table = ROWS.assign(x=np.random.default_rng(0).normal(size=len(ROWS))).drop(columns="lesion")
    run = rb.select(table, "call", groups="patient_id", models="linear", independent=True)
    assert "mean over patients; pooled over rows" in str(run.certificate).splitlines()[0]


def test_a_refit_does_not_take_the_earlier_models_pooled_figure():
    X, fresh = np.random.default_rng(0).normal(size=(2, len(ROWS), 1))
    search = rb.CertifiedSearch(GaussianNB(), independent=True)
    assert "pooled" in search.fit(X, ROWS.call, groups=ROWS.patient_id).certificate_.scope
    refit = search.certify_refit(X, ROWS.call, fresh, groups_unlabelled=ROWS.patient_id)
    assert refit.certificate.scope == "on new patients (mean over patients)"
