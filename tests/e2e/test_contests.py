"""Installing and running contests and homework."""
import csv
import errno
import json
import os
import random
import signal
import sqlite3
import time
from contextlib import closing

import pytest

from contests import FIVE_HOURS, PEOPLE, Hall, Person, Refused, ago, contest_files, result, zipped
from grader import AC, WA, Grader
from harness import ROOT, eventually, gradefs, write_tree
from https import Server, certificates_fixture, server_fixture  # noqa: F401
from queueing import assert_clean, refused


@pytest.fixture(name="hall")
def hall_fixture(server):
    return Hall(server)


def started(terms=FIVE_HOURS, **since):
    return f"start_time: {ago(**since)}\n{terms}"


def marks(staff):
    return {row["id"]: row for row in csv.DictReader(staff.read("marks.csv").lstrip("\ufeff").splitlines())}


def test_example_runs_on_a_mount_from_upload_to_final(mounted, tmp_path):
    g = mounted()
    example = ROOT / "examples/contest"
    files = {str(path.relative_to(example)): path.read_bytes() for path in example.rglob("*") if path.is_file()}
    (g / "contests/cup.zip").write_bytes(zipped(files, wrapper="practice/"))
    assert g.wait("cup.zip").startswith("INSTALLED ")
    assert g.list("contests") == ["cup"] and g.read("contests/cup/state").startswith("pending ")
    assert sorted(g.list("contests/cup/problems/A")) == ["problem.json", "samples", "statement", "version"]
    assert "cases" in g.list("contests/cup/problems/A/version")

    source = files["problems/double/submissions/accepted/double.py"]
    write_tree(tmp_path, {"A.py": source, "B/main.py": "print()"})
    said = gradefs("submit", g / "contests/cup", tmp_path / "A.py", tmp_path / "B", "--wait").stdout
    assert "A.py: AC 1 " in said and "B: WA 0 " in said
    with refused(errno.EEXIST, errno.EBUSY, errno.EINVAL):
        (g / "contests/cup/control").write_text("end\n")
    assert "has not started" in g.read("contests/cup/rejected")
    (g / "contests/cup/control").write_text("start\n")
    request = {"problem": "A", "language": "py3", "source": source.decode(), "user": "herons"}
    (g / "contests/cup/queue/new/herons.json").write_text(json.dumps(request))
    assert g.read("contests/cup/wait/herons.json").startswith("AC 1 ")
    assert g.read("contests/cup/scoreboard.csv").splitlines()[1].startswith("1,herons,The Herons,1,")
    (g / "contests/cup/control").write_text("end\nfinalize\n")
    assert g.read("contests/cup/until/ended").startswith("final ")
    assert json.loads(g.read("contests/cup/event-feed.ndjson").splitlines()[-1])["data"]["end_of_updates"]
    assert [line["decision"] for line in g.ledger("decision")] == ["start", "end", "finalize"]
    assert_clean(g.state)


def test_team_can_read_and_submit_only_in_its_time(hall):
    hall.install(contest_files())
    assert hall.ana.list("problems") == [] and hall.ana.json("contest.json")["problems"] == []
    with pytest.raises(Refused, match="has not started"):
        hall.ana.submit("nothing.py")
    hall.judy.decide("start")
    assert hall.ana.read("problems/a/statement/en.md") == "Statement of echo\n"
    run = hall.ana.submit("A.py")
    hall.judge()
    assert hall.abe.read("wait/A.py") == f"AC 1 points=1/1 run={run}\n"
    hall.judy.decide("end\nextend 10m foxes")
    assert (hall.ana.state(), hall.fay.state()) == ("ended", "running")
    with pytest.raises(Refused, match="closed at"):
        hall.ana.submit("A.py")
    assert hall.ana.read("verdicts/A.py").startswith("AC") and hall.fay.submit("echo.py")
    with pytest.raises(Refused, match="in no team"):
        hall.owlsfan.submit("A.py")


