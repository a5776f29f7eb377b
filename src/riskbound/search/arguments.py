"""From the arguments of a ``CertifiedSearch`` to a checked ``Problem``."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.model_selection import LeaveOneOut, TimeSeriesSplit

from riskbound._base.inputs import Rows, check_seed
from riskbound._base.refusal import Refusal
from riskbound.certificate.hashing import hash_values
from riskbound.challenge import VOUCHED_FOR, Review, review_rows
from riskbound.challenge.order import is_sorted
from riskbound.decisions.goal import parse_all
from riskbound.evaluation.question import Question
from riskbound.fitting import Data, Fitter
from riskbound.fitting.inner_folds import final_step
from riskbound.methods.aims import make_aim
from riskbound.methods.aims.gates import with_required
from riskbound.methods.hold_out import HoldOut
from riskbound.methods.method import Method
from riskbound.metrics import Metric, check_metrics, default_metric, selecting_first
from riskbound.sampling import Design, make_design
from riskbound.selection.candidates import RANDOM_DRAWS, Space, estimator_type, make_space
from riskbound.selection.problem import Problem, Scoring
from riskbound.selection.routing import Routed
from riskbound.selection.searchers import check_searcher, inner_splitter
from riskbound.selection.strategy import GridSearch, Strategy
from riskbound.selection.training_rows import (
    as_series,
    check_groups,
    check_rows,
    check_target,
    group_names,
)


def method_of(search: Any) -> Method:
    """Return the search's method, which is hold-out by default."""
    if search.method is None:
        return HoldOut()
    if not isinstance(search.method, Method):
        raise Refusal(f"method must be an instance such as HoldOut(), not {search.method!r}.")
    return search.method


def pose(
    search: Any,
    X: Any,
    y: Any,
    routed: Routed,
    groups: Any = None,
    by: Any = None,
    time: Any = None,
) -> Problem:
    """Check a search's arguments and its rows, and return what its method is to solve."""
    seed = check_seed(search.random_state)
    space = _space(search, seed)
    for candidate in space.candidates:
        check_searcher(candidate, routed.fit)
    X, target = check_rows(X, check_target(y, space.is_classification))
    design = _design(search, space, len(target), groups, time, seed)
    names = None if groups is None else group_names(groups, design.units)
    default = default_metric(is_regression=not space.is_classification)
    task = "classification" if space.is_classification else "regression"
    requirements = parse_all(search.require)
    aim = make_aim(
        target if space.is_classification else None,
        search.pos_label,
        requirements,
        abstain=search.abstain,
        coverage=search.coverage,
        cost=search.cost,
    )
    asked = [] if search.metrics is None else check_metrics(search.metrics, task)
    asked = with_required(asked, requirements, task, has_aim=aim is not None)
    asked = asked and selecting_first(
        asked, must_select=search.scoring is None and search.cost is None
    )
    return Problem(
        data=Data(X, target, routed.fit, names, as_series(y, target)),
        design=design,
        question=Question(
            metrics=aim.metrics(asked, default) if aim else asked or [default],
            pos_label=search.pos_label,
            labels=search.labels,
            cap=search.cap,
            by=by,
            confidence_level=search.confidence_level,
            two_sided=search.two_sided,
        ),
        space=space,
        strategy=search.cv
        if isinstance(search.cv, Strategy)
        else GridSearch(list(search.cv) if isinstance(search.cv, Iterator) else search.cv),
        scoring=Scoring(
            search.scoring,
            search.refit,
            search.return_train_score,
            search.error_score,
            by_metric=selects_by_metric(search, space.candidates),
            score_params=routed.score,
            split_params=routed.split,
        ),
        fitter=Fitter(search.n_jobs, search.cache, bool(search.verbose) or search.progress),
        aim=aim,
        requirements=requirements,
    )


def learning_rows(search: Any, X: Any, y: Any, groups: Any, time: Any) -> Rows:
    """Return the rows that a hold-out will learn from, so that ``select`` can look at them."""
    problem, _ = reseeded(pose(search, X, y, Routed({}), groups=groups, time=time))
    return problem.design.hold_out(method_of(search).get_params()["test_size"], "test_size")[1]


def _space(search: Any, seed: int) -> Space:
    if search.param_distributions is None:
        return make_space(search.estimator, search.param_grid, seed, search.n_iter)
    if search.param_grid is not None:
        raise Refusal("param_distributions is another name for param_grid. Give only one.")
    n_iter = RANDOM_DRAWS if search.n_iter is None else search.n_iter
    return make_space(search.estimator, search.param_distributions, seed, n_iter)


def selects_by_metric(search: Any, candidates: Sequence[Any]) -> bool:
    """Say whether the first metric selects, as it does where the default score cannot."""
    if search.scoring is not None:
        return isinstance(search.scoring, Metric)
    is_undefined = isinstance(search.cv, LeaveOneOut) and (  # R² needs two rows
        estimator_type(candidates[0]) == "regressor"
    )
    has_score = all(hasattr(final_step(each)[1], "score") for each in candidates)
    is_asked = any(
        each is not None for each in (search.metrics, search.require or None, search.cost)
    )
    is_asked |= not method_of(search).takes_strategy
    return is_asked or is_undefined or not has_score


def review_of(search: Any, method: Method, problem: Problem, dropped: Any) -> Review:
    """Test the rows that the method may look at, unless the caller vouches for them."""
    if search.independent:
        return VOUCHED_FOR
    data, design, space = problem.data, problem.design, problem.space
    if (rows := method.public_rows(problem)) is not None:
        X = data.inputs(space.candidates[0], rows, rows)
        data, design = Data(X, data.y[rows]), design.take(rows)
        dropped = None if dropped is None else dropped.iloc[rows]
    return review_rows(data, design, space.candidates, space.is_classification, dropped)


def _design(search: Any, space: Space, n_rows: int, groups: Any, time: Any, seed: int) -> Design:
    options: dict[str, Any] = {}
    if groups is not None:
        options = {"name": getattr(groups, "name", None)}
    for cv in (*map(inner_splitter, space.candidates), search.cv):
        if isinstance(cv, TimeSeriesSplit):
            options = {"gap": cv.gap, "is_position": time is None}
            time = np.arange(1, n_rows + 1) if time is None else time
            break
    units = check_groups(groups, n_rows)
    options |= {"per": search.per, "max_group_size": search.max_group_size}
    return make_design(n_rows, groups=units, time=time, seed=seed, **options)


def reseeded(problem: Problem) -> tuple[Problem, dict[str, Any]]:
    """Mix a hash of the rows into the seed if they are sorted, and say so for the certificate.

    Otherwise every sorted table of one size would get the same classes in its test rows, and an
    unlucky seed would be unlucky for everyone.
    """
    data, design = problem.data, problem.design
    if not design.is_independent or not is_sorted(data.y, problem.space.is_classification):
        return problem, {}
    places = np.unique(data.y, return_inverse=True)[1]  # however the classes are spelt
    seed = int(hash_values(data.X, places, [design.seed])[:8], 16)
    note = "The rows are sorted by target, so the split's seed also depends on a hash of the rows."
    recorded = {"notes": [note], "provenance": {"seed": design.seed, "split_seed": seed}}
    return replace(problem, design=replace(design, seed=seed)), recorded
