"""The methods that a survey tries on the caller's estimator, and which of them can cover it."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.base import clone

from riskbound._base.refusal import Refusal
from riskbound.auto.presets import family_recipes
from riskbound.methods.complexity import Complexity
from riskbound.methods.hold_out import HoldOut
from riskbound.methods.loop import BoundingMethod
from riskbound.methods.method import Method
from riskbound.methods.pac_bayes import PACBayes
from riskbound.methods.resampling import Bootstrap, CrossValidation
from riskbound.methods.stability import Stability
from riskbound.sampling import Design
from riskbound.search import CertifiedSearch
from riskbound.search.arguments import method_of, pose
from riskbound.selection.kinds import TableShape
from riskbound.selection.routing import Routed


def usual_methods(n_rows: int, *, is_classification: bool) -> dict[str, Method]:
    """Return, by family, a method whose settings suit most estimators on this many rows."""
    shape = TableShape(n_rows=n_rows, n_columns=1, n_classes=2 if is_classification else 0)
    compression, privacy = (family_recipes(n, shape)[0].method for n in ("compression", "privacy"))
    return {
        "resampling": HoldOut(),
        "complexity": Complexity(),
        # The caller's preprocessing may need more rows than the presets' encoding of columns.
        "compression": compression.set_params(set_aside=0.2),
        "stability": Stability(),
        "pac-bayes": PACBayes(),
        "privacy": privacy,
    }


def by_family(methods: Method | Sequence[Method] | None) -> dict[str, Method]:
    """Check the caller's methods, and name each one's family."""
    given = [] if methods is None else methods if isinstance(methods, list | tuple) else [methods]
    found: dict[str, Method] = {}
    for method in given:
        if not isinstance(method, Method):
            raise Refusal(f"methods must be instances such as Stability(), not {method!r}.")
        is_resampling = isinstance(method, HoldOut | CrossValidation | Bootstrap)
        if (family := "resampling" if is_resampling else method.name) in found:
            raise Refusal(f"A survey has one row for {family}, and methods has two. Keep one.")
        found[family] = method
    return found


def find_obstacle(search: CertifiedSearch, design: Design, is_classification: bool) -> str | None:
    """Say why a search's method can never cover its candidates; or None, if some rows may suit it.

    The answer sets the shares of the budget, so it must not depend on the rows. Some checks count
    the classes, so the method is asked about made-up rows, of two classes, which suit them all.
    """
    search, places = clone(search), np.arange(design.n_rows)
    X, y = np.zeros((design.n_rows, 1)), places % 2 if is_classification else places
    columns = {} if design.column is None else {design.option: places}
    method, problem = method_of(search), pose(search, X, y, Routed({}), **columns)
    try:
        method.check_scope(problem)
        if isinstance(method, BoundingMethod):
            method._check_all(problem)
    except ValueError as error:
        return reason_in(error)
    return None


def reason_in(error: Any) -> str:
    """Return an error's words, which for a refusal each front end can still spell its own way."""
    return error.message if isinstance(error, Refusal) else str(error)
