"""What all the plots share."""

from collections.abc import Sequence
from typing import Any

from matplotlib.axes import Axes

BLUE, RED, GREY, ORANGE = "#1f5fa8", "#c62828", "#6b7480", "#d9730d"
PALE_GREY = "#e2e6eb"
LONGEST_LABEL = 40


def label_rows(ax: Axes, labels: Sequence[Any]) -> None:
    """One name to a row, from the top down."""
    ax.set_yticks(range(len(labels)), [truncated(str(label)) for label in labels], parse_math=False)
    ax.set_ylim(len(labels) - 0.4, -0.6)


def truncated(text: str, longest: int = LONGEST_LABEL) -> str:
    return text if len(text) <= longest else text[: longest - 1] + "…"
