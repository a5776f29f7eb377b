from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from benchmarks.audit.comparisons import audit
from riskbound import Certificate, certify_losses, compare
from riskbound.evaluation.compare import Comparison
from riskbound.report import render_report
from tests.coverage import assert_covers

A, B = np.arange(200) < 160, np.arange(200) < 150
LADDER = {"low": np.arange(200) < 50, "b": B, "twin": np.arange(200) < 151, "top": np.ones(200)}


@pytest.mark.parametrize(("wins", "losses"), [(10, 0), (7, 2), (30, 18)])
def test_on_zero_one_scores_the_decision_is_the_sign_test(wins, losses):
    a, b = [1] * wins + [0] * losses + [1] * 90, [0] * wins + [1] * losses + [1] * 90
    p_value = stats.binomtest(wins, wins + losses).pvalue
    for factor, best in ((1.001, ["a"]), (0.999, ["a", "b"])):
        assert (
            compare({"a": a, "b": b}, confidence_level=1 - factor * p_value).could_be_best == best
        )


def test_ranks_follow_from_the_pairs():
    result = compare(LADDER)
    assert result.ranks == {"top": (1, 1), "twin": (2, 3), "b": (2, 3), "low": (4, 4)}
    assert list(result.means.items()) == [("top", 1), ("twin", 0.755), ("b", 0.75), ("low", 0.25)]
    shares = [2 * (0.05 / 12) ** 1.045] * 6
    assert [claim.delta for claim in result.certificate.claims] == pytest.approx(shares)
    assert result.headline == "With 95% confidence, top is the best of these 4 models."
    losses = compare(LADDER, higher_is_better=False)
    assert losses.ranks == {"low": (1, 1), "b": (2, 3), "twin": (2, 3), "top": (4, 4)}


def test_a_difference_can_be_asked_for_in_either_order():
    result = compare({"a": 10 + 5 * A, "b": 10 + 5 * B}, score_range=(10, 15))
    forward, backward = result.difference("a", "b"), result.difference("b", "a")
    assert 0 < forward.lower < forward.estimate == pytest.approx(0.25)
    assert (backward.lower, backward.upper, backward.of) == (
        -forward.upper,
        -forward.lower,
        "b - a",
    )
    assert backward.recompute() == pytest.approx((-0.25, backward.lower, backward.upper))
    with pytest.raises(KeyError, match="two different models"):
        result.difference("a", "c")


def test_the_same_scores_twice_leave_an_interval():
    scores = np.linspace(0, 1, 20)
    result = compare({"a": scores, "b": scores}, score_range=(0, 1))
    assert result.could_be_best == ["a", "b"]
    assert result.difference("a", "b").upper == pytest.approx(1 - 0.025 ** (1 / 20))
    assert result.difference("a", "b").lower == pytest.approx(0.025 ** (1 / 20) - 1)


