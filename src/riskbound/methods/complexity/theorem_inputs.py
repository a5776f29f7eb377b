"""From a measured class to the inputs of each bound's theorem."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from riskbound._base.refusal import Refusal
from riskbound.bounds.local import local_suprema
from riskbound.bounds.rademacher import kernel_complexity
from riskbound.bounds.union import inequality_inputs
from riskbound.methods.complexity.classes import Ball
from riskbound.methods.complexity.measures import LOCAL_RADEMACHER, RADEMACHER, RuleClass

_GHOSTS_PER_ROW = 7
_RADII = 2.0 ** np.arange(-16, 0.5, 0.5)
_TRADEOFFS = (1.5, 2.0, 3.0, 5.0, 10.0)


@dataclass(frozen=True)
class TheoremInputs:
    """A theorem with its inputs, on ``n`` rows. ``complexity`` is the measure that it rests on."""

    theorem: str
    inputs: dict[str, Any]
    n: int
    complexity: float


def gather(bound: str, rules: RuleClass, *, inequality: str | None, n_draws: int) -> TheoremInputs:
    """Measure what ``bound`` needs of the class and of the fitted rule."""
    if isinstance(rules, Ball):
        return _margin(bound, rules)
    if bound in ("union", "shell"):
        return _union(bound, rules, inequality)
    if bound in RADEMACHER:
        return _rademacher(bound, rules, n_draws)
    if bound in LOCAL_RADEMACHER:
        return _local_rademacher(bound, rules, n_draws)
    return _discrepancy(rules, n_draws) if bound == "discrepancy" else _vc(bound, rules)


def _union(bound: str, rules: RuleClass, inequality: str | None) -> TheoremInputs:
    inequality = inequality or ("binomial" if rules.sample.loss.is_zero_one else "gaffke")
    inputs = {"inequality": inequality, **inequality_inputs(inequality, rules.losses)}
    if bound == "union":
        inputs["log_size"] = rules.log_size()
    else:
        inputs["errors"], inputs["n_rules"] = rules.rule_tally()
    return TheoremInputs(bound, inputs, rules.n, rules.log_size())


def _vc(bound: str, rules: RuleClass) -> TheoremInputs:
    n, inputs = rules.n, dict[str, Any](mean=rules.losses.mean())
    if bound.startswith("vc-entropy"):
        inputs |= {"entropy": rules.entropy(), "relative": bound.endswith("relative")}
        return TheoremInputs("vc-entropy", inputs, n, inputs["entropy"])
    if bound == "vc-hypergeometric":
        inputs = {"n_errors": int(rules.losses.sum()), "n_ghosts": _GHOSTS_PER_ROW * n}
    if bound == "local-vc":
        inputs["errors"], inputs["n_labelings"] = rules.labeling_tally()
    inputs["log_growth"] = rules.log_growth(n + inputs.get("n_ghosts", n))
    return TheoremInputs(bound, inputs, n, inputs["log_growth"])


def _rademacher(bound: str, rules: RuleClass, n_draws: int) -> TheoremInputs:
    inputs = {"mean": rules.losses.mean(), **rules.rademacher(n_draws)}
    if bound == "rademacher-bousquet":
        inputs["largest_error"] = rules.largest_error()
    return TheoremInputs(bound, inputs, rules.n, inputs["complexity"])


def _discrepancy(rules: RuleClass, n_draws: int) -> TheoremInputs:
    generator, n = rules.generator(), rules.n // 2 * 2
    if not n:
        raise Refusal("The discrepancy needs at least 2 certifying rows, to halve them.")
    kept, total = generator.permutation(rules.n)[:n], 0.0  # one odd row is left out of everything
    for width in rules.batches(n_draws):
        halves = np.tile(np.array([[1], [-1]], dtype=np.int8), (n // 2, width))
        signs = np.zeros((rules.n, width), dtype=np.int8)
        signs[kept] = generator.permuted(halves, axis=0)
        total += rules.suprema(signs).sum()
    discrepancy = float(np.clip(total / (n * n_draws), -1, 1))
    inputs = {"mean": rules.losses[kept].mean(), "discrepancy": discrepancy}
    return TheoremInputs("discrepancy", inputs, n, discrepancy)


def _local_rademacher(bound: str, rules: RuleClass, n_draws: int) -> TheoremInputs:
    totals = np.zeros(len(_RADII))
    for signs in rules.fair_signs(n_draws):
        suprema = np.zeros((len(_RADII), signs.shape[1]))
        for sums, mean_squares in rules.signed_sums(signs):
            suprema = np.maximum(suprema, local_suprema(2 / rules.n * sums, mean_squares, _RADII))
        totals += suprema.sum(axis=1)
    inputs = {
        "mean": rules.losses.mean(),
        "radii": _RADII,
        "complexities": totals / n_draws,
        "n_draws": n_draws,
        "tradeoffs": _TRADEOFFS,
        "bousquet": bound.endswith("bousquet"),
    }
    return TheoremInputs("local-rademacher", inputs, rules.n, totals[-1] / n_draws)


def _margin(form: str, rules: Ball) -> TheoremInputs:
    model, X = rules.model, rules.sample.X
    norm, trace = float(model.norm), model.gram_trace(X)
    inputs = {
        "n_errors": int(rules.losses.sum()),
        "ramp_loss": model.ramp_losses(X, rules.sample.y).mean(),
        "norm": norm,
        "trace": trace,
        "form": form,
    }
    return TheoremInputs("margin", inputs, rules.n, kernel_complexity(norm, trace, rules.n))
