"""A linear classifier with a Gaussian posterior, trained by minimising its PAC-Bayes bound."""

import math
from collections.abc import Callable
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import special
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.kernel_approximation import RBFSampler
from sklearn.preprocessing import StandardScaler
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from riskbound._base.inputs import Floats
from riskbound._base.refusal import Refusal
from riskbound.bounds.budget import Delta
from riskbound.bounds.pac_bayes import pac_bayes_kl_upper
from riskbound.models.gibbs import GibbsMixin, minimise, unit_rows

# A learned prior is centred on ridge probit weights, stretched so that the unit noise flips few
# predictions. Any constants are valid, and the bound changes little near these.
_RIDGE, _STRETCH = 0.1, 5.0


class GibbsLinearClassifier(GibbsMixin, ClassifierMixin, BaseEstimator):
    """A two-class linear classifier whose weights are Gaussian, with unit variance.

    The posterior's mean minimises the PAC-Bayes-kl bound. The expected error on a row has a
    closed form, so nothing is sampled to compute it. For a certificate, use it with
    ``CertifiedSearch(..., method=PACBayes())``.

    Parameters
    ----------
    predictor : {"gibbs", "vote"}, default "gibbs"
        "gibbs" draws fresh weights for every row of every call, without a seed. "vote" always
        uses their mean, which is the posterior's majority vote; its bound is twice as large.
    n_components : int, optional
        Use this many random Fourier features of a Gaussian kernel, not the columns themselves.
    gamma : float, optional
        That kernel's ``gamma``; by default one over the number of columns.
    learn_prior : bool, default True
        Centre the prior on a classifier learned from set-aside rows, not on zero.
    scale : bool, default True
        Standardise the columns, by the set-aside rows.
    random_state : int, optional
        Seeds the random features, and which rows :meth:`fit` sets aside.

    Attributes
    ----------
    coef_ : ndarray of shape (n_features + 1,)
        The posterior's mean, on the scaled or random features. The last entry is the intercept.
    prior_coef_ : ndarray of shape (n_features + 1,)
        The prior's mean.
    gibbs_loss_ : float
        The Gibbs predictor's exact expected loss on the rows that were not set aside.
    divergence_ : float
        KL(posterior, prior), in nats.

    References
    ----------
    Langford and Shawe-Taylor (2002); Germain, Lacasse, Laviolette and Marchand (2009); for the
    learned prior, Ambroladze, Parrado-Hernandez and Shawe-Taylor (2006).

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> X, y = load_breast_cancer(return_X_y=True)
    >>> GibbsLinearClassifier(predictor="vote", random_state=0).fit(X, y).score(X, y) > 0.95
    True
    """

    def __init__(
        self,
        *,
        predictor: str = "gibbs",
        n_components: int | None = None,
        gamma: float | None = None,
        learn_prior: bool = True,
        scale: bool = True,
        random_state: Any = None,
    ) -> None:
        self.predictor = predictor
        self.n_components = n_components
        self.gamma = gamma
        self.learn_prior = learn_prior
        self.scale = scale
        self.random_state = random_state

    @property
    def needs_set_aside(self) -> bool:
        """Whether the prior or the scaling is learned, from rows of its own."""
        return bool(self.learn_prior or self.scale)

    def check_parameters(self) -> None:
        """Raise ValueError unless the parameters make sense."""
        self._check_predictor()
        count, gamma = self.n_components, self.gamma
        if count is not None and not (isinstance(count, Integral) and count >= 1):
            raise Refusal(f"n_components must be a positive count or None, not {count!r}.")
        if gamma is not None and not (isinstance(gamma, Real) and 0 < gamma < math.inf):
            raise Refusal(
                f"gamma must be a positive number or None, not {gamma!r}: the features must not "
                "depend on the certifying rows. With scale=True, None suits most tables."
            )
        if gamma is not None and count is None:
            raise Refusal("gamma applies only to random features. Set n_components too.")

    def fit(self, X: Any, y: Any) -> Self:
        """Set a random half of the rows aside, if needed, and minimise the bound on the rest."""
        X, y = validate_data(self, X, y, dtype=np.float64)
        return self._fit(
            *self._set_aside(X, y, 0.5 if self.needs_set_aside else 0), np.not_equal, 0.05
        )

    def fit_posterior(
        self,
        X: Any,
        y: Any,
        X_aside: Any,
        y_aside: Any,
        *,
        loss: Callable[[Any, Any], ArrayLike] = np.not_equal,
        delta: Delta = 0.05,
    ) -> Self:
        """Learn the prior from the set-aside rows alone, and the posterior from ``X`` and ``y``.

        ``loss(y_true, y_pred)`` gives each row's loss in [0, 1], and ``delta`` is the failure
        probability of the bound to minimise. The set-aside rows may be None if not needed.
        """
        X, y = validate_data(self, X, y, dtype=np.float64)
        if not self.needs_set_aside:
            return self._fit(X, y, X[:0], y[:0], loss, delta)
        X_aside, y_aside = validate_data(self, X_aside, y_aside, dtype=np.float64, reset=False)
        return self._fit(X, y, X_aside, y_aside, loss, delta)

    def _fit(
        self, X: Floats, y: Any, X_aside: Floats, y_aside: Any, loss: Any, delta: Delta
    ) -> Self:
        self.check_parameters()
        labels = np.concatenate([y, y_aside])
        check_classification_targets(labels)
        self.classes_ = np.unique(labels)
        if len(self.classes_) != 2:
            raise Refusal(
                f"Only binary classification is supported, but y has {len(self.classes_)} "
                "class(es). For more classes, use a forest."
            )
        self.transformers_ = [StandardScaler().fit(X_aside)] if self.scale else []
        if self.n_components is not None:
            gamma = self.gamma or 1 / X.shape[1]
            sampler = RBFSampler(gamma=gamma, n_components=self.n_components)
            sampler.set_params(random_state=self.random_state)
            self.transformers_.append(sampler.fit(np.zeros_like(X[:1])))

        directions = self._directions(X)
        centre = np.zeros(directions.shape[1])
        if self.learn_prior:
            signs = np.where(y_aside == self.classes_[1], 1.0, -1.0)
            centre = _STRETCH * _probit_regression(self._directions(X_aside) * signs[:, None])
        costs = np.array([loss(y, np.full(len(y), label)) for label in self.classes_], dtype=float)
        self.prior_coef_, self.coef_ = centre, _minimise_bound(directions, costs, centre, delta)
        self.gibbs_loss_ = _gibbs_loss(directions @ self.coef_, costs)
        self.divergence_ = _divergence(self.coef_, centre)
        return self

    def decision_function(self, X: Any) -> Floats:
        """Return each row's mean score, in standard deviations; positive for ``classes_[1]``."""
        check_is_fitted(self, "coef_")
        X = validate_data(self, X, dtype=np.float64, reset=False)
        return np.asarray(self._directions(X) @ self.coef_)

    def predict_proba(self, X: Any) -> Floats:
        """Return the posterior's share of votes for each class. It is not calibrated."""
        return np.asarray(special.ndtr(np.outer(self.decision_function(X), [-1, 1])))

    def predict(self, X: Any) -> NDArray[Any]:
        """Predict with freshly drawn weights for each row, or for a vote with their mean."""
        scores = self.decision_function(X)
        if self.predictor == "gibbs":
            scores = scores + np.random.default_rng().standard_normal(len(scores))
        return np.asarray(self.classes_[(scores > 0).astype(int)])

    def _directions(self, X: Floats) -> Floats:
        """Return the features and a constant, as unit vectors: only a row's direction matters."""
        for transformer in self.transformers_:
            X = np.asarray(transformer.transform(X))
        return unit_rows(X)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        tags.non_deterministic = self.predictor == "gibbs"
        return tags


