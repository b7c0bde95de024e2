"""A real local cluster gives the result of one core."""

import os

import joblib
import pytest
from distributed import Client, LocalCluster

import honestfit
from tests.support import simulated


@pytest.fixture(scope="module")
def client():
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, dashboard_address=None) as cluster,
        Client(cluster) as found,
    ):
        yield found


def test_built_in_models_and_studies(client):
    def both(**options):
        options |= {"resamples": 20, "repeats": 1}
        result = honestfit.validate(simulated(), permutations=3, **options)
        return result.to_dict(), honestfit.noise_study(30, 15, [3], tables=3, **options).to_dict()

    with joblib.parallel_config(backend="dask"):
        spread = both()
    assert spread == both(jobs=1)


def test_a_lost_worker_changes_nothing(client, tmp_path):
    home = os.getpid()

    def model(X_train, y_train, X_test):
        if os.getpid() != home:
            (tmp_path / str(os.getpid())).touch()
            if not (tmp_path / "lost").exists():
                (tmp_path / "lost").touch()
                os._exit(1)
        return X_test @ X_train.corrwith(X_train.assign(y=y_train).y)

    with joblib.parallel_config(backend="dask"):
        spread = honestfit.validate(simulated(), model=model, resamples=40, repeats=2)
    assert len(list(tmp_path.iterdir())) >= 3  # the loss, and two workers at least
    assert (
        spread.to_dict()
        == honestfit.validate(simulated(), model=model, resamples=40, repeats=2, jobs=1).to_dict()
    )
