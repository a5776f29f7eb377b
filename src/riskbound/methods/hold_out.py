"""Select and fit on some rows, and certify on the others."""

from functools import partial
from typing import Any

import numpy as np

from riskbound._base.refusal import Refusal
from riskbound.certificate.assumptions import INDEPENDENT_GROUPS, INDEPENDENT_ROWS
from riskbound.evaluation.certify import UNSEEN_ROWS, certify
from riskbound.evaluation.metrics import needs_score, positive_label
from riskbound.evaluation.subgroups import subgroup_columns
from riskbound.fitting.rows import Rows, Split
from riskbound.methods.method import Method, Outcome, Problem, describe_model
from riskbound.methods.splitting import draw_rows, draw_units
from riskbound.selection.scorers import model_scores
from riskbound.selection.trials import select


class HoldOut(Method):
    """Certify the winner on rows that played no part in choosing or fitting it.

    The default method, usually the tightest, and the only one that takes every metric and ``by``.
    The certifying rows (or groups) are a uniformly random subset. They are not stratified, for
    which there is no such proof.

    Parameters
    ----------
    test_size : float or int, default 0.3
        The share, or the number, of rows (or groups) that certify.
    bound : {"gaffke", "kl"}
        The bound on a real-valued mean. ``"kl"`` is looser, and has a textbook proof.
    """

    name = "hold-out"
    takes_groups = takes_by = takes_fit_params = True

    def __init__(self, test_size: float = 0.3, *, bound: Any = "gaffke") -> None:
        self.test_size = test_size
        self.bound = bound

    def draw(self, n_units: int, seed: int) -> list[Split]:
        """Return one split into training and test units, so that this can serve as ``cv``."""
        test, train = draw_units(n_units, self.test_size, seed, "test_size")
        return [(train, test)]

    def run(self, problem: Problem) -> Outcome:
        test, learn = draw_rows(problem, self.test_size, "test_size")
        by = None if problem.by is None else subgroup_columns(problem.by, problem.n_rows)
        labels, cap = problem.labels_from(learn), problem.cap_from(learn)
        positive = None if labels is None else positive_label(labels, problem.pos_label)
        _check_outputs(problem)

        selection = select(problem, learn, cap)

        model = selection.model
        X_test = partial(problem.data.inputs, model, test, learn)  # a model may overwrite them
        scored = labels is not None and any(map(needs_score, problem.metrics))
        certificate = certify(
            problem.data.y[test],
            np.ravel(model.predict(X_test())),
            y_score=model_scores(model, X_test(), labels, positive) if labels and scored else None,
            metrics=problem.metrics,
            pos_label=positive,
            labels=labels,
            cap=cap,
            groups=None if problem.groups is None else problem.groups[test],
            by=None if by is None else {name: column[test] for name, column in by.items()},
            levels=None if by is None or problem.groups is None else _levels(by, learn),
            confidence_level=problem.confidence_level,
            two_sided=problem.two_sided,
            bound=self.bound,
            random_state=problem.seed,
        )
        ensured = (INDEPENDENT_ROWS, INDEPENDENT_GROUPS, UNSEEN_ROWS)
        return Outcome(
            model=model,
            claims=certificate.claims,
            subject=f"{describe_model(model)}, chosen and fitted on the other {len(learn):,} rows",
            results=selection.results,
            best_index=selection.index,
            assumptions=[text for text in certificate.assumptions if text not in ensured],
            notes=certificate.notes,
            attributes={"test_indices_": test},
        )


def _levels(by: dict[str, Any], rows: Rows) -> dict[str, list[Any]]:
    return {name: list(dict.fromkeys(column[rows].tolist())) for name, column in by.items()}


def _check_outputs(problem: Problem) -> None:
    """Refuse, before any fitting, a candidate that could win and then not be certified."""
    for metric in filter(needs_score, problem.metrics):
        outputs = ["predict_proba"] + ([] if metric == "brier" else ["decision_function"])
        for candidate in problem.candidates:
            if not any(hasattr(candidate, output) for output in outputs):
                raise Refusal(
                    f"{metric} needs {' or '.join(outputs)}, which {describe_model(candidate)} "
                    "lacks. Leave that candidate out, or wrap it in CalibratedClassifierCV."
                )
