"""Certify a random pick among the winners of several splits, with selection nested in each.

Choosing one winner from all splits and then testing it on them (Algorithm 1 of Oneto 2020, read
literally) is invalid, because one split's validation rows are another's test rows.
"""

from collections.abc import Sequence
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np
from scipy import special

from riskbound._base.inputs import Floats, Split
from riskbound._base.refusal import Refusal
from riskbound.bounds.checks import check_whole
from riskbound.bounds.gaffke import tally
from riskbound.bounds.resampling import effective_size
from riskbound.certificate import Claim
from riskbound.evaluation.confusion import count_confusion
from riskbound.evaluation.joint import Findings
from riskbound.evaluation.mean_loss import MeanLoss
from riskbound.evaluation.measured import Residuals, measure_errors
from riskbound.fitting import Scores
from riskbound.fitting.data import is_pairwise
from riskbound.methods.measuring import MeasuredOutcome, MeasuringMethod
from riskbound.methods.method import Outcome, describe_model, model_output
from riskbound.metrics import Outputs
from riskbound.metrics.capped import Capped
from riskbound.models.random_pick import RandomPick
from riskbound.sampling import Grouped, Independent
from riskbound.sampling.design import rows_of_units
from riskbound.selection.cv_results import score_names, tabulate
from riskbound.selection.problem import Problem
from riskbound.selection.scorers import make_scorers
from riskbound.selection.searchers import SearcherResults
from riskbound.selection.strategy import GridSearch
from riskbound.selection.trials import Choice, Trials

_BOUNDS = ("auto", "union", "kl", "hoeffding")


class _Resampling(MeasuringMethod):
    designs = (Independent, Grouped)
    takes_fit_params = True
    bound: str
    set_aside: float

    def draw(self, n_units: int, seed: int) -> list[Split]:
        """Return splits into training and test units. This also lets a method serve as ``cv``."""
        raise NotImplementedError

    def _select(self, problem: Problem, splits: Sequence[Split], cap: Any) -> list[Choice]:
        return [Trials(problem, train, cap).choose() for train, _ in splits]

    def models_tested(self, model: Any) -> Sequence[Any]:
        return list(model.members)

    def run(self, problem: Problem) -> Outcome:
        if self.bound not in _BOUNDS:
            raise Refusal(f"bound must be one of {_BOUNDS}, not {self.bound!r}.")
        if any(map(is_pairwise, problem.space.candidates)):
            raise Refusal(
                "With a precomputed kernel each split's model needs other columns, so they cannot "
                "share one input. Use HoldOut."
            )
        aside, rows = np.arange(0), np.arange(problem.n_rows)
        if problem.question.needs_cap:
            aside, rows = problem.design.hold_out(self.set_aside, "set_aside")
        loss = problem.loss(self.option, aside)
        names, units = np.unique(problem.design.units[rows], return_inverse=True)
        splits = [
            (rows[rows_of_units(train, units)], rows[rows_of_units(test, units)])
            for train, test in self.draw(len(names), problem.design.seed)
        ]

        choices = self._select(problem, splits, problem.cap_from(aside))

        members = [choice.model for choice in choices]
        found = self._test(problem, members, splits, loss)
        kinds = list(dict.fromkeys(map(describe_model, members)))
        return MeasuredOutcome(
            model=RandomPick(members),
            claims=found.claims,
            subject=f"a random pick, for each prediction, among the winners of {len(members)} "
            f"splits ({'each' if len(kinds) == 1 else 'such as'} {kinds[0]})",
            results=_merge(choices),
            best_index=None,
            notes=found.notes,
            cautions=found.cautions,
            measured=found.measured,
            trail=found.trail,
            attributes={
                "split_params_": [_best_params(problem, choice) for choice in choices],
                "splits_": splits,
            },
        )

    def _test(
        self, problem: Problem, members: Sequence[Any], splits: Sequence[Split], loss: MeanLoss
    ) -> Findings:
        labels, losses, residuals, pairs = problem.labels_from(), [], [], []
        for model, (train, test) in zip(members, splits, strict=True):
            output = model_output(model, problem.data.inputs(model, test, train), loss, labels)
            truth, tested = problem.data.y[test], problem.design.take(test)
            losses.append(tested.means(loss(truth, output)))
            if isinstance(loss.metric, Capped):
                residuals.append(Residuals.of(truth, output, tested))
            elif labels and not loss.needs_score:
                pairs.append((truth, np.ravel(output)))
        note = "n is the size of one split's test set: more splits do not narrow the bound."
        found = Findings([self._claim(problem, loss, losses)], notes=[note])
        if pairs:
            truths, predictions = map(np.concatenate, zip(*pairs, strict=True))
            found = replace(found, trail=count_confusion(Outputs(truths, predictions)))
        if not residuals:
            return found
        return found.with_figures(measure_errors([loss.metric], residuals), problem.design)

    def _claim(self, problem: Problem, loss: MeanLoss, losses: Sequence[Floats]) -> Claim:
        bound, sizes = self.bound, [len(each) for each in losses]
        if bound == "auto":
            # Compare the two bounds' widths in standard errors, which the data do not affect.
            z = special.ndtri_exp(problem.question.budget.split(len(losses)).log_delta)
            bound = "union" if z**2 / 2 <= problem.question.budget.nats + 1 else "kl"
        inputs: dict[str, Any] = {"means": [each.mean() for each in losses], "sizes": sizes}
        if bound == "union":
            inputs = {"tallies": [tally(each) for each in losses]}
        return loss.claim(
            f"resampled-{bound}",
            inputs,
            n=effective_size(sizes),
            budget=problem.question.budget,
            two_sided=problem.question.two_sided,
        )


