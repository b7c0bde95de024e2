"""The further tables of a result whose outcome has several classes."""

from abc import ABC, abstractmethod

import pandas as pd

from honestfit.estimates import classes
from honestfit.estimates.curves import Source


class ClassTables(ABC):
    @property
    @abstractmethod
    def _source(self) -> Source: ...

    def by_class(self) -> pd.DataFrame:
        """Each class against all the others: its AUC and calibration."""
        return classes.as_frame(classes.by_class(self._source), "class")

    def by_cut(self) -> pd.DataFrame:
        """For an ordinal model, reaching each class or a later one: its AUC and calibration."""
        return classes.as_frame(classes.by_cut(self._source), "cut")

    def by_pair(self) -> pd.DataFrame:
        """The AUC of each pair of classes."""
        return classes.as_frame(classes.by_pair(self._source), "pair")

    def confusion(self, figure: str = "estimate") -> pd.DataFrame:
        """Of each observed class's cases, the share predicted as each class; or "apparent", "low", "high"."""
        return classes.confusion(self._source, figure)
