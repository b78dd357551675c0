"""The daemon is killed: at random moments under load, and before each of its writes and syncs. Or those fail."""
import contextlib
import itertools
import os
import random
import shutil
import signal
import time

import pytest

from grader import Exited
from harness import eventually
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


def live_a_life(witness, call, nth, files):
    """A start, a source, a project, a result, a rejudge and a stop, killed on entering the `nth` such system call on
    those files of the state folder. Returns whether it came to that."""
    g = witness.g
    strace = ["strace", "-D", "-o", os.devnull, f"--trace={call}", f"--inject={call}:signal=KILL:when={nth}",
              *(f"--trace-path={g.state / name}" for name in files)]
    # The leak check cannot run under a tracer.
    env = {"ASAN_OPTIONS": os.environ["ASAN_OPTIONS"] + ":detect_leaks=0"}
    with contextlib.suppress(OSError, Exited):
        g.start(strace, env)
        for step in (witness.submit, witness.submit, witness.grade, witness.read, witness.rejudge):
            step()
        g.process.terminate()
    status = g.process.wait(timeout=60)
    g.process = None
    assert status == -signal.SIGKILL or status == 0 and witness.rejudged, g.log.read_text()
    return status != 0


def kill_at_each(call, files, folder, state=None):
    """Every life begins with a copy of `state`, or with none. Returns how many were cut short."""
    for nth in itertools.count(1):
        with contextlib.closing(bare_grader(folder / str(nth))) as g:
            if state:
                shutil.copytree(state, g.state)
            witness = Witness(g)
            if not live_a_life(witness, call, nth, files):
                return nth - 1
            witness.note_ledger_file()
            g.start()
            witness.finish_and_verify()
            assert g.list("problems") == ["sum"]
            g.kill()


# A commit is some writes to the database's log, its sync, and one write to the ledger's file.
def test_kill_before_each_write_to_the_log_loses_nothing_and_counts_nothing_twice(tmp_path):
    with bare_grader(tmp_path / "first") as first:
        pass
    assert kill_at_each("pwrite64", ["gradefs.db-wal"], tmp_path, first.state) >= 30


@pytest.mark.parametrize("call, at_least", [("fdatasync", 10), ("fsync", 2), ("write", 4), ("ftruncate", 1),
                                            ("/^unlink", 1)])
def test_kill_before_each_other_step_from_the_first_start_on_does_no_harm_either(tmp_path, call, at_least):
    files = ["", "gradefs.db", "gradefs.db-journal", "gradefs.db-wal", "ledger.jsonl"]
    assert kill_at_each(call, files, tmp_path) >= at_least


def test_ledger_that_cannot_be_synced_is_reported_for_as_long_as_it_lasts(tmp_path):
    with contextlib.closing(bare_grader(tmp_path)) as g:
        g.start(["strace", "-D", "-o", os.devnull, "--trace=fdatasync", "--inject=fdatasync:error=EIO:when=2+",
                 f"--trace-path={g.state / 'ledger.jsonl'}"],
                {"ASAN_OPTIONS": os.environ["ASAN_OPTIONS"] + ":detect_leaks=0"})
        assert "Cannot sync" in eventually(lambda: g.status()["store_error"])
        g.submit("sum.py", "pass")
        assert "Cannot sync" in g.status()["store_error"] and g.log.read_text().count("Cannot sync") == 1
