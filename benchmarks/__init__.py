"""Studies too long for the tests. Run each from the project's root, as in `python -m benchmarks.speed`."""

from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
DATA = ROOT.parent / "shared" / "data"
OUTPUT = ROOT / "benchmarks" / "output"
GUSTO_FORMULA = (
    "day30 ~ age + sex + Killip + sysbp + pulse + miloc + pmi + height + weight + dia + smk + ttr + ste + htn"
)


def markdown(rows):
    """Dicts with the same keys, as a table."""
    lines = [list(rows[0]), ["---"] * len(rows[0]), *(row.values() for row in rows)]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)
