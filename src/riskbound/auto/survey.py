"""Every family of methods on one table, side by side."""

from collections.abc import Mapping, Sequence
from functools import partial
from time import perf_counter
from typing import Any

import numpy as np
from sklearn.pipeline import make_pipeline

from riskbound._base.inputs import check_seed
from riskbound._base.refusal import Refusal
from riskbound._base.remarks import LOG
from riskbound._base.task import choose_task
from riskbound.auto.learning import (
    about_table,
    count_jobs,
    is_public,
    make_run,
    quiet_candidates,
    read_training_data,
)
from riskbound.auto.presets import FAMILIES, family_recipes
from riskbound.auto.survey_facts import facts_of
from riskbound.auto.survey_methods import by_family, find_obstacle, reason_in, usual_methods
from riskbound.auto.survey_result import Survey, SurveyRow, as_entries
from riskbound.bounds.budget import Budget
from riskbound.certificate.trail import recorded
from riskbound.challenge import VOUCHED_FOR, Review, refuse_coded_classes, review_rows
from riskbound.fitting import Data
from riskbound.fitting.data import is_pairwise
from riskbound.fitting.rows import take_rows
from riskbound.methods.method import Method
from riskbound.methods.summary import constant_predictor
from riskbound.metrics import default_metric
from riskbound.metrics.capped import cap_spanning
from riskbound.models.columns import TableEncoder, left_out_by
from riskbound.sampling import Design, make_design
from riskbound.search import CertifiedSearch
from riskbound.selection.candidates import Space, make_space
from riskbound.selection.kinds import TableShape
from riskbound.selection.training_rows import check_groups, check_rows, check_target
from riskbound.storage.run import Run
from riskbound.tables import ReadOptions, TrainingData, describe_rows
from riskbound.tables.datasets.shift import profile_of

_SHARE_FOR_CAP = 0.1
_NOT_PRIVATE = (
    "Epsilon does not cover the other families' results, or the choice among them: they used the "
    "same rows without privacy."
)


@recorded("X", "y")
def survey(
    X: Any,
    y: Any = None,
    *,
    estimator: Any = None,
    param_grid: Any = None,
    n_iter: int | None = None,
    methods: Method | Sequence[Method] | None = None,
    target: str | None = None,
    task: str | None = None,
    groups: Any = None,
    group_pattern: str | None = None,
    time: Any = None,
    distinct: bool = False,
    independent: bool = False,
    drop: str | Sequence[str] | None = (),
    cap: float | None = None,
    confidence_level: float = 0.95,
    random_state: int = 0,
    n_jobs: int | None = None,
    progress: Any = "auto",
    read_options: ReadOptions | None = None,
) -> Survey:
    """Run each of the six families, on your estimator or on its own candidates, and compare them.

    The budget is split equally before any fit: among the families that can cover ``estimator``,
    or without one among all six. That does not depend on the rows' values, and a family that they
    rule out, or that fails, forfeits its share. So picking the best row keeps the guarantee.

    Parameters
    ----------
    X : array or data frame of shape (n_samples, n_columns), or path
        Numbers, categories and missing values, as they come; or whatever ``estimator`` takes.
    y : array of shape (n_samples,)
    estimator, param_grid, n_iter : optional
        As in :class:`CertifiedSearch`. A family runs if it covers every candidate, and otherwise
        its row says why not. Put all preprocessing in the estimator's pipeline.
    methods : Method or list of Method, optional
        With ``estimator``: methods that you have set up, such as ``Stability(constant=...)``. Each
        replaces its family's usual one, and a family of your own gets a further row.
    target : str
        In place of ``y``: its column in ``X``, which is then read as :func:`select` reads a table.
        ``groups`` and ``time`` then name columns too.
    cap : float, optional
        For regression. By default a tenth of the rows is set aside to give all families one cap.
    task, groups, time, independent, confidence_level, random_state, n_jobs, progress
        As in :func:`select`.
    group_pattern, distinct, drop, read_options
        Likewise, with ``target``.
    """
    budget, data, given = Budget.from_confidence(confidence_level), None, by_family(methods)
    space = _own_space(estimator, param_grid, n_iter, random_state, given)
    if space is not None:
        task = _task_of(space, task)
    if (y is None) == (target is None):
        raise Refusal("Give either y, or the name of its column as target.")
    if target is None and (drop or read_options or distinct or group_pattern):
        raise Refusal("drop, distinct, group_pattern and read_options go with target, not with y.")
    if target is not None:
        columns: dict[str, Any] = {
            "target": target,
            "task": task,
            "group_pattern": group_pattern,
            "time": time,
            "distinct": distinct,
            "independent": independent,
        }
        data = read_training_data(X, read_options, groups=groups, drop=drop, cap=cap, **columns)
        X, y, groups, time, task = data.X, data.y, data.groups, data.time, data.task
    is_classification, schema = choose_task(task, y) == "classification", describe_rows(X)
    if space is not None and (schema is None or any(map(is_pairwise, space.candidates))):
        raise Refusal(
            "A survey needs X to be a frame with distinct names, a matrix of features or a list of "
            "texts, and not a precomputed kernel. For other inputs, use CertifiedSearch."
        )
    X, y = check_rows(X, check_target(y, is_classification))
    if task is None and not is_classification:
        refuse_coded_classes(X, y)
    design = make_design(len(y), groups=check_groups(groups, len(y)), time=time, seed=random_state)
    review = VOUCHED_FOR
    if not independent:
        review = _review(Data(X, y), design, space, is_classification, data)

    families, obstacles = list(FAMILIES), dict[str, str]()
    own_search = partial(
        CertifiedSearch,
        estimator,
        param_grid,
        n_iter=n_iter,
        metrics=default_metric(is_regression=not is_classification),
        independent=independent,
    )
    if space is not None:
        chosen = usual_methods(len(y), is_classification=is_classification) | given
        families = list(chosen)
        for family, method in chosen.items():
            search = own_search(method=method, cap=cap, random_state=design.seed)
            if (obstacle := find_obstacle(search, design, is_classification)) is not None:
                obstacles[family] = obstacle
    n_shares = max(len(families) - len(obstacles), 1)
    share, trail = budget.split(n_shares), {}
    notes = [f"The budget was split over {n_shares} families of methods before any fit."]
    notes = notes if n_shares > 1 else []
    if not is_classification and cap is None and n_shares > 1 and design.is_independent:
        aside, kept = design.hold_out(_SHARE_FOR_CAP, "the share for the cap")
        cap = cap_spanning(y[aside])[default_metric(is_regression=True).name]
        X, y, design = take_rows(X, kept), y[kept], design.take(kept)
        trail["share_set_aside"] = _SHARE_FOR_CAP
        notes.append(f"{len(aside):,} further rows were used only to set the cap.")
    elif not is_classification and cap is None and n_shares > 1 and given:
        raise Refusal("With related rows, the methods cannot learn one cap.", "Give {cap}.")
    columns_of_design = {} if design.column is None else {design.option: design.column}

    def try_family(family: str) -> SurveyRow:
        if family in obstacles:
            return SurveyRow(family=family, seconds=0.0, reason=obstacles[family])
        LOG.info(f"Family {families.index(family) + 1} of {len(families)}: {family}.")
        started = perf_counter()
        try:
            if space is None:
                shape = TableShape.of(X, y, is_classification=is_classification)
                make_search = family_recipes(family, shape)[0].search
            else:
                make_search = partial(own_search, method=chosen[family])
            search = make_search(
                confidence_level=float(np.nextafter(1 - share.delta, 1)),
                cap=cap,
                random_state=design.seed,
                n_jobs=count_jobs(n_jobs, len(y)),
                progress=progress,
            )
            with quiet_candidates():
                own = search._fit(X, y, {}, review=review, **columns_of_design).certificate_
        except ValueError as error:
            reason = reason_in(error)
            return SurveyRow(family=family, seconds=perf_counter() - started, reason=reason)
        own = (own if data is None else about_table(data, own)).amended(trail=trail)
        caveats = () if search.method is None or search.method.hashes_data else (_NOT_PRIVATE,)
        return SurveyRow(
            family=family,
            seconds=perf_counter() - started,
            model=search.best_estimator_,
            certificate=own.amended(confidence_level=confidence_level, notes=(*notes, *caveats)),
            **facts_of(search, len(y))._asdict(),
        )

    return _conclude(tuple(map(try_family, families)), Data(X, y), design, data, schema)


