import runpy
from pathlib import Path


def test_bisection_finds_as_good_a_tree_as_the_grid_with_fewer_queries():
    results = runpy.run_path(Path(__file__).parents[2] / "examples" / "bisection.py")["main"]()
    n_in_grid, _, best_error = results.pop("grid, union")
    for n_queries, upper, true_error in results.values():
        assert n_queries <= 11 < n_in_grid / 4
        assert true_error < min(upper, best_error + 0.015)
