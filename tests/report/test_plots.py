"""The plots draw the claims' own numbers, on the Axes given."""

import io

import matplotlib as mpl
import pytest
from matplotlib.figure import Figure

import riskbound as rb
from riskbound.report import plot_intervals, plot_leaderboard, plot_ranks, plot_survey


@pytest.fixture
def ax():
    return Figure(figsize=(9, 3)).add_subplot()


def bars(ax):
    return [tuple(segment[:, 0]) for segment in ax.collections[0].get_segments()]


def texts(ax):
    return [text.get_text() for text in ax.texts]


def test_bars_and_dots_are_the_intervals_and_estimates(ax):
    certificate = rb.certify([0] * 90, [1] * 9 + [0] * 81, by=["$a^$", "b"] * 45, two_sided=True)
    assert plot_intervals(certificate, ax=ax) is ax
    assert bars(ax) == [(claim.lower, claim.upper) for claim in certificate.claims]
    assert list(ax.lines[-1].get_xdata()) == [claim.estimate for claim in certificate.claims]
    ax.figure.savefig(io.BytesIO())  # "$a^$" would raise if it were read as mathematics


def test_metrics_on_different_scales_get_a_panel_each(ax):
    certificate = rb.certify([0, 1] * 20, [0, 1] * 20, metrics=["error", "f1"])
    assert len(plot_intervals(certificate, ax=ax).child_axes) == 2
    with pytest.raises(ValueError, match="no claim about 'recall'"):
        plot_intervals(certificate, metric="recall", ax=ax)


def test_an_unbounded_claim_is_drawn_and_says_so(ax):
    certificate = rb.certify([1.5, 2.5], [1.0, 2.0], metrics=[rb.ErrorQuantile(0.9)])
    assert "rules nothing out" in texts(plot_intervals(certificate, ax=ax))


def test_without_an_axes_a_figure_is_made():
    mpl.use("agg")
    from matplotlib import pyplot

    ax = plot_intervals(rb.certify([0] * 20, [0] * 20))
    assert (ax.figure is pyplot.gcf(), texts(ax)) == (True, ["error", "at most 14.0%"])
    pyplot.close(ax.figure)


def test_ranks(ax):
    plot_ranks(rb.compare({"bad": [0] * 40, "a": [1] * 40, "b": [1] * 40}), ax=ax)
    assert texts(ax) == ["a", "rank 1 to 2", "b", "rank 1 to 2", "bad", "rank 3"]
    assert bars(ax) == [(0.6, 2.4), (0.6, 2.4), (2.6, 3.4)]


def test_a_failed_candidate_keeps_its_row(ax):
    rows = [{"name": "a", "score": 0.25, "chosen": True}, {"name": "b", "score": None}]
    plot_leaderboard(rows, metric="error", ax=ax)
    assert texts(ax) == ["a", "chosen: 25.0%", "b", "no score"]


def test_a_surveys_bounds_round_up(ax):
    rows = [
        {"family": "a", "metric": "error", "bound": 0.12301},
        {"family": "b", "bound": None, "reason": "Too many rows."},
    ]
    plot_survey(rows, 0.4, ax=ax)
    assert texts(ax) == ["a", "at most 12.4%", "b", "no bound", "Too many rows."]