def _review(
    used: Data,
    design: Design,
    space: Space | None,
    is_classification: bool,
    data: TrainingData | None,
) -> Review:
    """Look for related rows and leaks, once for all families."""
    encoding = [make_pipeline(TableEncoder(), "passthrough")]  # as every family starts
    models = encoding if space is None else space.candidates
    return review_rows(used, design, models, is_classification, data and data.dropped)


def _conclude(
    rows: tuple[SurveyRow, ...],
    used: Data,
    design: Design,
    data: TrainingData | None,
    schema: dict[str, Any] | None,
) -> Survey:
    """Pick the family with the least bound, and make its model a run."""
    certified = [(row.certificate, row) for row in rows if row.certificate is not None]
    if not certified:
        raise Refusal("No family could certify this table.", "{why}", why=rows[0].reason)
    certificate, best = min(certified, key=lambda pair: pair[0].claims[0].upper)
    constant = constant_predictor(used.y, certificate.claims, design)
    assert constant is not None
    summary = {"survey": as_entries(rows, constant), "constant": constant}
    rows_seen = used.X if data is None else data.X
    profile = profile_of(rows_seen, left_out_by(best.model)) if is_public(certificate) else {}
    if data is None:
        run = Run(best.model, certificate, (schema or {}) | {"profile": profile}, summary)
    else:
        run = make_run(data, best.model, certificate, summary, profile)
    return Survey(rows=rows, best=best, constant=constant, run=run)


def _own_space(
    estimator: Any, param_grid: Any, n_iter: int | None, seed: int, given: Mapping[str, Method]
) -> Space | None:
    """Return the caller's candidates, if there are any."""
    if estimator is None:
        if param_grid is not None or n_iter is not None or given:
            raise Refusal("param_grid, n_iter and methods go with an estimator. Give one.")
        return None
    if isinstance(estimator, type) or not hasattr(estimator, "get_params"):
        raise Refusal(f"estimator must be an instance such as SVC(), not {estimator!r}.")
    return make_space(estimator, param_grid, check_seed(seed), n_iter)


def _task_of(space: Space, task: str | None) -> str:
    own = "classification" if space.is_classification else "regression"
    if task not in (None, own):
        raise Refusal(f"The estimator is for {own}, and task is {task!r}.", "Leave out {task}.")
    return own
