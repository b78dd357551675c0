"""The jury's decisions across a kill at each commit, and what fsck makes of a store that has lost one."""
import contextlib
import itertools
import os
import shutil
import signal
import sqlite3

import pytest

from contests import Hall, contest_files
from grader import AC, WA, Exited
from harness import gradefs
from https import NETWORK_ERRORS, Server
from queueing import assert_clean

# More than one slice takes.
RUNS = 110


def verdicts(hall):
    return hall.server.status()["verdicts"]


# Each decision, and how to see that it stands. Runs 1 and 2 are the foxes', and are not staged.
DECISIONS = [
    (lambda hall: hall.judy.decide("extend 10m\ndisqualify foxes"),
     lambda hall: "disqualify foxes" in hall.judy.read("decisions")),
    (lambda hall: hall.judy.write("runs/1/override", "AC by hand"), lambda hall: hall.judy.has("runs/1/override")),
    (lambda hall: hall.judy.write("runs/2/ignored", "twice"), lambda hall: hall.judy.has("runs/2/ignored")),
    (lambda hall: hall.ana.write("questions/new/A", "Why?"), lambda hall: hall.ana.has("questions/1/question")),
    (lambda hall: hall.judy.write("questions/1/answer", "So."), lambda hall: hall.ana.has("questions/1/answer")),
    (lambda hall: hall.judy.write("announcements", "Lunch"), lambda hall: "Lunch" in hall.ana.read("announcements")),
    (lambda hall: hall.judy.write("rejudges/fix/apply", ""), lambda hall: verdicts(hall)["AC"] > 0),
]


@pytest.fixture(name="prepared", scope="module")
def prepared_fixture(tmp_path_factory, certificates):
    """A stopped grader's state, in which a staged rejudge is ready to turn every WA of the owls into AC."""
    with Server(tmp_path_factory.mktemp("prepared"), certificates, problems=None) as server:
        hall = Hall(server)
        hall.install(contest_files())
        hall.judy.decide("start")
        for number in range(RUNS + 2):
            hall.judy.submit_for("foxes" if number < 2 else "owls", "A", name=f"{number}.json")
            hall.judge(WA)
        hall.judy.mkdir("rejudges/fix")
        hall.judy.write("rejudges/fix/select", "team=owls")
        for _ in range(RUNS):
            hall.judge(AC)
    return server.state


def live(server, steps, call, nth):
    """Is killed on entering the `nth` such system call on the database's log. Counts the acknowledged steps."""
    strace = ["strace", "-D", "-o", os.devnull, f"--trace={call}", f"--inject={call}:signal=KILL:when={nth}",
              f"--trace-path={server.state / 'gradefs.db-wal'}"]
    hall, acknowledged = Hall(server), 0
    with contextlib.suppress(Exited, *NETWORK_ERRORS):
        # The leak check cannot run under a tracer.
        server.start(strace, {"ASAN_OPTIONS": os.environ["ASAN_OPTIONS"] + ":detect_leaks=0"})
        for step in steps:
            step(hall)
            acknowledged += 1
        server.process.kill()
    assert server.process.wait(timeout=60) == -signal.SIGKILL
    server.process = None
    return acknowledged


def kill_at_each(prepared, folder, certificates, steps, call, stride=1):
    """Gives, for each life, the restarted grader and the number of acknowledged steps. The last has them all."""
    for nth in itertools.count(2, stride):
        with contextlib.closing(Server(folder / str(nth), certificates, problems=None, cgroups="off")) as server:
            shutil.copytree(prepared, server.state)
            acknowledged = live(server, steps, call, nth)
            assert_clean(server.state)
            yield Hall(server.start()), acknowledged
            server.kill()
        if acknowledged == len(steps):
            return


