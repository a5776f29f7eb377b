"""A method with candidates that suit it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from sklearn.pipeline import Pipeline

from riskbound.methods.method import Method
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
        """Return an unfitted search over the candidates, in their order."""
        pipelines = list(self.candidates.values())
        grid = {"steps": [each.steps for each in pipelines]} if len(pipelines) > 1 else None
        return CertifiedSearch(pipelines[0], grid, cv=self.cv, method=self.method, **options)
