"""``riskbound plan``."""

import json
import math
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

import typer

from riskbound._base.formatting import format_level as _percent
from riskbound._base.refusal import Refusal
from riskbound.cli import options
from riskbound.cli.console import say, say_json

if TYPE_CHECKING:
    from riskbound.metrics import Metric

plan = typer.Typer(
    help="Work out how much data a guarantee needs, before you collect it.", no_args_is_help=True
)

_PROMISES = {
    "realisable": "a rule with no training error has a true error of at most {}",
    "agnostic": "the rule of least training error is within {} of the class's best",
    "uniform": "every rule's training error is within {} of its true error",
}
_SIMULATED = "This is simulated, with normal scores of equal spread in each class."


def _share(flag: str, help: str) -> Any:
    return typer.Option(flag, parser=options.read_share, metavar="SHARE", help=help)


def _count(flag: str, help: str, fewest: int = 1) -> Any:
    return typer.Option(flag, min=fewest, metavar="N", help=help)


Expected = Annotated[float, _share("--expected", "Your guess at the metric's true value.")]
Power = Annotated[float, _share("--power", "The chance of success, if your guess is right.")]
Prevalence = Annotated[float | None, _share("--prevalence", "The share of rows that are positive.")]
Claims = Annotated[int, _count("--claims", "How many claims will share the failure budget.")]
MetricName = Annotated[
    str,
    typer.Option(
        metavar="NAME",
        callback=lambda name: name.strip().lower(),
        help="error, accuracy, recall, specificity, precision, npv or f1; for rows, also roc_auc.",
    ),
]


@plan.command()
def rows(
    target: Annotated[float, _share("--target", "The value to guarantee, such as 0.07 or 7%.")],
    expected: Expected,
    metric: MetricName = "error",
    prevalence: Prevalence = None,
    predicted: Annotated[
        float | None, _share("--predicted", "The share predicted positive; else the prevalence.")
    ] = None,
    power: Power = 0.8,
    claims: Claims = 1,
    confidence: options.Confidence = 0.95,
    as_json: options.AsJson = False,
) -> None:
    """The test rows (or positives) needed to pass a target."""
    from riskbound.plan import rows_needed

    settings: dict[str, Any] = {"power": power, "confidence_level": confidence, "n_claims": claims}
    if _metric(metric).needs != "predictions":
        settings |= {"prevalence": prevalence, "predicted": predicted}
        needed = rows_needed(target, expected, metric=metric, **settings)
        lines = [
            f"You need {needed:,} rows.",
            f"If the true AUC is {expected:g} and {_percent(prevalence or 0)} of rows are "
            f"positive, that many guarantee at least {target:g}, {_terms(confidence, claims)}, "
            f"with a chance of at least {_percent(power)}.",
            _SIMULATED,
        ]
        _answer(lines, {"n": needed, "counts": "rows", "n_rows": needed}, as_json)
        return
    needed = rows_needed(target, expected, metric=metric, **settings)
    counted = _counted(metric)
    lines = [
        f"You need {needed:,} {counted}.",
        f"If the true {metric} is {_percent(expected)}, that many or more guarantee "
        f"{_side(metric)} {_percent(target)}, {_terms(confidence, claims)}, with a chance of at "
        f"least {_percent(power)}.",
    ]
    answer = {"n": needed, "counts": counted}
    settings |= {"prevalence": prevalence, "predicted": predicted}
    total = rows_needed(target, expected, metric=metric, **settings)
    if prevalence is not None:
        shares = f"{_percent(prevalence)} of rows are positive"
        if predicted is not None:
            shares += f" and {_percent(predicted)} are predicted so"
        elif _metric(metric).by_prediction:
            shares += " and as many are predicted so (if not, give --predicted)"
        lines.append(f"If {shares}, {total:,} rows in all give the same chance.")
        answer["n_rows"] = total
    _answer(lines, answer, as_json)


@plan.command()
def margin(
    n_rows: Annotated[int, _count("--rows", "The rows (for recall, the positives) you will have.")],
    expected: Expected,
    metric: MetricName = "error",
    target: Annotated[
        float | None, _share("--target", "Also give the chance of passing this.")
    ] = None,
    power: Power = 0.8,
    claims: Claims = 1,
    confidence: options.Confidence = 0.95,
    as_json: options.AsJson = False,
) -> None:
    """The guarantee that a test set of a given size buys."""
    from riskbound import plan as planning

    settings: dict[str, Any] = {
        "metric": metric,
        "confidence_level": confidence,
        "n_claims": claims,
    }
    gap = planning.margin(n_rows, expected, power=power, **settings)
    digits = max(3, 1 - math.floor(math.log10(abs(gap)))) if gap else 3
    is_floor = _metric(metric).higher_is_better
    bound = expected - gap if is_floor else expected + gap
    shown = (math.floor if is_floor else math.ceil)(bound * 10**digits) / 10**digits
    lines = [
        f"{n_rows:,} {_counted(metric)} buy a margin of "
        f"{100 * abs(shown - expected):.{digits - 2}f} percentage points.",
        f"If the true {metric} is {_percent(expected)}, you can guarantee {_side(metric)} "
        f"{_percent(shown)}, {_terms(confidence, claims)}, with a chance of at least "
        f"{_percent(power)}.",
    ]
    answer = {"margin": gap, "bound": bound}
    if target is not None:
        answer["chance"] = chance = planning.chance_of_passing(n_rows, target, expected, **settings)
        lines.append(f"The chance of passing {_percent(target)} is {math.floor(100 * chance)}%.")
    _answer(lines, answer, as_json)


