"""A table with free text, as a sparse matrix for a linear model."""

from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.feature_extraction.text import HashingVectorizer, TfidfTransformer

from riskbound._base.refusal import Refusal
from riskbound.models.columns import TableEncoder
from riskbound.models.number_plans import joined
from riskbound.models.words import words_in

_MOST_TERMS = 100_000
_OTHER_COLUMNS = 0.2  # their scale beside a text, whose vector has length 1


class TfidfEncoder(TableEncoder):
    """Encode free text by TF-IDF of its words and pairs of words.

    Terms are hashed, so the fitted encoder holds no vocabulary.

    Parameters
    ----------
    text_only : bool, default=False
        Leave out the other columns, which otherwise follow as :class:`TableEncoder` makes them.
    """

    def __init__(self, text_only: bool = False) -> None:
        super().__init__()
        self.text_only = text_only

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn which terms recur, and how rare each is."""
        self.fit_transform(X)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        """Fit and transform, reading each text once."""
        super().fit(X)
        self.texts_ = [plan["position"] for plan in self.plans_ if plan["kind"] == "words"]
        if not self.texts_:
            raise Refusal("No column holds free text.")
        self.plans_ = [p for p in self.plans_ if p["kind"] != "words" and not self.text_only]
        self.numbers_ = joined([] if self.text_only else [self.numbers_])
        self.any_script_ = True  # absent from a saved encoder that knew only spaced words
        counts = self._counts(X)
        n_rows_with = np.bincount(counts.indices)
        recurring = np.flatnonzero(n_rows_with > 1)
        commonest = np.argsort(-n_rows_with[recurring], kind="stable")[:_MOST_TERMS]
        self.terms_ = np.sort(recurring[commonest])
        self.tfidf_ = TfidfTransformer(sublinear_tf=True).fit(counts[:, self.terms_])
        return self._encoded(X, counts)

    def transform(self, X: Any) -> Any:
        """Return a sparse matrix."""
        return self._encoded(X, self._counts(X))

    def _encoded(self, X: Any, counts: Any) -> Any:
        others = sparse.csr_array(_OTHER_COLUMNS * super().transform(X))
        return sparse.hstack([self.tfidf_.transform(counts[:, self.terms_]), others], format="csr")

    def _counts(self, X: Any) -> Any:
        columns = self._columns(X, reset=False)
        hasher = HashingVectorizer(ngram_range=(1, 2), alternate_sign=False, norm=None)
        if hasattr(self, "any_script_"):
            hasher.set_params(tokenizer=words_in, token_pattern=None)
        cells = (np.asarray(columns[at], object) for at in self.texts_)
        texts = (np.where(pd.isna(each), "", each) for each in cells)
        return sparse.hstack([hasher.transform(map(str, each)) for each in texts], format="csr")


def has_free_text(X: pd.DataFrame) -> bool:
    """Say whether a frame has a column that is encoded by its words."""
    words = X.select_dtypes(["object", "string", "category"])
    return bool(words.size) and any(p["kind"] == "words" for p in TableEncoder().fit(words).plans_)
