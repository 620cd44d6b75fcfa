import os
import socket
import sys

import numpy as np
import pandas as pd
import pytest
from joblib import effective_n_jobs
from sklearn.tree import ExtraTreeClassifier
from threadpoolctl import threadpool_info, threadpool_limits

from fewrows import evaluate
from fewrows.core.errors import InputError
from fewrows.evaluation.workers import dask_scheduler, run_tasks

distributed = pytest.importorskip("distributed")


def thorough_run(**options):
    rng = np.random.default_rng(0)
    groups = np.arange(120) // 2
    X = pd.DataFrame(rng.normal(size=(120, 5)) + groups[:, None] % 2, columns=list("abcde"))
    model = ExtraTreeClassifier(min_samples_leaf=5)
    return evaluate(
        model, X, groups % 2, groups, 3, 2, n_permutations=12, learning_curve=True, **options
    )


def assert_same(ours, theirs):
    for part in (
        lambda result: result.summary,
        lambda result: result.predictions,
        lambda result: result.importance,
        lambda result: result.baselines["logistic"].difference,
        lambda result: result.learning_curve.scores,
        lambda result: pd.DataFrame(result.permutation_test.shuffled),
    ):
        pd.testing.assert_frame_equal(part(ours), part(theirs), check_exact=True)


def loopback_cluster(n_workers, threads=1):
    return distributed.LocalCluster(
        n_workers=n_workers,
        threads_per_worker=threads,
        processes=True,
        host="127.0.0.1",
        dashboard_address=None,
        # With no dashboard the scheduler still serves its status pages, by default on port 8787.
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    )


@pytest.fixture(scope="module")
def local_result():
    return thorough_run()


def test_two_processes_give_the_local_result(local_result):
    assert_same(thorough_run(n_jobs=2), local_result)


def test_a_task_has_one_thread_and_starts_no_workers():
    def resources():
        return {pool["num_threads"] for pool in threadpool_info()}, effective_n_jobs(4)

    with threadpool_limits(2):
        assert run_tasks([[resources], []], None, None) == [[({1}, 1)], []]


def test_a_cluster_gives_the_local_result_even_if_a_worker_stops(local_result):
    with loopback_cluster(2) as cluster, dask_scheduler(cluster.scheduler_address):
        assert_same(thorough_run(), local_result)
        assert cluster.scheduler.n_tasks > 0

        def stop_a_worker(done, total):
            if done == 2:
                cluster.sync(cluster.workers[0].close)

        assert_same(thorough_run(progress=stop_a_worker), local_result)
        assert len(cluster.scheduler.workers) == 1


def test_a_task_whose_worker_dies_is_run_again(tmp_path):
    crashed, caller = tmp_path / "crashed", os.getpid()

    def crash_once():
        assert os.getpid() != caller
        if not crashed.exists():
            crashed.touch()
            os._exit(1)
        return "finished"

    with loopback_cluster(1, threads=2) as cluster, dask_scheduler(cluster.scheduler_address):
        assert run_tasks([[crash_once]], None, None) == [["finished"]]
    assert crashed.exists()


def test_an_unreachable_scheduler_is_a_clear_error():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))  # Ours, and never listening.
        address = f"tcp://127.0.0.1:{reserved.getsockname()[1]}"
        with (
            pytest.raises(InputError, match=f"No Dask scheduler answered at {address}"),
            dask_scheduler(address, timeout=0.3),
        ):
            pass


def test_a_scheduler_without_workers_is_a_clear_error():
    with (
        loopback_cluster(0) as cluster,
        pytest.raises(InputError, match="has no workers"),
        dask_scheduler(cluster.scheduler_address, timeout=2),
    ):
        pass


def test_the_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(InputError, match=r"fewrows\[dask\]"), dask_scheduler("unused"):
        pass