def test_clock_goes_on_while_the_grader_is_down_and_wakes_its_readers(hall):
    hall.install(contest_files(f"start_time: {ago(seconds=-1.5)}\nduration: 1s\n"))
    assert hall.ana.read("until/running").split()[0] in ("running", "ended")
    hall.restart(lambda: (hall.server.kill(), time.sleep(1)))
    assert hall.ana.state() == "ended"


def test_contests_problems_cannot_be_reached_from_the_top(hall):
    hall.install(contest_files())
    ana = hall.at_top("ana")
    assert not [name for name in ana.list("problems") if "echo" in name or "cup" in name]
    for problem in ("echo", "cup/echo", "CUP/ECHO"):
        with pytest.raises(Refused, match="There is no problem") as refusal:
            ana.submit("x.json", json.dumps({"problem": problem, "language": "py3", "source": "1", "contest": "cup"}))
        assert "other" not in refusal.value.reason
    hall.judy.decide("start")
    ana.submit("x.json", json.dumps({"problem": "sum", "language": "py3", "source": "1", "contest": "cup"}))
    hall.ana.submit("A.py")
    assert len(hall.judy.list("runs")) == 1
    assert hall.at_top("admin").list("wait") == ["ana/"] and hall.judy.list("wait") == ["owls/"]


@pytest.mark.parametrize("feedback, kind, line, shown", [
    ("verdict", "pass-fail", "WA 0 points=0/1 run=1", []),
    ("verdict", "score", "PA 0.5 points=0.5/1 run=1", []),
    ("groups", "score", "PA 0.5 points=0.5/1 run=1", ["easy"]),
    ("full", "score", "PA 0.5 points=0.5/1 time=0.777 memory=424242 run=1", ["easy", "hiddenname", "0.777"]),
])
def test_feedback_level_bounds_what_a_team_learns(hall, feedback, kind, line, shown):
    hall.install(contest_files(started(f"duration: 1h\nfeedback: {feedback}\nscoreboard_type: {kind}\n")))
    hall.ana.submit("A.py")
    hall.judge(result(True, False))
    assert hall.ana.read("wait/A.py") == hall.at_top("ana").read("runs/1/verdict") == line + "\n"
    for path in ("results/A.py", "runs/1/report.txt"):
        text = hall.ana.read(path)
        assert [word for word in ("easy", "hiddenname", "0.777") if word in text] == shown
        assert ("PA" in text) == (kind == "score")
    assert "hiddenname" in hall.judy.read("runs/1/details.json")


def test_limits_say_when_to_try_again(hall):
    hall.install(contest_files(started("duration: 1h\nlanguages: [py]\nmax_submissions: 2\nmax_pending: 1\n")))
    with pytest.raises(Refused, match="does not allow the language"):
        hall.ana.submit("A.c")
    first = hall.ana.submit("A.py")
    assert hall.ana.submit("A.py") == first
    with pytest.raises(Refused, match="Try again when one has a verdict"):
        hall.abe.submit("B.py")
    hall.judge(WA)
    hall.abe.submit("A.py", "# again")
    hall.judge(WA)
    with pytest.raises(Refused, match="used all 2"):
        hall.ana.submit("A.py", "# once more")
    hall.install(contest_files(started("duration: 1h\nmin_interval: 1m\n", minutes=1)))
    with pytest.raises(Refused, match=r"Try again in \d+s, at 2"):
        hall.ana.submit("A.py", "# once more")


@pytest.mark.parametrize("members, reason", [
    ({"user": "foxes"}, "cannot set"), ({"submitted_at": ago(minutes=1)}, "cannot set"),
    ({"problem": None, "input": {}}, "no inline problem"), ({"contest": "other"}, "another contest")])
def test_team_cannot_choose_its_own_terms(hall, members, reason):
    hall.install(contest_files(started(hours=1)))
    with pytest.raises(Refused, match=reason):
        hall.ana.submit("x.json", json.dumps({"problem": "A", "language": "py3", "source": "pass", **members}))


