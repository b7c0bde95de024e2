"""A model from its file. Nothing in the file is run, and all of it is checked."""

from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import pandas as pd

from honestfit.cases.new_rows import Template
from honestfit.core import limits
from honestfit.core.arrays import Matrix
from honestfit.core.errors import InputError
from honestfit.core.options import Options
from honestfit.families import FAMILIES, Baseline, Family
from honestfit.formula.design import DesignSpec
from honestfit.formula.stored import from_stored, parsed, require
from honestfit.models.imputation import Guess, Imputer
from honestfit.models.model import Model
from honestfit.models.regression import RegressionFit
from honestfit.models.stored import FORMAT, VERSION, Header, ModelFile, StoredColumn, StoredGuess
from honestfit.models.uncertainty import Uncertainty
from honestfit.tables.column import Column


def load(path: Path) -> Model:
    if not path.is_file():
        raise InputError(f"There is no file {str(path)!r}.")
    limits.refuse_above(limits.MODEL_BYTES, path.stat().st_size, "bytes in the model file", "Is it a model?")
    try:
        text = path.read_text("utf-8-sig")
        header = msgspec.json.decode(text, type=Header)
        require(header.format == FORMAT, f"its format is {header.format[:40]!r}")
        if header.version > VERSION:
            raise InputError(
                f"{path.name!r} has format version {header.version}, from a later honestfit. This one reads "
                f"version {VERSION}. Upgrade honestfit."
            )
        return _model(msgspec.json.decode(text, type=ModelFile))
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise InputError(
            f"{path.name!r} is not a model saved by honestfit, or is damaged: {error}."
        ) from None
    except OSError as error:
        raise InputError(f"Cannot read {path.name!r}: {error.strerror}.") from None


def _model(file: ModelFile) -> Model:
    kinds = {family.name: family for family in FAMILIES}
    require(file.outcome.kind in kinds, f"there is no outcome of the kind {file.outcome.kind!r}")
    family = kinds[file.outcome.kind].restored(parsed(file.outcome.expression), file.outcome)
    spec = from_stored(file.design)
    require(not spec.is_raw, "its factors are missing")
    names_agree = all(list(row) == spec.names for row in file.coefficients)
    require(names_agree, "its coefficients and its design differ")
    require(len(file.coefficients) == family.links, "it has too many or too few sets of coefficients")
    coefficients = np.array([list(row.values()) for row in file.coefficients])
    fit = RegressionFit(
        family,
        coefficients,
        _baseline(file, family, spec),
        separated=file.is_separated,
        strength=file.penalty_strength,
        gives=file.gives,
    )

    require(set(spec.inputs) <= set(file.columns), "a column that it reads is not described")
    known = {name: _column(name, column) for name, column in file.columns.items()}
    template = Template(
        file.formula,
        family,
        spec,
        {name: known[name] for name in spec.inputs},
        {name: column.range for name, column in file.columns.items() if column and column.range},
        file.array_columns,
        bool(file.array_columns),
        {name: column for name, column in known.items() if name not in spec.inputs},
        file.settings.weights,
        typical={name: column.typical for name, column in file.columns.items() if column and column.typical},
        labels={name: column.label for name, column in file.columns.items() if column and column.label},
    )
    guesses = {name: _guess(name, guess, known) for name, guess in (file.imputer or {}).items()}
    require(file.settings.missing == "drop" or set(spec.inputs) <= set(guesses), "its imputer is incomplete")
    return Model(
        template,
        fit,
        Options.of(msgspec.structs.asdict(file.settings)),
        file.description,
        Imputer(guesses) if guesses else None,
        _uncertainty(file, fit),
        file.why_no_intervals,
        file.shrinkage,
        None if file.kept is None else _kept(file.kept),
        msgspec.to_builtins(file.performance) or {},
        file.is_published,
    )


def _kept(shares: dict[str, float]) -> pd.Series:
    return pd.Series(shares, name="kept", dtype=float).sort_values(ascending=False, kind="stable")


def _column(name: str, stored: StoredColumn | None) -> Column | None:
    if stored is None:
        return None
    codes = stored.codes or stored.levels
    require(len(set(stored.levels)) == len(stored.levels) == len(codes), f"the levels of {name!r} disagree")
    if typical := stored.typical:
        if stored.levels:
            suits = typical.commonest < len(stored.levels) and not typical.quartiles
        else:
            suits = bool(typical.quartiles and stored.range and stored.range[0] <= stored.range[1])
        require(suits, f"the typical values of {name!r} are impossible")
    return Column(name, np.zeros(0), stored.levels, codes)


def _baseline(file: ModelFile, family: Family, spec: DesignSpec) -> Baseline | None:
    require((file.baseline is not None) == family.has_baseline, "its baseline is missing or out of place")
    if (stored := file.baseline) is None:
        return None
    strata = len(spec.strata.order) if spec.strata else 1
    levels = _array(stored.levels, (family.links, strata, len(stored.times)), "baseline").swapaxes(1, 2)
    require(bool((np.diff(stored.times) > 0).all()), "its baseline's times do not rise")
    require(not (np.diff(levels, axis=1) < 0).any(), "its baseline falls")
    return Baseline(_array(stored.centres, (family.links,), "baseline"), np.array(stored.times), levels)


def _guess(name: str, stored: StoredGuess, known: dict[str, Column | None]) -> Guess:
    def has(column: str, level: float | None) -> bool:
        if (found := known.get(column)) is None:
            return False
        return level in range(len(found.levels)) if found.levels else level is None

    is_category = bool((own := known.get(name)) and own.levels)
    features = [*stored.helpers, *((name, level if is_category else None) for level in stored.choices)]
    require(all(has(*feature) for feature in features), f"the imputer of {name!r} uses what does not exist")
    targets, helpers = len(stored.choices) if is_category else 1, len(stored.helpers)
    require(targets > 0, f"the imputer of {name!r} has no values to choose from")
    return Guess(
        tuple(stored.helpers),
        _array(stored.centres, (helpers,), "imputer"),
        _array(stored.slopes, (targets, helpers), "imputer").T,
        _array(stored.intercepts, (targets,), "imputer"),
        _array(stored.choices, (targets if is_category else 2,), "imputer"),
    )


def _uncertainty(file: ModelFile, fit: RegressionFit) -> Uncertainty | None:
    if file.covariance is None:
        return None
    size = len(fit.coefficients) * int(fit.used.sum())
    require(list(map(len, file.covariance)) == list(range(1, size + 1)), "its covariance has the wrong shape")
    lower = np.zeros((size, size))
    lower[np.tril_indices(size)] = np.concatenate(file.covariance)
    require(bool((lower.diagonal() >= 0).all()), "a variance is negative")
    given = file.degrees_of_freedom
    degrees = _array(given, (size,), "degrees of freedom") if isinstance(given, list) else given or np.inf
    return Uncertainty(lower + np.tril(lower, -1).T, degrees)


def _array(values: Any, shape: tuple[int, ...], part: str) -> Matrix:
    try:
        array = np.array(values, dtype=np.float64)
    except ValueError:  # its rows differ in length
        array = np.zeros(())
    require(array.shape == shape, f"its {part} has the wrong shape")
    return array
