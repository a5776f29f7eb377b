"""Generated tables: some with independent rows, and some whose rows only look so.

Each function takes a random generator and a size, and returns ``X`` and ``y``. A target of floats
means regression.
"""

import numpy as np
import pandas as pd
from sklearn import datasets


def _seed(rng):
    return int(rng.integers(2**31))


def _noisy(rng, signal, noise=1.0):
    return (signal + noise * rng.normal(size=len(signal)) > 0).astype(int)


def gaussian(rng, n):
    X = rng.normal(size=(n, rng.choice([1, 2, 3, 6, 20, 150])))
    return X, _noisy(rng, X[:, 0], rng.choice([0.05, 1, 5]))


def clusters_of_classes(rng, n):
    options = {"n_informative": 6, "n_classes": rng.choice([2, 5]), "class_sep": rng.choice([1, 3])}
    clusters = rng.choice([1, 2, 4])
    return datasets.make_classification(
        n, 10, n_clusters_per_class=clusters, random_state=_seed(rng), **options
    )


def blobs(rng, n):
    options = {"n_features": rng.choice([2, 10]), "centers": int(rng.choice([3, 10, 25]))}
    return datasets.make_blobs(n, random_state=_seed(rng), **options)


def moons(rng, n):
    return datasets.make_moons(n, noise=rng.choice([0.02, 0.3]), random_state=_seed(rng))


def rare_class(rng, n):
    X = rng.normal(size=(n, 5)).round(2)
    return X, _noisy(rng, X[:, 0] - 2.2)


def bits(rng, n):
    X = rng.integers(2, size=(n, rng.choice([3, 6, 10, 25])))
    return X, (X[:, :3].sum(axis=1) + (rng.random(n) < 0.1)) % 2


def correlated_answers(rng, n):
    trait = rng.normal(size=(n, 1))
    X = np.clip((2 + trait + 0.6 * rng.normal(size=(n, rng.choice([4, 12])))).round(), 0, 4)
    return X, _noisy(rng, trait[:, 0])


def categories(rng, n):
    n_levels = rng.choice([5, 30, 150])
    city, age = rng.integers(n_levels, size=n), rng.integers(18, 90, n)
    X = pd.DataFrame({"city": [f"town {c:x}x" for c in city], "age": age})
    X["sex"], X["income"] = rng.choice(["f", "m"], n), rng.lognormal(10, 1, n).round(-2)
    X.loc[rng.random(n) < 0.2, "income"] = np.nan
    return X, _noisy(rng, rng.normal(size=n_levels)[city] + (age - 50) / 20)


def category_and_number(rng, n):
    n_levels = rng.choice([10, 30, 100])
    shop, x = rng.integers(n_levels, size=n), rng.normal(size=n)
    X = pd.DataFrame({"shop": shop if rng.random() < 0.5 else [f"s{s:x}x" for s in shop], "x": x})
    return X, 2 * rng.normal(size=n_levels)[shop] + x + rng.normal(size=n)


def texts(rng, n):
    words = rng.choice([f"word{k}" for k in range(rng.choice([4, 300]))], (n, 4))
    return np.array([f"it is {' and '.join(row)}" for row in words], object), (
        words[:, 0] < "word2"
    ) * 1


def one_hot(rng, n):
    X, y = categories(rng, n)
    return pd.get_dummies(X.fillna(0), dtype=float).to_numpy(), y


def counts(rng, n):
    X = rng.poisson(rng.choice([0.05, 0.5, 5]), (n, 15))
    return X, _noisy(rng, X[:, 0] - X[:, 1], 0.5)


def linear(rng, n):
    d, noise = rng.choice([1, 3, 20]), rng.choice([1, 30])
    return datasets.make_regression(n, d, noise=noise, random_state=_seed(rng))


def wave(rng, n):
    X = rng.uniform(size=(n, rng.choice([1, 2])))
    return X, np.sin(12 * X).sum(axis=1) + rng.choice([0.01, 0.3]) * rng.normal(size=n)


def heavy_tails(rng, n):
    X = rng.lognormal(0, 1.5, (n, 6))
    return X, X[:, 0] * rng.lognormal(size=n)


