import ctypes
import operator
import os
import signal
import subprocess
import sys

import numpy as np
import psutil
import pytest

from oddsmith.execution.pool import LocalPool
from oddsmith.execution.sandbox import Failure, Kept, Limits, Sandbox


@pytest.fixture
def sandbox():
    sandbox = Sandbox()
    yield sandbox
    sandbox.close()


def failure_of(sandbox, *call, **limits):
    with pytest.raises(Failure) as caught:
        sandbox.call(*call, limits=Limits(**limits))
    assert sandbox.call(operator.add, 1, 2) == 3  # the next call is unharmed
    return caught.value


def test_an_exception_or_an_exit_is_an_error(sandbox):
    assert "ZeroDivisionError" in failure_of(sandbox, operator.truediv, 1, 0).message
    assert failure_of(sandbox, sys.exit, 4).status == "error"


def test_a_segfault_is_a_crash(sandbox):
    failure = failure_of(sandbox, ctypes.string_at, 0)
    assert failure.status == "crashed"
    assert str(signal.SIGSEGV.value) in failure.message


def test_a_call_that_holds_the_gil_times_out(sandbox):
    sandbox.call(int)
    assert failure_of(sandbox, pow, 9, 9**12, seconds=0.3).status == "timeout"


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")
def test_the_memory_cap_holds_for_its_call_alone(sandbox):
    assert failure_of(sandbox, bytearray, 2**28, gigabytes=0.1).status == "memory"
    sandbox.call(int, limits=Limits(gigabytes=0.1))
    assert sandbox.call(len, Kept("big", "", bytearray, (2**28,))) == 2**28


def test_printing_does_not_disturb_the_conversation(sandbox):
    assert sandbox.call(os.write, 1, b"noise") == 5


def test_a_kept_value_is_made_once_a_key_and_again_after_a_death(sandbox):
    def draw(key):
        return sandbox.call(bytes, Kept("slot", key, os.urandom, (16,)))

    first = draw("a")
    assert draw("a") == first
    second = draw("b")
    assert second != first
    os.kill(sandbox.call(os.getpid), signal.SIGKILL)
    assert draw("b") != second  # and the kill from outside was not held against the call


def test_closing_kills_what_the_worker_started(sandbox):
    child = [sys.executable, "-c", "import time; time.sleep(100)"]
    pid = sandbox.call(getattr, Kept("child", "", subprocess.Popen, (child,)), "pid")
    orphan = psutil.Process(pid)
    sandbox.close()
    _, alive = psutil.wait_procs([orphan], timeout=3)
    assert all(process.status() == psutil.STATUS_ZOMBIE for process in alive)


def test_a_pool_answers_every_job_and_draws_few_ahead():
    drawn = []

    def jobs():
        for number in range(50):
            drawn.append(number)
            yield lambda sandbox, number=number: sandbox.call(np.square, number)

    answers = []
    with LocalPool(2) as pool:
        for batch in pool.run(jobs()):
            assert len(drawn) - len(answers) <= 8
            answers += batch
    assert sorted(answers) == [number**2 for number in range(50)]
