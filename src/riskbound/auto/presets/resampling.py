"""The resampling methods, over the default candidates."""

from riskbound.auto.presets.recipe import Recipe
from riskbound.methods.hold_out import HoldOut
from riskbound.methods.resampling import Bootstrap, CrossValidation
from riskbound.selection.effort import Effort
from riskbound.selection.kinds import TableShape, default_candidates
from riskbound.selection.race import Race


def recipes(shape: TableShape) -> list[Recipe]:
    """Return hold-out first: it is nearly always the tightest."""
    candidates = default_candidates(shape.blind)
    # Twenty selections and twenty models to keep: only the quick, small ones.
    light = default_candidates(shape.blind, ["linear", "boosting"], Effort.QUICK)
    blending = Effort.NORMAL.strategy(shape.n_rows, blend=True)
    return [
        Recipe("hold-out", HoldOut(), candidates, cv=blending, takes_any_model=True),
        Recipe("cross-validation", CrossValidation(), candidates, cv=Race(), takes_any_model=True),
        Recipe("bootstrap", Bootstrap(), light, cv=HoldOut(), takes_any_model=True),
    ]
