"""What each kind of study has to say, as sections of words and tables."""

from honestfit.models.model import Model
from honestfit.report import further, groups, over_time, planning, proportional_hazards
from honestfit.report.comparison import comparison_sections
from honestfit.report.model import model_sections
from honestfit.report.noise import noise_sections
from honestfit.report.phrases import Section
from honestfit.report.validation import evaluation_sections, validation_sections
from honestfit.studies.comparison import Comparison
from honestfit.studies.evaluation import Evaluation
from honestfit.studies.groups import Centres, Group, Subgroups
from honestfit.studies.horizons import OverTime
from honestfit.studies.importance import Importance
from honestfit.studies.learning_curve import LearningCurve
from honestfit.studies.noise import NoiseStudy
from honestfit.studies.planning.plan import DevelopmentPlan, ValidationPlan
from honestfit.studies.proportional_hazards import ProportionalHazards
from honestfit.studies.validation import Validation


def sections(study: object) -> list[Section]:
    """The verdict and the main table come first."""
    match study:
        case Validation():
            return validation_sections(study)
        case Evaluation():
            return evaluation_sections(study)
        case Comparison():
            return comparison_sections(study)
        case Model():
            return model_sections(study)
        case Centres():
            return [groups.of_centres(study)]
        case Subgroups():
            return [groups.of_subgroups(study)]
        case Group():
            return [groups.of_one_group(study)]
        case Importance():
            return further.importance_sections(study)
        case LearningCurve():
            return further.curve_sections(study)
        case OverTime():
            return over_time.sections(study)
        case ProportionalHazards():
            return proportional_hazards.sections(study)
        case NoiseStudy():
            return noise_sections(study)
        case DevelopmentPlan():
            return planning.development(study)
        case ValidationPlan():
            return planning.validation(study)
    raise TypeError(type(study))
