"""Fit candidates on splits and score them, sharing whatever work they have in common."""

from riskbound.fitting.data import Data
from riskbound.fitting.fitter import Fitter
from riskbound.fitting.scoring import PredictionScorer, ResponseScorer, RoutedScorer, Scores

__all__ = ["Data", "Fitter", "PredictionScorer", "ResponseScorer", "RoutedScorer", "Scores"]
