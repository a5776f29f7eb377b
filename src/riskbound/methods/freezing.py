"""Fit transformers on set-aside rows, once for all the candidates that have them in common."""

import threading
from collections import Counter
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from riskbound.fitting import Data
from riskbound.fitting.fingerprint import fingerprint
from riskbound.fitting.rows import Rows, take_rows
from riskbound.methods.candidates import split_pipeline
from riskbound.methods.row_wise import check_row_wise


class Frozen(NamedTuple):
    """Named, fitted transformers, and what they made of the set-aside rows and of the others."""

    transformers: list[tuple[str, Any]]
    X_aside: Any
    X: Any


def common_chains(candidates: Sequence[Any]) -> list[str]:
    """Return a key for each candidate's transformers, or "" if no other has the same ones."""
    chains = [split_pipeline(candidate)[0] for candidate in candidates]
    keys = [(chain and fingerprint(chain)) or "" for chain in chains]
    users = Counter(keys)
    return [key if users[key] > 1 else "" for key in keys]


@dataclass
class Freezer:
    """Keeps each worker thread's latest transformers, so give it candidates chain by chain."""

    data: Data
    aside: Rows
    rows: Rows
    _latest: dict[int, tuple[str, Frozen]] = field(default_factory=dict)

    def __call__(self, transformers: list[tuple[str, Any]], chain: str) -> Frozen:
        """Fit fresh ``transformers``, unless those of the same ``chain`` are at hand."""
        if not chain:
            return self._fit(transformers)
        thread = threading.get_ident()
        if self._latest.get(thread, ("",))[0] != chain:
            self._latest[thread] = chain, self._fit(transformers)
        fitted, *tables = self._latest[thread][1]
        return Frozen(fitted, *deepcopy(tables))  # an estimator may overwrite its rows

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_latest": {}}

    def _fit(self, transformers: list[tuple[str, Any]]) -> Frozen:
        X = take_rows(self.data.X, self.rows)
        X_aside = take_rows(self.data.X, self.aside) if self.aside.size else None
        for _, transformer in transformers:
            before, X_aside = X_aside, transformer.fit_transform(X_aside, self.data.y[self.aside])
            check_row_wise(transformer, before)
            X = transformer.transform(X)
        return Frozen(transformers, X_aside, X)
