"""What a run records of a search: its options, and enough to find its certifying rows again."""

from collections.abc import Mapping
from typing import Any

from riskbound.certificate.trail import SEARCH, SETTLED, as_plain, in_words, record_call
from riskbound.methods.method import Method
from riskbound.metrics.cost import MeanCost
from riskbound.selection.problem import Problem

# These steer the choice of a model, and have no part in measuring it.
_STEERING = {
    "estimator",
    "param_grid",
    "cv",
    "scoring",
    "refit",
    "error_score",
    "n_iter",
    "param_distributions",
}


def settled(**options: Any) -> dict[str, Any]:
    """Record the values that a method's or a search's options took, whatever their defaults."""
    return {SETTLED: {name: as_plain(value) for name, value in options.items()}}


def search_trail(
    options: Mapping[str, Any], method: Method, problem: Problem, **columns: Any
) -> dict[str, Any]:
    """Record a search's ``options``, and the names of its ``columns`` if they have any."""
    arguments = {**columns, **options, "method": method}
    steering = {name: arguments.pop(name) for name in options if name in _STEERING}
    call = record_call("CertifiedSearch", arguments, tuple(columns), n_rows=problem.n_rows)
    measuring = dict(call["options"])
    call["options"] = {name: in_words(each) for name, each in steering.items()} | measuring
    # A cost makes its own metric again, from a form that JSON can hold.
    metrics = problem.question.metrics
    if isinstance(metrics[0], MeanCost):
        measuring["cost"] = metrics[0].costs
    measuring["metrics"] = as_plain([m for m in metrics if not isinstance(m, MeanCost)] or None)
    is_in_order = getattr(problem.design, "is_position", False)
    return {"call": call, SEARCH: {"options": measuring, "is_in_order": is_in_order}}
