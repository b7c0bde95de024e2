"""The tests of proportional hazards against R, against a plain loop, and against known truths."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import honestfit
from honestfit import InputError
from tests.support import lifetimes, public, reference, simulated
from tests.test_competing import CODED, follow_up

FORMULA = "Surv(time, status) ~ x1 + x2 + x3"
QUICK = {"method": "bootstrap", "resamples": 1}


def drifting(rows, early, late, seed=0):
    """The log hazard ratio of x1 changes at time 0.7."""
    frame = lifetimes(rows, seed=seed)
    first, second = np.random.default_rng(seed + 9).exponential(np.exp(-np.outer([early, late], frame.x1)))
    time = np.where(first < 0.7, first, 0.7 + second)
    return frame.assign(time=np.minimum(time, 2), status=(time < 2).astype(int))


def words(result):
    return " ".join(str(result).split())


def test_it_matches_cox_zph():
    theirs = reference("tests")["proportional_hazards"]
    table = honestfit.validate(
        public(theirs["data"]), theirs["formula"], **QUICK
    ).proportional_hazards.table()
    expected = pd.DataFrame(theirs["tests"]).T
    assert list(table.index) == list(expected.index)
    assert table.to_numpy() == approx(expected.to_numpy(), rel=1e-3)


def test_ties_strata_and_factors_match_a_plain_loop():
    from lifelines import KaplanMeierFitter

    frame = lifetimes(ties=True).assign(ward=np.arange(200) % 2, arm=np.resize(list("abc"), 200))
    result = honestfit.validate(frame, "Surv(time, status) ~ x1 + arm + strata(ward)", **QUICK)
    x = np.column_stack([frame.x1, frame.arm == "b", frame.arm == "c"])
    risks, curve = (
        np.exp(x @ result.coefficients.to_numpy()),
        KaplanMeierFitter().fit(frame.time, frame.status),
    )
    score, information = np.zeros(6), np.zeros((6, 6))
    for (ward, time), tie in frame[frame.status == 1].groupby(["ward", "time"]):
        z = np.hstack([x, x * (1 - curve.predict(time - 1e-9))])
        for k, row in enumerate(tie.index):
            weights = risks * ((frame.ward == ward) & (frame.time >= time)).to_numpy()
            weights[tie.index] *= 1 - k / len(tie)
            score += z[row] - np.average(z, 0, weights)
            information += np.cov(z.T, aweights=weights, bias=True)
    for term, own in {"x1": [3], "arm": [4, 5], "GLOBAL": [3, 4, 5]}.items():
        used = [0, 1, 2, *own]
        expected = score[used] @ np.linalg.solve(information[np.ix_(used, used)], score[used])
        found = result.proportional_hazards.table().loc[term]
        assert (found.chi_squared, found.degrees) == approx((expected, len(own)), rel=1e-4)


def test_a_clear_failure_is_named_and_drawn():
    result = honestfit.validate(drifting(3000, 0.8, 0), FORMULA, **QUICK)
    assert (
        result.proportional_hazards.failures == result.to_dict()["proportional_hazards"]["failures"] == ["x1"]
    )
    assert "not proportional for x1" in words(result)
    curve = result.proportional_hazards.curve("x1")
    assert np.interp([0.2, 1.3], curve.time, curve.estimate) == approx([0.8, 0], abs=0.2)
    ax = result.plot("hazards").axes[0]
    assert "x1" in ax.get_title() and all(line.get_marker() == "None" for line in ax.lines)
    assert np.ptp(np.diff(curve.time)) < 1e-9


def test_it_does_not_cry_wolf():
    results = (honestfit.validate(lifetimes(150, seed=seed), FORMULA, **QUICK) for seed in range(60))
    tests = [result.proportional_hazards for result in results]
    assert sum(bool(test.failures) for test in tests) <= 2
    assert np.mean([test.table().chi_squared.GLOBAL for test in tests]) == approx(3, abs=0.8)
    huge = honestfit.validate(drifting(60_000, 0.55, 0.48), FORMULA, **QUICK)
    assert huge.proportional_hazards.table().p_value.x1 < 1e-4
    assert "not proportional" not in words(huge)


def test_copies_in_a_cluster_and_uneven_weights_are_no_more_evidence():
    frame = drifting(600, 0.6, 0.2).assign(person=range(600))
    once = honestfit.validate(frame, FORMULA, **QUICK).proportional_hazards.table().chi_squared.x1
    thrice = honestfit.validate(pd.concat([frame] * 3, ignore_index=True), FORMULA, cluster="person", **QUICK)
    assert thrice.proportional_hazards.table().chi_squared.x1 == approx(once, rel=0.25)
    tables = (lifetimes(300, seed=seed).assign(w=np.resize([1, 1, 1, 9], 300)) for seed in range(40))
    tests = [honestfit.validate(t, FORMULA, weights="w", **QUICK).proportional_hazards for t in tables]
    assert np.mean([test.table().chi_squared.GLOBAL for test in tests]) == approx(3, abs=1)


def test_each_cause_has_its_own_tests():
    frame = follow_up()
    both = honestfit.validate(frame, "Surv(time, status) ~ x1 + x2", **CODED, **QUICK).proportional_hazards
    alone = honestfit.validate(frame, "Surv(time, status == 'death') ~ x1 + x2", **QUICK).proportional_hazards
    assert both.table().loc[["death: x1", "death: x2", "death: GLOBAL"]].to_numpy() == approx(
        alone.table().to_numpy()
    )


def test_units_do_not_matter_and_one_event_time_has_no_test():
    frame = lifetimes()
    usual = honestfit.validate(frame, FORMULA, **QUICK).proportional_hazards.table()
    scaled = frame.assign(x1=1e7 * frame.x1 + 1e9, x2=1e-8 * frame.x2, time=1e5 * frame.time)
    found = honestfit.validate(scaled, FORMULA, **QUICK).proportional_hazards.table()
    assert found.to_numpy() == approx(usual.to_numpy(), rel=1e-4)
    tied = honestfit.validate(frame.assign(time=2 - frame.status), FORMULA, **QUICK)
    assert tied.proportional_hazards.table().p_value.isna().all()


@pytest.mark.parametrize(
    ("frame", "formula", "options", "why"),
    [(lifetimes(), FORMULA, {"penalty": "ridge"}, "penalised"), (simulated(), "y ~ x1", {}, "Cox model")],
)
def test_it_is_absent_by_name(frame, formula, options, why):
    result = honestfit.validate(frame, formula, **options, **QUICK)
    assert "proportional_hazards" not in result.to_dict()
    with pytest.raises(InputError, match=why):
        print(result.proportional_hazards)
