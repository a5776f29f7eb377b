"""``riskbound select``."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from riskbound._base.refusal import Refusal
from riskbound.cli import learning, options
from riskbound.cli.console import note, say, say_json, say_table
from riskbound.cli.reading import with_read_options
from riskbound.cli.refusals import SELECTING, naming_options
from riskbound.tables import ReadOptions

if TYPE_CHECKING:
    from riskbound.auto.presets import Recipe
    from riskbound.certificate import Certificate
    from riskbound.tables import TrainingData

_RESAMPLING = ("hold-out", "cross-validation", "bootstrap")
_MODELS = "Some of linear, knn, svm, forest and boosting, with commas between."
_BOUND = "With resampling: kl is looser than gaffke, with a textbook proof."
_METHOD = (
    "hold-out, cross-validation, bootstrap, complexity, compression, stability, pac-bayes, "
    "privacy, or one of their variants."
)


@with_read_options
def select(
    data: learning.Data,
    target: learning.Target,
    group: options.Group = None,
    independent: learning.Independent = False,
    by: options.By = None,
    drop: learning.Drop = None,
    task: learning.Task = None,
    metric: options.Metric = None,
    positive: options.Positive = None,
    cap: options.Cap = None,
    quantile: options.Quantile = None,
    models: Annotated[str | None, typer.Option(metavar="NAMES", help=_MODELS)] = None,
    method: Annotated[str, typer.Option(metavar="NAME", help=_METHOD)] = "hold-out",
    test_size: Annotated[
        float | None,
        typer.Option(
            parser=options.read_number,
            metavar="X",
            help="With hold-out: the rows that certify, as 30%, 0.3 or a count.",
        ),
    ] = None,
    epsilon: Annotated[
        float | None, typer.Option(metavar="X", help="With privacy: the privacy level.")
    ] = None,
    bound: Annotated[Literal["gaffke", "kl"] | None, typer.Option(help=_BOUND)] = None,
    confidence: options.Confidence = 0.95,
    two_sided: options.TwoSided = False,
    seed: options.Seed = 0,
    out: learning.Out = None,
    overwrite: options.Overwrite = False,
    as_json: options.AsJson = False,
    jobs: learning.Jobs = None,
    cache: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Keep finished fits here, to resume.")
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Fit on this Dask scheduler's cluster.")
    ] = None,
    *,
    read_options: ReadOptions,
) -> None:
    """Pick the best model for a table, and certify its error."""
    from riskbound.storage import check_destination

    if out is not None:
        check_destination(out, overwrite)
    rows = learning.read_training_data(
        data,
        read_options,
        target=target,
        group=group,
        by=by or (),
        drop=drop or (),
        task=task,
        independent=independent,
        cap=cap,
    )

    from riskbound.auto.summary import constant_predictor, leaderboard
    from riskbound.evaluation.metrics import check_metrics
    from riskbound.fitting.cluster import on_cluster

    metrics = _split(metric) or ["error" if rows.task == "classification" else "capped_mae"]
    with naming_options(SELECTING):
        certified = options.with_quantile(check_metrics(metrics), quantile)
    recipe = _recipe(rows, method, _split([models] if models else None), metrics)
    _configure(recipe, test_size=test_size, epsilon=epsilon)
    if bound is not None and recipe.name not in _RESAMPLING:
        raise Refusal(f"--bound does not apply to {recipe.name}.")
    if bound == "kl":
        recipe.method.set_params(bound=bound)
    search = recipe.search(
        metrics=certified,
        pos_label=_label(positive, rows),
        cap=cap,
        confidence_level=confidence,
        two_sided=two_sided,
        random_state=seed,
        n_jobs=-1 if scheduler and jobs is None else learning.count_jobs(jobs, rows),
        cache=cache,
        progress=True,
    )
    note(f"Method: {recipe.name}. Candidates: {len(recipe.candidates)}.")
    with on_cluster(scheduler), learning.quiet_candidates(), naming_options(SELECTING):
        search.fit(rows.X, rows.y, rows.groups, rows.by)

    test = getattr(search, "test_indices_", None)
    summary = leaderboard(search, list(recipe.candidates), metrics[0])
    if recipe.method.hashes_data:  # a private method publishes nothing else about the rows
        claims = search.certificate_.claims
        summary["constant"] = constant_predictor(rows.y, claims, test, rows.groups)
    certificate = learning.conclude(
        search.certificate_,
        search.best_estimator_,
        rows,
        summary,
        file=data,
        out=out,
        overwrite=overwrite,
    )
    if as_json:
        say_json(certificate.to_json())
    else:
        _show(summary, certificate, metrics[0])


def _split(given: list[str] | None) -> list[str]:
    names = (name.strip().lower() for each in given or () for name in each.split(","))
    return list(dict.fromkeys(filter(None, names)))


def _recipe(rows: "TrainingData", method: str, models: list[str], metrics: list[str]) -> "Recipe":
    from riskbound.auto.presets import TableShape, find_recipe
    from riskbound.selection.kinds import default_candidates

    shape = TableShape.of(rows.X, rows.y, is_classification=rows.task == "classification")
    recipe = find_recipe(method, shape)
    if models:
        free = (*_RESAMPLING, "privacy")
        if recipe.name not in free:
            raise Refusal(
                f"--method {method} brings the models that its theorem covers. Leave out --models, "
                f"or use one of: {', '.join(free)}."
            )
        return replace(recipe, candidates=default_candidates(shape, models))
    able = {k: v for k, v in recipe.candidates.items() if hasattr(v, "predict_proba")}
    return replace(recipe, candidates=able) if "brier" in metrics and able else recipe


def _configure(recipe: "Recipe", **settings: float | None) -> None:
    for name, value in settings.items():
        if value is None:
            continue
        if name not in recipe.method.get_params():
            raise Refusal(f"--{name.replace('_', '-')} does not apply to {recipe.name}.")
        recipe.method.set_params(**{name: int(value) if value.is_integer() else value})


def _label(typed: str | None, rows: "TrainingData") -> Any:
    """Find the class that the user means, however they typed it."""
    from riskbound._base.labels import fold
    from riskbound._base.words import listing

    if typed is None:
        return None
    if rows.task != "classification":
        raise Refusal("--positive names a class, but this is regression. See --task.")
    classes = sorted(set(rows.y.tolist()))
    for label in classes:
        if fold(str(label)) == fold(typed):
            return label
    raise Refusal(f"--positive {typed!r} is not a class of the target: {listing(classes, 20)}.")


def _show(summary: dict[str, Any], certificate: "Certificate", metric: str) -> None:
    if len(summary["leaderboard"]) > 1:
        heading = summary["selection_metric"]
        say()
        say_table(
            ["Candidate", heading[0].upper() + heading[1:], ""],
            [
                (
                    row["name"],
                    learning.format_score(metric, row["score"]),
                    "chosen" if row["chosen"] else row["remark"] or "",
                )
                for row in summary["leaderboard"]
            ],
            right=[1],
        )
        say("These scores only chose the model. The guarantee follows.")
    headline, _, rest = str(certificate).partition("\n")
    say()
    say(headline, bold=True)
    say(rest)
    learning.say_constant(summary.get("constant"), certificate)
