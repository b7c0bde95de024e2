"""What is said of a study of pure noise."""

from honestfit.report.phrases import Section, count, figure, short_name
from honestfit.studies.noise import NoiseStudy


def noise_sections(study: NoiseStudy) -> list[Section]:
    table, methods = study.table(), list(study.estimates.columns)
    widest = table.iloc[-1]
    truth = "at most 0" if study.truth == 0 else f"{study.truth:.3g}"
    words = (
        f"On pure noise the true {study.label} is {truth}. With {count(table.index[-1], 'predictor')}, "
        f"Harrell's bootstrap reports {figure(widest.bootstrap)} on average, "
        f"and the default {figure(widest.default)}."
    )
    grid = [["Predictors", *map(short_name, methods)]]
    for size, row in table.iterrows():
        cells = [f"{figure(row[method])} ({figure(row[method + '_error'])})" for method in methods]
        grid.append([f"{size:,}", *cells])
    events = "" if study.events is None else f" with {count(study.events, 'event')}"
    about = (
        f"Means (Monte Carlo errors) over {study.tables} tables of {study.rows:,} rows{events}; "
        f"{study.model} model; seed {study.options.seed}."
    )
    return [Section("", [words], grid), Section("", [about])]
