"""The state folder: what fsck finds in it, how a start mends its ledger, and backups."""
import contextlib
import errno
import json
import os
import shutil
import sqlite3

import pytest

from grader import WA, Grader
from harness import gradefs
from queueing import assert_clean, finish_all, grade, refused, rejudge
from witness import Witness, bare_grader, source_of

LINES = 9


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """The ledger: 1 the problem; 2, 3 run 1; 4, 5 run 2; 6, 7 its rejudge; 8 a refusal; 9 run 3, which waits."""
    with bare_grader(tmp_path_factory.mktemp("original")) as g:
        g.submit("sum.a.py", "pass")
        claim = g.claim()
        (claim / "logs.txt").write_text("a log")
        g.finish(claim)
        grade(g, "sum.b.py", WA)
        rejudge(g, 2)
        g.finish(g.claim())
        with refused(errno.EPERM):
            g.submit("none.py", "pass")
        g.submit("sum.c.py", "pass")
    return g.state


@pytest.fixture
def state(original, tmp_path):
    return shutil.copytree(original, tmp_path / "state")


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def faults(state):
    *found, summary = gradefs("fsck", state, status=1).stdout.splitlines()
    assert summary.startswith("damaged: faults=")
    return found


def execute(state, script):
    with contextlib.closing(sqlite3.connect(state / "gradefs.db")) as db:
        db.executescript(script)


def edit_lines(state, edit):
    lines = (state / "ledger.jsonl").read_bytes().splitlines(keepends=True)
    (state / "ledger.jsonl").write_bytes(b"".join(edit(lines)))


def altered(lines, *numbers):
    return [line.replace(b'"time":"2', b'"time":"1') if i in numbers else line for i, line in enumerate(lines, 1)]


def alter_in_database(state, number):
    execute(state, f"""UPDATE ledger SET line = replace(line, '"time":"2', '"time":"1') WHERE seq = {number}""")


def test_fsck_counts_what_it_checked_and_changes_nothing(state):
    before = contents(state)
    assert gradefs("fsck", state).stdout == f"clean: runs=3 lines={LINES} blobs=7 versions=1\n"
    assert contents(state) == before


@pytest.mark.parametrize("number", range(1, LINES + 1))
def test_fsck_names_the_first_altered_line(state, original, number):
    edit_lines(state, lambda lines: altered(lines, number, number + 2))
    assert faults(state) == [f"Line {number} of ledger.jsonl was altered: it is not what the database recorded."]
    if number < LINES:
        alter_in_database(state, number)
        assert faults(state)[0].startswith(f"Line {number} of the ledger was altered")
        shutil.copy(original / "ledger.jsonl", state)
        assert faults(state)[0] == f"Line {number} of the ledger was altered in the database."


@pytest.mark.parametrize("edit, fault", [
    (lambda lines: lines[:3] + lines[4:], "Line 4 of ledger.jsonl was altered"),
    (lambda lines: lines[:3] + lines[2:], "Line 4 of ledger.jsonl was altered"),
    (lambda lines: [lines[0], lines[2], lines[1], *lines[3:]], "Line 2 of ledger.jsonl was altered"),
    (lambda lines: [line.replace(b"\n", b"\r\n") for line in lines], "Line 1 of ledger.jsonl was altered"),
    (lambda lines: lines[:5] + [bytes(len(lines[5]))] + lines[6:], "Line 6 of ledger.jsonl was altered"),
    (lambda lines: lines[:5] + [lines[5][:20]], "Line 6 of ledger.jsonl is missing or cut short"),
    (lambda lines: [], "Line 1 of ledger.jsonl is missing or cut short"),
    (lambda lines: lines + lines[-1:], "Line 10 of ledger.jsonl is not in the database"),
], ids=["removed", "repeated", "swapped", "crlf", "zeroed", "cut", "emptied", "added"])
def test_fsck_finds_damage_to_the_ledgers_file(state, edit, fault):
    edit_lines(state, edit)
    [found] = faults(state)
    assert found.startswith(fault)