def _normal_log_density(margins: Floats) -> Floats:
    return -(margins**2 + math.log(2 * math.pi)) / 2


def _probit_regression(signed: Floats) -> Floats:
    """Return ridge probit weights, given each row's direction times its sign."""

    def objective(weights: Floats) -> tuple[float, Floats]:
        margins = signed @ weights
        log_right = special.log_ndtr(margins)
        gradient = _RIDGE * weights - np.exp(_normal_log_density(margins) - log_right) @ signed
        return _RIDGE * (weights @ weights) / 2 - log_right.sum(), gradient

    return minimise(objective, np.zeros(signed.shape[1]))


def _gibbs_loss(margins: Floats, costs: Floats) -> float:
    """Return the mean expected loss; ``costs`` holds each row's loss for the two predictions."""
    losses = costs[0] * special.ndtr(-margins) + costs[1] * special.ndtr(margins)
    return min(1.0, float(losses.mean()))


def _divergence(weights: Floats, centre: Floats) -> float:
    return float(np.sum((weights - centre) ** 2)) / 2


def _minimise_bound(directions: Floats, costs: Floats, centre: Floats, delta: Delta) -> Floats:
    """Descend from the prior's mean to a local minimum of the bound."""
    n_rows = len(directions)

    def objective(weights: Floats) -> tuple[float, Floats]:
        margins = directions @ weights
        mean = _gibbs_loss(margins, costs)
        bound = pac_bayes_kl_upper(mean, _divergence(weights, centre), n_rows, delta=delta)
        # Differentiate n kl(mean, bound) = divergence + constant, away from its poles.
        q = min(max(mean, 1e-300), 1 - 1e-9)
        p = min(max(bound, q * (1 + 1e-12)), 1 - 1e-10)
        loss_gradient = ((costs[1] - costs[0]) * np.exp(_normal_log_density(margins))) @ directions
        gradient = (special.logit(p) - special.logit(q)) * loss_gradient + weights - centre
        return n_rows * bound, p * (1 - p) / (p - q) * gradient

    return minimise(objective, centre)
