"""Our results over another system's, as Markdown tables."""

from collections import defaultdict

import numpy as np
import pandas as pd

FIELDS = {
    "error": "True error",
    "bound": "Bound",
    "seconds": "CPU",
    "predict_seconds": "Predicting",
}


def by_table_and_size(cases, ours, theirs):
    """Average each side over the seeds that both ran."""
    seeds = defaultdict(list)
    for case in cases:
        if case.key in ours and case.key in theirs:
            seeds[case.table, case.size, case.task, case.half].append(case.key)
    rows = []
    for labels, keys in seeds.items():
        row = dict(zip(["table", "size", "task", "half"], labels, strict=True))
        # One more mistake on each side, so that an error of 0 has a ratio.
        one = (row["task"] == "classification") / sum(ours[key]["n_unseen"] for key in keys)
        for field in FIELDS.keys() & theirs[keys[0]].keys():
            pair = [np.mean([side[key][field] for key in keys]) for side in (ours, theirs)]
            row[f"our {field}"], row[f"their {field}"] = pair
            row[field] = np.divide(*np.add(pair, one * (field == "error")))
        rows.append(row)
    return pd.DataFrame(rows)


def geometric_mean(rows, field):
    """Add its standard error, with tables as the independent units."""
    logs = np.log(rows[field])
    sums = (logs - logs.mean()).groupby(rows["table"]).sum()
    error = np.sqrt(np.square(sums).sum() * len(sums) / max(len(sums) - 1, 1)) / len(logs)
    return f"{np.exp(logs.mean()):.3f} ± {np.exp(logs.mean()) * error:.3f}"


def print_rows(header, rows):
    print(*(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows]), sep="\n")
    print()


def print_each(found):
    fields = [field for field in ("error", "bound", "seconds") if field in found]
    names = [f"{side} {field}" for field in fields for side in ("our", "their")]
    rows = [
        [row["table"], row["size"], row["half"], *(f"{row[name]:.4g}" for name in names)]
        for _, row in found.iterrows()
    ]
    print_rows(["table", "size", "half", *names], rows)


def print_against_baseline(cases, ours, theirs):
    if (found := by_table_and_size(cases, ours, theirs)).empty:
        return
    print("## Against the baseline\n")
    print_each(found)
    parts = [part for by in ("size", "task", "half") for part in found.groupby(by)]
    rows = [
        [
            name,
            str(len(part)),
            *(geometric_mean(part, field) for field in FIELDS),
            f"{part['our seconds'].sum() / part['their seconds'].sum():.2f}",
        ]
        for name, part in [("all", found), *parts]
    ]
    print_rows(["Ours over theirs", "Cases", *FIELDS.values(), "Total CPU"], rows)


def print_against_peer(peer, cases, ours, theirs):
    if (found := by_table_and_size(cases, ours, theirs)).empty:
        return
    print(f"## Against {peer}\n")
    print_each(found)
    rows = [
        [
            size,
            geometric_mean(part, "error"),
            f"{part['error'].median():.3f}",
            geometric_mean(part, "seconds"),
        ]
        for size, part in found.groupby("size")
    ]
    print_rows(["Ours over theirs", "True error", "Its median", "CPU"], rows)