DAMAGE = {
    "DELETE FROM ledger WHERE seq = 8": "Line 8 of the ledger is missing from the database",
    "DELETE FROM ledger WHERE seq = 9": "Line 9 of the ledger is missing from the database",
    "UPDATE ledger SET line = 'no JSON' WHERE seq = 8": "Line 8 of the ledger was altered in the database",
    "UPDATE ledger SET start = start + 1 WHERE seq = 8": "Line 8 of the ledger was altered in the database",
    "UPDATE runs SET source = x'00' WHERE id = 2": "runs/2/source does not match its SHA-256",
    "UPDATE results SET details = x'00' WHERE run_id = 1": "runs/1/details.json does not match its SHA-256",
    "UPDATE history SET details = x'00'": "runs/2/history/1/details.json does not match its SHA-256",
    "UPDATE artifacts SET data = x'00'": "logs.txt of result 1 of run 1 does not match its SHA-256",
    "UPDATE runs SET name = 'sum.x.py' WHERE id = 1": "Line 2 of the ledger is about run 1, which the database",
    "UPDATE runs SET sha256 = '' WHERE id = 1": "Run 1 does not have exactly one line that submits its source",
    "UPDATE runs SET problem = 'mean' WHERE id = 2": "Run 2 is not for the problem version that line 6",
    "DELETE FROM unfinished": "Run 3 is lost",
    "UPDATE unfinished SET run_id = 1": "Run 1 is queued, but the ledger has its result",
    "UPDATE unfinished SET run_id = 4": "Run 4 is queued, but does not exist",
    "DELETE FROM ledger WHERE seq = 6": "Line 7 of the ledger gives run 2 a second result without a rejudge",
    "UPDATE ledger SET line = json_set(line, '$.attempt', 1) WHERE seq = 7": "Line 7 of the ledger repeats an attempt",
    "UPDATE results SET verdict = 'WA' WHERE run_id = 1": "Result 1 of run 1 is missing, or is not what line 3",
    "UPDATE results SET score = '1/2' WHERE run_id = 2": "Result 2 of run 2 is missing, or is not what line 7",
    "DELETE FROM history": "Result 1 of run 2 is missing, or is not what line 5",
    "UPDATE results SET run_id = 3 WHERE run_id = 1": "Result 1 of run 3 is not in the ledger",
    "UPDATE history SET serial = 2; UPDATE results SET serial = 1": "Run 2 shows an earlier result as its newest",
    "UPDATE artifacts SET serial = 5": "logs.txt belongs to result 5 of run 1, which does not exist",
    "UPDATE names SET run_id = 2 WHERE run_id = 1": "The name sum.a.py points to run 2",
    "DELETE FROM names WHERE run_id = 1": "The name sum.a.py of run 1 points to no run",
    "DELETE FROM problems": "The problem sum is not at the version that the ledger last installed",
    "UPDATE counters SET value = 3 WHERE name = 'verdict_AC'": "The total for AC is 3, but 2 runs have that verdict",
    "UPDATE unfinished SET level = 9": "Run 3 is lost",
}


@pytest.mark.parametrize("script", DAMAGE)
def test_fsck_finds_damage_to_the_databases_rows(state, script):
    execute(state, script)
    assert DAMAGE[script] in "\n".join(faults(state))


def test_fsck_finds_any_page_of_the_database_overwritten_and_any_cut(state):
    database = (state / "gradefs.db").read_bytes()
    for at in range(0, len(database), 4096):
        for damaged in (database[:at] + b"\xa5" * 4096 + database[at + 4096:], database[:at]):
            (state / "gradefs.db").write_bytes(damaged)
            assert faults(state)


def test_fsck_finds_a_problem_altered_or_missing(state):
    [version] = (state / "problems").glob("[0-9a-f]*")
    (version / "cases/small.out").write_text("0\n")
    assert faults(state) == [f"{version} was altered: its files do not hash to its name."]
    shutil.rmtree(version)
    assert faults(state) == [f"{version}, a version of the problem sum, is missing."]


def test_fsck_and_backup_refuse_what_is_not_a_state_of_this_version(state, tmp_path):
    execute(state, "PRAGMA user_version = 1000")
    for command, *rest in (["fsck"], ["backup", tmp_path / "backup"]):
        assert "not a state folder" in gradefs(command, tmp_path, *rest, status=3).stderr
        assert "newer gradefs" in gradefs(command, state, *rest, status=4).stderr
    assert os.listdir(tmp_path) == ["state"]


def server(state):
    return Grader(state.parent, mount=False, problems=None, runners=0, cgroups="off", state=state)


def leave_unsynced(state, first):
    """As after a crash, when the lines from `first` on had not been synced."""
    execute(state, f"UPDATE counters SET value = iif(name = 'ledger_synced', {first - 1}, 0)"
                   " WHERE name GLOB 'ledger_*'")