def test_staff_submit_for_a_team_and_their_own_tries_count_for_nothing(hall):
    hall.install(contest_files(started(hours=1), more={"problems/echo/settings.json": '{"Slow": true}'}))
    hall.judy.submit("A.py")
    run = hall.judy.submit_for("fay", "A", ago(minutes=29.5))
    for team, at, reason in [("bats", None, "no team"), ("owls", ago(hours=-1), "future"),
                             ("owls", "2026-01-01T10:00:00", "zone"), ("owls", ago(hours=2), "not started")]:
        with pytest.raises(Refused, match=reason):
            hall.judy.submit_for(team, "A", at)
    hall.judge()
    hall.judge()
    assert hall.ana.ranking() == [("foxes", 1), ("owls", 0)] and hall.fay.list("runs") == [f"{run}/"]
    assert hall.ana.json("scoreboard.json")["rows"][0]["score"]["total_time"].startswith("0:30:00")
    lines = [line for line in hall.server.ledger_file() if line["event"] == "submitted"]
    assert [(line["by"], line["priority"]) for line in lines] == [("judy", "normal")] * 2


def test_best_subtasks_add_up_also_after_a_restart(hall):
    hall.install(contest_files(started("duration: 1h\nscoreboard_type: score\n")))
    for easy in (True, False):
        hall.ana.submit("A.py", f"# {easy}")
        hall.judge(result(easy, not easy))
    assert hall.fay.ranking() == [("owls", 1), ("foxes", 0)]
    hall.restart(hall.server.kill)
    assert hall.fay.ranking() == [("owls", 1), ("foxes", 0)]
    hall.at_top("admin").write("queue/rejudge", "problem=cup/echo\n")
    assert hall.ana.json("score.json")["problems"][0]["pending"] == 2
    hall.judge(result(True, False))
    hall.judge(result(True, False))
    assert hall.fay.ranking() == [("owls", 0.5), ("foxes", 0)]


def test_homework_marks_the_last_run_less_its_lateness(hall):
    terms = f"due: {ago(hours=30)}\nlate_penalty: 10%/day\ncounts: last\n"
    hall.install(contest_files(terms, people=None, main="homework.yaml"))
    for name, verdict in (("A.good.py", AC), ("A.bad.py", WA), ("A.good.py", AC)):
        hall.ana.submit(name)
        hall.judge(verdict)
    assert marks(hall.admin)["ana"]["total"] == "0.80" and hall.ana.json("score.json")["points"] == 0.8
    hall.admin.decide("extend 1d ana")
    assert marks(hall.admin)["ana"]["total"] == "0.90"
    assert not [path for path in ("marks.csv", "scoreboard.txt", "public/scoreboard.txt") if hall.ana.has(path)]


def test_decision_for_a_name_that_nobody_has_used_shows_in_the_marks(hall):
    hall.install(contest_files(f"due: {ago(hours=3)}\nlate_penalty: 10%/day\n", people=None, main="homework.yaml"))
    hall.ana.submit("A.py")
    hall.judge()
    hall.admin.decide("extend 1d anna\nextend 1d boris\ndisqualify zed")
    assert {name: (row["total"], row["note"]) for name, row in marks(hall.admin).items()} == {
        "ana": ("0.90", "Check the name anna, which was given more time and has no work."),
        "anna": ("", "Was given more time, but nothing is handed in under this name. Did you mean ana?"),
        "boris": ("", "Was given more time, but nothing is handed in under this name."),
        "zed": ("", "Was disqualified, but nothing is handed in under this name.")}
    hall.admin.decide("extend -1d anna\nextend 1d ana\nrequalify zed")
    hall.boris.submit("A.py")
    hall.judge()
    assert {name: (row["total"], row["note"]) for name, row in marks(hall.admin).items()} == {
        "ana": ("1.00", ""), "boris": ("1.00", "")}


def test_rejudging_a_contests_problem_from_the_top_asks_for_the_contest(hall):
    hall.install(contest_files(started()))
    with pytest.raises(Refused, match="as in contest=cup problem=A"):
        hall.at_top("admin").write("queue/rejudge", "problem=A")


