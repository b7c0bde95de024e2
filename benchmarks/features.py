"""Every feature's time with default options, on a small and a large simulated table, beside a peer.

The peer is timed on a few refits, and that is scaled to the number of refits that the feature makes.
"""

import argparse
import re
import tempfile
from pathlib import Path

import numpy as np
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.feature_selection import SelectKBest
from sklearn.impute import IterativeImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import honestfit
from benchmarks import show
from benchmarks.timing import command, in_r, seconds
from benchmarks.worlds import World
from honestfit.core.options import flag

TALL, MIDDLING, WIDE = [(300, 8), (30_000, 24)], [(300, 8), (3000, 24)], [(80, 400), (150, 2000)]
FOREST = RandomForestClassifier(20, min_samples_leaf=5)
FEATURES = {  # the sizes, the options, the peer
    "Logistic": (TALL, {}, "lrm"),
    "Leave-one-out": (MIDDLING, {"method": "loo"}, "lrm"),
    "Leave-pair-out": (MIDDLING, {"method": "leave-pair-out"}, "lrm"),
    "All metrics": (TALL, {"metrics": "all", "threshold": 0.2}, "lrm"),
    "Report": (TALL, {"report": True}, "lrm"),
    "Firth": (TALL, {"penalty": "firth"}, "logistf"),
    "Backward": (MIDDLING, {"select": "backward"}, "step"),
    "Lasso, tall": (MIDDLING, {"penalty": "lasso"}, "lasso"),
    "Lasso": (WIDE, {"penalty": "lasso"}, "lasso"),
    "Elastic net": (WIDE, {"penalty": "elastic-net"}, "elastic-net"),
    "Ridge": (WIDE, {"penalty": "ridge"}, "ridge"),
    "Top 20": (WIDE, {"select": "top-20"}, make_pipeline(SelectKBest(k=20), LogisticRegression())),
    "Imputation": (
        TALL,
        {"missing": "impute"},
        make_pipeline(IterativeImputer(max_iter=1), LogisticRegression()),
    ),
    "Clusters": (TALL, {"cluster": "patient"}, "lrm"),
    "Centres": (TALL, {"by": "centre"}, "lrm"),
    "Subgroups": (TALL, {"subgroups": "centre"}, "lrm"),
    "Outside data, shrunk": (TALL, {"external": True, "shrink": True}, "lrm"),
    "50 permutations": (MIDDLING, {"permutations": 50}, "lrm"),
    "Compare two": (TALL, {"compare": True}, "lrm"),
    "Cox": (TALL, {"model": "cox"}, "cph"),
    "Cox at a horizon": (TALL, {"model": "cox", "horizon": 0.6}, "cph"),
    "Lasso Cox": (WIDE, {"model": "cox", "penalty": "lasso"}, "lasso"),
    "Linear": (TALL, {"model": "linear"}, "ols"),
    "Random forest": (MIDDLING, {"model": FOREST}, FOREST),
    "Noise study": ([(40, 20), (200, 100)], {"noise": True}, None),
}


def table(rows, columns, options):
    """The table, the columns that the peer needs, and the formula."""
    rng, outcome = (
        np.random.default_rng(7),
        {"cox": "survival", "linear": "linear"}.get(str(options.get("model"))),
    )
    own = World(columns, 0.25, "strong", "correlated", outcome or "binary").draw(rows, rng).round(5)
    own = own.drop(columns="true_time", errors="ignore")
    own = own.assign(time=own.time + 1e-5) if "time" in own else own
    names = [name for name in own if name[0] == "x"]
    if "missing" in options:
        own[names[:4]] = own[names[:4]].mask(rng.random((rows, 4)) < 0.1)
    left, right = "Surv(time, y)" if "time" in own else "y", " + ".join(names) if columns < 100 else "."
    extras = {"patient": np.arange(rows) // 3, "centre": np.arange(rows) % 10} if columns < 100 else {}
    return own.assign(**extras), own, f"{left} ~ {right}"


def calls(frame, formula, options, folder):
    """The feature as a Python call, and as a command's arguments."""
    frame.to_csv(path := folder / "data.csv", index=False)
    options = dict(options)
    if options.pop("noise", False):
        rows, size = len(frame), sum(name[0] == "x" for name in frame)
        words = ["noise", "--rows", rows, "--events", rows // 2, "--predictors", size]
        return lambda: honestfit.noise_study(rows, rows // 2, size), words
    if options.pop("compare", False):
        models = [formula.replace("x1 + ", "", 1), formula]
        return lambda: honestfit.compare(frame, models), ["compare", path, *models]
    files = (
        {"external": path}
        if "external" in options
        else {"report": folder / "r.html"}
        if "report" in options
        else {}
    )
    words = [flag(k) if v is True else f"{flag(k)}={v}" for k, v in (options | files).items()]
    wants_report, options = (
        options.pop("report", False),
        options | {"external": frame if "external" in files else None},
    )

    def call():
        result = honestfit.validate(frame, formula, **options)
        if wants_report:
            result.save_report(files["report"])
        return result

    return call, None if options.get("model") is FOREST else ["validate", path, formula, *words]


def refits(found):
    results = getattr(found, "results", {"": found}).values()
    each = [
        sum(len(r.fits) for r in result.study.assessment.all_refits) * (1 + result.study.options.permutations)
        for result in results
    ]
    return sum(each)


def peer_seconds(peer, frame, formula):
    """For one refit."""
    if isinstance(peer, str):
        count = 30 if frame.size < 5000 else 3
        return in_r(peer, frame, formula, count) / count
    x, y, rng = frame.drop(columns="y"), frame.y, np.random.default_rng(0)
    return seconds(
        lambda: clone(peer).fit(x.iloc[rows := rng.integers(len(y), size=len(y))], y[rows]).predict_proba(x)
    )


def measure(name, rows, columns, options, peer, folder):
    frame, own, formula = table(rows, columns, options)
    call, words = calls(frame, formula, options, folder)
    found = []
    python = seconds(lambda: found.append(call()))
    whole, memory = command(*words) if words else (np.nan, np.nan)
    theirs = np.nan if peer is None else peer_seconds(peer, own, formula) * refits(found[0])
    peer = f"R {peer}" if isinstance(peer, str) else "" if peer is None else "scikit-learn"
    figures = {"Python (s)": f"{python:.3g}", "Command (s)": f"{whole:.3g}", "Peak (MB)": f"{memory:.0f}"}
    figures |= {"Peer": peer, "Peer (s)": f"{float(f'{theirs:.3g}'):g}", "Ratio": f"{theirs / python:.1f}"}
    return {"Feature": name, "Table": f"{rows:,} x {columns:,}"} | {
        k: v.replace("nan", "") for k, v in figures.items()
    }


def measure_all(pattern, folder):
    for name, (sizes, options, peer) in FEATURES.items():
        if re.search(pattern, name):
            frame, _, formula = table(*sizes[0], options)
            calls(frame, formula, options, folder)[0]()  # the warm-up
            yield from (measure(name, *size, options, peer, folder) for size in sizes)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="a pattern that the feature's name must hold")
    with tempfile.TemporaryDirectory() as folder:
        show(measure_all(parser.parse_args().only, Path(folder)))
