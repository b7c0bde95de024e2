"""Multinomial and ordinal outcomes, against R, statsmodels, scikit-learn and plain loops."""

import itertools
import json

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from pytest import approx
from scipy.special import softmax
from scipy.stats import f_oneway
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score, confusion_matrix, log_loss, roc_auc_score
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier
from statsmodels.miscmodels.ordinal_model import OrderedModel

import honestfit
from honestfit import InputError
from honestfit.cli import main
from tests.support import draws, public, reference

QUICK = {"method": "bootstrap", "resamples": 12, "jobs": 1}
X = ["x1", "x2", "x3"]
FORMULA = "y ~ x1 + x2 + x3"
MODELS = ["multinomial", "ordinal"]
both = pytest.mark.parametrize("model", MODELS)


def graded(rows=150, columns=3, cuts=(-1, 0, 1.2), signal=1.0, seed=0):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.standard_normal((rows, columns)), columns=[f"x{j + 1}" for j in range(columns)])
    return frame.assign(y=np.searchsorted(cuts, signal * (frame.x1 - frame.x2 / 2) + rng.logistic(size=rows)))


def named(frame):
    return frame.assign(y=np.array(["none", "mild", "bad", "worst"])[frame.y])


def peer(model, frame):
    if model == "multinomial":
        return sm.MNLogit(frame.y.to_numpy(), sm.add_constant(frame[X].to_numpy())).fit(disp=0)
    fit = OrderedModel(frame.y.to_numpy(), frame[X].to_numpy(), distr="logit")
    return fit.fit(method="newton", disp=0)


def peer_risks(model, training, frame):
    x = frame[X].to_numpy()
    return peer(model, training).predict(sm.add_constant(x) if model == "multinomial" else x)


def enumerated_pdi(y, risks, weights=None):
    """Over every set of one case from each class."""
    classes, weights = range(risks.shape[1]), np.ones(len(y)) if weights is None else weights
    sets = np.array(list(itertools.product(*(np.flatnonzero(y == c) for c in classes))))
    tops = [risks[sets, c] == risks[sets, c].max(axis=1, keepdims=True) for c in classes]
    credit = np.mean([top[:, c] / top.sum(axis=1) for c, top in enumerate(tops)], axis=0)
    return np.average(credit, weights=weights[sets].prod(axis=1))


def pair_aucs(y, score, weights=None):
    aucs = []
    for i, j in itertools.combinations(np.unique(y), 2):
        rows = (y == i) | (y == j)
        own = None if weights is None else weights[rows]
        aucs.append(roc_auc_score(y[rows] == j, score(i, j)[rows], sample_weight=own))
    return aucs


def plain_figures(y, risks):
    return pd.Series(
        {
            "pdi": enumerated_pdi(y, risks),
            "ordinal_c": np.mean(pair_aucs(y, lambda i, j: risks @ np.arange(risks.shape[1]))),
            "brier": ((risks - np.eye(risks.shape[1])[y]) ** 2).sum(axis=1).mean(),
            "log_loss": log_loss(y, risks),
            "accuracy": np.mean(risks.argmax(axis=1) == y),
            "balanced_accuracy": balanced_accuracy_score(y, risks.argmax(axis=1)),
        }
    )


@pytest.mark.parametrize("name", ["multinomial_beps", "ordinal_tbi"])
def test_the_fit_and_its_metrics_are_those_of_r(name):
    known, model = reference(name), name.split("_")[0]
    frame = public(known["data"])
    result = honestfit.validate(frame, known["formula"], model=model, metrics="all", **QUICK)
    coefficients = pd.json_normalize(known["coefficients"]).iloc[0].to_numpy()
    assert result.coefficients.to_numpy() == approx(coefficients, abs=1e-5)
    assert result.predict(frame[:10]).to_numpy() == approx(np.array(known["risk_of_first_rows"]), abs=1e-6)
    assert result.by_pair().apparent.to_numpy() == approx(known["pairwise_auc"], abs=1e-6)
    for metric in known.keys() & {"pdi", "ordinal_c", "brier", "log_loss"}:
        assert result.metrics[metric].apparent == approx(known[metric], abs=1e-6)


