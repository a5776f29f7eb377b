"""Small logs in each tool's layout, and what the commands make of them."""

import json
from statistics import fmean

from riskbound import Certificate, certify_losses

STAMP = "2025-04-30T18-24-41.082644"


def harness_lines(scores, metric="acc", about="", **fields):
    return [
        {
            "doc_id": at,
            "doc": {"question": "one\u2028two", "subject": "ab"[at % 2]},
            "target": 1,
            "filter": "none",
            "metrics": [metric],
            "doc_hash": f"{about}{at:064x}",
            metric: score,
        }
        | fields
        for at, score in enumerate(scores)
    ]


def write_lines(path, lines):
    path.parent.mkdir(exist_ok=True, parents=True)
    path.write_text("".join(json.dumps(x, ensure_ascii=False) + "\n" for x in lines), "utf-8")
    return path


def write_json(path, document, encoding="utf-8", indent=2):
    path.parent.mkdir(exist_ok=True, parents=True)
    path.write_text(json.dumps(document, indent=indent), encoding)
    return path


def harness_run(folder, tasks, model="org/m", stamp=STAMP, prefix="results", **sections):
    """Write each task's lines, and a results file that agrees with them but for `sections`."""
    results = {"results": {}, "configs": {}, "n-samples": {}, "config": {"limit": None}}
    for task, lines in tasks.items():
        write_lines(folder / f"samples_{task}_{stamp}.jsonl", lines)
        filters, n = dict.fromkeys(x["filter"] for x in lines), len({x["doc_id"] for x in lines})
        results["configs"][task] = {"filter_list": [{"name": name} for name in filters]}
        results["n-samples"][task] = {"original": n, "effective": n}
        results["results"][task] = {
            f"{metric},{name}": fmean(x[metric] for x in lines if x["filter"] == name)
            for metric in lines[0]["metrics"]
            for name in filters
            if isinstance(lines[0][metric], int | float)
        }
    for name, section in sections.items():
        name = name.replace("n_samples", "n-samples")
        results[name] = results.get(name, {}) | section
    write_json(folder / f"{prefix}_{stamp}.json", results | {"model_name": model})
    return folder


def inspect_document(values, model="org/m", epochs=1, task="t", **about):
    samples = [
        {
            "id": at // epochs,
            "epoch": at % epochs + 1,
            "input": f"{task} {at // epochs}",
            "target": "a",
            "metadata": {"passage_id": at // 10},
            "scores": {"match": {"value": value}},
        }
        for at, value in enumerate(values)
    ]
    about = {"model": model, "task": task, "dataset": {"samples": len(samples) // epochs}} | about
    return {"version": 2, "status": "success", "eval": about, "samples": samples}


def certificate(result):
    assert result.status == 0, result.err
    return Certificate.from_json(result.out)


def claims(result):
    return certificate(result).claims


def headline(result):
    assert result.status == 0, result.err
    return result.out.splitlines()[0]


def of_scores(scores):
    return certify_losses(scores, loss_range=(0, 1), higher_is_better=True).claims


def refusal(result):
    assert result.status == 2
    return result.err
