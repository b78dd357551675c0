"""`gradefs mark` run again: after an override, a mended test, a late arrival or a kill. And the teachers' guide."""
import os
import random
import re
import subprocess
import time

import pytest

from courses import (HALF, HOMEWORK, RIGHT, Student, exercise, graded, homework, made_up_class, mark, pack, refusal,
                     results, rows, totals, write_export)
from harness import BUILD, GRADEFS, ROOT, write_tree
from terminal import on_terminal


def changes(folder):
    return (folder / "out/changes.txt").read_text()


def test_only_what_changed_is_graded_and_changes_say_whose_mark_moved(tmp_path):
    task = exercise(tmp_path)
    students = [Student("Ana García", 1, {"sum.py": RIGHT}), Student("Ben Okafor", 2, {"sum.py": HALF})]
    write_export(tmp_path, "moodle", students)
    assert graded(mark(tmp_path, task)) == 2
    written = (tmp_path / "out/report.html").stat().st_mtime_ns
    assert graded(mark(tmp_path, task)) == 0 and "No mark has changed" in changes(tmp_path)
    assert (tmp_path / "out/report.html").stat().st_mtime_ns == written

    write_export(tmp_path, "moodle", [*students, Student("Cy Park", 3, {"late.py": RIGHT})])
    assert graded(mark(tmp_path, task)) == 1 and changes(tmp_path) == "Cy Park (3): not listed -> 10.00\n"

    overrides = "\ufeffID;Mark;Note\r\n\r\n2;7,5;talked it over\r\n".encode()
    write_tree(tmp_path, {"out/overrides.csv": overrides})
    assert graded(mark(tmp_path, task)) == 0 and changes(tmp_path) == "Ben Okafor (2): 5.00 -> 7.50\n"
    assert (tmp_path / "out/overrides.csv").read_bytes() == overrides
    assert "talked it over" in rows(tmp_path)["2"]["note"]
    assert not any(b"talked" in text for name, text in results(tmp_path).items() if name.startswith("feedback"))

    write_tree(task, {"hidden/negative.out": "7053\n"})
    write_export(tmp_path, "moodle", students)
    assert graded(mark(tmp_path, task)) == 2
    assert changes(tmp_path) == "Ana García (1): 10.00 -> 5.00\n3: 10.00 -> not listed\n"
    assert not any("Cy" in name for name in results(tmp_path))
    assert graded(mark(tmp_path, task, "--regrade")) == 2

    (tmp_path / "grades.csv").unlink()
    mark(tmp_path, task)
    assert not (tmp_path / "out/upload.csv").exists()


def test_overrides_set_a_mark_a_total_days_late_and_a_main_file(tmp_path):
    write_export(tmp_path, "moodle", made_up_class(8))
    write_tree(tmp_path, {"out/overrides.csv": "id,problem,mark,days_late,main\n4100,,,1,\n4101,MEAN,5.5,,\n4103,,,0,\n"
                                               "4105,mean,,,Second.py\n4106,,3,,\n4107,,0,,\n"})
    mark(tmp_path, HOMEWORK)
    assert totals(tmp_path) == {"4100": "9.00", "4101": "8.50", "4102": "10.00", "4103": "10.00", "4104": "4.00",
                                "4105": "10.00", "4106": "3.00", "4107": "0.00"}
    write_tree(tmp_path, {"out/overrides.csv": "id,mark\n4100,4\n"})
    assert graded(mark(tmp_path, HOMEWORK, "--max-score", "10")) == 0 and totals(tmp_path)["4100"] == "4.00"
    (tmp_path / "grades.csv").unlink()
    assert graded(mark(tmp_path, HOMEWORK, "--max-score", "100")) == 0 and totals(tmp_path)["4101"] == "70.00"
    feedback = results(tmp_path)["feedback/Ben Okafor_4101_assignsubmission_file/feedback.txt"]
    assert b"40 of 60 points" in feedback and b"Group hidden: 20 of 40 points" in feedback


@pytest.mark.parametrize("text, cause", [
    ("id,mark\nana,10.5\n", 'line 2: the mark "10.5" is above the maximum of 10.00'),
    ("id,mark\nana,7/10\n", "not a number"), ("id,mark\nana,-1\n", "not a number"),
    ("id,mark\nana,7,5\n", "under no heading"), ("id,mark\nanna,7\n", '"anna" is no student'),
    ("id,mark\nana,7\nANA,8\n", "line 3"), ("id,marks\nana,7\n", '"marks" is unknown'), ("ana,7\n", "first line"),
    ("id,problem,mark\nana,mean,7\n", "not in this homework"), ("id,days_late\nana,1.5\n", "whole number"),
    ("id,main\nana,other.py\n", "They have sum.py"),
])
def test_bad_override_stops_before_anything_is_written(tmp_path, text, cause):
    pack(tmp_path, {"ana/sum.py": RIGHT})
    write_tree(tmp_path, {"out/overrides.csv": text})
    assert cause in refusal(tmp_path, exercise(tmp_path)) and os.listdir(tmp_path / "out") == ["overrides.csv"]


