"""Shared paths, one file per family of estimators.

===========================  ========================  =========================================
Estimators                   Done once                 Fitted one by one instead when
===========================  ========================  =========================================
nearest neighbours           the neighbour query       ``weights`` or ``metric`` is a function;
                                                       k reaches half the rows
ridge                        centring, Gram matrix     the rows are sparse; the solver is not
                                                       ``auto`` or ``cholesky``
kernel ridge                 the kernel matrix         the kernel is a function or precomputed
``SVC``, ``SVR``             the distances, and a      the rows are sparse; the kernel is not
                             kernel for each gamma     rbf, poly or linear; ``probability=True``
random forests, extra trees  the largest forest        ``oob_score=True``
gradient boosting            the longest run           ``init`` is an estimator
decision trees               the unpruned tree
===========================  ========================  =========================================

Only these exact types share, and no tree model whose ``random_state`` is a ``RandomState``. If
shared work fails, the candidates are fitted one by one, which changes no score. Where tied
distances could change a neighbour vote, the estimator itself predicts those rows.

With ``LeaveOneOut``, ridge and nearest neighbours use a closed form. Behind a transformer they are
refitted, because a transformer fitted once would have seen the row left out.

Tree depths and logistic penalties are not shared: cutting a deep tree short, or starting from the
last solution, changes some predictions.
"""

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
