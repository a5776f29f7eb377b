"""A neural network with a Gaussian last layer, trained by minimising its PAC-Bayes bound."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse, special
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.neural_network import MLPClassifier
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from riskbound._base.inputs import Floats
from riskbound._base.refusal import Refusal
from riskbound.bounds.budget import Delta
from riskbound.bounds.pac_bayes import gaussian_divergence, pac_bayes_catoni_upper
from riskbound.models.gibbs import GibbsMixin, minimise, unit_rows
from riskbound.models.network import NetworkClassifier
from riskbound.models.normal_race import expected_cost, winning_chances

NETWORKS = (MLPClassifier, NetworkClassifier)
SHARE_FOR_PRIOR = 0.5

# The prior is a mixture, over how many standard deviations the median set-aside row's best class
# leads by. The first part suits a network that trained well; the others let the posterior move
# further. Using a part costs -ln(its weight) nats.
_LEADS = {30.0: 0.8, 10.0: 0.1, 3.0: 0.1}
_ACTIVATIONS: dict[str, Callable[[Floats], Floats]] = {
    "identity": np.asarray,
    "logistic": special.expit,
    "relu": partial(np.maximum, 0),
    "tanh": np.tanh,
}
_Bound = Callable[[float, float], float]  # of the mean loss and the divergence


class GibbsNetworkClassifier(GibbsMixin, ClassifierMixin, BaseEstimator):
    """A multi-layer perceptron whose last layer's weights are Gaussian, with unit variance.

    ``CertifiedSearch(MLPClassifier(), method=PACBayes())`` returns one. The network learns from
    the set-aside rows alone. That fixes the hidden layers, the classes and the prior's mean. The
    other rows move the posterior's mean to a local minimum of the bound. The expected loss on a
    row is an integral in one dimension, so nothing is sampled to compute it.

    Parameters
    ----------
    network : MLPClassifier, optional
        A clone of it is fitted, so nothing that it has learned is used.
    predictor : {"gibbs", "vote"}, default "gibbs"
        "gibbs" draws a fresh last layer for every row of every call, without a seed. "vote" always
        uses its mean, which is the posterior's plurality vote; its bound is about twice as large.
    random_state : int, optional
        Seeds which rows :meth:`fit` sets aside, and the network if it has no seed.

    Attributes
    ----------
    network_ : MLPClassifier
        The prior network. Its labels are positions in ``classes_``.
    classes_ : ndarray
        The classes of the set-aside rows. No other is ever predicted.
    coef_ : ndarray of shape (n_hidden + 1, n_classes)
        The posterior's mean. The last row is the intercept.
    prior_coef_ : ndarray of the same shape
        The prior's mean: the network's last layer, times the factor that gave the least bound.
        Only the scores' order matters, so a larger factor is the same as a smaller variance.
    gibbs_loss_ : float
        The Gibbs predictor's expected loss on the rows that were not set aside.
    divergence_ : float
        At least KL(posterior, prior), in nats. It includes the price of choosing the factor.

    References
    ----------
    Dziugaite and Roy (2017); for the learned prior, Perez-Ortiz, Rivasplata, Shawe-Taylor and
    Szepesvari (2021).

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> network = MLPClassifier(8, learning_rate_init=0.05, tol=0.01)
    >>> GibbsNetworkClassifier(network, random_state=0).fit(X, y).gibbs_loss_ < 0.15
    True
    """

    def __init__(
        self, network: Any = None, *, predictor: str = "gibbs", random_state: Any = None
    ) -> None:
        self.network = network
        self.predictor = predictor
        self.random_state = random_state

    def check_parameters(self) -> None:
        """Raise ValueError unless the parameters make sense."""
        self._check_predictor()
        if self.network is not None and type(self.network) not in NETWORKS:
            raise Refusal(
                f"network must be an MLPClassifier, not {type(self.network).__name__}. Put any "
                "transformers before this estimator, in a pipeline."
            )

    def fit(self, X: Any, y: Any) -> Self:
        """Learn the network from a random half of the rows, and minimise the bound on the rest."""
        X, y = validate_data(self, X, y, accept_sparse="csr", ensure_min_samples=2)
        return self._fit(*self._set_aside(X, y, SHARE_FOR_PRIOR), np.not_equal, 0.05)

    def fit_posterior(
        self,
        X: Any,
        y: Any,
        X_aside: Any,
        y_aside: Any,
        *,
        loss: Callable[[Any, Any], ArrayLike] = np.not_equal,
        delta: Delta = 0.05,
        upper: Callable[..., float] = pac_bayes_catoni_upper,
    ) -> Self:
        """Learn the prior from the set-aside rows alone, and the posterior from ``X`` and ``y``.

        ``loss(y_true, y_pred)`` gives each row's loss in [0, 1]. The bound to minimise is
        ``upper(mean, divergence, n_samples, delta=delta)``.
        """
        X, y = validate_data(self, X, y, accept_sparse="csr")
        X_aside, y_aside = validate_data(self, X_aside, y_aside, accept_sparse="csr", reset=False)
        return self._fit(X, y, X_aside, y_aside, loss, delta, upper)

    def _fit(
        self,
        X: Any,
        y: Any,
        X_aside: Any,
        y_aside: Any,
        loss: Any,
        delta: Delta,
        upper: Callable[..., float] = pac_bayes_catoni_upper,
    ) -> Self:
        self.check_parameters()
        centre = self._fit_prior(X_aside, y_aside)
        costs = np.array([loss(y, np.full(len(y), each)) for each in self.classes_], dtype=float).T
        bound, directions = partial(upper, n_samples=len(y), delta=delta), self._directions(X)
        least = math.inf
        for found in _posteriors(directions, costs, centre, bound):
            if (value := bound(*found[2:])) >= least:
                break  # more noise seldom helps after that, and takes longer
            least = value
            self.prior_coef_, self.coef_, self.gibbs_loss_, self.divergence_ = found
        return self

    def _fit_prior(self, X: Any, y: Any) -> Floats:
        """Fit the network. Return its last layer, scaled so that the median row's lead is 1."""
        check_classification_targets(y)
        self.classes_, numbers = np.unique(y, return_inverse=True)
        network = MLPClassifier() if self.network is None else clone(self.network)
        if network.random_state is None:
            network.set_params(random_state=self.random_state)
        is_ours = isinstance(network, NetworkClassifier)  # which takes no sparse rows
        network.fit(X.toarray() if is_ours and sparse.issparse(X) else X, numbers)
        self.network_ = network.network_ if is_ours else network
        layer = np.vstack([self.network_.coefs_[-1], self.network_.intercepts_[-1]], dtype=float)
        if len(self.classes_) == 1:
            return layer
        if len(self.classes_) == 2:  # one output, the second class's lead
            layer = np.hstack([-layer, layer])
        ranked = np.sort(self._directions(X) @ layer, axis=1)
        return np.asarray(layer / (np.median(ranked[:, -1] - ranked[:, -2]) or 1.0))

    def decision_function(self, X: Any) -> Floats:
        """Return each class's mean score, in standard deviations; for two, the second's lead."""
        scores = self._scores(X)
        return (scores[:, 1] - scores[:, 0]) / math.sqrt(2) if scores.shape[1] == 2 else scores

    def predict_proba(self, X: Any) -> Floats:
        """Return the posterior's share of votes for each class. It is not calibrated."""
        return winning_chances(self._scores(X))

    def predict(self, X: Any) -> NDArray[Any]:
        """Predict with a freshly drawn last layer for each row, or for a vote with its mean."""
        scores = self._scores(X)
        if self.predictor == "gibbs":  # on a unit vector, the weights' noise is standard normal
            scores = scores + np.random.default_rng().standard_normal(scores.shape)
        return np.asarray(self.classes_[scores.argmax(axis=1)])

    def _scores(self, X: Any) -> Floats:
        check_is_fitted(self, "coef_")
        X = validate_data(self, X, accept_sparse="csr", reset=False)
        return np.asarray(self._directions(X) @ self.coef_)

    def _directions(self, X: Any) -> Floats:
        """Return the last hidden layer's values and a constant, as unit vectors."""
        network, values = self.network_, X.astype(np.float64, copy=False)
        for weights, intercepts in zip(network.coefs_[:-1], network.intercepts_[:-1], strict=True):
            values = _ACTIVATIONS[network.activation](values @ weights + intercepts)
        return unit_rows(values.toarray() if sparse.issparse(values) else values)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.non_deterministic = self.predictor == "gibbs"
        return tags


