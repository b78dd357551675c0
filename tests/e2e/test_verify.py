"""gradefs verify: statuses, tolerances, exit statuses and its three outputs."""
import json
import shutil

import pytest

from authoring import Desk
from harness import PROBLEMS, SUM_PY, WRONG_PY, gradefs

CASES = {f"cases/{name}.{suffix}": text for name, n in (("a", 1), ("b", 2), ("c", 3))
         for suffix, text in (("in", f"{n} 0\n"), ("out", f"{n}\n"))}
CUSTOM = {"1.in": "\n", "settings.json": '{"Validator": {"Name": "custom"}}'}
ONE_THIRD = "print(1)\n"


@pytest.fixture
def desk(tmp_path):
    return Desk(tmp_path)


def package(*solutions, files=CASES, **more):
    """Each solution is (name, source, what tests.json expects)."""
    listed = [{"filename": name, **expected} for name, _, expected in solutions]
    sources = {f"tests/{name}": source for name, source, _ in solutions}
    return {**files, **sources, "tests/tests.json": json.dumps({"solutions": listed, **more})}


def statuses(rows):
    return {name: row["status"] for name, row in rows.items()}


def test_example_problems_agree_with_their_solutions():
    done = gradefs("verify", *sorted(PROBLEMS.iterdir()))
    assert done.stdout.endswith(" passed, 0 failed, 0 skipped\n")


def test_mismatch_exits_with_1_and_names_the_first_wrong_case(desk):
    accepted = {"verdict": "AC"}
    rows = desk.verify(package(("good.py", SUM_PY, accepted), ("bad.py", ONE_THIRD, accepted)), status=1)
    assert {key: rows["good.py"][key] for key in ("problem", "status", "verdict", "score")} == {
        "problem": "p", "status": "passed", "verdict": "AC", "score": 1}
    assert (rows["bad.py"]["status"], rows["bad.py"]["verdict"]) == ("failed", "PA")
    assert "case b" in rows["bad.py"]["reason"] and 'expected "2"' in rows["bad.py"]["reason"]


def test_scores_match_within_a_thousandth(desk):
    ranges = {"near.py": [0.334, 0.334], "far.py": [0.335, 0.5], "below.py": [0, 0.332], "inside.py": [0.2, 0.4]}
    rows = desk.verify(package(*((name, ONE_THIRD, {"score_range": r}) for name, r in ranges.items())), status=1)
    assert statuses(rows) == {"near.py": "passed", "far.py": "failed", "below.py": "failed", "inside.py": "passed"}


def test_validator_error_passes_with_a_warning_only_where_a_wrong_answer_was_expected(desk):
    files = {**CUSTOM, "validator.py": "print(int(input()))\n"}
    solutions = [(f"{verdict}.py", WRONG_PY, {"verdict": verdict}) for verdict in ("WA", "PA", "TLE")]
    rows = desk.verify(package(*solutions, files=files), status=1)
    assert statuses(rows) == {"WA.py": "passed", "PA.py": "passed", "TLE.py": "failed"}
    assert rows["WA.py"]["verdict"] == "VE" and "validator" in rows["WA.py"]["warning"]


def test_validator_that_does_not_compile_fails_even_a_score_of_zero(desk):
    files = {**CUSTOM, "validator.py": "("}
    row = desk.verify(package(("a.py", WRONG_PY, {"score_range": [0, 0]}), files=files), status=1)["a.py"]
    assert (row["status"], row["verdict"]) == ("failed", "JE")
    assert "validator does not compile: SyntaxError" in row["reason"]


