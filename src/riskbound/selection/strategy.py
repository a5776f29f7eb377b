"""A way to choose among candidates, and the plainest one: try them all."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

from riskbound.selection.candidates import Space
from riskbound.selection.trials import Choice, Trials


class Strategy(ABC):
    """Pass one as ``cv``. It sees only learning rows, so it needs no proof."""

    @abstractmethod
    def choose(self, space: Space, trials: Trials) -> Choice:
        """Score any of the candidates, and return the winner, fitted."""


@dataclass(frozen=True)
class GridSearch(Strategy):
    """Score every candidate on every split, as ``GridSearchCV`` does."""

    cv: Any = 5

    def choose(self, space: Space, trials: Trials) -> Choice:
        return trials.fit_best(trials.score_all(trials.splits(self.cv)))
