"""Every feature's time with default options, on a small and a large simulated table, beside a peer.

The peer is timed on a few refits, and that is scaled to the number of refits that the feature makes.
"""

import argparse
import functools
import re
import tempfile
import warnings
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
    "Clusters": (TALL, {"cluster": "visitor"}, "lrm"),
    "Centres": (TALL, {"by": "centre"}, "lrm"),
    "Subgroups": (TALL, {"subgroups": "centre"}, "lrm"),
    "Outside data, shrunk": (TALL, {"external": True, "shrink": True}, "lrm"),
    "50 permutations": (MIDDLING, {"permutations": 50}, "lrm"),
    "Compare two": (TALL, {"job": "compare"}, "lrm"),
    "Cox": (TALL, {"model": "cox"}, "cph"),
    "Cox at a horizon": (TALL, {"model": "cox", "horizon": 0.6}, "cph"),
    "Lasso Cox": (WIDE, {"model": "cox", "penalty": "lasso"}, "lasso"),
    "Linear": (TALL, {"model": "linear"}, "ols"),
    "Competing risks": (TALL, {"competing": 2, "horizon": 0.6}, None),
    "Three horizons": (TALL, {"model": "cox", "horizon": (0.2, 0.4, 0.6)}, "cph"),
    "Multinomial": (TALL, {"model": "multinomial"}, "multinom"),
    "Ordinal": (TALL, {"model": "ordinal"}, "lrm"),
    "Weights": (TALL, {"weights": "weight"}, "lrm"),
    "Threshold by a rule": (TALL, {"threshold": "youden"}, "lrm"),
    "Multiple imputation": (MIDDLING, {"missing": "multiple"}, None),
    "Importance": (TALL, {"importance": True}, "lrm"),
    "Learning curve": (TALL, {"learning_curve": True}, "lrm"),
    "Best of three": (TALL, {"job": "best"}, "lrm"),
    "Evaluate": (TALL, {"job": "evaluate"}, None),
    "Update": (TALL, {"job": "update"}, "lrm"),
    "Sample size": ([(0, 8), (0, 30)], {"job": "size"}, None),
    "Random forest": (MIDDLING, {"model": FOREST}, FOREST),
    "Noise study": ([(40, 20), (100, 50)], {"job": "noise"}, None),
}
EQUATION = "-1.5 + 0.9*x1 + 0.7*x2 - 0.5*x3"


def table(rows, columns, options):
    """The table, the columns that the peer needs, and the formula."""
    rng, model = np.random.default_rng(7), options.get("model")
    outcome = (
        model if model in ("linear", "multinomial", "ordinal") else "survival" if model == "cox" else "binary"
    )
    world = World(columns, 0.25, "strong", "correlated", "competing" if "competing" in options else outcome)
    own = world.draw(rows or 1, rng).round(5).drop(columns="true_time", errors="ignore")
    own = own.assign(time=own.time + 1e-5) if "time" in own else own
    names = [name for name in own if name[0] == "x"]
    if "missing" in options:
        own[names[:4]] = own[names[:4]].mask(rng.random((rows, 4)) < 0.1)
    left, right = "Surv(time, y)" if "time" in own else "y", " + ".join(names) if columns < 100 else "."
    row = np.arange(len(own))
    extras = {"visitor": row // 3, "centre": row % 10, "weight": 1 + row % 4} if columns < 100 else {}
    return own.assign(**extras), own, f"{left} ~ {right}"


def other_job(job, frame, formula, path):
    """As a Python call, and as a command's arguments."""
    rows, size = len(frame), sum(name[0] == "x" for name in frame)
    if job == "noise":
        words = ["noise", "--rows", rows, "--events", rows // 2, "--predictors", size]
        return lambda: honestfit.noise_study(rows, rows // 2, size), words
    if job == "size":
        words = ["size", "--parameters", size, "--event-rate", 0.2, "--auc", 0.8]
        return lambda: honestfit.sample_size(parameters=size, event_rate=0.2, auc=0.8), words
    if job in ("evaluate", "update"):
        model = honestfit.published("y", log_odds=EQUATION)
        model.save(saved := path.with_name("published.json"))
        call = model.evaluate if job == "evaluate" else functools.partial(honestfit.update, model=model)
        return lambda: call(frame), [job, path, saved]
    models = [formula.replace("x1 + ", "", 1), formula]
    if job == "best":
        models.append(formula.replace("x2 + ", "", 1))
    return lambda: honestfit.compare(frame, models), ["compare", path, *models]


def calls(frame, formula, options, folder):
    """The feature as a Python call, and as a command's arguments."""
    frame.to_csv(path := folder / "data.csv", index=False)
    if "job" in options:
        return other_job(options["job"], frame, formula, path)
    options, words = dict(options), ["validate", path, formula]
    report = options.pop("report", None) and folder / "report.html"
    for name, value in (options | {"external": options.get("external") and path, "report": report}).items():
        if value is not None:
            written = ",".join(map(str, value)) if isinstance(value, tuple) else value
            words.append(flag(name) if value is True else f"{flag(name)}={written}")
    if "external" in options:
        options["external"] = frame

    def call():
        result = honestfit.validate(frame, formula, **options)
        if report:
            result.save_report(report)
        str(result)  # some figures are worked out only when they are shown
        return result

    return call, None if options.get("model") is FOREST else words


def refits(found):
    results = getattr(found, "results", {"": found}).values()
    each = [
        sum(len(r.fits) for r in result.study.assessment.all_refits) * (1 + result.study.options.permutations)
        for result in results
    ]
    return sum(each)


@functools.cache
def r_seconds(peer, formula, rows, columns, model):
    """For one refit, found once for all the features that share a table."""
    frame = table(rows, columns, {"model": model})[1]
    count = 30 if frame.size < 5000 else 3
    return in_r(peer, frame, formula, count) / count


def estimator_seconds(peer, frame):
    """For one refit."""
    x, y, rng = frame.drop(columns="y"), frame.y, np.random.default_rng(0)
    return seconds(
        lambda: clone(peer).fit(x.iloc[rows := rng.integers(len(y), size=len(y))], y[rows]).predict_proba(x)
    )


def measure(name, rows, columns, options, peer, folder):
    frame, own, formula = table(rows, columns, options)
    call, words = calls(frame, formula, options, folder)
    found = []
    python = seconds(lambda: found.append(call()), patience=1)
    whole, memory = command(*words) if words else (np.nan, np.nan)
    theirs = np.nan
    if isinstance(peer, str):
        theirs = r_seconds(peer, formula, rows, columns, options.get("model")) * refits(found[0])
    elif peer is not None:
        theirs = estimator_seconds(peer, own) * refits(found[0])
    peer = f"R {peer}" if isinstance(peer, str) else "" if peer is None else "scikit-learn"
    figures = {"Python (s)": f"{python:.3g}", "Command (s)": f"{whole:.3g}", "Peak (MB)": f"{memory:.0f}"}
    figures |= {"Peer": peer, "Peer (s)": f"{float(f'{theirs:.3g}'):g}", "Ratio": f"{theirs / python:.1f}"}
    return {"Feature": name, "Table": f"{rows:,} x {columns:,}" if rows else f"{columns} parameters"} | {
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
    warnings.filterwarnings("ignore", r"\[IterativeImputer")  # one cycle is all that it is given
    with tempfile.TemporaryDirectory() as folder:
        show(measure_all(parser.parse_args().only, Path(folder)))
