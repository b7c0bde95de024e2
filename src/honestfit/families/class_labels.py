"""What the outcomes that give each row a class, counted from 0, have in common."""

from typing import Any, Self

from honestfit.core.arrays import Indices, Vector
from honestfit.core.folds import most_folds


class ClassLabels:
    """To mix into a named tuple with the field `y`, as kernels take no other kind of object."""

    __slots__ = ()
    has_scale = False

    @property
    def classes(self: Any) -> Vector:
        return self.y

    @property
    def events(self) -> int | None:
        return None

    @property
    def rivals(self) -> int:
        return len(self.classes)

    def take(self: Any, rows: Indices) -> Any:
        return self._replace(y=self.y[rows])

    def moved(self, source: Indices) -> Self:
        return self.take(source)

    def plain(self) -> None:
        return None

    def target(self, rows: Indices) -> Any:
        return self.classes[rows].astype(int)

    def most_folds(self, units: Indices) -> int:
        return most_folds(units, self.classes)

    def deviance(self, loss: float, rows: float) -> float:
        return 2 * loss
