import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.datasets import make_moons
from sklearn.decomposition import PCA
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.kernel_approximation import Nystroem
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler, scale

from riskbound import CertifiedSearch, Compression, Stability
from riskbound.models import RandomPick
from riskbound.selection.row_wise import check_row_wise, check_steps_row_wise

X, y = make_moons(100, noise=0.1, random_state=0)


@pytest.mark.parametrize("method", [Compression(), Stability()])
@pytest.mark.parametrize("function", [scale, stats.zscore, lambda X: X / np.abs(X).max(axis=0)])
def test_a_step_that_uses_its_batch_is_refused(method, function):
    model = make_pipeline(FunctionTransformer(function), KNeighborsClassifier(1))
    with pytest.raises(ValueError, match="differently alone than among others"):
        CertifiedSearch(model, method=method).fit(X, y)


@pytest.mark.parametrize(
    ("transformer", "rows"),
    [
        (Nystroem(n_components=90, random_state=0), X.astype(np.float32)),
        (PCA(), np.hstack([X, X])),
        (StandardScaler(), np.where(X > 0.5, np.nan, X)),
        (TfidfVectorizer(), ["one word", "two words", "no word"]),
        (FunctionTransformer(), ["text", "stays"]),
        (FunctionTransformer(), [["lists", "of", "words"], ["are", "ragged"]]),
        (
            FunctionTransformer(),
            pd.DataFrame({"word": [None, "a"], "more": ["b", "c"], "x": np.nan}),
        ),
        (FunctionTransformer(lambda rows: {"words": rows}), ["not a", "table"]),
    ],
)
def test_rounding_missing_values_and_text_pass(transformer, rows):
    assert check_row_wise(transformer.fit(rows), rows) is None


@pytest.mark.parametrize("convert", [np.asarray, pd.DataFrame, np.ndarray.tolist])
def test_words_that_depend_on_the_batch_are_refused(convert):
    step = FunctionTransformer(lambda X: convert(np.where(np.median(X) <= X, "high", "low")))
    with pytest.raises(ValueError, match="differently alone than among others"):
        check_row_wise(step, np.arange(9.0)[:, None])


class Above(ClassifierMixin, BaseEstimator):
    classes_ = np.array([False, True])

    def __init__(self, at):
        self.at = at

    def predict(self, X):
        return X[:, 0] > self.at


def test_a_random_pick_is_not_refused_for_its_draws():
    """Its members differ on two rows, so one check in 16 would look like a dependence."""
    pick, rows = RandomPick([Above(4.5), Above(6.5)]), np.arange(12)
    assert len({pick.predict(rows[:, None]).tobytes() for _ in range(50)}) > 1
    for _ in range(150):
        check_steps_row_wise(pick, rows[:, None], rows)
