"""Judges, strata and case-control samples, through the Python functions."""

import numpy as np
import pandas as pd
import pytest
from sklearn.naive_bayes import GaussianNB

import riskbound as rb
from benchmarks.audit.labels import CASES, audit
from benchmarks.audit.summary import too_many_misses
from riskbound.bounds import binomial_upper
from riskbound.sampling.unevenness import is_uneven
from tests.coverage import assert_covers

N = 4000
RANDOM = np.random.default_rng(0)
LOSS = RANDOM.random(N) < 0.3
VERDICT = LOSS ^ (RANDOM.random(N) < 0.05)
GRADE = 4 * LOSS + RANDOM.normal(size=N)
ILL = np.arange(600) < 200
FLAGGED = np.arange(600) % 10 < np.where(ILL, 8, 1)  # sensitivity 80%, specificity 90%


def only(rows, values=LOSS):
    return np.where(np.isin(np.arange(N), rows), values, np.nan)


def test_a_slice_of_the_audit():
    runs = audit([100], 6, CASES)
    assert not too_many_misses(runs, false_alarm_rate=0.001)
    assert runs["slack"].mean() < 0.15


def test_a_draw_favours_the_rarer_verdict_and_never_changes():
    draw = rb.sample(VERDICT, 320)
    assert (len(set(draw.rows)), draw.n_uniform) == (320, 300)
    assert VERDICT[draw.rows[300:]].all()
    assert rb.sample(GRADE, 320).n_uniform == 320
    rows = rb.sample([0, 0, 0, 1] * 100, 16).rows
    assert rows == [62, 157, 72, 30, 143, 319, 50, 59, 109, 285, 276, 186, 167, 257, 3, 335]


def test_the_default_seed_covers_files_that_are_sorted_by_difficulty():
    """At this size, the seed's own stream drew the early rows, and so missed most of the time."""
    generator, n_misses = np.random.default_rng(0), 0
    for _ in range(40):
        losses, proxy = np.sort(generator.random(20_000) < 0.5), generator.integers(3, size=20_000)
        draw = rb.sample(proxy, 50)
        n_misses += binomial_upper(losses[draw.rows].sum(), 50, delta=0.05) < 0.5
    assert_covers(n_misses, 40)


@pytest.mark.parametrize(("n_rows", "n"), [(800, 799), (800, 200), (100, 20)])
def test_a_judge_costs_no_label_in_a_small_pool(n_rows, n):
    draw = rb.sample(VERDICT[:n_rows], n)
    found = rb.certify_losses(only(draw.rows)[:n_rows], proxy=VERDICT[:n_rows], draw=draw)
    assert found["loss"].upper == rb.certify_losses(LOSS[draw.rows])["loss"].upper
    assert "The judge was not used" in str(found)


def test_with_no_record_a_mostly_labelled_pool_needs_its_verdicts_or_is_refused():
    with pytest.raises(rb.Refusal, match="All but 1 of the 4,000 rows have a label"):
        rb.certify_losses(only(range(1, N)), proxy=VERDICT)
    passes = np.flatnonzero(~VERDICT | (np.arange(N) % 3 == 0))
    assert rb.certify_losses(only(passes), proxy=VERDICT)["loss"].upper > LOSS.mean()


@pytest.mark.parametrize("n", [60, 100, 200])
def test_a_graded_judge_takes_at_most_a_tenth_of_the_labels(n):
    draw = rb.sample(GRADE, n)
    assert rb.certify_losses(only(draw.rows), proxy=GRADE, draw=draw)["loss"].n >= 0.9 * n


def test_no_saving_is_measured_if_a_verdict_has_no_label():
    found = rb.certify_losses(only(np.flatnonzero(~VERDICT)[::9]), proxy=VERDICT)
    assert "may all be wrong" in str(found)
    assert "with no judge" not in str(found)


@pytest.mark.parametrize("proxy", [VERDICT, ~VERDICT, GRADE, -1e300 * GRADE])
def test_a_good_judge_saves_labels_whichever_way_it_points(proxy):
    draw = rb.sample(proxy, 300)
    found = rb.certify_losses(only(draw.rows), proxy=proxy, draw=draw)
    claim, figures = found["loss"], found.provenance["measured"]["judge"]["mean loss"]
    assert claim.estimate + 0.02 < claim.upper < claim.estimate + 0.039
    assert figures["alone"] == pytest.approx(claim.estimate + 0.047, abs=0.003)
    assert figures["worth"] > 450
    assert rb.Certificate.from_json(found.to_json()).verify()


