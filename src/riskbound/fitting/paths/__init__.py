"""Shared paths, one file per family of estimators."""

from functools import cache
from typing import Any

from riskbound.fitting.paths.boosting import BoostingPath, HistogramBoostingPath
from riskbound.fitting.paths.forest import ForestPath
from riskbound.fitting.paths.kernel_ridge import KernelRidgePath
from riskbound.fitting.paths.nearest_neighbours import NeighboursPath
from riskbound.fitting.paths.pruning import PruningPath
from riskbound.fitting.paths.ridge import RidgePath
from riskbound.fitting.paths.shared_path import SharedPath
from riskbound.fitting.paths.support_vectors import SupportVectorPath

# Slowest first, which is the order of work: no worker should start a long task last.
PATHS: tuple[type[SharedPath], ...] = (
    SupportVectorPath,
    BoostingPath,
    ForestPath,
    HistogramBoostingPath,
    KernelRidgePath,
    NeighboursPath,
    PruningPath,
    RidgePath,
)
_PATH_OF_TYPE = {kind: path for path in PATHS for kind in path.types}


def find_path(estimator: Any) -> type[SharedPath] | None:
    """Return the path for this exact type and these parameters, if there is one."""
    kind: type = type(estimator)
    path = _PATH_OF_TYPE.get(kind)
    if path is None:
        return None
    try:
        # A later release of scikit-learn may bring a parameter that changes the answer.
        unknown = path.fixed and _parameters(kind) - {*path.varied, *path.fixed}
        return path if not unknown and path.accepts(estimator) else None
    except (AttributeError, TypeError, ValueError):  # An invalid parameter: the plain fit names it.
        return None


@cache
def _parameters(kind: type) -> set[str]:
    return set(kind().get_params())
