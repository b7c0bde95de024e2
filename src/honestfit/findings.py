"""What every kind of result can do: print, plot and save itself. The wording and drawing are in report/."""

import math
import os
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from honestfit.estimates.estimate import Estimate

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

PathLike = str | os.PathLike[str]


class Findings(ABC):
    @abstractmethod
    def table(self) -> pd.DataFrame: ...

    @abstractmethod
    def facts(self) -> dict[str, Any]: ...

    @property
    def inputs(self) -> list[str]:
        """The files that were read, and so may not be written."""
        return []

    def to_dict(self) -> dict[str, Any]:
        """What --json prints. An undefined value is None."""
        return _strict(self.facts())

    def plot(self, kind: str | None = None, ax: "Axes | None" = None) -> "Figure":
        """The main plot, or the one named, on a new figure or on `ax`."""
        from honestfit.report.figures import draw

        return draw(self, kind, ax)

    def save_plot(self, path: PathLike, kind: str | None = None) -> None:
        """As PNG, SVG or PDF, by the file's extension."""
        from honestfit.report.saving import save

        save({"plot": path}, self, kind)

    def save_table(self, path: PathLike) -> None:
        """As CSV or Markdown, by the file's extension."""
        from honestfit.report.saving import save

        save({"table": path}, self)

    def save_report(self, path: PathLike) -> None:
        """As one self-contained HTML page."""
        from honestfit.report.saving import save

        save({"report": path}, self)

    def __repr__(self) -> str:
        from honestfit.report.text import as_text

        return as_text(self)

    def _repr_html_(self) -> str:
        from honestfit.report.html import as_notebook_cell

        return as_notebook_cell(self)


class Scorecard(Findings):
    """Findings with one estimate to a metric, each of which is also an attribute: `result.auc`."""

    metrics: Mapping[str, Estimate]

    @property
    def lead(self) -> Estimate:
        return next(iter(self.metrics.values()))

    def table(self) -> pd.DataFrame:
        """One row to a metric."""
        rows = {name: estimate.figures() for name, estimate in self.metrics.items()}
        return pd.DataFrame.from_dict(rows, orient="index").rename_axis("metric")

    def metric_facts(self) -> dict[str, Any]:
        return {
            name: found.figures() | {"by_method": found.by_method, "undefined": found.undefined}
            for name, found in self.metrics.items()
        }

    def __getattr__(self, name: str) -> Estimate:
        metrics = vars(self).get("metrics", {})
        if name not in metrics:
            raise AttributeError(f"There is no {name!r}. The metrics here are: {', '.join(metrics)}.")
        return metrics[name]

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self.metrics]


def _strict(value: Any) -> Any:
    match value:
        case Findings():
            return value.to_dict()
        case Mapping() | pd.Series():
            return {str(key): _strict(item) for key, item in value.items()}
        case list() | tuple() | np.ndarray():
            return [_strict(item) for item in value]
        case np.generic():
            return _strict(value.item())
        case float() if not math.isfinite(value):
            return None
    return value
