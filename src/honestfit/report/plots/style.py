"""What all the plots share."""

from collections.abc import Sequence
from typing import Any

from matplotlib.axes import Axes

BLUE, RED, GREY, ORANGE = "#1f5fa8", "#c62828", "#6b7480", "#d9730d"
LONGEST_LABEL = 40


def label_rows(ax: Axes, labels: Sequence[Any]) -> None:
    """One name to a row, from the top down."""
    short = [
        text if len(text := str(label)) <= LONGEST_LABEL else text[: LONGEST_LABEL - 1] + "…"
        for label in labels
    ]
    ax.set_yticks(range(len(labels)), short, parse_math=False)
    ax.set_ylim(len(labels) - 0.4, -0.6)