def birthdays(rng, n):
    days = rng.integers(20_000, size=n)
    X = pd.DataFrame(
        {"born": np.datetime64("1950-01-01") + days.astype("m8[D]"), "x": rng.normal(size=n)}
    )
    return X, _noisy(rng, days / 5_000 - 2 + X.x.to_numpy())


def sorted_export(rng, n):
    X = pd.DataFrame({"shop": rng.integers(8, size=n), "floor": rng.integers(4, size=n)})
    X["x"] = rng.normal(size=n)
    y = rng.normal(size=8)[X.shop] + X.x.to_numpy() + rng.normal(size=n)
    order = np.lexsort([X.floor, X.shop])
    return X.iloc[order].reset_index(drop=True), y[order]


def sorted_species(rng, n):
    species, sex = np.sort(rng.integers(3, size=n)), rng.integers(2, size=n)
    sizes = 3 * rng.normal(size=(3, 4))[species] + sex[:, None] + rng.normal(size=(n, 4))
    return pd.DataFrame(sizes).assign(species=np.array([*"ACG"])[species]), sex


def balanced_design(rng, n):
    arm, x = rng.permutation(n) % 10, rng.normal(size=n)
    X = pd.DataFrame({"arm": [f"{each:x}x" for each in arm], "x": x})
    return X, rng.normal(size=10)[arm] + x + rng.normal(size=n)


