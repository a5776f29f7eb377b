"""Requirements on a comparison, and the all-or-nothing test."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from scipy import stats

import riskbound as rb
from benchmarks.audit.comparisons import patients

OLD, NEW = np.arange(400) < 300, (np.arange(400) >= 12) & (np.arange(400) < 308)  # 3.15% worse
SCORES = rb.compare({"old": OLD, "new": NEW}, baseline="old")
LOSSES = rb.compare({"old": ~OLD, "new": ~NEW}, baseline="old", higher_is_better=False)
ROWS = patients(np.random.default_rng(0), 600)
CLINICAL = rb.compare(
    **ROWS, metrics=["sensitivity", "roc_auc"], by={"sex": ["F", "M"] * 300}, own_bounds=True
)


@pytest.mark.parametrize(
    ("result", "text", "passed"),
    [
        (SCORES, "new-old>=-3.2%", True),
        (SCORES, " NEW - Old ≥ \N{MINUS SIGN}3.2 %", True),
        (SCORES, "score(new-old)>-0.032", True),
        (SCORES, "(new-old)>=-3%", False),
        (SCORES, "*-old>=-3%", False),
        (SCORES, "new-old>=3.2%", False),
        (LOSSES, "new-old<=3.2%", True),
        (LOSSES, "new-old<=+3%", False),
        (LOSSES, "new-old<=-3.2%", False),
    ],
)
def test_the_guaranteed_side_decides(result, text, passed):
    verdicts = rb.check_requirements(result, text)
    assert (verdicts.passed, bool(verdicts)) == (passed, passed)
    assert "new is at most 0.0315 worse than old" in str(verdicts)


def test_each_metric_class_and_subgroup_can_be_required():
    def about(text):
        return [
            (v.claim.metric, v.claim.subgroup) for v in rb.check_requirements(CLINICAL, text).each
        ]

    name = "difference in sensitivity"
    assert about("sensitivity(new-old, class True)>=-9%") == [(name, None)]
    assert about("Sensitivity(new-old)[sex=f]>=-9%") == [(name, "sex=F")]
    assert [subgroup for _, subgroup in about("roc_auc(new-old)[*]>=-0.1")] == [
        None,
        "sex=F",
        "sex=M",
    ]
    assert about("sensitivity(new)>=60%") == [("own sensitivity", None)]
    assert "No subgroup was required" in str(
        rb.check_requirements(CLINICAL, "roc_auc(new-old)>=-0.1")
    )


def test_names_with_hyphens_and_brackets():
    names = ["gpt-4", "gpt-4-turbo", "mini", "llama[8b]-it (v2)", "mini-gpt-4"]
    result = rb.compare(dict.fromkeys(names, OLD), baseline="gpt-4")
    for model in ("gpt-4-turbo", "llama[8b]-it (v2)", "mini-gpt-4"):
        (verdict,) = rb.check_requirements(result, f"{model}-gpt-4>=-5%").each
        assert verdict.claim.of == f"{model} - gpt-4"
    with pytest.raises(rb.Refusal, match=r"ambiguous.*Put spaces"):
        rb.check_requirements(result, "mini-gpt-4>=-5%")
    assert rb.check_requirements(result, "mini - gpt-4>=-5%").each[0].claim.of == "mini - gpt-4"


@pytest.mark.parametrize(
    ("result", "text", "message"),
    [
        (SCORES, "new-old<=1%", 'wrong way.*">=-1%"'),
        (LOSSES, "new-old>=-1%", 'wrong way.*"<=1%"'),
        (SCORES, "old-new>=-1%", 'baseline last, as in "new - old"'),
        (SCORES, "old-old>=-1%", 'baseline last, as in "new - old"'),
        (SCORES, "new-old>=-1", "For percentage points, add %"),
        (SCORES, "new-old>=-0.5", "For percentage points, add %"),
        (SCORES, "new-old>=-100%", "cannot be meant"),
        (SCORES, "newer-old>=-1%", "The models are 'new', 'old'"),
        (SCORES, "new>=70%", "Add own_bounds"),
        (SCORES, "new-old", "is not a requirement"),
        (SCORES, "new-old[*]>=-1%", "there is none"),
        (CLINICAL, "new-old>=-1%", "must name one of the metrics"),
        (CLINICAL, "recall(new-old)>=-1%", "must name one of the metrics"),
        (CLINICAL, "sensitivity(new-old, cat)>=-1%", "names the class 'cat'"),
        (CLINICAL, "auc(new-old)>=-1%", "Unknown metric 'auc'.*roc_auc"),
        (CLINICAL, "sensitivity[*]>=90%", r'as "sensitivity\(new - old\)" would'),
        (CLINICAL, "sensitivity(new)<=90%", "wrong way"),
        (rb.compare({"old": OLD, "new": NEW}), "new-old>=-1%", "needs baseline"),
        (
            rb.compare({"old": OLD, "new": NEW}, baseline="old", score_range=(0, 10)),
            "new-old>=-1%",
            "own units",
        ),
    ],
)
def test_a_requirement_that_could_mislead_is_refused(result, text, message):
    with pytest.raises(rb.Refusal, match=message):
        rb.check_requirements(result, text)


def test_the_rows_that_would_do_are_near_the_exact_plan():
    (verdict,) = rb.check_requirements(SCORES, "new-old>=-3%").each
    planned = rb.plan.no_worse_rows(0.03, 0.05, better_by=-0.01)
    assert verdict.n_needed == pytest.approx(planned, rel=0.1)


def rates(n_missed, n_false, n=40):
    truth = np.arange(2 * n) < n
    wrong = np.r_[np.arange(n) < n_missed, np.arange(n) < n_false]
    return rb.certify(truth, truth ^ wrong, metrics=["sensitivity", "specificity"])


BOTH = ["sensitivity>=75%", "specificity>75%"]


def test_all_or_nothing_passes_wrongly_at_most_delta_and_nearly_that():
    passes = np.zeros((7, 7))
    for cell in product(range(7), repeat=2):
        passes[cell] = rb.check_requirements(rates(*cell), BOTH, all_or_nothing=True).passed
    assert not passes[6].any()
    chances = [stats.binom.pmf(np.arange(7), 40, p) for p in (0.2500001, 0, 0.1, 0.25)]
    assert 0.04 < max(chances[0] @ passes @ other for other in chances) <= 0.05


def test_all_or_nothing_claims_the_targets_or_nothing():
    assert not rb.check_requirements(rates(5, 0), BOTH)
    met = rb.check_requirements(rates(5, 0), BOTH, all_or_nothing=True)
    assert met.passed
    assert [c.lower for c in met.certificate.claims] == [0.75, np.nextafter(0.75, 1)]
    assert rb.Certificate.from_json(met.certificate.to_json()).verify()
    assert not rb.check_requirements(met.certificate, "specificity>=80%")
    missed = rb.check_requirements(rates(6, 0), BOTH, all_or_nothing=True)
    assert all(claim.is_vacuous for claim in missed.certificate.claims)
    assert "PASS" not in str(missed)
    assert [verdict.n_needed is None for verdict in missed.each] == [False, True]
    with pytest.raises(rb.Refusal, match="one set of requirements"):
        rb.check_requirements(missed.certificate, BOTH[1], all_or_nothing=True)


def test_verify_refuses_an_all_or_nothing_certificate_that_keeps_its_bounds(tmp_path):
    for n_missed in (5, 6):
        honest = rb.check_requirements(rates(n_missed, 0), BOTH, all_or_nothing=True).certificate
        greedy = replace(honest, claims=tuple(claim.recomputed() for claim in honest.claims))
        for certificate in (honest, greedy):
            (tmp_path / "c.json").write_text(certificate.to_json())
            assert rb.verify(tmp_path / "c.json").verified == (certificate is honest)
    with pytest.raises(rb.VerificationError, match=r"allows only 0.05"):
        replace(honest, assumptions=honest.assumptions[:-1]).verify()


def test_a_saved_all_or_nothing_certificate_keeps_its_verdict(tmp_path):
    missed = rb.check_requirements(rates(6, 0), BOTH, all_or_nothing=True)
    rb.save_certificate(tmp_path / "run", missed.certificate)
    assert rb.verify(tmp_path / "run").passed is False


def test_all_or_nothing_cannot_spend_what_paid_for_a_choice():
    chosen = rb.choose_threshold(ROWS["y_true"], ROWS["y_score"]["new"], require="recall>=70%")
    for result in (chosen, replace(rates(0, 0), method="compression")):
        with pytest.raises(rb.Refusal, match="paid for choosing"):
            rb.check_requirements(result, "recall>=70%", all_or_nothing=True)
