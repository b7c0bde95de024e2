"""Where each row in use stood in what the user gave, so that values can be handed back in place."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from honestfit.core.arrays import Indices, Mask


@dataclass(frozen=True, eq=False)
class Origin:
    """Its labels may identify patients, so they go into no report and no model."""

    labels: pd.Index  # of all rows: a frame's index, a file's row numbers, or the samples' names
    places: Indices  # of the rows in use, among those
    is_joined: bool = False  # to a sample sheet
    sheet_path: str | None = None

    def take(self, rows: Indices | Mask) -> Origin:
        return replace(self, places=self.places[rows])

    def spread(self, values: pd.DataFrame) -> pd.DataFrame:
        """From the rows in use to all rows, with gaps for the others."""
        return values.set_axis(self.places).reindex(range(len(self.labels))).set_axis(self.labels)

    def numbered(self, values: pd.DataFrame) -> pd.DataFrame:
        """For a file: spread, after the rows' numbers and any samples' names."""
        front = pd.DataFrame({"row": np.arange(1, len(self.labels) + 1)})
        if self.is_joined and "sample" not in values:
            front["sample"] = self.labels
        return pd.concat([front, self.spread(values).reset_index(drop=True)], axis=1)