def test_keyed_scores_and_groups_are_joined_by_id():
    ids = [f"q{i}" for i in range(200)]
    groups = pd.Series(np.arange(200) // 2, ids)
    expected = compare({"a": A, "b": B}, groups=groups.to_numpy()).difference("a", "b")
    shuffled = pd.Series(B, ids).sample(frac=1, random_state=0)
    for b in (shuffled, shuffled.to_dict()):
        keyed = compare({"a": pd.Series(A, ids), "b": b}, groups=groups.sort_index())
        assert keyed.difference("a", "b") == expected
    assert compare(pd.DataFrame({"a": A, "b": B}), groups=groups.values).ranks["a"] == (1, 2)
    assert expected.n == 100


def test_watching_and_kl_are_wider():
    def width(**options):
        claim = compare({"a": A, "b": B}, **options).difference("a", "b")
        return claim.upper - claim.lower

    assert width() < width(anytime=True) < 2 * width()
    assert width() < width(bound="kl")


def test_a_comparison_is_rebuilt_from_its_stored_certificate():
    result = compare({"a - b": A, "c": B, "a": LADDER["low"], "b - c": LADDER["top"]})
    stored = Certificate.from_json(result.certificate.to_json())
    assert stored.verify()
    assert Comparison.from_certificate(stored) == result
    means = stored.provenance["means"]
    for changed in (means[::-1], [[name, 0.5] for name, _ in means], None):
        with pytest.raises(ValueError, match="does not match its claims"):
            Comparison.from_certificate(replace(stored, provenance={"means": changed}))
    with pytest.raises(ValueError, match="not a comparison"):
        Comparison.from_certificate(certify_losses(A))


@pytest.mark.parametrize(
    ("scores", "message"),
    [
        ({"a": A}, "two or more models"),
        ({1: A, "1": B}, "a name of its own"),
        ([A, B], "under its name"),
        (dict.fromkeys(range(301), A), "the limit is 300"),
        ({"a": A, "b": B[:5]}, r"scores\['b'\] has 5 rows, but 200"),
        ({"a": [0, 1], "b": [1, None]}, "missing in 1 of 2 rows: 1"),
        ({"a": [0, 1], "b": [1, 0.5]}, "give score_range"),
        ({"a": {"x": 1, "y": 0}, "b": {"x": 1, "z": 0}}, r"'a' lacks 1 item \('z'\).*\('y'\)"),
        ({"a": {"x": 1}, "b": pd.Series([1, 0], ["x", "x"])}, "more than once: 'x'"),
        ({"a": pd.Series([1, 0], ["x", "x"]), "b": pd.Series([1, 0], ["x", "x"])}, "than once"),
    ],
)
def test_bad_input_names_the_cause(scores, message):
    with pytest.raises(ValueError, match=message):
        compare(scores)


def test_the_best_gets_what_the_pairs_leave():
    """With w wins and no loss, the sign test gives 2^-w."""
    others = {f"weak {i}": np.zeros(200) for i in range(8)}
    each_side = (0.05 / 90) ** 1.045
    for_best = each_side + (0.05 - 90 * each_side) / 9
    assert 2**-9 < for_best < 2**-8 and each_side < 2**-11  # noqa: PT018
    for wins, best, ranks in ((8, ["a", "b"], (1, 2)), (9, ["a"], (2, 2))):
        result = compare({"a": np.arange(200) < 100 + wins, "b": np.arange(200) < 100, **others})
        assert (result.could_be_best, result.ranks["b"]) == (best, ranks)
        assert result.difference("a", "b").lower < 0
    assert result.could_tie == ["b"]
    assert result.headline.endswith("a is the best of these 10 models, though b could tie with it.")
    assert result.table[2] == ["b", "0.500", "2", "could tie for best"]
    for shown in (str(result), result._repr_html_(), render_report(result.certificate)):
        assert "at most a tie for first" in shown
    losses = {"b": np.arange(200) >= 100, "a": np.arange(200) >= 109}
    losses |= dict.fromkeys(others, np.ones(200))
    assert compare(losses, higher_is_better=False).could_be_best == ["a"]


def test_a_model_that_a_pair_shows_to_be_worse_cannot_tie():
    steady = np.linspace(0.3, 0.7, 400)
    scores = {"b": steady, "c": steady + 0.08, "a": np.arange(400) < 240}
    result = compare(scores, score_range=(0, 1))
    assert (result.could_be_best, result.could_tie) == (["a", "c"], [])
    assert "tie" not in str(result)


def test_pairs_ranks_and_the_best_hold_together():
    runs = audit([60], 120, ["ranks and the best of 6"])
    assert_covers(runs["missed"].sum(), len(runs))


@pytest.mark.parametrize(("n_models", "confidence"), [(3, 0.5), (3, 0.95), (12, 0.999)])
@pytest.mark.parametrize("n_wins", [0, 3, 1000])
def test_no_pair_is_5_percent_looser_than_with_equal_shares(n_models, confidence, n_wins):
    scores = dict.fromkeys(range(n_models), np.arange(2000) < n_wins)
    scores[0] = np.arange(2000) >= 2000 - n_wins
    now = compare(scores, confidence_level=confidence).certificate.claims[0]
    then = replace(now, delta=(1 - confidence) / (n_models * (n_models - 1) / 2)).recomputed()
    assert then.upper < now.upper < 1.05 * then.upper


def test_own_bounds_take_half_of_the_budget():
    result = compare({"a": A, "b": B}, own_bounds=True)
    alone = certify_losses(A, higher_is_better=True, two_sided=True, confidence_level=0.9875)
    assert (result.own("a").lower, result.own("a").upper) == pytest.approx(
        (alone["score"].lower, alone["score"].upper)
    )
    assert result.difference("a", "b").delta == 0.025
    assert result.table[1] == ["a", "0.800", "between 0.720 and 0.866", "1", "best"]
    assert (
        Comparison.from_certificate(Certificate.from_json(result.certificate.to_json())) == result
    )
    assert compare({"a": A, "b": B}, own_bounds=True, higher_is_better=False).certificate.verify()
    with pytest.raises(KeyError, match="own_bounds=True"):
        compare({"a": A, "b": B}).own("a")


def test_the_rank_chart_has_one_axis_however_many_models():
    scores = {index: np.arange(40) < index for index in range(17)}
    page = render_report(compare(scores).certificate)
    assert page.count('<figure aria-label="Possible ranks"') == 1
