"""What predictors made of fitted members share."""

from collections.abc import Iterator, Sequence
from copy import deepcopy
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator

from riskbound._base.refusal import Refusal


class Committee(BaseEstimator):
    """An estimator whose ``members`` are fitted already."""

    members: Sequence[Any]

    def fit(self, X: Any, y: Any) -> Self:
        """Refuse: the members are fitted already, and fitting again would void their guarantee."""
        name = type(self).__name__
        raise Refusal(f"A {name} cannot be fitted again. Run the search again instead.")

    def _with_own_rows(self, X: Any) -> Iterator[tuple[Any, Any]]:
        """Pair each member with a copy of ``X``, which a step with ``copy=False`` overwrites."""
        return ((member, deepcopy(X)) for member in self.members)

    @property
    def classes_(self) -> NDArray[Any]:
        return np.unique(np.concatenate([member.classes_ for member in self.members]))

    @property
    def n_features_in_(self) -> int:
        return int(self.members[0].n_features_in_)

    @property
    def feature_names_in_(self) -> Any:
        return self.members[0].feature_names_in_

    def __sklearn_is_fitted__(self) -> bool:
        return True
