"""What people report today, as an upper end on the error of a tuned tree. None knows of groups."""

import numpy as np
from sklearn.model_selection import KFold, ParameterGrid, train_test_split
from sklearn.tree import DecisionTreeClassifier

from benchmarks.audit.populations import hostile
from benchmarks.audit.runs import Run, audited, seed_of

GRID = {"max_depth": [1, 2, 4, None], "min_samples_leaf": [1, 10]}
PRACTICES = ("best_score_ ± 1.96 SE", "Wald", "percentile bootstrap")


def tuned_tree(X, y, seed):
    """Return GridSearchCV's winner and its five scores, without the checks that take most time."""
    X = X.astype(np.float32)
    folds = list(KFold(5, shuffle=True, random_state=seed).split(X))
    trees = [DecisionTreeClassifier(random_state=seed, **each) for each in ParameterGrid(GRID)]

    def score(tree, train, test):
        tree.fit(X[train], y[train], check_input=False)
        return np.mean(tree.predict(X[test], check_input=False) == y[test])

    scores = np.array([[score(tree, *fold) for fold in folds] for tree in trees])
    best = scores.mean(axis=1).argmax()
    return trees[best].fit(X, y), scores[best]


def upper_ends(X, y, seed):
    """Yield each practice's model and upper end. The first is two-sided, so should miss 2.5%."""
    model, scores = tuned_tree(X, y, seed)
    yield model, 1 - scores.mean() + 1.96 * scores.std() / np.sqrt(len(scores))
    X_train, X_test, y_train, y_test = train_test_split(X, y, test_size=0.3, random_state=seed)
    model, _ = tuned_tree(X_train, y_train, seed)
    wrong = model.predict(X_test) != y_test
    yield model, wrong.mean() + 1.645 * wrong.std() / np.sqrt(len(wrong))
    means = np.random.default_rng(seed).binomial(len(wrong), wrong.mean(), 1_000) / len(wrong)
    yield model, np.quantile(means, 0.95)


@audited(100)
def audit(sizes, n_runs, real=()):
    cells = [(each, n) for n in sizes for each in (*real, *hostile(n)) if each.is_classification]
    for trial in range(n_runs):
        for population, n in cells:
            seed = seed_of(trial, "practices", population.name, n)
            X, y, _ = population.sample(n, seed)
            for name, (model, upper) in zip(PRACTICES, upper_ends(X, y, seed), strict=True):
                slack = upper - population.weights @ (model.predict(population.X) != population.y)
                yield Run(name, "error", population.name, n, slack < 0, slack)
