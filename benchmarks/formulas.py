"""Do random formulas give the fitted values of R's lm()? Needs Rscript with rms.

python -m benchmarks.formulas [--seed 0] [--cases 500] [--rscript Rscript]
"""

import argparse
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np

from honestfit import InputError
from tests.random_formulas import design_of, random_formula, random_table

TOLERANCE = 1e-6
CAUSES = ("order of the levels", "too few different values")


def fitted_by_r(cases, rscript):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for i, (frame, _) in enumerate(cases):
            frame.to_csv(folder / f"{i}.csv", index=False)
        (folder / "formulas.txt").write_text("".join(f"{formula}\n" for _, formula in cases))
        subprocess.run([rscript, Path(__file__).with_suffix(".R"), folder], check=True)
        return (folder / "fitted.txt").read_text().splitlines()


def fitted(frame, formula):
    """By least squares on the design, so that the formula is compared and not the solver."""
    design = design_of(frame, formula)
    columns = design.matrix.T / np.maximum(np.linalg.norm(design.matrix, axis=1), 1e-300)
    basis, sizes, _ = np.linalg.svd(columns, full_matrices=False)
    basis = basis[:, sizes > 1e-13 * sizes[0]]
    return basis @ (basis.T @ (design.source.y.to_numpy() - design.offset)) + design.offset


def verdict(frame, formula, answer):
    try:
        ours = fitted(frame, formula)
    except InputError as error:
        cause = next((cause for cause in CAUSES if cause in str(error)), str(error))
        return f"refused{', as by R' * answer.startswith('error')}: {cause}"
    if answer.startswith("error"):
        return f"fitted, where R stops: {answer}"
    theirs = np.array(answer.split(), dtype=float)
    gap = np.abs(ours - theirs).max() if len(ours) == len(theirs) else np.inf
    return "the same" if gap < TOLERANCE else f"DIFFERENT by {gap:.2g} in {len(ours)} rows: {formula}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--cases", type=int, default=500)
    parser.add_argument("--rscript", default="Rscript")
    arguments = parser.parse_args()
    rng = np.random.default_rng(arguments.seed)
    cases = [(random_table(rng), random_formula(rng)) for _ in range(arguments.cases)]
    answers = fitted_by_r(cases, arguments.rscript)
    verdicts = Counter(verdict(*case, answer) for case, answer in zip(cases, answers, strict=True))
    for text, count in verdicts.most_common():
        print(f"{count:5} {text}")
    return any(text.startswith("DIFFERENT") for text in verdicts)


if __name__ == "__main__":
    raise SystemExit(main())
