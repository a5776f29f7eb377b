"""The returned predictor's true error, computed exactly, against its certificate."""

import numpy as np
import pytest
from sklearn.ensemble import BaggingClassifier, RandomForestClassifier, RandomForestRegressor
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

from riskbound import CertifiedSearch, Loss, PACBayes
from riskbound.models import FiniteClass, GibbsLinearClassifier
from tests.coverage import assert_covers
from tests.methods.leaks import LEAKS, assert_no_leak

# The population: 3,000 equally likely rows. Trees can learn their noise by heart.
GENERATOR = np.random.default_rng(0)
ROWS = GENERATOR.normal(size=(3000, 3))
SIGNAL = ROWS[:, 0] + 0.3 * GENERATOR.normal(size=3000)
TWO, THREE = (SIGNAL > 0).astype(int), np.digitize(SIGNAL, [-1, 1])
RULES = FiniteClass([lambda X, t=t: (X[:, 0] > t).astype(int) for t in np.linspace(-1, 1, 7)])
FOREST = RandomForestClassifier(4, max_samples=0.5, max_features=None)
NETWORK = MLPClassifier(8, solver="lbfgs", max_iter=15)
pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
COSTS = Loss(lambda truth, said: (said > truth) + 4.0 * (said < truth), (0, 4))

CASES = {
    **{
        f"vote, {bound}": (FOREST, PACBayes(bound), THREE)
        for bound in ("cantelli", "first-order", "tandem", "split-kl", "c1", "c2", "boltzmann")
    },
    "vote, optimised": (FOREST, PACBayes(weights="optimised"), TWO),
    "vote of rules": (RULES, PACBayes(predictor="vote"), TWO),
    "vote, linear": (GibbsLinearClassifier(predictor="vote"), PACBayes(), TWO),
    "vote, network": (NETWORK, PACBayes(predictor="vote"), THREE),
    "network": (NETWORK, PACBayes(), TWO),
    "network, costs": (NETWORK, PACBayes(), THREE),
    "pick, kl": (FOREST, PACBayes("kl"), THREE),
    "pick, regression": (RandomForestRegressor(4), PACBayes(), SIGNAL),
    "pick, bernstein": (RandomForestRegressor(4), PACBayes("bernstein"), SIGNAL),
    "rules, mcallester": (RULES, PACBayes("mcallester", weights="uniform"), TWO),
    "rules, catoni": (RULES, PACBayes("catoni", weights="uniform"), TWO),
    "rules, boltzmann": (RULES, PACBayes("boltzmann"), TWO),
    "rules, lever": (RULES, PACBayes("lever"), TWO),
    "linear": (GibbsLinearClassifier(), PACBayes(), TWO),
    "linear, costs": (GibbsLinearClassifier(learn_prior=False, scale=False), PACBayes(), TWO),
    "random features": (GibbsLinearClassifier(n_components=40), PACBayes(), TWO),
}


def true_loss(model, truth, loss):
    if not hasattr(model, "predict_distribution"):
        return loss(truth, model.predict(ROWS)).mean()
    answers, chances = model.predict_distribution(ROWS)
    return (chances * loss(truth, answers)).sum(axis=0).mean()


@pytest.mark.parametrize("case", CASES)
def test_coverage(case):
    estimator, method, truth = CASES[case]
    options, loss = {"two_sided": "vote" not in case}, np.not_equal
    if truth is SIGNAL:
        options["cap"], loss = 1, lambda truth, said: np.minimum(abs(truth - said), 1)
    if "costs" in case:
        options["metrics"], loss = COSTS, COSTS.function
    runs, misses = 6, 0
    for seed in range(runs):
        rows = np.random.default_rng([seed, 1]).integers(3000, size=800)
        search = CertifiedSearch(
            estimator, method=method, random_state=seed, independent=True, **options
        )
        (claim,) = search.fit(ROWS[rows], truth[rows]).certificate_.claims
        misses += not claim.lower <= true_loss(search.best_estimator_, truth, loss) <= claim.upper
        assert not claim.is_vacuous
    assert search.certificate_.verify()
    assert_covers(misses, runs)


@pytest.mark.parametrize("leak", sorted(LEAKS.keys() - {"class-weights"}))
@pytest.mark.parametrize(
    "model", [GibbsLinearClassifier(), RandomForestClassifier(3), NETWORK], ids=repr
)
def test_preprocessing_does_not_leak(leak, model):
    if leak == "gamma-scale" and isinstance(model, GibbsLinearClassifier):
        model = make_pipeline(model)  # its own gamma="scale" is refused
    # A Gibbs bound is half of a vote's, so it shows a leak sooner.
    assert_no_leak(LEAKS[leak](model), PACBayes(predictor="gibbs"))


@pytest.mark.parametrize("leak", LEAKS)
def test_preprocessing_inside_the_members_does_not_leak(leak):
    assert_no_leak(BaggingClassifier(LEAKS[leak](SVC()), 2), PACBayes(predictor="gibbs"))


@pytest.mark.parametrize("bound", ["cantelli", "tandem", "bernstein", "boltzmann", "lever"])
def test_trees_that_learn_coin_flips_by_heart_certify_nothing(bound):
    forest = RandomForestClassifier(3, class_weight="balanced_subsample")
    assert_no_leak(forest, PACBayes(bound, set_aside=0.7), n_rows=500, n_columns=2)


@pytest.mark.parametrize("model", [GibbsLinearClassifier(), NETWORK], ids=repr)
def test_a_prior_fitted_to_coin_flips_certifies_nothing(model):
    assert_no_leak(model, PACBayes(set_aside=0.7))