@pytest.mark.parametrize("call, stride", [("fdatasync", 1), pytest.param("pwrite64", 23, marks=pytest.mark.opt_in)])
def test_kill_loses_no_acknowledged_decision_and_applies_a_rejudge_whole_or_not_at_all(prepared, tmp_path, certificates,
                                                                                       call, stride):
    finished_at_start = 0
    for hall, acknowledged in kill_at_each(prepared, tmp_path, certificates, [do for do, _ in DECISIONS], call, stride):
        stands = [holds(hall) for _, holds in DECISIONS]
        assert all(stands[:acknowledged]) and not any(stands[acknowledged + 1:])
        assert len(hall.judy.read("decisions").splitlines()) == (3 if stands[0] else 1)
        found = verdicts(hall)["AC"], hall.judy.read("rejudges/fix/state"), dict(hall.ana.ranking())["owls"]
        assert found == ((RUNS, "applied\n", 1) if stands[-1] else (0, f"ready runs={RUNS} judged={RUNS}\n", 0))
        finished_at_start += "cut short" in hall.server.log.read_text()
    assert finished_at_start


def test_kill_discards_and_selects_whole_or_not_at_all(prepared, tmp_path, certificates):
    steps = [lambda hall: hall.judy.remove("rejudges/fix"), lambda hall: hall.judy.mkdir("rejudges/new"),
             lambda hall: hall.judy.write("rejudges/new/select", "verdict=WA")]
    stages = [({"fix/"}, 0), (set(), 0), ({"new/"}, 0), ({"new/"}, RUNS + 2)]
    for hall, acknowledged in kill_at_each(prepared, tmp_path, certificates, steps, "fdatasync", stride=5):
        found = set(hall.judy.list("rejudges")), hall.server.status()["queue"]["run_queue_length"]
        assert found in stages[acknowledged:acknowledged + 2] and verdicts(hall)["AC"] == 0
        assert_clean(hall.server.state)


@pytest.fixture(name="decided", scope="module")
def decided_fixture(prepared, tmp_path_factory, certificates):
    """The same, with every decision but the last."""
    server = Server(tmp_path_factory.mktemp("decided"), certificates, problems=None)
    shutil.copytree(prepared, server.state)
    with server:
        hall = Hall(server)
        for do, _ in DECISIONS[:-1]:
            do(hall)
    return server.state


@pytest.mark.parametrize("damage, fault", [
    ("UPDATE contests SET digest = 'other'", "The contest cup is not as"),
    ("DELETE FROM contest_decisions WHERE id = 3", "Decision 3 of the contest cup"),
    ("UPDATE contest_decisions SET line = 'extend 1h' WHERE id = 2", "Decision 2 of the contest cup"),
    ("UPDATE rulings SET verdict = 'WA' WHERE run_id = 1", "runs/1/override"),
    ("DELETE FROM rulings WHERE run_id = 2", "runs/2/ignored"),
    ("INSERT INTO rulings VALUES (5, 'ignored', NULL, NULL, 'why', 'judy', 0)", "runs/5/ignored"),
    ("UPDATE messages SET to_team = NULL WHERE id = 2", "Message 2 of the contest cup"),
    ("DELETE FROM messages WHERE id = 3", "Message 3 of the contest cup"),
    ("UPDATE stagings SET applied = 1", "The rejudge fix"),
    ("DELETE FROM staged_runs WHERE run_id = 7", "Run 7 is not staged"),
    ("UPDATE staged_runs SET state = 1 WHERE run_id = 7", "Run 7 is staged, but neither"),
    ("UPDATE history SET verdict = 'WA' WHERE run_id = 7", "The staged result of run 7"),
    ("UPDATE history SET details = '{}' WHERE run_id = 7", "The staged result of run 7 does not match"),
])
def test_fsck_names_a_decision_that_the_store_has_lost_or_changed(decided, tmp_path, damage, fault):
    shutil.copytree(decided, tmp_path / "state")
    with contextlib.closing(sqlite3.connect(tmp_path / "state/gradefs.db", isolation_level=None)) as db:
        assert db.execute(damage).rowcount == 1
    assert fault in gradefs("fsck", tmp_path / "state", status=1).stdout