class CrossValidation(_Resampling):
    """Select and fit without each fold in turn, and certify a random pick among the winners.

    Every row both trains and tests, but ``n`` is the size of one fold.

    Parameters
    ----------
    n_splits : int, default 5
        The folds are random, and look neither at labels nor at group sizes. When the search's
        ``cv`` is ``n_splits - 1``, the other folds serve as the inner ones, which halves the fits.
    bound : {"auto", "union", "kl", "hoeffding"}
        ``"union"`` averages each split's exact bound at an equal share of the budget; the other
        two bound the average directly. ``"auto"`` chooses by the number of splits alone.
    set_aside : float or int, default 0.1
        The rows that give a regression loss its cap, when the caller gives none.
    """

    name = "cross-validation"

    def __init__(self, n_splits: int = 5, *, bound: str = "auto", set_aside: float = 0.1) -> None:
        self.n_splits = n_splits
        self.bound = bound
        self.set_aside = set_aside

    def draw(self, n_units: int, seed: int) -> list[Split]:
        if not isinstance(self.n_splits, Integral) or not 2 <= self.n_splits <= n_units:
            raise Refusal(
                f"n_splits must be a whole number from 2 to the number of rows or groups, "
                f"{n_units}, not {self.n_splits!r}. Lower it, or bring more data."
            )
        folds = np.array_split(np.random.default_rng(seed).permutation(n_units), self.n_splits)
        return [(np.setdiff1d(np.arange(n_units), fold), fold) for fold in folds]

    def _select(self, problem: Problem, splits: Sequence[Split], cap: Any) -> list[Choice]:
        # One scorer serves all folds, so it must be one that has learned no classes from them.
        needs = problem.question.metrics[0].needs
        one_scorer = not problem.scoring.by_metric or needs == "predictions"
        scorers = make_scorers(problem, np.arange(problem.n_rows), cap)
        cv = problem.strategy.cv if isinstance(problem.strategy, GridSearch) else None
        shared = isinstance(cv, Integral) and cv == self.n_splits - 1 > 1
        if not (shared and one_scorer and len(scorers) == 1 and not problem.space.is_fixed):
            return super()._select(problem, splits, cap)
        (scorer,) = scorers.values()
        folds = [test for _, test in splits]
        nested = problem.fitter.score_nested(problem.space.candidates, problem.data, folds, scorer)
        return [
            Trials(problem, train, cap).fit_best(scores)
            for (train, _), scores in zip(splits, nested, strict=True)
        ]


class Bootstrap(_Resampling):
    """Select and fit on samples drawn with replacement, and certify a random pick of the winners.

    Each winner is tested on the rows that its sample missed, about 37% of them.

    Parameters
    ----------
    n_resamples : int, default 20
    bound, set_aside
        As in :class:`CrossValidation`.
    """

    name = "bootstrap"

    def __init__(
        self, n_resamples: int = 20, *, bound: str = "auto", set_aside: float = 0.1
    ) -> None:
        self.n_resamples = n_resamples
        self.bound = bound
        self.set_aside = set_aside

    def draw(self, n_units: int, seed: int) -> list[Split]:
        n_resamples = check_whole("n_resamples", self.n_resamples)
        if n_units < 2:
            raise Refusal("Too few rows or groups to resample: there is one. Bring more.")
        generator, splits = np.random.default_rng(seed), list[Split]()
        while len(splits) < n_resamples:
            train = generator.integers(n_units, size=n_units)
            if (test := np.setdiff1d(np.arange(n_units), train)).size:
                splits.append((train, test))
        return splits


def _best_params(problem: Problem, choice: Choice) -> dict[str, Any]:
    if problem.space.is_fixed and "searcher_" in choice.attributes:
        return SearcherResults.of(choice.attributes["searcher_"]).best_params
    return problem.space.params[choice.index]


def _merge(choices: Sequence[Choice]) -> dict[str, Any]:
    """Tabulate each candidate's mean inner score in each outer split, and its wins."""
    tables = [choice.results for choice in choices]

    def across(key: str) -> np.ndarray:
        return np.column_stack([table[key] for table in tables])

    failures = [next(filter(None, each), None) for each in across("failure").tolist()]
    times = across("mean_fit_time"), across("mean_score_time")
    results: dict[str, Any] = {}
    for name in score_names(tables[0]):
        results |= tabulate(Scores(across(f"mean_test_{name}"), *times, failures), name)
    winners = [choice.index for choice in choices]
    return results | {"n_wins": np.bincount(winners, minlength=len(failures))}