@pytest.mark.parametrize("files, reason", [
    (contest_files("start_time: 2030-01-01T10:00:00\nduration: 1h\n"), "contest.yaml.*zone"),
    (contest_files("duration: 1h\nscoreboard_freeze_duration: 2h\n"), "contest.yaml.*freeze"),
    (contest_files("duration: 1h\nlanguages: [cobol]\n"), "contest.yaml.*cobol"),
    (contest_files(people=PEOPLE + "ana,Ana,foxes,team\n"), "people.csv.*ana"),
    (contest_files(more={"problems.yaml": "- id: echo\n- id: other\n- id: absent\n"}), "absent"),
    (contest_files(more={"problems/other/cases/lone.out": "1"}), "problems/other.*lone"),
    (contest_files(more={"problems.yaml": "- {id: echo, time_limit: 2000}\n- id: other\n"}), "problems.yaml.*seconds"),
    (contest_files("points: {echo: 4}\n", main="homework.yaml"), '"other" has none.*homework.yaml'),
], ids=["zone", "freeze", "language", "twice", "absent", "package", "limit", "points"])
def test_bad_folder_is_refused_whole_and_the_contest_goes_on(hall, files, reason):
    hall.install(contest_files(started(), people=PEOPLE + "hal,Hal,herons,team\n"))
    before = hall.judy.read("problems/A/version/cases/easy.hiddenname.in")
    with pytest.raises(Refused, match=reason):
        hall.install({**files, "problems/echo/cases/easy.hiddenname.in": "changed\n"})
    assert hall.at_top("admin").read("wait/cup.zip").startswith("REJECTED cup: ")
    assert hall.hal.submit("A.py") and hall.judy.read("problems/A/version/cases/easy.hiddenname.in") == before


def test_team_is_in_its_members_groups_and_a_list_under_another_name_is_warned_of(hall):
    people = "id,name,team,group\nana,Ana,owls,\nabe,Abe,owls,x\nal,Al,owls,y\nfay,Fay,,x\nada,Ada,owls,x\n"
    assert "If students.csv lists" in hall.install(contest_files(people=None, more={"students.csv": people}))
    assert hall.install(contest_files(people=people, more={"old.csv": ""})) == ""
    assert {team["id"]: team["group_ids"] for team in hall.admin.json("clics/teams.json")} == {
        "owls": ["x", "y"], "fay": ["x"]}


def test_limits_in_the_list_of_problems_hold_over_the_package(hall):
    listed = "- {id: echo, time_limit: 2.5, memory_limit: 100, output_limit: 3}\n- id: other\n"
    hall.install(contest_files(more={"problems.yaml": listed}))
    hall.restart()
    limits = hall.judy.json("problems/A/problem.json")
    assert (limits["time_limit"], limits["memory_limit"], limits["output_limit"]) == (2.5, 100 << 20, 3 << 20)
    assert hall.judy.json("problems/B/problem.json")["time_limit"] == 1


def test_installing_again_keeps_runs_and_warns_of_what_it_changes(hall):
    terms = started(hours=1)
    hall.install(contest_files(terms))
    hall.install(contest_files(terms), name="second")
    hall.fay.submit("A.py")
    hall.judge()
    assert hall.install(contest_files(terms, more={"problems/echo/statements/en.md": "Mended"})) == ""
    assert hall.ana.read("problems/A/statement/en.md") == "Mended"
    assert "problem=cup/echo" in hall.install(contest_files(terms, more={"problems/echo/cases/x.in": "",
                                                                         "problems/echo/cases/x.out": ""}))
    assert "no longer count: 1" in hall.install(contest_files(terms, people="id,name\nana,Ana\n"))
    hall.install(contest_files(terms))
    assert hall.ana.ranking() == [("foxes", 1), ("owls", 0)]
    assert hall.at_top("ana").inside("second").ranking() == [("foxes", 0), ("owls", 0)]
    with pytest.raises(Refused, match="letter case"):
        hall.install(contest_files(), name="CUP")


