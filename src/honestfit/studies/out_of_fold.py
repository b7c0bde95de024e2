"""What is predicted for each row by fits that never saw it."""

import numpy as np
import pandas as pd

from honestfit.core.arrays import mean_defined
from honestfit.estimates.estimate import Assessment
from honestfit.models.learner import Learner
from honestfit.resampling.evidence import Refits
from honestfit.resampling.loop import resample


def cross_validated(learner: Learner, assessment: Assessment) -> Refits:
    """The validation's own fits, or new ones if its method made none of this kind."""
    return resample(learner, assessment.evidence, ["cv"]).refits["cv"]


def out_of_fold(learner: Learner, assessment: Assessment) -> pd.DataFrame:
    """For the rows in use, the mean over the repeats, with a column to each output."""
    is_loo = assessment.method == "loo"
    refits = assessment.evidence.refits["loo"] if is_loo else cross_validated(learner, assessment)
    has_values, repeats = assessment.scored.predictions.gives("expected"), []
    for scored in refits.pooled:
        found = scored.predictions
        score = found.score if found.aligned is None else found.aligned
        values = np.reshape(scored.expected if has_values else score, (len(assessment.cases), -1))
        repeats.append(np.where(scored.weights.T > 0, values, np.nan))  # a fit that failed predicts nothing
    names = assessment.cases.family.outputs if has_values else ["score"]
    return pd.DataFrame(mean_defined(np.array(repeats)), columns=names)