@plan.command()
def compare(
    difference: Annotated[float, _share("--difference", "The true gap in accuracy to detect.")],
    disagreement: Annotated[
        float, _share("--disagreement", "The share of items that just one of the two gets right.")
    ] = 1.0,
    models: Annotated[int, _count("--models", "All the models in the comparison.", 2)] = 2,
    power: Power = 0.8,
    confidence: options.Confidence = 0.95,
    as_json: options.AsJson = False,
) -> None:
    """The items needed to tell two models apart, on 0/1 scores."""
    from riskbound.plan import items_needed

    needed = items_needed(
        difference, disagreement, n_models=models, power=power, confidence_level=confidence
    )
    among = f"of {models:,} " if models > 2 else ""
    lines = [
        f"You need {needed:,} items.",
        f"If two {among}models differ by {100 * difference:.6g} percentage points and "
        f"disagree on {_percent(disagreement)} of items, that many show which is better, "
        f"{_terms(confidence, 1)}, with a chance of at least {_percent(power)}.",
    ]
    if disagreement == 1:
        lines.append("That is the worst case. Similar models need far fewer: give --disagreement.")
    _answer(lines, {"n": needed}, as_json)


@plan.command()
def no_worse(
    allowed: Annotated[float, _share("--margin", "How much worse the new model may be: 1%.")],
    disagreement: Annotated[
        float | None, _share("--disagreement", "The share of rows that just one gets right.")
    ] = None,
    better_by: Annotated[
        float,
        typer.Option(
            parser=options.read_number,
            metavar="GAP",
            help="How much better you guess that it is; negative if worse.",
        ),
    ] = 0.0,
    metric: Annotated[
        str, typer.Option(metavar="NAME", help="accuracy, error, recall, specificity or roc_auc.")
    ] = "accuracy",
    prevalence: Prevalence = None,
    expected: Annotated[float | None, _share("--expected", "For AUC: the baseline's.")] = None,
    correlation: Annotated[
        float | None, _share("--correlation", "For AUC: of the two models' scores, within a class.")
    ] = None,
    power: Power = 0.8,
    claims: Claims = 1,
    confidence: options.Confidence = 0.95,
    as_json: options.AsJson = False,
) -> None:
    """The rows needed to show that a model is no worse than a baseline."""
    from riskbound.plan import no_worse_rows

    kind = _metric(metric := metric.strip().lower())
    settings: dict[str, Any] = {"power": power, "confidence_level": confidence, "n_claims": claims}
    settings |= {"metric": metric, "expected": expected, "correlation": correlation}
    size = partial(no_worse_rows, allowed, disagreement, better_by=better_by, **settings)
    is_auc = kind.needs != "predictions"
    needed = size(prevalence=prevalence if is_auc else None)
    counted = "rows" if is_auc else _counted(metric)

    def gap(value: float) -> str:
        return (
            f"{value:g}" if is_auc else f"{100 * value:.6g} percentage point{'s' * (value != 0.01)}"
        )

    truth = f"{gap(abs(better_by))} {'better' if better_by > 0 else 'worse'}"
    alike = (
        f"their scores have a correlation of {correlation}"
        if is_auc
        else f"the two disagree on {_percent(disagreement or 0)} of {counted}"
    )
    lines = [
        f"You need {needed:,} {counted}.",
        f"If the new model is truly {truth if better_by else 'just as good'} and {alike}, that "
        f"many show that it is at most {gap(allowed)} worse in {kind.quantity()}, "
        f"{_terms(confidence, claims)}, with a chance of at least {_percent(power)}.",
        *[_SIMULATED] * is_auc,
    ]
    answer = {"n": needed, "counts": counted}
    if prevalence is not None:
        answer["n_rows"] = total = needed if is_auc else size(prevalence=prevalence)
        text = (
            f"If {_percent(prevalence)} of rows are positive, {total:,} rows in all give the same"
        )
        lines += [f"{text} chance."] * (total != needed)
    _answer(lines, answer, as_json)


