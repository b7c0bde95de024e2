"""Making a figure of a plot, without pyplot's global state."""

import contextlib
import io
import threading
import warnings
from collections.abc import Iterator, Mapping
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from honestfit.core.errors import InputError, listing
from honestfit.report.lettering import make_legible
from honestfit.report.plots import plots_of, refuse_with_reason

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
SVG_STYLE = {"svg.fonttype": "none", "svg.hashsalt": "honestfit"}
DOTS_PER_INCH = 300
SAVING: dict[str, Any] = {
    "svg": {"metadata": {"Date": None}},
    "pdf": {"metadata": {"CreationDate": None}},
    **{format: {"pil_kwargs": {"compression": "tiff_lzw"}} for format in ("tiff", "tif")},
}

_styling = threading.Lock()


class _Displayed(Figure):
    """A notebook shows a plain Figure only once pyplot has been used."""

    def _repr_png_(self) -> bytes:
        self.savefig(file := io.BytesIO(), format="png")
        return file.getvalue()


def draw(study: object, kind: str | None, ax: Axes | None, own_fonts: bool = True) -> Figure:
    plots = plots_of(study)
    main = next(iter(plots), "")
    if (chosen := plots.get(kind or main)) is None:
        refuse_with_reason(study, kind)
        others = f"It has: {listing(plots)}." if plots else "It has none."
        wanted = f"{kind!r} plot" if kind else "plot"
        raise InputError(f"This result has no {wanted}. {others}")
    with _styled(STYLE):
        ax = ax or _Displayed(figsize=(chosen.width, chosen.height), layout="constrained").subplots()
        chosen.draw(ax)
        for axis in (ax.xaxis, ax.yaxis):
            axis.get_major_ticks()  # ticks are made when first needed, and take the style of that moment
        make_legible(ax, own_fonts)
    figure = ax.get_figure(root=True)
    assert figure is not None
    return figure


def render(study: object, kind: str | None, format: str) -> bytes:
    """The same run gives the same bytes. An SVG keeps its text as text, in the reader's own fonts."""
    figure, file = draw(study, kind, None, own_fonts=format != "svg"), io.BytesIO()
    with _styled(SVG_STYLE), warnings.catch_warnings():
        if format == "svg":
            warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure.savefig(file, format=format, dpi=DOTS_PER_INCH, **SAVING.get(format, {}))
    return file.getvalue()


@contextlib.contextmanager
def _styled(style: Mapping[str, Any]) -> Iterator[None]:
    """One thread at a time. rc_context would put back every setting, and so undo other threads' changes."""
    settings: Any = matplotlib.rcParams
    with _styling:
        usual = {name: settings[name] for name in style}
        settings.update(style)
        try:
            yield
        finally:
            settings.update(usual)
