import os
import time
from functools import partial

import pytest

from fewrows.evaluation.crew import Crew, working_with
from fewrows.evaluation.workers import run_tasks


@pytest.fixture
def crew():
    crew = Crew(os.getpid)
    with working_with(crew):
        crew.grow_to(1)
        crew.wait_until_warm()
        yield crew


def meeting(folder, in_worker=lambda: None):
    """Return tasks of which none ends before two processes have each begun one."""
    parent = os.getpid()

    def meet(number):
        (folder / str(os.getpid())).touch()
        while len(list(folder.iterdir())) < 2:
            time.sleep(0.01)
        if os.getpid() != parent:
            in_worker()
        return number, os.getpid()

    return [partial(meet, number) for number in range(6)]


def test_this_process_and_a_worker_share_the_tasks_and_the_order_is_kept(crew, tmp_path):
    (results,) = run_tasks([meeting(tmp_path)], None, None)
    assert [number for number, _ in results] == list(range(6))
    assert len({pid for _, pid in results} - {os.getpid()}) == 1


def test_the_task_of_a_worker_that_dies_is_done_here(crew, tmp_path):
    results = dict(crew.run(meeting(tmp_path, lambda: os._exit(1))))
    assert results == {number: (number, os.getpid()) for number in range(6)}


def test_a_tasks_error_is_raised_here(crew):
    with pytest.raises(ZeroDivisionError):
        list(crew.run([lambda: 1 / 0] * 4))
