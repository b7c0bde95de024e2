"""Making a figure of a plot, without pyplot's global state."""

import io
import warnings
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from honestfit.core.errors import InputError, listing
from honestfit.report.plots import plots_of

STYLE: Any = {
    "text.parse_math": False,  # users' names stay text
    "text.usetex": False,
    "axes.formatter.use_mathtext": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.fontsize": "small",
    "legend.framealpha": 0.85,
    "legend.edgecolor": "none",
}


class _Displayed(Figure):
    """A notebook shows a plain Figure only once pyplot has been used."""

    def _repr_png_(self) -> bytes:
        self.savefig(file := io.BytesIO(), format="png")
        return file.getvalue()


def draw(study: object, kind: str | None, ax: Axes | None) -> Figure:
    plots = plots_of(study)
    if (chosen := plots.get(kind or next(iter(plots), ""))) is None:
        others = f"It has: {listing(plots)}." if plots else "It has none."
        raise InputError(f"This result has no {repr(kind) + ' ' if kind else ''}plot. {others}")
    with matplotlib.rc_context(STYLE):
        ax = ax or _Displayed(figsize=(6.4, chosen.height), layout="constrained").subplots()
        chosen.draw(ax)
        for axis in (ax.xaxis, ax.yaxis):
            axis.get_major_ticks()  # ticks are made when first needed, and take the style of that moment
    figure = ax.get_figure(root=True)
    assert figure is not None
    return figure


def render(study: object, kind: str | None, format: str) -> bytes:
    """The same run gives the same bytes. An SVG keeps its text as text, in the reader's own fonts."""
    figure, file = draw(study, kind, None), io.BytesIO()
    undated = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}.get(format)
    with (
        matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "honestfit"}),
        warnings.catch_warnings(),
    ):
        if format == "svg":
            warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(file, format=format, dpi=150, metadata=undated)
    return file.getvalue()