def test_the_grouped_lasso_is_that_of_glmnet():
    known = reference("multinomial_lasso_tissues")
    frame, lasso = public(known["data"]), {"penalty": "lasso", "lambda_": known["lambda"], "resamples": 2}
    result = honestfit.validate(frame, "tissue ~ .", model="multinomial", **QUICK | lasso)
    assert set(result.model.terms) == set(known["kept"])
    risks = result.predict(frame[::20])
    assert list(risks) == known["classes"] and risks.index.equals(frame.index[::20])
    assert risks.to_numpy() == approx(np.array(known["risk_of_every_20th_row"]), abs=1e-3)


@both
def test_the_bootstrap_is_that_of_a_plain_loop(model):
    frame, resamples = graded(70, cuts=(-0.6, 0.8)), draws(70, 5)
    result = honestfit.validate(
        frame, FORMULA, model=model, metrics="all", **QUICK | {"resamples": resamples}
    )
    y = frame.y.to_numpy()

    def corrected(measure):
        gaps = [measure(y[rows], risks[rows]) - measure(y, risks) for rows, risks in refits]
        return measure(y, own) - sum(gaps) / len(gaps)

    own = peer_risks(model, frame, frame)
    refits = [(rows, peer_risks(model, frame.iloc[rows], frame)) for rows in resamples]
    expected = corrected(plain_figures).drop([] if model == "ordinal" else "ordinal_c")
    assert result.table().estimate[expected.index].to_numpy() == approx(expected.to_numpy(), abs=1e-5)
    pairs = corrected(lambda y, p: np.array(pair_aucs(y, lambda i, j: p[:, j] / (p[:, i] + p[:, j]))))
    assert result.by_pair().estimate.to_numpy() == approx(pairs, abs=1e-6)
    cells = corrected(lambda y, p: confusion_matrix(y, p.argmax(axis=1), normalize="true")).clip(0, 1)
    assert result.confusion().to_numpy() == approx(cells / cells.sum(axis=1, keepdims=True))

    def last_slope(y, risks):
        link = np.log(risks[:, 2] / (1 - risks[:, 2]))
        return sm.Logit(y == 2, sm.add_constant(link)).fit(disp=0).params[1]

    table = result.by_cut() if model == "ordinal" else result.by_class()
    assert table.estimate.iloc[-1] == approx(corrected(last_slope), abs=1e-4)


@both
def test_standard_errors_are_those_of_statsmodels(model):
    table = honestfit.validate(frame := graded(), FORMULA, model=model, **QUICK).model.table()
    errors = peer(model, frame).bse
    expected = errors.T.ravel() if model == "multinomial" else errors[:3]
    assert table.standard_error.dropna().to_numpy() == approx(expected, rel=1e-4)


@both
def test_weights_count_as_copies_with_the_sandwichs_errors(model):
    frame = graded(60, cuts=(-0.6, 0.8)).assign(w=np.resize([1, 2, 4], 60))
    result = honestfit.validate(frame, FORMULA, model=model, weights="w", metrics="all", **QUICK)
    copied = frame.loc[frame.index.repeat(frame.w)]
    risks = peer_risks(model, copied, copied)
    assert result.predict(copied).to_numpy() == approx(risks, abs=1e-6)
    for name, value in plain_figures(copied.y.to_numpy(), risks).items():
        assert name not in result.metrics or result.metrics[name].apparent == approx(value, abs=1e-6)

    fit = peer(model, copied)
    flat = fit.params.ravel(order="F")
    scores = pd.DataFrame(fit.model.score_obs(flat)).groupby(copied.index).sum().to_numpy()
    pulls = np.linalg.solve(fit.model.hessian(flat), scores.T)
    errors = result.model.table().standard_error.dropna().to_numpy()
    assert errors == approx(np.sqrt((pulls**2).sum(axis=1) * 60 / 59)[: len(errors)], rel=1e-3)


def test_ties_share_the_credit():
    frame, tree = graded(48), DecisionTreeClassifier(max_depth=2)
    result = honestfit.validate(frame, FORMULA, model=tree, classes="all", **QUICK)
    assert result.pdi.apparent == approx(enumerated_pdi(frame.y, result.predict(frame).to_numpy()))
    frame["x1"] = frame.x1.round()
    result = honestfit.validate(frame, "y ~ x1", model="ordinal", **QUICK)
    assert result.ordinal_c.apparent == approx(np.mean(pair_aucs(frame.y, lambda i, j: frame.x1)))