def test_scores_mirror_losses_and_words_are_verdicts():
    rows = rb.sample(VERDICT, 200).rows
    loss = rb.certify_losses(only(rows), proxy=VERDICT)["loss"]
    words = np.where(VERDICT, "fail", "pass")
    score = rb.certify_losses(1 - only(rows), proxy=words, higher_is_better=True)["score"]
    assert score.lower == pytest.approx(1 - loss.upper)


def test_labels_are_held_to_the_draw():
    draw = rb.sample(VERDICT, 100)
    exact = rb.certify_losses(only(draw.rows), proxy=VERDICT, draw=draw)
    extra = only([*draw.rows, *np.flatnonzero(~LOSS)[:500]])
    padded = rb.certify_losses(extra, proxy=VERDICT, draw=draw)
    assert padded.claims == exact.claims
    assert "outside the draw" in str(padded)
    with pytest.raises(rb.Refusal, match="A drawn row has no label in 1 of"):
        rb.certify_losses(only(draw.rows[1:]), proxy=VERDICT, draw=draw)
    with pytest.raises(rb.Refusal, match="not those that the rows were drawn from"):
        rb.certify_losses(only(draw.rows), proxy=VERDICT[::-1], draw=draw)


def test_real_losses_count_only_the_uniform_part_of_a_draw():
    draw = rb.sample(VERDICT, 320)
    options = {"proxy": VERDICT, "draw": draw, "loss_range": (0, 1)}
    losses = only(draw.rows, LOSS / 2)
    before = rb.certify_losses(losses, **options)
    losses[draw.rows[300:]] = 0
    assert rb.certify_losses(losses, **options).claims == before.claims


def test_rows_that_are_plainly_not_random_are_refused():
    first, order = np.arange(300), np.argsort(GRADE + 3 * RANDOM.normal(size=N))
    assert rb.certify_losses(only(first), proxy=VERDICT).cautions
    with pytest.raises(rb.Refusal, match="stand together"):
        rb.certify_losses(only(first, LOSS[order]), proxy=VERDICT[order])
    doubtful = np.argsort(abs(GRADE - 2))[:300]
    with pytest.raises(rb.Refusal, match="scores the labelled rows unlike"):
        rb.certify_losses(only(doubtful), proxy=GRADE)


def test_random_rows_are_seldom_refused():
    generator, strata = np.random.default_rng(1), VERDICT.astype(int)
    chosen = (generator.random(N) < np.where(VERDICT, 0.2, 0.03) for _ in range(200))
    assert sum(is_uneven(GRADE, each, strata, rate=0.05) for each in chosen) <= 20


def test_a_judge_of_classes_bounds_the_share_of_mistakes():
    said = RANDOM.choice(["cat", "dog"], N)
    other = np.where(said == "cat", "dog", "cat")
    draw = rb.sample(VERDICT, 200)
    truth = pd.Series(np.where(LOSS, other, said)).where(~np.isnan(only(draw.rows)))
    options = {"proxy": np.char.upper(np.where(VERDICT, other, said)), "draw": draw}
    found = rb.certify(truth, said, **options)
    as_losses = rb.certify_losses(only(draw.rows), proxy=VERDICT, draw=draw)
    assert found["error"].upper == as_losses["loss"].upper
    assert not found.trail["confusion"]
    with pytest.raises(rb.Refusal, match="recall has no bound with a judge"):
        rb.certify(truth, said, metrics="recall", **options)


def test_a_judge_that_prefers_the_worse_model_does_not_rank_it_first():
    true = {"old": 1.0 * ~LOSS, "new": 1.0 * ~LOSS * (np.arange(N) % 3 > 0)}
    proxy = {"old": true["old"] / 2, "new": 0.5 + true["new"] / 2}
    draw = rb.sample(np.column_stack([*proxy.values()]), 300)
    scores = {name: only(draw.rows, each) for name, each in true.items()}
    found = rb.compare(scores, proxy=proxy, draw=draw)
    assert found.could_be_best == ["old"]
    assert found.means["old"] == pytest.approx(0.7, abs=0.03)
    scores["new"][draw.rows[0]] = np.nan
    with pytest.raises(rb.Refusal, match="on the same items"):
        rb.compare(scores, proxy=proxy)


