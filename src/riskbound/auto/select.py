"""Pick the best model for a table, and certify it."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import replace
from os import PathLike
from typing import Any, ParamSpec

import pandas as pd

from riskbound._base.inputs import Rows
from riskbound._base.labels import find_label
from riskbound._base.progress import showing_progress, working
from riskbound._base.refusal import Message, Option, Refusal
from riskbound._base.remarks import LOG
from riskbound._base.words import listing, split_names
from riskbound.auto.candidates import able_candidates, asked_candidates, is_asked, own_candidates
from riskbound.auto.learning import (
    about_table,
    count_jobs,
    is_public,
    make_run,
    quiet_candidates,
    read_training_data,
)
from riskbound.auto.presets import Recipe, find_recipe
from riskbound.auto.rare_classes import caution_for_rare, for_classes
from riskbound.certificate import Certificate
from riskbound.certificate.trail import recorded
from riskbound.decisions.goal import parse_all
from riskbound.methods.aims.gates import enforce, with_required
from riskbound.methods.hold_out import HoldOut
from riskbound.methods.method import describe_blend, describe_model
from riskbound.metrics import Cap, check_metrics, default_metric
from riskbound.models.blend import Blend
from riskbound.models.decider import Decider
from riskbound.models.text import has_free_text
from riskbound.search import CertifiedSearch
from riskbound.search.arguments import learning_rows
from riskbound.selection.effort import Effort
from riskbound.selection.kinds import TableShape
from riskbound.storage.run import Run
from riskbound.storage.run_files import judge
from riskbound.tables import ReadOptions, TrainingData
from riskbound.tables.table import column_name

_Arguments = ParamSpec("_Arguments")


def _enforced(function: Callable[_Arguments, Run]) -> Callable[_Arguments, Run]:
    """Show progress. Judge requirements once the call is on record, to save a failed run too."""

    @functools.wraps(function)
    def enforcing(*args: _Arguments.args, **kwargs: _Arguments.kwargs) -> Run:
        with showing_progress(bool(kwargs.get("progress", True))), working("Selecting a model"):
            run = function(*args, **kwargs)
        if requirements := parse_all(kwargs.get("require")):
            verdicts = judge(run.certificate, [each.text for each in requirements])
            run = replace(
                run, certificate=run.certificate.amended(trail={"requirements": verdicts})
            )
            enforce(run.certificate, requirements, run)
        return run

    return enforcing


@_enforced
@recorded("table")
def select(
    table: Any,
    target: str,
    *,
    groups: str | None = None,
    group_pattern: str | None = None,
    per: str | None = None,
    max_group_size: int | None = None,
    time: str | None = None,
    distinct: bool = False,
    independent: bool = False,
    by: str | Sequence[str] | None = None,
    drop: str | Sequence[str] | None = (),
    task: str | None = None,
    metrics: Any = None,
    pos_label: Any = None,
    cap: Cap = None,
    quantile: float | None = None,
    require: str | Sequence[str] | None = None,
    abstain: bool = False,
    cost: Any = None,
    coverage: float | None = None,
    models: Any = None,
    blend: bool = True,
    effort: str = "normal",
    method: str = "hold-out",
    test_size: float | None = None,
    epsilon: float | None = None,
    bound: str | None = None,
    confidence_level: float = 0.95,
    two_sided: bool = False,
    random_state: int = 0,
    n_jobs: int | None = None,
    cache: str | PathLike[str] | None = None,
    progress: Any = "auto",
    read_options: ReadOptions | None = None,
) -> Run:
    """Try the usual models on a table, and return the best with a guarantee on its error.

    Parameters
    ----------
    table : pandas or Polars frame, or path
        Numbers, categories, dates, text and missing cells, as they come.
    target : str
        The column to predict.
    groups : str, optional
        The column of the independent unit, such as the patient.
    group_pattern : str, optional
        A regular expression for the part of that column that names the unit, as ``"^(.+)_"`` finds
        ``S07`` in ``S07_3``.
    per, max_group_size : optional
        Whether a claim counts each group or each row once, as in :class:`CertifiedSearch`.
    time : str, optional
        The column of dates or numbers that orders the rows. The latest rows then certify the
        average risk over their own period.
    distinct : bool
        Keep only the first of any rows that are equal in every feature and the target.
    independent : bool
        Your word that the rows are independent and that no column gives the target away. It skips
        the checks for both, and the certificate says so.
    by : str or list of str, optional
        Columns of subgroups to report on.
    drop : str or list of str
        Columns that are not features.
    task : {"classification", "regression"}, optional
        Guessed from the target unless given.
    metrics, pos_label, cap, confidence_level, two_sided, random_state, cache, progress
        As in :class:`CertifiedSearch`. The first metric also selects. By default, where a class
        has under a tenth of the rows, its recall and precision are certified too.
    require, abstain, cost, coverage
        What to aim at, as in :class:`CertifiedSearch`.
    quantile : float, optional
        The share of errors that ``error_quantile`` covers.
    models : str, estimator, or a list or dict of them, optional
        Some of ``linear``, ``additive``, ``screened``, ``text``, ``kernel``, ``mixture``,
        ``mlp``, ``knn``, ``svm``, ``forest``, ``boosting``, ``lightgbm`` and ``xgboost``;
        ``default`` for the usual ones; and your own unfitted estimators, which a dict names. An
        estimator is given the table as numbers, unless it has a step that reads columns,
        categories or text, or starts with a step of your own.
    blend : bool
        With hold-out, average a few candidates. If False, return the best single one.
    effort : {"quick", "normal", "thorough"}
        How many candidates, folds and rows to try.
    method : str
        A family of methods, or one of its variants.
    test_size, epsilon, bound : optional
        The settings of :class:`HoldOut` and :class:`Privacy`.
    n_jobs : int, optional
        Parallel workers; by default every core, from 3,000 rows.
    read_options : riskbound.tables.ReadOptions, optional
        Whatever a file leaves ambiguous.

    Returns
    -------
    Run

    Raises
    ------
    NotCertified
        If a requirement is not met. Where a model was certified all the same, that is its ``run``.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> wine = load_wine(as_frame=True).frame
    >>> run = select(wine, target="target", models="linear")
    >>> run.certificate["error"].upper < 0.15, run.predict(wine.head(2)).tolist()
    (True, [0, 0])
    """
    data = read_training_data(
        table,
        read_options,
        target=column_name(target, "target"),
        groups=groups,
        group_pattern=group_pattern,
        distinct=distinct,
        time=column_name(time, "time"),
        by=by,
        drop=drop,
        task=task,
        independent=independent,
        cap=cap,
    )
    requirements, named = parse_all(require), split_names(metrics)
    default = default_metric(is_regression=data.task == "regression")
    has_aim = abstain or cost is not None or coverage is not None
    named = named and check_metrics(named, data.task)
    wanted = with_required(named, requirements, data.task, has_aim=has_aim)
    if wanted or cost is None or quantile is not None:
        wanted = check_metrics(wanted or default, data.task, quantile)
    level, models = Effort.named(effort), models if is_asked(models) else None
    shape = TableShape.of(data.X, data.y, is_classification=data.task == "classification")
    recipe = _recipe(method, shape, models, level)
    _configure(recipe, test_size=test_size, epsilon=epsilon, bound=bound)
    options: dict[str, Any] = {
        "metrics": wanted or None,
        "pos_label": _positive_class(pos_label, data),
        "cap": cap,
        "require": require,
        "abstain": abstain,
        "cost": cost,
        "coverage": coverage,
        "confidence_level": confidence_level,
        "two_sided": two_sided,
        "per": per,
        "max_group_size": max_group_size,
        "independent": independent,
        "random_state": random_state,
        "n_jobs": count_jobs(n_jobs, len(data.y)),
        "cache": cache,
        "progress": progress,
    }
    units = None if data.groups is None else pd.Series(data.groups, dtype=object, name=groups)
    notes: list[str] = []
    if isinstance(recipe.method, HoldOut):
        # The user's own estimators may ask for a forward split, and the usual ones never do.
        stand_ins = own_candidates(models, shape) or [*recipe.candidates.items()][:1]
        trial = replace(recipe, candidates={str(at): c for at, (_, c) in enumerate(stand_ins)})
        learn = learning_rows(trial.search(**options), data.X, data.y, units, data.time)
        shape = _seen_in(data, learn, shape)
        if shape.n_classes and not abstain:
            changes, notes = for_classes(data.y[learn], options, is_default=not named)
            options |= changes
        recipe = replace(recipe, cv=level.strategy(shape.n_rows, blend=blend))
        candidates = asked_candidates(models, shape, level, wanted)
    elif models is not None or level != Effort.NORMAL:
        candidates = asked_candidates(models, shape.blind, level, wanted)
    else:
        candidates = able_candidates(recipe.candidates, wanted)
    recipe = replace(recipe, candidates=candidates)
    search = recipe.search(**options)
    LOG.info(f"Method: {recipe.name}. Candidates: {len(recipe.candidates)}.")
    with quiet_candidates():
        search._fit(
            data.X, data.y, {}, dropped=data.dropped, groups=units, by=data.by, time=data.time
        )
    certificate, summary = _by_name(search, list(candidates))
    # Under the other methods every row is a learning row, and only one mean is certified.
    is_blind = shape.n_classes and not isinstance(recipe.method, HoldOut) and not named
    cautions = caution_for_rare(data.y) if is_blind and is_public(certificate) else []
    certificate = certificate.amended(notes=notes, cautions=cautions)
    profile = (search.schema_ or {}).get("profile", {})
    model, n_aside = search.best_estimator_, len(getattr(search, "set_aside_indices_", ()))
    return make_run(data, model, about_table(data, certificate), summary, profile, n_aside)


def _by_name(search: CertifiedSearch, names: list[str]) -> tuple[Certificate, dict[str, Any]]:
    """Return the certificate and the summary, with the candidates' names for their last steps."""
    certificate, summary = search.certificate_, search.summary_
    if len(names) == 1 and hasattr(search, "searcher_"):  # the leaderboard is then its own
        return certificate, summary
    named = [
        entry if entry["index"] is None else entry | {"name": names[entry["index"]]}
        for entry in summary["leaderboard"]
    ]
    model = search.best_estimator_
    if isinstance(model := model.model if isinstance(model, Decider) else model, Blend):
        members = sorted((-each["weight"], each["index"]) for each in named if each.get("weight"))
        words = describe_blend(model, [names[index] for _, index in members])
        subject = certificate.subject.replace(describe_model(model), words)
        certificate = certificate.amended(subject=subject)
    return certificate, summary | {"leaderboard": named}


