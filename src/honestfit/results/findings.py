"""What every kind of result can do: print, plot and save itself. The wording and drawing are in report/."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from honestfit.core.files import PathLike, check_targets, write_whole
from honestfit.estimates.estimate import Estimate
from honestfit.report.participants import as_frame, description_of
from honestfit.report.tables import as_csv, for_readers
from honestfit.report.text import as_text

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False)
class Findings[Study](ABC):
    study: Study
    sources: Sequence[str] = ()  # files that it came from, besides its data

    @abstractmethod
    def table(self) -> pd.DataFrame: ...

    @abstractmethod
    def facts(self) -> dict[str, Any]: ...

    @property
    def inputs(self) -> list[str]:
        """The files that were read, and so may not be written."""
        return list(self.sources)

    def to_dict(self) -> dict[str, Any]:
        """What --json prints. An undefined value is None."""
        return _strict(self.facts())

    def describe(self) -> pd.DataFrame:
        """Table 1, as text: the cases by outcome, with missing counts, and beside any outside data."""
        return as_frame(description_of(self.study))

    # Quoted, so that inspect.signature works without loading matplotlib.
    def plot(self, kind: str | None = None, ax: "Axes | None" = None) -> "Figure":  # noqa: UP037
        """The main plot, or the one named, on a new figure or on `ax`."""
        from honestfit.report.figures import draw

        return draw(self.study, kind, ax)

    def save_plot(self, path: PathLike, kind: str | None = None) -> None:
        """As SVG or PDF, or as PNG or TIFF at 300 dpi, by the file's extension."""
        self.save_files({"plot": path}, kind)

    def save_table(self, path: PathLike) -> None:
        """As Markdown or Word, for readers; or as CSV, with the names and full precision of `table()`."""
        self.save_files({"table": path})

    def save_report(self, path: PathLike) -> None:
        """As one self-contained HTML page or a Word file, by the file's extension."""
        self.save_files({"report": path})

    def save_files(self, targets: Mapping[str, PathLike], kind: str | None = None) -> None:
        """Several outputs, none of which is written unless all can be made."""
        checked = check_targets(targets, self.inputs)
        write_whole({path: self.content(what, format, kind) for what, (path, format) in checked.items()})

    def content(self, what: str, format: str, kind: str | None) -> bytes:
        """The bytes of one output, such as the "report" as "docx". `kind` chooses a plot."""
        if what == "plot":
            from honestfit.report.figures import render

            return render(self.study, kind, format)
        if what == "report" and format == "docx":
            from honestfit.report.document import document
            from honestfit.report.word import as_word

            return as_word(document(self.study), self.study)
        if what == "report":
            from honestfit.report.html import as_page

            return as_page(self.study).encode()
        return csv_bytes(self.table()) if format == "csv" else for_readers(self.study, format)

    def __repr__(self) -> str:
        return as_text(self.study)

    def _repr_html_(self) -> str:
        from honestfit.report.html import as_notebook_cell

        return as_notebook_cell(self.study)


class Scorecard[Study](Findings[Study]):
    """Findings with one estimate to a metric, each of which is also an attribute: `result.auc`."""

    @property
    def metrics(self) -> Mapping[str, Estimate]:
        return self.study.metrics  # type: ignore[attr-defined]

    @property
    def lead(self) -> Estimate:
        return next(iter(self.metrics.values()))

    def table(self) -> pd.DataFrame:
        """One row to a metric. Where there was no optimism to correct, only the estimate and its interval."""
        rows = {name: estimate.figures() for name, estimate in self.metrics.items()}
        table = pd.DataFrame.from_dict(rows, orient="index").rename_axis("metric")
        is_corrected = any(found.source for found in self.metrics.values())
        return table if is_corrected else table[["estimate", "low", "high"]]

    def metric_facts(self) -> dict[str, Any]:
        facts = self.table().to_dict("index")
        for name, found in self.metrics.items():
            if found.source:
                facts[name] |= {"by_method": found.by_method, "undefined": found.undefined}
        return facts

    def __getattr__(self, name: str) -> Estimate:
        metrics = self.metrics if "study" in vars(self) else {}
        if name not in metrics:
            raise AttributeError(f"There is no {name!r}. The metrics here are: {', '.join(metrics)}.")
        return metrics[name]

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self.metrics]


def csv_bytes(table: pd.DataFrame) -> bytes:
    return as_csv(table.reset_index()).encode("utf-8-sig")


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