def cities(rng, n):
    city, x = rng.integers(max(3, n // 30), size=n), rng.normal(size=(n, 2))
    X = pd.DataFrame(np.c_[x, rng.normal(size=(n, 2))[city]]).assign(city=[f"{c:x}x" for c in city])
    return X, rng.normal(size=n)[city] + x[:, 0] + rng.normal(size=n)


INDEPENDENT = [
    *(gaussian, clusters_of_classes, blobs, moons, rare_class, bits, correlated_answers),
    *(categories, category_and_number, texts, one_hot),
    *(
        counts,
        linear,
        wave,
        heavy_tails,
        birthdays,
        sorted_export,
        sorted_species,
        balanced_design,
        cities,
    ),
]


def _originals(rng, n, shift=0.0):
    X = rng.normal(size=(n, 6)).round(3)
    return X, _noisy(rng, X[:, 0] - shift)


def pasted(rng, n):
    X, y = _originals(rng, n // 2)
    return np.vstack([X, X]), np.tile(y, 2)


def resampled(rng, n):
    X, y = _originals(rng, n)
    rows = rng.integers(n, size=n)
    return X[rows], y[rows]


def oversampled(rng, n):
    X, y = _originals(rng, 2 * n // 3, shift=1.2)
    rows = np.append(np.arange(len(y)), rng.choice(np.flatnonzero(y), n - len(y)))
    return X[rows], y[rows]


def oversampled_with_a_row_number(rng, n):
    X, y = _shuffled(rng, *oversampled(rng, n))
    return np.column_stack([np.arange(n), X]), y


def oversampled_texts(rng, n):
    words = rng.choice([f"word{k}" for k in range(500)], (n // 2, 8))
    y = (rng.random(n // 2) < 0.2).astype(int)
    rows = np.append(np.arange(len(y)), rng.choice(np.flatnonzero(y), n - len(y)))
    return np.array([*map(" ".join, words)], object)[rows], y[rows]


def oversampled_categories(rng, n):
    X, y = _originals(rng, 3 * n // 5, shift=1.5)
    rows = np.append(np.arange(len(y)), rng.choice(np.flatnonzero(y), n - len(y)))
    return _shuffled(rng, np.digitize(X, [-0.7, 0, 0.7])[rows], y[rows])


def jittered(rng, n):
    X, y = oversampled(rng, n)
    return _shuffled(rng, X + 0.03 * rng.normal(size=X.shape), y)


def interpolated(rng, n):
    X, y = _originals(rng, 2 * n // 3, shift=1.2)
    rare = X[y == 1]
    near = np.argsort(np.square(rare[:, None] - rare).sum(axis=2), axis=1)[:, 1:6]
    first = rng.integers(len(rare), size=n - len(y))
    second = near[first, rng.integers(5, size=len(first))]
    made = rare[first] + rng.random((len(first), 1)) * (rare[second] - rare[first])
    return _shuffled(rng, np.vstack([X, made]), np.append(y, np.ones(len(first), int)))


def _visits(rng, n, size, spread, n_columns=6):
    patients = np.sort(rng.integers(n // size, size=n))
    centres = rng.normal(size=(n // size, n_columns))
    X = centres[patients] + spread * rng.normal(size=(n, n_columns))
    return X, _noisy(rng, centres[:, 0], 1.5)[patients], patients


def _shuffled(rng, X, y):
    order = rng.permutation(len(y))
    return (X.iloc[order].reset_index(drop=True) if hasattr(X, "iloc") else X[order]), y[order]


def patients(rng, n):
    return _shuffled(rng, *_visits(rng, n, rng.choice([2, 5, 12]), 0.1)[:2])


def patients_in_many_columns(rng, n):
    return _shuffled(rng, *_visits(rng, n, 5, 0.5, n_columns=60)[:2])


def loose_patients_in_order(rng, n):
    return _visits(rng, n, rng.choice([5, 20]), 0.5, n_columns=10)[:2]


def loose_patients_with_a_number(rng, n):
    X, y, units = _visits(rng, n, 5, 0.7)
    return _shuffled(rng, pd.DataFrame(X).assign(Akte=rng.integers(10**6, size=n)[units]), y)


def loose_patients_in_a_name(rng, n):
    X, y, units = _visits(rng, n, 5, 0.7)
    names = [f"scan-{unit:04x}-{row}.png" for row, unit in enumerate(units)]
    return _shuffled(rng, pd.DataFrame(X).assign(file=names), y)


def large_tight_units(rng, n):
    return _shuffled(rng, *_visits(rng, n, min(50, n // 12), 0.05)[:2])


def uneven_customers(rng, n):
    shares = 1 / np.arange(1, 101) ** 1.2
    units, centres = rng.choice(100, n, p=shares / shares.sum()), rng.normal(size=(100, 10))
    X = pd.DataFrame(centres[units] + 0.6 * rng.normal(size=(n, 10)))
    return X.assign(Kunde=rng.permutation(10**4)[units]), _noisy(rng, centres[:, 0], 2)[units]


def numbered_visits(rng, n):
    X, y, units = _visits(rng, n, 8, 0.5, n_columns=10)
    numbers = 100 * (units + 1000) + np.arange(n) - np.searchsorted(units, units)
    return _shuffled(rng, pd.DataFrame(X).assign(Probe=numbers), y)


def patients_with_fixed_fields(rng, n):
    X, y, units = _visits(rng, n, 5, 3.0)
    fixed = rng.integers([18, 150, 50, 0], [90, 200, 120, 20], (n, 4))[units]
    return _shuffled(rng, np.column_stack([X, fixed]), y)


def patients_with_a_measured_target(rng, n):
    X, _, units = _visits(rng, n, 5, 0.1)
    return _shuffled(rng, X, X[:, 0] + rng.normal(size=n)[units] + 0.1 * rng.normal(size=n))


def random_walks(rng, n):
    walks = rng.normal(size=(n, 5)).cumsum(axis=0)
    return walks[:, 1:], (walks[:, 0] > np.median(walks[:, 0])).astype(int)


def shuffled_walks_with_numbered_dates(rng, n):
    X, y = random_walks(rng, n)
    dates = pd.date_range("2020", periods=n).strftime("%Y%m%d").astype(int)
    return _shuffled(rng, pd.DataFrame(X).assign(Datum=dates), y)


def drifting(rng, n):
    X = pd.DataFrame(rng.normal(size=(n, 4))).assign(when=pd.date_range("2020", periods=n))
    return X, _noisy(rng, X[0].to_numpy() * np.linspace(3, -2, n), 0.5)


def sorted_with_a_reference(rng, n):
    reference = 10**5 + rng.integers(1, 200, n).cumsum()
    return np.column_stack([reference, rng.normal(size=(n, 4))]), np.sort(rng.integers(2, size=n))


RELATED = [
    *(pasted, resampled, oversampled, oversampled_texts),
    *(oversampled_with_a_row_number, jittered, interpolated),
    *(patients, patients_in_many_columns, loose_patients_in_order, loose_patients_with_a_number),
    *(loose_patients_in_a_name, patients_with_fixed_fields, patients_with_a_measured_target),
    *(oversampled_categories, large_tight_units, uneven_customers, numbered_visits),
    *(random_walks, shuffled_walks_with_numbered_dates, drifting, sorted_with_a_reference),
]