@pytest.mark.parametrize(("model", "chance"), [("multinomial", 0.25), ("ordinal", 0.5)])
def test_a_model_that_keeps_nothing_is_at_chance(model, chance):
    result = honestfit.validate(
        graded(), FORMULA, model=model, penalty="lasso", lambda_=9, repeats=1, resamples=12
    )
    assert (result.lead.apparent, result.lead.estimate) == approx((chance, chance))
    assert result.with_method(".632+").lead.estimate == approx(chance)
    assert np.isnan(result.calibration_slope.estimate)
    assert "no better than chance" in " ".join(str(result).split())


@pytest.mark.parametrize("columns", [5, 90])
@pytest.mark.parametrize("alpha", [0, 0.4, 1])
@both
def test_a_penalised_fit_is_at_its_optimum(model, alpha, columns):
    frame, strength = graded(80, columns), 0.04
    penalty = {"penalty": "elastic-net", "alpha": alpha, "lambda_": strength, "resamples": 1}
    result = honestfit.validate(frame, "y ~ .", model=model, **QUICK | penalty)
    x, risks = frame.drop(columns="y").to_numpy(), result.predict(frame).to_numpy()
    if model == "multinomial":
        slopes = np.vstack([np.zeros(columns), result.coefficients.to_numpy().reshape(3, -1)[:, 1:]])
        slopes, residuals = slopes - slopes.mean(axis=0), np.eye(4)[frame.y] - risks
    else:
        slopes, sides = (
            result.coefficients.to_numpy()[None, 3:],
            np.sign(frame.y.to_numpy()[:, None] - range(4)),
        )
        residuals = (sides * risks).sum(axis=1, keepdims=True)
    slopes, pulls = slopes * x.std(axis=0), residuals.T @ (x / x.std(axis=0)) / len(x) / strength
    kept = slopes.any(axis=0)
    slopes = slopes[:, kept]
    assert pulls[:, kept] == approx(slopes * (alpha / np.linalg.norm(slopes, axis=0) + 1 - alpha), abs=0.01)
    assert (np.linalg.norm(pulls[:, ~kept], axis=0) <= alpha + 0.01).all()


def test_top_k_ranks_as_an_analysis_of_variance():
    frame = graded(120, 40, cuts=(-2.2, 0, 0.5), signal=0.3)
    result = honestfit.validate(frame, "y ~ .", model="multinomial", select="top-8", **QUICK)
    f = f_oneway(*(own.drop(columns="y") for _, own in frame.groupby("y"))).statistic
    assert set(result.model.terms) == set(frame.columns[np.argsort(-f)[:8]])


def test_backward_selection_charges_for_every_class():
    for seed in range(4):
        frame, kept = graded(120, 5, signal=0.6, seed=seed), [f"x{j + 1}" for j in range(5)]
        result = honestfit.validate(frame, "y ~ .", model="multinomial", select="backward", **QUICK)

        def aic(names, frame=frame):
            return sm.MNLogit(frame.y, frame[names].assign(one=1)).fit(disp=0).aic

        while (best := min([kept, *([n for n in kept if n != out] for out in kept)], key=aic)) != kept:
            kept = best
        assert result.model.terms == kept


@pytest.mark.parametrize("missing", [0, 1, 3])
@pytest.mark.parametrize("penalty", [{}, {"penalty": "lasso", "lambda_": 1e-4}])
@both
def test_a_resample_without_a_class_fits_the_others(model, penalty, missing):
    frame = graded()
    rows = np.flatnonzero(frame.y != missing)
    result = honestfit.validate(
        frame, FORMULA, model=model, **QUICK | penalty | {"resamples": [rows, range(len(rows))]}
    )
    risks = result.study.assessment.refits.predictions(rows).expected[0]
    assert risks[:, missing].max() < 1e-4
    others = frame.iloc[rows].assign(y=lambda own: own.y - (own.y > missing))
    assert np.delete(risks, missing, axis=1) == approx(peer_risks(model, others, others), abs=5e-3)
    assert result.lead.undefined == 1 and np.isfinite(result.log_loss.estimate)


