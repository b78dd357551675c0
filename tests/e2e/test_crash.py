"""The daemon is killed: at random moments under load, and before each of its writes and syncs."""
import contextlib
import itertools
import os
import random
import signal
import time

import pytest

from grader import Exited
from queueing import assert_clean
from witness import Witness, bare_grader


@pytest.mark.parametrize("seed", [1, 2])
def test_100_kills_under_load_lose_nothing_and_count_nothing_twice(tmp_path, seed):
    moments = random.Random(seed)
    with bare_grader(tmp_path) as g:
        witness = Witness(g)
        for kills in range(1, 101):
            with witness.busy():
                time.sleep(moments.uniform(0, 0.02))
            witness.note_ledger_file()
            if kills % 20 == 0:
                assert_clean(g.state)
            g.start()
        witness.finish_and_verify()
        assert witness.rejudged and len(witness.claimed) > len(witness.finished) >= 100


def live_a_life(g, witness, call, nth):
    """A first start, a submission, its result, a rejudge, its result and a stop, killed on entering the `nth` such
    system call on the database or the ledger. Returns whether it came to that."""
    files = [g.state / name for name in ("gradefs.db", "gradefs.db-journal", "gradefs.db-wal", "ledger.jsonl")]
    strace = ["strace", "-D", "-o", os.devnull, f"--trace={call}", f"--inject={call}:signal=KILL:when={nth}",
              *(f"--trace-path={path}" for path in (g.state, *files))]
    # The leak check cannot run under a tracer.
    env = {"ASAN_OPTIONS": os.environ["ASAN_OPTIONS"] + ":detect_leaks=0"}
    with contextlib.suppress(OSError, Exited):
        g.start(strace, env)
        for step in (witness.submit, witness.grade, witness.read, witness.rejudge, witness.grade):
            step()
        g.process.terminate()
    status = g.process.wait(timeout=60)
    g.process = None
    assert status in (0, -signal.SIGKILL), g.log.read_text()
    return status != 0


# Each commit is some writes to the log, its sync, and one write to the ledger's file.
@pytest.mark.parametrize("call, at_least", [("pwrite64", 40), ("fdatasync", 10), ("fsync", 2), ("write", 5),
                                            ("ftruncate", 1), ("/^unlink", 1)])
def test_kill_before_each_write_or_sync_loses_nothing_and_counts_nothing_twice(tmp_path, call, at_least):
    for nth in itertools.count(1):
        with contextlib.closing(bare_grader(tmp_path / str(nth))) as g:
            witness = Witness(g)
            killed = live_a_life(g, witness, call, nth)
            witness.note_ledger_file()
            if witness.submitted:
                assert_clean(g.state)
            g.start()
            witness.finish_and_verify()
            assert g.list("problems") == ["sum"]
        if not killed:
            break
    assert nth > at_least and len(witness.finished) == 2
