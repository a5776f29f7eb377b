"""A private draw among the default candidates, and among decision stumps."""

import math

from riskbound.auto.presets.recipe import Recipe
from riskbound.methods.privacy import Privacy
from riskbound.models.private_learners import PrivateStump
from riskbound.selection.kinds import TableShape, default_candidates, table_pipeline

_MOST_CLASSES_FOR_STUMPS = 10


def recipes(shape: TableShape) -> list[Recipe]:
    """Return the draw among fitted candidates first: it suits any table."""
    # The bound's price is about epsilon, and the draw's about 1 / (epsilon n).
    epsilon = float(f"{min(1.0, 5 / math.sqrt(shape.n_rows)):.2g}")
    found = [
        Recipe("privacy", Privacy(epsilon), default_candidates(shape.blind), takes_any_model=True)
    ]
    if 0 < shape.n_classes <= _MOST_CLASSES_FOR_STUMPS:
        stumps = {"private stump": table_pipeline(PrivateStump())}
        found.append(Recipe("private-stump", Privacy(epsilon), stumps))
    return found
