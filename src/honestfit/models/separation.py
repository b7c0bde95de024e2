"""Finding what separates the outcome, so that the user knows where to look."""

import numpy as np

from honestfit.cases.cases import Cases
from honestfit.formula.syntax import names_in
from honestfit.formula.terms import label
from honestfit.models.model import Model

RUNAWAY = 10  # a term that moves the linear predictor by more than this has no finite coefficient


def separators(cases: Cases, model: Model) -> list[str]:
    """The categories whose rows all have one outcome; failing those, the terms that run away."""
    if model.regression is None or not model.regression.separated:
        return []
    model = model.essential
    assert model.regression is not None
    design = model.filled(cases.design)
    spec, coefficients = model.spec, model.regression.coefficients
    reach = [
        np.ptp(coefficients[:, spec.owners == term] @ design.matrix[spec.owners == term])
        for term in range(len(spec.terms))
    ]
    terms = [spec.terms[term] for term in np.argsort(reach)[::-1] if reach[term] > RUNAWAY]
    found = []
    for name in names_in(*(part for term in terms for part in term)):
        column = design.columns[name]
        if column.levels or len(np.unique(column.values)) == 2:
            category = column.as_category()
            for position, level in enumerate(category.levels):
                if len(np.unique(cases.outcome.classes[category.values == position])) == 1:
                    found.append(f"{name} = {level}")
    return found or list(map(label, terms))