def test_last_weeks_overrides_are_not_applied_to_another_homework(tmp_path):
    pack(tmp_path, {"ana/sum.py": RIGHT})
    write_tree(tmp_path, {"out/overrides.csv": "id,mark\nana,3\n"})
    mark(tmp_path, exercise(tmp_path))
    other = write_tree(homework(tmp_path), {"homework.yaml": "name: Homework 2\n"})
    assert 'was written for "Homework 1"' in refusal(tmp_path, other)


def test_misspelt_term_is_refused_by_name(tmp_path):
    pack(tmp_path, {"ana/sum.py": RIGHT})
    assert "late_penalty" in refusal(tmp_path, homework(tmp_path, "late_penalti: 10%/day\n"))


def test_a_fault_of_the_exercise_is_no_zero_and_is_tried_again(tmp_path):
    task = write_tree(tmp_path / "broken", {"cases/1.in": "1 2\n", "cases/1.out": "3\n", "validator.py": "print(\n",
                                            "settings.json": '{"Validator": {"Name": "custom"}}'})
    pack(tmp_path, {"ana/sum.py": RIGHT})
    for _ in range(2):
        done = mark(tmp_path, task, status=4)
        assert graded(done) == 1 and totals(tmp_path) == {"ana": ""} and "could not be graded" in done.stderr


def test_progress_shows_on_a_terminal(tmp_path):
    pack(tmp_path, {"ana/sum.py": RIGHT})
    assert "Graded 0 of 1" in on_terminal("mark", exercise(tmp_path), "submissions.zip", "--out", "out", cwd=tmp_path)


@pytest.mark.parametrize("kills, size", [(5, 6), pytest.param(50, 40, marks=pytest.mark.opt_in)])
def test_killed_at_random_it_leaves_whole_files_and_ends_as_an_undisturbed_run(tmp_path, kills, size):
    """The run that is killed follows one over other work, so that every kind of file has to be replaced."""
    students = made_up_class(size)
    earlier = [Student(student.name, student.number, {"sum.py": HALF}) for student in students[:-1]]
    calm, shaken = tmp_path / "calm", tmp_path / "shaken"
    for folder in (calm, shaken):
        write_export(folder, "moodle", earlier)
        mark(folder, HOMEWORK)
        write_export(folder, "moodle", students)
    before, started = results(calm), time.monotonic()
    mark(calm, HOMEWORK)
    after, length = results(calm), time.monotonic() - started

    chance = random.Random(15)
    baseline = shaken / "out/.gradefs/marks.json"
    last_finished = baseline.read_bytes()
    command = [GRADEFS, "mark", HOMEWORK, "submissions.zip", "--gradebook", "grades.csv", "--out", "out"]
    for _ in range(kills):
        with subprocess.Popen(command, cwd=shaken, stdout=subprocess.DEVNULL) as process:
            time.sleep(chance.uniform(0, 1) ** 2 * length * 5 / kills)
            process.kill()
        for name, content in results(shaken).items():
            assert content in (before.get(name), after.get(name)), name
        # A run that got to its end has told of its changes. Take that back, so that the next must tell them again.
        baseline.write_bytes(last_finished)
    mark(shaken, HOMEWORK)
    assert results(shaken) == after


def test_guide_leads_from_an_empty_folder_to_marks_that_upload(tmp_path):
    guide = (ROOT / "docs/teachers.md").read_text().replace("/usr/share/gradefs/", f"{ROOT}/examples/")
    said = ""
    for block in re.findall(r"^```sh\n(.*?)^```", guide, re.M | re.S):
        done = subprocess.run(["bash", "-e", "-c", block], cwd=tmp_path, capture_output=True, text=True, timeout=200,
                              env={**os.environ, "PATH": f"{BUILD}:{os.environ['PATH']}"})
        assert done.returncode == 0, done.stdout + done.stderr
        said += done.stdout
    shown = "".join(re.findall(r"^```text\n(.*?)^```", guide, re.M | re.S)).splitlines()
    assert shown and [line for line in shown if line not in said] == []
    assert "Greta Lind,u4106@example.edu,Submitted for grading,6.50," in (tmp_path / "marked/upload.csv").read_text()