@pytest.mark.parametrize("kept", [None, 0, 1, 1000, -1], ids=["removed", "emptied", "a byte", "some", "nearly all"])
def test_start_appends_what_the_ledgers_file_lacks(state, original, kept):
    whole = (original / "ledger.jsonl").read_bytes()
    (state / "ledger.jsonl").unlink()
    if kept is not None:
        (state / "ledger.jsonl").write_bytes(whole[:kept])
    with server(state):
        assert (state / "ledger.jsonl").read_bytes() == whole and not list(state.glob("*.tail-*"))
    assert_clean(state)


@pytest.mark.parametrize("tail", [bytes(700), b'{"seq":7,"ti' + bytes(4096), b"rubbish\n"],
                         ids=["zeros", "torn", "other"])
def test_start_saves_aside_an_unsynced_tail_that_does_not_match(state, original, tail):
    leave_unsynced(state, 7)
    edit_lines(state, lambda lines: lines[:6] + [tail])
    gradefs("fsck", state, status=0 if tail.endswith(b"\0") else 1)
    with server(state) as g:
        [aside] = state.glob("ledger.jsonl.tail-*")
        assert aside.read_bytes() == tail and aside.name in g.log.read_text()
        assert (state / "ledger.jsonl").read_bytes() == (original / "ledger.jsonl").read_bytes()
    assert_clean(state)


@pytest.mark.parametrize("crashed", [False, True])
def test_start_stops_at_an_altered_line_until_the_file_is_moved_away(state, original, crashed):
    if crashed:
        leave_unsynced(state, 7)
    edit_lines(state, lambda lines: altered(lines, 6))
    evidence = (state / "ledger.jsonl").read_bytes()
    for _ in range(2):
        assert "Line 6 of" in gradefs(*server(state).arguments, status=3).stderr
    assert (state / "ledger.jsonl").rename(state.parent / "evidence").read_bytes() == evidence
    with server(state):
        assert (state / "ledger.jsonl").read_bytes() == (original / "ledger.jsonl").read_bytes()


def test_start_refuses_a_ledger_whose_database_is_gone(state):
    (state / "gradefs.db").unlink()
    before = (state / "ledger.jsonl").read_bytes()
    for _ in range(2):
        assert "backup" in gradefs(*server(state).arguments, status=3, timeout=20).stderr
    assert (state / "ledger.jsonl").read_bytes() == before


def test_second_daemon_on_a_state_is_refused(state):
    with server(state) as g:
        assert "Another gradefs is using" in gradefs(*g.arguments, status=None).stderr
        assert (state / "lock").read_text() == f"{g.process.pid}\n"


def test_backups_under_load_hold_all_that_was_acknowledged_and_can_be_served(tmp_path):
    with bare_grader(tmp_path / "live") as g:
        witness, promised = Witness(g), {}
        with witness.busy():
            for backup in (tmp_path / "backups" / str(i) for i in range(4)):
                promised[backup] = set(witness.submitted), set(witness.finished)
                gradefs("backup", g.state, backup)
                assert_clean(g.state)
        g.start()
        witness.finish_and_verify()
    for backup, (names, results) in promised.items():
        assert_clean(backup)
        ledger = (backup / "ledger.jsonl").read_bytes()
        assert (g.state / "ledger.jsonl").read_bytes().startswith(ledger) and backup.stat().st_mode & 0o077 == 0
        lines = [json.loads(line) for line in ledger.splitlines()]
        assert names <= {line["name"] for line in lines}
        assert results <= {(line["run_id"], line.get("attempt")) for line in lines}
    with Grader(tmp_path / "restored", state=backup, problems=None, runners=0) as restored:
        assert restored.read("runs/1/source") == source_of("sum.0.py") and restored.read("problems/sum/cases/small.in")
        restored.submit("sum.new.py", "pass")
        finish_all(restored)
        assert restored.status()["verdicts"]["PA"] and restored.wait("sum.new.py").startswith("AC 1 ")
    assert_clean(backup)


def test_backup_replaces_nothing(state, tmp_path):
    gradefs("backup", state, tmp_path / "backup")
    before = contents(tmp_path)
    for taken in (tmp_path / "backup", state, state / "lock"):
        assert "exists already" in gradefs("backup", state, taken, status=3).stderr
    assert contents(tmp_path) == before