@plan.command()
def labels(
    target: Annotated[float, _share("--target", "The value to guarantee, such as 0.35 or 35%.")],
    expected: Expected,
    agreement: Annotated[float, _share("--agreement", "How often the judge's verdict is right.")],
    pool: Annotated[int, _count("--pool", "The rows that the judge scores.")],
    metric: Annotated[str, typer.Option(metavar="NAME", help="error or accuracy.")] = "error",
    power: Power = 0.8,
    claims: Claims = 1,
    confidence: options.Confidence = 0.95,
    as_json: options.AsJson = False,
) -> None:
    """The true labels needed beside a judge of every row."""
    from riskbound.plan import labels_needed, rows_needed

    settings: dict[str, Any] = {"power": power, "confidence_level": confidence, "n_claims": claims}
    settings["metric"] = metric = metric.strip().lower()
    needed = labels_needed(target, expected, agreement=agreement, pool=pool, **settings)
    alone = rows_needed(target, expected, **settings)
    lines = [
        f"You need {needed:,} labels"
        + (f", or {alone:,} without this judge." if alone <= needed else "."),
        f"If the true {metric} is {_percent(expected)} and the judge is right on "
        f"{_percent(agreement)} of {pool:,} rows, that many guarantee {_side(metric)} "
        f"{_percent(target)}, {_terms(confidence, claims)}, with a chance of at least "
        f"{_percent(power)}.",
        *[f"With no judge it would take {alone:,}."] * (alone > needed),
        "This is simulated, with a judge that errs as often either way. Draw the rows with "
        "riskbound sample.",
    ]
    _answer(lines, {"n": needed, "n_without_judge": alone}, as_json)


@plan.command()
def learn(
    epsilon: Annotated[float, _share("--epsilon", "The error, or excess error, to allow.")],
    rules: Annotated[int | None, _count("--rules", "The size of a finite class.")] = None,
    parameters: Annotated[int | None, _count("--parameters", "A model's stored numbers.")] = None,
    bits: Annotated[int, _count("--bits", "The bits in each of the --parameters.")] = 64,
    dimension: Annotated[int | None, _count("--vc-dimension", "A class's VC dimension.", 0)] = None,
    confidence: options.Confidence = 0.95,
    as_json: options.AsJson = False,
) -> None:
    """The training rows that are enough to learn a class."""
    from riskbound import plan as planning

    if [rules, parameters, dimension].count(None) != 2:
        raise Refusal("Describe the class by one of --rules, --parameters and --vc-dimension.")

    def enough(setting: str) -> int:
        settings: dict[str, Any] = {"setting": setting, "confidence_level": confidence}
        if rules is not None:
            return planning.finite_class_rows(rules, epsilon, **settings)
        if parameters is not None:
            return planning.discretised_rows(parameters, epsilon, bits=bits, **settings)
        return planning.vc_rows(dimension or 0, epsilon, **settings)

    answer = {setting: enough(setting) for setting in _PROMISES}
    width = len(f"{max(answer.values()):,}")
    lines = [f"For any distribution of the data, {_terms(confidence, 1)}:"]
    lines += [
        f"  {answer[setting]:>{width},} rows ({setting}): {promise.format(_percent(epsilon))}"
        for setting, promise in _PROMISES.items()
    ]
    lines.append("These are enough in the worst case. Real tasks often need far fewer.")
    _answer(lines, answer, as_json)


@plan.command()
def no_free_lunch(
    points: Annotated[int, _count("--points", "Inputs that the class can label in every way.")],
    as_json: options.AsJson = False,
) -> None:
    """The training rows that are too few for any learner."""
    from riskbound.plan import no_free_lunch_rows

    too_few = no_free_lunch_rows(points)
    lines = [
        f"{too_few:,} rows are too few.",
        f"For every learner there is a noise-free task on {points:,} inputs on which, given that "
        "many rows, its error is at least 1/8 with a chance of at least 1/7.",
    ]
    _answer(lines, {"n": too_few}, as_json)


def _side(metric: str) -> str:
    return "at least" if _metric(metric).higher_is_better else "at most"


def _counted(metric: str) -> str:
    return _metric(metric).counted(None, "rows") or "rows"


def _metric(name: str) -> "Metric":
    from riskbound.metrics import metric_named  # loads SciPy, which --help should not wait for

    return metric_named(name)


def _terms(confidence: float, claims: int) -> str:
    shared = f" shared among {claims:,} claims" if claims > 1 else ""
    return f"at {_percent(confidence)} confidence{shared}"


def _answer(lines: list[str], answer: dict[str, Any], as_json: bool) -> None:
    if as_json:
        say_json(json.dumps(answer))
    else:
        say(lines[0], bold=True)
        say("\n".join(lines[1:]))
