"""A method with candidates that suit it."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

from sklearn.base import clone, is_regressor
from sklearn.pipeline import Pipeline

from riskbound.auto.candidates import able_candidates
from riskbound.methods.method import Method
from riskbound.metrics import check_metrics, default_metric
from riskbound.metrics.capped import Capped
from riskbound.metrics.zero_one import ZeroOne
from riskbound.search import CertifiedSearch
from riskbound.selection.kinds import TableShape

_LONG_SHOTS_WEIGHT = 0.1


@dataclass(frozen=True)
class Recipe:
    """A method with candidates that suit it, each a whole pipeline, by name.

    ``long_shots`` names the last few, if they rarely win and their theorem covers only a one-sided
    bound on the error or a capped error. They get little of the budget, and sit out anything else.
    """

    name: str
    method: Method
    candidates: Mapping[str, Pipeline]
    cv: Any = 5
    takes_any_model: bool = False
    long_shots: Collection[str] = ()

    def search(self, **options: Any) -> CertifiedSearch:
        """Return an unfitted search over the candidates, in their order.

        It selects by the metric that it certifies, and never by the estimators' own ``score``.
        """
        names, method = list(self.candidates), self.method
        if all(options.get(name) is None for name in ("metrics", "require", "cost")):
            is_regression = is_regressor(self.candidates[names[0]])
            options["metrics"] = default_metric(is_regression=is_regression)
        metrics = [] if options.get("metrics") is None else check_metrics(options["metrics"])
        if not self.takes_any_model:
            names = list(able_candidates(self.candidates, metrics))
        if self.long_shots:
            is_plain = all(isinstance(metric, ZeroOne | Capped) for metric in metrics)
            if options.get("two_sided") or not is_plain:
                names = [name for name in names if name not in self.long_shots]
            prior = [_LONG_SHOTS_WEIGHT if name in self.long_shots else 1 for name in names]
            method = clone(method).set_params(prior=prior)
        grid = {"steps": [self.candidates[name].steps for name in names]} if names[1:] else None
        return CertifiedSearch(
            self.candidates[names[0]], grid, cv=self.cv, method=method, **options
        )


def rows_for_encoding(shape: TableShape) -> int:
    """Return how many rows to set aside, where only the columns' encoding and a cap need any."""
    share = 20 if shape.n_classes else 10
    return max(1, min(max(shape.n_rows // share, 30), shape.n_rows // 4, 1_000))