@both
def test_outside_data_and_centres_may_lack_a_class(model):
    frame = graded(300).assign(centre=np.resize(list("abcd"), 300))
    frame = frame[(frame.centre != "a") | (frame.y != 2)]
    outside = graded(seed=1).query("y != 2")
    result = honestfit.validate(frame, FORMULA, model=model, by="centre", external=outside, **QUICK)
    assert "No row is of the class '2'" in " ".join(str(result).split())
    assert np.isnan(result.external.lead.estimate) and np.isfinite(result.external.brier.high)
    assert result.external.by_pair().estimate.notna().sum() == 3
    assert result.study.centres.summary[result.lead.metric.name].centres == 3
    assert "2" not in set(result.curve("external-calibration").event)
    with pytest.raises(InputError, match="never seen"):
        result.evaluate(outside.replace({"y": {3: 7}}))


@both
def test_separated_classes_are_told_apart(model):
    frame = graded(60).assign(y=lambda own: np.searchsorted([-0.5, 0.5], own.x1))
    result = honestfit.validate(frame, FORMULA, model=model, resamples=12, repeats=1)
    assert result.lead.apparent == approx(1) and result.lead.estimate > 0.9
    assert result.predict(frame).to_numpy() == approx(np.eye(3)[frame.y], abs=1e-4)
    assert "separated" in " ".join(result.notes)


def test_a_classifier_and_a_function_agree_with_the_built_in_model():
    def function(x, y, new):
        return LogisticRegression(C=1e9, tol=1e-9).fit(x, y).predict_proba(new)

    frame, order = named(graded()), ["worst", "none", "bad", "mild"]
    resamples = [np.resize(np.flatnonzero(frame.y != "none"), 150), *draws(150, 3)]
    options = QUICK | {"resamples": resamples, "classes": order, "metrics": ["brier", "accuracy"]}
    own = honestfit.validate(frame, FORMULA, model="multinomial", **options)
    for model in (LogisticRegression(C=1e9, tol=1e-9), function):
        other = honestfit.validate(frame, FORMULA, model=model, **options)
        assert other.table().estimate.to_numpy() == approx(own.table().estimate.to_numpy(), abs=1e-4)
        assert list(other.predict(frame)) == order


def test_every_way_of_giving_an_order_agrees(tmp_path):
    frame, order = graded(), ["none", "mild", "bad", "worst"]
    ordered = frame.assign(y=pd.Categorical(named(frame).y, [*order, "unused"], ordered=True))
    frame.to_stata(tmp_path / "labelled.dta", write_index=False, value_labels={"y": dict(enumerate(order))})
    expected = honestfit.validate(frame, FORMULA, model="ordinal", **QUICK).table()
    tables = [(ordered, {}), (named(frame), {"classes": order}), (tmp_path / "labelled.dta", {})]
    for data, options in [*tables, (frame.assign(y=(frame.y * 4 - 2).astype(str)), {})]:
        result = honestfit.validate(data, FORMULA, model="ordinal", **QUICK, **options)
        assert result.table().to_numpy() == approx(expected.to_numpy())


@pytest.mark.parametrize(
    ("change", "options", "words", "option"),
    [
        (None, {}, "model='multinomial' or model='ordinal'", "model"),
        (None, {"model": LogisticRegression()}, "classes='all'", "model"),
        (None, {"classes": "all"}, "classes needs model='multinomial'", "model"),
        (None, {"classes": "all", "model": "logistic"}, "needs a multinomial or ordinal", None),
        (None, {"classes": "all", "model": LinearSVC()}, "predict_proba", None),
        (None, {"classes": "all", "model": lambda x, y, new: np.zeros(len(new))}, "4 risks", None),
        (named, {"model": "ordinal"}, "does not say their order", "classes"),
        (lambda f: named(f).astype({"y": "category"}), {"model": "ordinal"}, "their order", "classes"),
        (None, {"model": "ordinal", "classes": [0, 1, 2]}, "name each value", "classes"),
        (None, {"model": "ordinal", "classes": [0, 1, 2, 2]}, "name each value", "classes"),
        (lambda f: f.assign(y=f.y.mask(f.index < 4, 4)), {"model": "ordinal"}, r"'4' \(4\)", None),
        (lambda f: f.assign(y=f.y % 2), {"model": "multinomial"}, "three or more", None),
        (lambda f: f.assign(y=f.index), {"model": "ordinal"}, "limit is 30", None),
    ],
)
def test_an_unclear_outcome_is_refused(change, options, words, option):
    with pytest.raises(InputError, match=words) as raised:
        honestfit.validate(change(graded()) if change else graded(), FORMULA, **options)
    assert raised.value.option == option