@pytest.mark.parametrize("other", ["groups", "time", "tasks", "strata", "anytime"])
def test_a_judge_refuses_other_designs(other):
    value = True if other == "anytime" else np.arange(N)
    with pytest.raises(rb.Refusal, match=f"proxy cannot be used with {other}"):
        rb.certify_losses(only(range(99)), proxy=VERDICT, **{other: value})


@pytest.mark.parametrize("options", [{}, {"groups": np.arange(600) // 10}, {"anytime": True}])
def test_a_prevalence_moves_what_depends_on_it(options):
    truths = {"precision": 0.04 / 0.135, "npv": 0.855 / 0.865, "error": 0.105, "f1": 0.08 / 0.185}
    truths |= {"recall": 0.8, "balanced_accuracy": 0.85}
    found = rb.certify(ILL, FLAGGED, metrics=[*truths], prevalence=0.05, **options)
    assert {claim.metric: claim.estimate for claim in found.claims} == pytest.approx(truths)
    assert found.scope.endswith("at a prevalence of 5%")
    assert not found.cautions
    assert found.verify()


def test_a_prevalence_holds_at_a_threshold():
    found = rb.certify(ILL, y_score=0.2 + 0.6 * FLAGGED, threshold=0.5, prevalence=0.05)
    assert found["precision"].estimate == pytest.approx(0.04 / 0.135)


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"prevalence": 5}, "between 0 and 1"),
        ({"prevalence": 0.1, "by": np.arange(600) % 2}, "prevalence of its own"),
        ({"prevalence": 0.1, "groups": np.arange(600) % 50}, "neither a case nor a control"),
        ({"prevalence": 0.1, "time": np.arange(600)}, "cannot be used with time"),
        ({"strata": ILL}, "how common each stratum is"),
        ({"strata": ILL, "shares": {True: 0.1, False: 0.5}}, "add up to 0.6"),
        ({"strata": ILL, "shares": {True: 1}}, "needs both rows and a share"),
        ({"strata": ILL, "shares": {True: 1, False: 9}, "metrics": "f1"}, "no average over rows"),
        (
            {"strata": ILL, "shares": {True: 1, False: 9}, "groups": np.arange(600) % 7},
            "two strata",
        ),
    ],
)
def test_what_a_design_cannot_show_is_refused(options, reason):
    with pytest.raises(rb.Refusal, match=reason):
        rb.certify(ILL, FLAGGED, **options)


def test_a_rate_over_strata_is_that_of_the_population():
    options = {"strata": ILL, "shares": {True: 5, False: 95}, "by": np.arange(600) % 2}
    found = rb.certify(ILL, FLAGGED, metrics=["error", "precision"], **options)
    assert found["precision"].estimate == pytest.approx(0.04 / 0.135)
    assert 0.18 < found["precision"].lower < 0.04 / 0.135
    assert found.claim("error", subgroup="by=0").estimate == pytest.approx(0.05 * 0.2 + 0.95 * 0.2)


def test_precision_states_the_prevalence_that_it_holds_at():
    assert "the sample's prevalence of 33.3%" in repr(rb.certify(ILL, FLAGGED, metrics="npv"))
    assert "prevalence" not in repr(rb.certify(ILL, FLAGGED, metrics="recall"))
    search = rb.CertifiedSearch(GaussianNB(), metrics="precision").fit(GRADE[:, None], LOSS)
    assert "the sample's prevalence of" in repr(search.certificate_)


@pytest.mark.parametrize("design", ["judge", "prevalence", "strata"])
def test_a_forecast_is_near_the_size_that_passes(design):
    def certify(times):
        if design == "judge":
            losses = np.tile(only(rb.sample(VERDICT, 200).rows), times)
            return rb.certify_losses(losses, proxy=np.tile(VERDICT, times))
        truth, flagged = np.tile(ILL, times), np.tile(FLAGGED, times)
        if design == "strata":
            return rb.certify(truth, flagged, strata=truth, shares={True: 1, False: 9})
        return rb.certify(truth, flagged, prevalence=0.1)

    (claim,), (larger,) = certify(1).claims, certify(4).claims
    (verdict,) = rb.check_requirements(certify(1), f"{claim.metric}<={larger.upper}").each
    # Four times the rows pass half of the time. Passing 4 times in 5 takes about 2.3 times that.
    assert 6 * claim.n < verdict.n_needed < 12 * claim.n