@pytest.mark.parametrize("mended", ["duration: 9h\nscoreboard_freeze_duration: 1h\n", "duration: 5h\n"])
def test_installing_again_does_not_lift_a_freeze(hall, mended):
    start = started("", hours=4.5)
    hall.install(contest_files(start + FIVE_HOURS))
    hall.fay.submit("A.py")
    hall.judge()
    assert "the freeze had begun" in hall.install(contest_files(start + mended))
    hall.restart()
    assert hall.ana.state() == "frozen" and hall.ana.ranking() == [("foxes", 0), ("owls", 0)]
    hall.judy.decide("undo freeze")
    assert hall.ana.state() == "running" and hall.ana.ranking() == [("foxes", 1), ("owls", 0)]


def test_each_decision_can_be_undone_and_a_bad_line_changes_nothing(hall):
    hall.install(contest_files())
    for lines, reason in [("start\nstrat", "not a decision"), ("start\nthaw", "not ended"),
                          ("undo start", 'no "start"'), ("undo extend", "undo takes"),
                          ("disqualify bats", "no team")]:
        with pytest.raises(Refused, match=reason):
            hall.judy.decide(lines)
    with pytest.raises(Refused, match="may not use"):
        hall.ana.decide("start")
    assert hall.judy.read("decisions") == ""
    hall.judy.decide("\ufeffSTART\r\n\r\nfreeze\r")
    hall.ana.submit("A.py")
    hall.judy.decide("end")
    with pytest.raises(Refused, match="not judged yet"):
        hall.judy.decide("finalize")
    hall.judge()
    hall.judy.decide("thaw\nfinalize")
    with pytest.raises(Refused, match='"undo thaw" first'):
        hall.judy.decide("undo end")
    for word, state in [("finalize", "thawed"), ("thaw", "ended"), ("end", "frozen"), ("freeze", "running"),
                        ("start", "pending")]:
        hall.judy.decide(f"undo {word}")
        assert hall.ana.state() == state
    hall.judy.decide("start")
    hall.restart(hall.server.kill)
    assert hall.ana.state() == "running" and hall.ana.ranking() == [("foxes", 0), ("owls", 0)]
    assert {line["by"] for line in hall.server.ledger_file() if line["event"] == "decision"} == {"judy"}


@pytest.mark.parametrize("crowd", [0, 500], ids=["small", "made-on-a-thread"])
def test_feed_can_be_followed_and_is_silent_about_frozen_results(hall, crowd):
    hall.install(contest_files(started(hours=4.5), people=PEOPLE + "".join(f"p{n},P,,team\n" for n in range(crowd))))
    follower = Person(hall.server.client("fay", "submitter")).inside("cup")

    def follow(lines):
        follower.client.send("GET", f"{follower.top}feed/{lines[-1]['token']}")
        return lambda: [json.loads(line) for line in follower.client.reply().body.splitlines()]

    def of_runs(lines):
        return [(line["type"], line["id"]) for line in lines if line["type"] in ("submissions", "judgements")]

    more = follow([json.loads(line) for line in follower.read("event-feed.ndjson").splitlines()])
    hall.ana.submit("A.py")
    lines = more()
    assert of_runs(lines) == [("submissions", "1")]
    more = follow(lines)
    hall.judge()
    hall.ana.submit("B.py")
    lines = more()
    assert of_runs(lines) == [("submissions", "2")]
    more = follow(lines)
    hall.judy.decide("end\nthaw")
    assert ("judgements", "1") in of_runs(more())
    assert hall.ana.ask("GET", f"feed/{lines[-1]['token']}").status == 404


def hashes(state):
    with closing(sqlite3.connect(f"file:{state}/gradefs.db?mode=ro", uri=True)) as db:
        return dict(db.execute("SELECT name, hash FROM accounts"))