def test_submissions_are_checked_by_folder_and_what_cannot_run_is_skipped(desk):
    sources = {"accepted/a.py": SUM_PY, "accepted/in folder/main.py": SUM_PY, "run_time_error/a.py": "exit(1)\n",
               "wrong_answer/a.py": WRONG_PY, "time_limit_exceeded/quick.py": SUM_PY, "accepted/a.kp": "x",
               "accepted/old.py": "#!/usr/bin/env python2\nprint 3\n", "accepted/a.out": b"\x7fELF\0",
               "accepted/two/a.py": SUM_PY, "accepted/two/b.py": "", "drafts/a.py": SUM_PY, "accepted/.DS_Store": "x"}
    files = {"problem.yaml": "limits: {time_limit: 5}", "data/secret/1.in": "1 2\n", "data/secret/1.ans": "3\n"}
    rows = desk.verify({**files, **{f"submissions/{name}": text for name, text in sources.items()}}, status=1)
    assert statuses(rows) == {
        "accepted/a.py": "passed", "accepted/in folder": "passed", "run_time_error/a.py": "passed",
        "wrong_answer/a.py": "passed", "time_limit_exceeded/quick.py": "failed", "accepted/a.kp": "skipped",
        "accepted/old.py": "skipped", "accepted/a.out": "skipped", "accepted/two": "passed", "drafts/a.py": "skipped"}
    assert (rows["accepted/a.kp"]["verdict"], rows["accepted/a.kp"]["score"]) == (None, None)
    assert "Karel" in rows["accepted/a.kp"]["reason"]


def test_reference_solution_is_checked_when_nothing_is_listed(desk):
    assert statuses(desk.verify({**CASES, "solutions/solution.py": SUM_PY})) == {"solutions/solution.py": "passed"}


def test_weights_must_add_up_to_max_score(desk):
    solution = ("a.py", SUM_PY, {"verdict": "AC"})
    desk.verify(package(solution, max_score="6/2"))
    assert "add up to 3" in gradefs("verify", desk.write(package(solution, max_score=100)), status=1).stderr


def test_table_has_a_column_for_each_group_and_keeps_names_as_text(desk):
    folder = desk.write(package(("\x1b[2J.py", ONE_THIRD, {"verdict": "WA"})))
    output = gradefs("verify", folder, status=1).stdout
    header, row = (line.split() for line in output.splitlines()[1:3])
    assert header[-3:] == ["a", "b", "c"] and row[-3:] == ["AC", "WA", "WA"]
    assert row[:5] == ["\\x1b[2J.py", "FAILED", "WA", "PA", "0.333"] and row[6].endswith("%")
    assert "\x1b" not in output and output.endswith("0 passed, 1 failed, 0 skipped\n")


def test_many_groups_share_one_column(desk):
    files = {f"{n:02}.{suffix}": "1\n" if n else "2\n" for n in range(13) for suffix in ("in", "out")}
    folder = desk.write(package(("a.c", "int puts(); int main() { puts(\"1\"); }", {"verdict": "PA"}), files=files))
    assert "  W............\n" in gradefs("verify", folder).stdout


def test_bad_package_exits_with_3_after_the_others_are_checked(desk):
    good = shutil.make_archive(desk.fresh() / "good", "zip", desk.write(package(("<b>.py", SUM_PY, {"verdict": "AC"}))))
    page = desk.folder / "page.html"
    done = gradefs("verify", "--json", "--html", page, desk.write(CASES), good, status=3)
    assert "no solutions to check" in done.stderr and json.loads(done.stdout)["problem"] == "good"
    assert "&lt;b&gt;.py" in page.read_text()


@pytest.mark.parametrize("entry, cause", [
    ({"filename": "a.py"}, "nothing is expected of a.py"),
    ({"filename": "a.py", "verdit": "AC"}, 'no key "verdit"'),
    ({"filename": "a.py", "verdict": "GOOD"}, "the verdict of a.py"),
    ({"filename": "a.py", "score_range": [50, 100]}, "from 0 to 1"),
    ({"filename": "b.py", "verdict": "AC"}, "names b.py"),
    ({"filename": "../../outside.py", "verdict": "AC"}, "does not have"),
])
def test_bad_tests_json_is_refused(desk, entry, cause):
    folder = desk.write({**CASES, "tests/a.py": SUM_PY, "tests/tests.json": json.dumps({"solutions": [entry]})})
    (folder.parent / "outside.py").write_text(SUM_PY)
    assert cause in gradefs("verify", folder, status=3).stderr
