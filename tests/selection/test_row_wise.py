import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.datasets import make_moons
from sklearn.decomposition import PCA
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.kernel_approximation import Nystroem
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler, scale

from riskbound import CertifiedSearch, Compression, Stability
from riskbound.selection.row_wise import check_row_wise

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
