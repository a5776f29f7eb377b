"""Noise that protects privacy. It comes from the operating system, so there is no seed to leak."""

import math
import random
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike

from riskbound._base.inputs import Floats


class Uniforms(Protocol):
    """A source of uniform numbers in [0, 1), such as a NumPy generator in a test."""

    def random(self) -> float: ...


def _uniform(generator: Uniforms | None) -> float:
    return (random.SystemRandom() if generator is None else generator).random()


def draw_laplace(scale: float, generator: Uniforms | None = None) -> float:
    """Draw from the Laplace distribution, as the difference of two exponentials."""
    return scale * (math.log1p(-_uniform(generator)) - math.log1p(-_uniform(generator)))


def exponential_log_weights(total_losses: ArrayLike, epsilon: float) -> Floats:
    """Return the log weights of the exponential mechanism (McSherry and Talwar 2007).

    Replacing a row moves each sum of losses in [0, 1] by at most 1, so it moves a weight and
    their total by a factor of at most ``exp(epsilon / 2)`` each.
    """
    return np.asarray(np.multiply(total_losses, -epsilon / 2), dtype=float)


def draw_index(log_weights: ArrayLike, generator: Uniforms | None = None) -> int:
    """Draw a position with probability proportional to ``exp(log_weights)``."""
    cumulative = np.cumsum(np.exp(np.subtract(log_weights, np.max(log_weights))))
    return int(np.searchsorted(cumulative / cumulative[-1], _uniform(generator), side="right"))
