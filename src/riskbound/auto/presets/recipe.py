"""A method with candidates that suit it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from sklearn.base import is_regressor
from sklearn.pipeline import Pipeline

from riskbound.methods.method import Method
from riskbound.metrics import default_metric
from riskbound.search import CertifiedSearch


@dataclass(frozen=True)
class Recipe:
    """A method with candidates that suit it, each a whole pipeline, by name."""

    name: str
    method: Method
    candidates: Mapping[str, Pipeline]
    cv: Any = 5
    takes_any_model: bool = False

    def search(self, **options: Any) -> CertifiedSearch:
        """Return an unfitted search over the candidates, in their order.

        It selects by the metric that it certifies, and never by the estimators' own ``score``.
        """
        pipelines = list(self.candidates.values())
        grid = {"steps": [each.steps for each in pipelines]} if len(pipelines) > 1 else None
        if all(options.get(name) is None for name in ("metrics", "require", "cost")):
            options["metrics"] = default_metric(is_regression=is_regressor(pipelines[0]))
        return CertifiedSearch(pipelines[0], grid, cv=self.cv, method=self.method, **options)