def _posteriors(
    directions: Floats, costs: Floats, centre: Floats, bound: _Bound
) -> Iterator[tuple[Floats, Floats, float, float]]:
    """For each part of the prior, yield its mean, the posterior's, the loss and the divergence.

    A mixture's density is at least a part's times that part's weight. So the divergence from the
    mixture is at most that from the part, minus the logarithm of the weight.
    """
    for lead, weight in _LEADS.items():
        prior, price = lead * centre, -math.log(weight)
        posterior = prior + _minimise_bound(directions, costs, prior, price, bound)
        losses = (winning_chances(directions @ posterior) * costs).sum(axis=1)
        divergence = gaussian_divergence(posterior, 1, prior, 1) + price
        yield prior, posterior, min(1.0, float(losses.mean())), divergence


def _minimise_bound(
    directions: Floats, costs: Floats, prior: Floats, price: float, bound: _Bound
) -> Floats:
    """Return the move from the prior's mean to a local minimum of the bound."""
    start, n_rows = directions @ prior, len(directions)

    def objective(flat: Floats) -> tuple[float, Floats]:
        mean, slopes = expected_cost(start + directions @ flat.reshape(prior.shape), costs)
        divergence, step = float(flat @ flat) / 2 + price, 1e-7 if mean < 0.5 else -1e-7
        value = bound(mean, divergence)  # it depends on two numbers: nudge each
        by_mean = (bound(mean + step, divergence) - value) / step
        by_divergence = (bound(mean, divergence + 1e-3) - value) / 1e-3
        gradient = by_mean * (directions.T @ slopes).ravel() + by_divergence * flat
        return n_rows * value, n_rows * gradient

    return minimise(objective, np.zeros(prior.size)).reshape(prior.shape)
