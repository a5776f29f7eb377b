"""What a preset is given and what it returns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.pipeline import Pipeline

from riskbound.methods.method import Method
from riskbound.models.columns import TableEncoder
from riskbound.search import CertifiedSearch


@dataclass(frozen=True, kw_only=True)
class TableShape:
    """All that a preset may know of a table: nothing that could fit its rows.

    ``n_classes`` is 0 for regression. ``n_columns`` counts columns before encoding.
    """

    n_rows: int
    n_columns: int
    n_classes: int

    @classmethod
    def of(cls, X: Any, y: Any, *, is_classification: bool) -> Self:
        """Measure a table."""
        n_rows, n_columns = np.shape(X)
        n_classes = len(np.unique(y)) if is_classification else 0
        return cls(n_rows=n_rows, n_columns=n_columns, n_classes=n_classes)


@dataclass(frozen=True)
class Recipe:
    """A method with candidates that suit it, each a whole pipeline, by name."""

    name: str
    method: Method
    candidates: Mapping[str, Pipeline]
    cv: Any = 5

    def search(self, **options: Any) -> CertifiedSearch:
        """Return an unfitted search over the candidates, in their order."""
        pipelines = list(self.candidates.values())
        grid = {"steps": [each.steps for each in pipelines]} if len(pipelines) > 1 else None
        return CertifiedSearch(pipelines[0], grid, cv=self.cv, method=self.method, **options)


def table_pipeline(
    model: Any, *, scale: bool = True, one_hot: bool = True, between: Sequence[Any] = ()
) -> Pipeline:
    """Put the encoding of a table's columns, and any transformers ``between``, before a model."""
    middle = [(type(step).__name__.lower(), step) for step in between]
    encoder = TableEncoder(scale=scale, one_hot=one_hot)
    return Pipeline([("columns", encoder), *middle, ("model", model)])