@both
def test_what_has_no_meaning_is_refused_by_name(model):
    idle = {"threshold": 0.2, "prevalence": 0.1, "event": 1, "horizon": 2, "shrink": True}
    for name, value in (idle | {"penalty": "firth", "method": "leave-pair-out"}).items():
        with pytest.raises(InputError, match=name):
            honestfit.validate(graded(), FORMULA, model=model, **{name: value})
    result = honestfit.validate(graded(), FORMULA, model=model, **QUICK)
    with pytest.raises(InputError, match="cannot be updated"):
        honestfit.update(graded(), result.model)
    with pytest.raises(InputError, match="shrink"):
        print(result.shrunk)
    with pytest.raises(InputError, match="all as ordinal"):
        honestfit.compare(graded(), {name: {"model": name, "formula": FORMULA} for name in MODELS})


def test_an_offset_is_for_one_linear_predictor():
    frame = graded()
    slope = float(honestfit.validate(frame, FORMULA, model="ordinal", **QUICK).coefficients["x1"])
    result = honestfit.validate(
        frame.assign(o=slope * frame.x1), "y ~ x2 + x3 + offset(o)", model="ordinal", **QUICK
    )
    assert result.coefficients["x2"] == approx(peer("ordinal", frame).params[1], abs=1e-5)
    with pytest.raises(InputError, match="offset"):
        honestfit.validate(frame, "y ~ x2 + offset(x1)", model="multinomial")


def test_the_verdict_names_wrong_levels_and_uneven_cuts():
    rng, frame = np.random.default_rng(0), graded(1500)
    risks = softmax(np.outer(frame.x1, [0, -1, 2]), axis=1)
    uneven = frame.assign(y=(rng.random(1500)[:, None] > risks.cumsum(axis=1)).sum(axis=1))
    assert (
        "Proportional odds fits badly"
        in honestfit.validate(uneven, FORMULA, model="ordinal", **QUICK).to_dict()["verdict"]
    )
    result = honestfit.validate(frame, FORMULA, model="ordinal", **QUICK)
    assert "Proportional" not in result.to_dict()["verdict"]
    verdict = result.evaluate(graded(1500, cuts=(-1, 0, 2.5))).to_dict()["verdict"]
    assert "too high for '3' and too low for '2'" in verdict


@both
def test_the_further_studies_run(model):
    frame = graded(200).assign(id=np.arange(200) // 2, arm=np.resize(["a", "b"], 200))
    options = {"model": model, "cluster": "id", "resamples": 12, "repeats": 1, "jobs": 1}
    result = honestfit.validate(frame, FORMULA, subgroups="arm", permutations=3, method="all", **options)
    assert result.permutation.p_value == 0.25 and result.table().notna().all().all()
    assert max(result.lead.by_method.values()) < result.lead.apparent
    comparison = honestfit.compare(
        frame, {"poor": "y ~ x3", "good": FORMULA, "saved": result.model}, **options
    )
    assert comparison.study.differences["good"][result.lead.metric.name].low > 0
    assert comparison.best.name != "poor" and comparison.best.lead.low > result.study.cases.family.chance
    assert result.importance().table().index[0] == "x1"
    assert result.predictions().sum(axis=1).to_numpy() == approx(1)
    assert result.learning_curve().table().notna().all().all()
    study = honestfit.noise_study(30, predictors=[2], tables=2, model=model, resamples=3, repeats=1, jobs=1)
    assert f"is {0.5 if model == 'ordinal' else 0.333}." in " ".join(str(study).split())


def test_the_command_line(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    named(graded()).to_csv("data.csv", index=False)
    run = ["validate", "data.csv", FORMULA, "--model", "ordinal", "--resamples", "12", "--repeats", "1"]
    assert main(run) != 0 and "--classes" in capsys.readouterr().err
    files = ["--save-model", "model.json", "--report", "report.html", "--json"]
    assert main([*run, "--classes", "none,mild,bad,worst", *files]) == 0
    facts = json.loads(capsys.readouterr().out)
    assert sum(facts["confusion"]["mild"].values()) == approx(1) and "y>=bad" in facts["by_cut"]
    assert "The classes were, in order, none, mild, bad, worst." in (tmp_path / "report.html").read_text()
    assert main(["predict", "data.csv", "model.json", "--out", "risks.csv"]) == 0
    assert list(pd.read_csv("risks.csv")) == ["row", "none", "mild", "bad", "worst"]
    assert main(["evaluate", "data.csv", "model.json"]) == 0
