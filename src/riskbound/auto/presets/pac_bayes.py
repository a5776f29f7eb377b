"""The PAC-Bayes recipes: forests for any table, networks for classes, and linear models for two."""

from typing import Any

from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.pipeline import Pipeline

from riskbound.auto.presets.recipe import Recipe
from riskbound.methods.pac_bayes import PACBayes
from riskbound.models.gibbs_linear import GibbsLinearClassifier
from riskbound.models.gibbs_network import SHARE_FOR_PRIOR
from riskbound.models.network import NetworkClassifier
from riskbound.selection.kinds import TableShape, table_pipeline

_MOST_ROWS_PER_TREE = 20_000  # keeps the time and the saved model bounded
_MOST_ROWS_FOR_FEATURES = 200_000  # the random features of all rows are held at once
_OTHER_VOTE_BOUNDS = ("first-order", "tandem", "split-kl", "c1", "c2")
# The share of the rows to set aside, by what learns from them.
_FOR_ENCODING, _FOR_PRIOR, _FOR_VOTERS = 0.1, 0.3, 0.5


def recipes(shape: TableShape) -> list[Recipe]:
    """Return the default, which tries each kind of model that applies, and then each variant."""
    if not shape.n_classes:
        return _random_picks(shape)
    forest, smaller = _forest(shape, 100), _forest(shape, 40)
    votes = [
        _variant("forest", forest),
        _variant("optimised", smaller, weights="optimised"),
        *(_variant(bound, smaller, bound=bound) for bound in _OTHER_VOTE_BOUNDS),
    ]
    network = _variant(
        "network", {"neural network": table_pipeline(NetworkClassifier())}, SHARE_FOR_PRIOR
    )
    if shape.n_classes != 2:
        return [*votes, network, *_random_picks(shape)]
    linear = {"Gaussian linear": table_pipeline(GibbsLinearClassifier(scale=False))}
    if shape.n_rows <= _MOST_ROWS_FOR_FEATURES:
        features = GibbsLinearClassifier(n_components=300, scale=False)
        linear["Gaussian linear, on random features"] = table_pipeline(features)
    return [
        Recipe("pac-bayes", PACBayes(set_aside=_FOR_PRIOR), linear | forest),
        _variant("linear", linear, set_aside=_FOR_PRIOR),
        _variant("linear-vote", linear, predictor="vote", set_aside=_FOR_PRIOR),
        *votes,
        network,
        *_random_picks(shape),
    ]


def _random_picks(shape: TableShape) -> list[Recipe]:
    """Return each bound on a random pick among trees."""
    out_of_bag, aside = _forest(shape, 20), _forest(shape, 20, share=1.0)
    return [
        _variant("gibbs", out_of_bag, predictor="gibbs"),
        _variant("mcallester", out_of_bag, bound="mcallester"),
        *(
            _variant(bound, aside, bound=bound, predictor="gibbs", set_aside=_FOR_VOTERS)
            for bound in ("bernstein", "boltzmann", "lever")
        ),
    ]


def _variant(
    name: str, candidates: dict[str, Pipeline], set_aside: float = _FOR_ENCODING, **options: Any
) -> Recipe:
    return Recipe(f"pac-bayes-{name}", PACBayes(set_aside=set_aside, **options), candidates)


def _forest(shape: TableShape, n_trees: int, share: float | None = None) -> dict[str, Pipeline]:
    """The bounds reward accurate trees, and on a short table, bags that leave many rows out."""
    share = share or (0.5 if shape.n_rows < 2_000 else 0.8)
    options = {
        "max_samples": min(share, float(f"{_MOST_ROWS_PER_TREE / max(shape.n_rows, 1):.2g}")),
        "max_features": 0.4 if shape.n_columns <= 100 else "sqrt",
    }
    if shape.n_classes:
        forest = RandomForestClassifier(n_trees, criterion="entropy", **options)
    else:
        forest = RandomForestRegressor(n_trees, min_samples_leaf=5, **options)
    return {"random forest": table_pipeline(forest, scale=False)}