def _recipe(method: str, shape: TableShape, models: Any, effort: Effort) -> Recipe:
    if not isinstance(method, str):
        raise Refusal(
            f"method takes a name, such as {HoldOut.name!r}, not {method!r}. To configure a method "
            "and its candidates yourself, use CertifiedSearch."
        )
    recipe = find_recipe(method, shape)
    if (models is not None or effort != Effort.NORMAL) and not recipe.takes_any_model:
        raise Refusal(
            Option("method", method),
            "brings the models that its theorem covers. Leave out {given}, or use hold-out, "
            "cross-validation, bootstrap or privacy.",
            given=Option("effort" if models is None else "models"),
        )
    return recipe


def _seen_in(data: TrainingData, learn: Rows, shape: TableShape) -> TableShape:
    """Count the classes, and look for text, where no certifying row can sway the candidates."""
    n_classes = shape.n_classes and max(len(pd.unique(data.y[learn])), 2)
    sample = data.X.iloc[learn[:: 1 + len(learn) // 5_000]]
    return replace(shape, n_classes=n_classes, has_text=has_free_text(sample))


def _configure(recipe: Recipe, **settings: Any) -> None:
    for name, value in settings.items():
        if value is None:
            continue
        if name not in recipe.method.get_params() or (
            name == "bound" and not recipe.takes_any_model
        ):
            raise Refusal(Message.of(Option(name), f" does not apply to {recipe.name}."))
        if (name, value) != ("bound", "gaffke"):  # the default, under each method's own name for it
            is_count = isinstance(value, float) and value.is_integer()
            recipe.method.set_params(**{name: int(value) if is_count else value})


def _positive_class(wanted: Any, data: TrainingData) -> Any:
    """Find the class that the user means, however they typed it."""
    if wanted is None:
        return None
    if data.task != "classification":
        raise Refusal("", "{pos_label} names a class, but this is regression. See {task}.")
    classes = sorted(set(data.y.tolist()))
    if (found := find_label(wanted, classes)) is None:
        given = Option("pos_label", wanted)
        raise Refusal(Message.of(given, f" is not a class of the target: {listing(classes, 20)}."))
    return found