def test_passwords_reach_the_disk_only_as_hashes(tmp_path, certificates):
    """Preparing the problem takes a moment, in which the unpacked archive is looked through too."""
    people = "id,name,password\nana,Ana,correct-horse\nfay,Fay,battery-staple\n"
    padding = {"notes/padding.bin": random.Random(1).randbytes(300_000)}
    with Server(tmp_path, certificates) as server:
        def on_disk():
            descriptors = f"/proc/{server.process.pid}/fd"
            held = [f"{descriptors}/{fd}" for fd in os.listdir(descriptors)]
            stored = [f"{folder}/{name}" for folder, _, names in os.walk(server.state) for name in names]
            found = []
            for path in stored + held:
                try:
                    if os.path.realpath(path).startswith(str(server.state)) and os.path.isfile(path):
                        with open(path, "rb") as file:
                            found += [path] * (b"correct-horse" in file.read())
                except FileNotFoundError:
                    pass
            return found

        hall = Hall(server)
        uploader = server.client("admin").send("PUT", "/fs/contests/cup.zip",
                                               zipped(contest_files(people=people, more=padding), "wrapped/"))
        assert eventually(lambda: on_disk() or hall.admin.has("state")) is True
        assert not on_disk() and uploader.reply().status == 200
        first = hashes(server.state)
        assert [text[:10] for text in first.values()] == ["$argon2id$"] * 2
        hall.install(contest_files(people=people.replace("battery", "other")))
        second = hashes(server.state)
        assert first["ana"] == second["ana"] and first["fay"] != second["fay"]
        assert 'among them that of "fay"' in hall.install(contest_files(people=people), name="second")


def test_folder_of_contests_is_read_at_the_start_and_undoes_no_upload(tmp_path):
    write_tree(tmp_path / "contests/cup", contest_files("name: From the folder\nduration: 1h\n"))
    write_tree(tmp_path / "contests", {"hw.zip": zipped(contest_files("", main="homework.yaml")),
                                       "bad/contest.yaml": "x"})
    with Grader(tmp_path, "--contests", tmp_path / "contests", runners=0) as g:
        def name():
            return json.loads(g.read("contests/cup/contest.json"))["name"]

        assert g.list("contests") == ["cup", "hw"] and 'contest "bad" is not installed' in g.log.read_text()
        (g / "contests/cup.zip").write_bytes(zipped(contest_files("name: Uploaded\nduration: 1h\n")))
        g.wait("cup.zip")
        g.stop()
        g.start()
        assert name() == "Uploaded" and len(g.ledger("contest")) == 3
        write_tree(tmp_path / "contests/cup", {"contest.yaml": "name: Edited\nduration: 1h\n"})
        g.process.send_signal(signal.SIGHUP)
        eventually(lambda: name() == "Edited")
        gradefs("backup", g.state, tmp_path / "copy")
    with Grader(tmp_path, state=tmp_path / "copy", runners=0) as g:
        assert g.read("contests/hw/problems/A/statement/en.md") == "Statement of echo\n"


@pytest.mark.parametrize("ranking", ["pass-fail", "score"])
def test_files_that_are_printed_piece_by_piece_are_json_with_no_runs_or_several(hall, ranking):
    def whole(person, path):
        text = person.read(path)
        assert text == json.dumps(json.loads(text), separators=(",", ":")) + "\n"
        return json.loads(text)

    hall.install(contest_files(started(f"{FIVE_HOURS}scoreboard_type: {ranking}\n", hours=1), people=None))
    assert whole(hall.admin, "scoreboard.json")["rows"] == whole(hall.admin, "clics/submissions.json") == []
    for number, (team, verdict) in enumerate([("owls", WA), ("foxes", AC), ("owls", AC)]):
        hall.admin.submit_for(team, "A", name=f"{number}.json")
        hall.judge(verdict)
    assert [row["team_id"] for row in whole(hall.admin, "scoreboard.json")["rows"]] == ["foxes", "owls"]
    for endpoint in ("submissions", "judgements"):
        assert [each["id"] for each in whole(hall.admin, f"clics/{endpoint}.json")] == ["1", "2", "3"]
