"""What an ICPC package expects of its solutions, and the time limit that is derived from them."""
import shutil

import pytest

from authoring import Desk
from harness import write_tree

DATA = {f"data/secret/{name}.{end}": f"{name}\n" for name in "123" for end in ("in", "ans")}
LEGACY = {**DATA, "problem.yaml": "name: Echo\n", ".timelimit": "0.3\n"}
NEW = {**DATA, "problem.yaml": "problem_format_version: 2025-09\nlimits:\n  time_limit: 0.3\n"}
DERIVED = {**DATA, "problem.yaml": "problem_format_version: 2025-09\nlimits:\n  time_resolution: 0.5\n"}
STEPS = {"A": "puts(n)", "W": 'puts("0")', "T": "for (;;)", "R": "return 1"}
SPIN_ON_9 = ("#include <stdio.h>\n#include <time.h>\nint main(void) { int n; scanf(\"%d\", &n);\n"
             "while (n == 9 && clock() < 0.3 * CLOCKS_PER_SEC);\nprintf(\"%d\\n\", n); }\n")


@pytest.fixture
def desk(tmp_path):
    return Desk(tmp_path)


def getting(verdicts, comment=""):
    """A program that gets these verdicts, by their first letters, on the three cases."""
    steps = "".join(f"if (*n == '{i}') {{ {STEPS[letter]}; }}\n" for i, letter in enumerate(verdicts, 1))
    return f'/* {comment} */\n#include <stdio.h>\nint main(void) {{ char n[9]; scanf("%8s", n);\n{steps}}}\n'


def statuses(desk, files, solutions, status):
    rows = desk.verify({**files, **{f"submissions/{name}": text for name, text in solutions.items()}}, status=status)
    return {name: row["status"] for name, row in rows.items()}


def test_legacy_solution_may_fail_in_a_lesser_way_first(desk):
    expected = {"time_limit_exceeded/WTA.c": "passed", "time_limit_exceeded/WAA.c": "failed",
                "time_limit_exceeded/WTR.c": "failed", "run_time_error/WAR.c": "passed",
                "wrong_answer/RWA.c": "failed"}
    assert statuses(desk, LEGACY, {name: getting(name[-5:-2]) for name in expected}, 1) == expected


def test_newer_format_permits_that_only_in_submissions_yaml(desk):
    solutions = {"time_limit_exceeded/a.c": getting("WTA"), "time_limit_exceeded/b.c": getting("WTA"),
                 "mine/a.c": getting("AAR"), "submissions.yaml": ("time_limit_exceeded/{b,c}*:\n"
                                                                  "  permitted: [AC, WA, TLE]\n"
                                                                  "mine:\n  required: [RTE]\n")}
    assert statuses(desk, NEW, solutions, 1) == {
        "time_limit_exceeded/a.c": "failed", "time_limit_exceeded/b.c": "passed", "mine/a.c": "passed"}


def test_tag_in_a_source_overrides_its_folder(desk):
    solutions = {"run_time_error/a.c": getting("WAA", "@EXPECTED_RESULTS@: RUN-ERROR, WRONG-ANSWER"),
                 "wrong_answer/b.c": getting("WAA", "@EXPECTED_RESULTS@: CORRECT"),
                 "mixed/c.c": getting("AAA", "@expected_results@: accepted,time_limit_exceeded\r\n"),
                 "accepted/d.c": getting("AAA", "@EXPECTED_RESULTS@: CHECK-MANUALLY"),
                 "e.c": getting("AAA")}
    assert statuses(desk, LEGACY, solutions, 1) == {"run_time_error/a.c": "passed", "wrong_answer/b.c": "failed",
                                                    "mixed/c.c": "passed", "accepted/d.c": "skipped", "e.c": "skipped"}


def test_domjudges_folders_and_older_tag_are_understood(desk):
    solutions = {"compiler_error/a.c": "x", "mixed/b.c": getting("WAA", "@EXPECTED_SCORE@: NO-OUTPUT")}
    assert set(statuses(desk, LEGACY, solutions, 0).values()) == {"passed"}


def test_verify_exits_with_3_when_nothing_ran(desk):
    assert statuses(desk, LEGACY, {"accepted/a.unknown": "x"}, 3) == {"accepted/a.unknown": "skipped"}


SLOW_CASE = {"data/secret/3.in": "9\n", "data/secret/3.ans": "9\n"}


def test_command_reports_a_derived_limit_that_mended_data_changes(desk):
    folder = desk.write({**DERIVED, "submissions/accepted/a.c": SPIN_ON_9})
    assert desk.load(folder, [], 0)[1] == ""
    write_tree(folder, SLOW_CASE)
    assert "the time limit was 500ms and is now 1s" in desk.load(folder, [], 0)[1]
    assert desk.load(folder, [], 0)[1] == ""


def test_wait_reports_a_derived_limit_that_mended_data_changes(mounted, desk):
    def install(files):
        shutil.copy(shutil.make_archive(desk.fresh() / "echo", "zip", desk.write(files)), g / "problems")
        return g.wait("echo.zip")

    g = mounted(runners=0)
    files = {**DERIVED, "submissions/accepted/a.c": SPIN_ON_9}
    assert "WARNING" not in install(files)
    assert "\nWARNING the time limit was 500ms and is now 1s" in install({**files, **SLOW_CASE})


def test_limit_is_derived_again_with_another_toolchain(desk):
    def limit(flags):
        language = f"[language c11-gcc]\ncompile = gcc {flags} -o main {{sources}}\nrun = ./main\n"
        config = desk.write({"config": language})
        rows = desk.verify(folder, "--config", config / "config", "--set", f"cache={desk.folder}/cache")
        return rows["accepted/a.c"]["time_limit"]

    folder = desk.write({**DERIVED, "submissions/accepted/a.c": SPIN_ON_9.replace("n == 9", "n == SLOW")})
    assert (limit("-DSLOW=0"), limit("-DSLOW=1")) == (0.5, 1)


def test_accepted_solution_that_the_derived_limit_leaves_out_is_named_each_time(desk):
    folder = desk.write({**DERIVED, "submissions/accepted/a.c": getting("AAA"),
                         "submissions/accepted/b.c": getting("AWA")})
    for _ in range(2):
        assert "submissions/accepted/b.c gets WA" in desk.load(folder, [], 0)[1]
