"""gradefs verify in a setter's daily work: input validators, advice on the time limit, and choosing what to run."""
import json
import subprocess

import pytest

from authoring import Desk
from harness import GRADEFS, gradefs
from other_packages import DOUBLE, HYDRO, STREAMS, cms, polygon, source

RIGHT = "read n; echo $((2 * n))\n"
DATA = {f"data/secret/{group}/{n}.{side}": f"{n * factor}\n" for group, n in (("a", 1), ("a", 2), ("b", 3))
        for side, factor in (("in", 1), ("ans", 2))}
ICPC = {**DATA, "problem.yaml": "limits: {time_limit: 5}\n", "submissions/accepted/right.sh": RIGHT}
OMEGAUP = {**{f"cases/{n}.{side}": f"{n * factor}\n" for n in (1, 2, 3) for side, factor in (("in", 1), ("out", 2))},
           "solutions/solution.sh": RIGHT, "tests/tests.json": '{"inputs": {"filename": "validator.sh"}}'}
OBJECTS = "{ echo 'error: too big' >&2; exit 1; }"


@pytest.fixture
def desk(tmp_path):
    return Desk(tmp_path)


def verify(desk, package, *options, status=0):
    return gradefs("verify", desk.write(package), *options, status=status).stdout


def spins(seconds):
    return ("#include <stdio.h>\n#include <time.h>\nint main(void) { int n; scanf(\"%d\", &n);\n"
            f"while (n == 2 && clock() < CLOCKS_PER_SEC * {seconds}); printf(\"%d\", 2 * n); }}\n")


# Each validator rejects the input 3, and only if it is called as its format says.
VALIDATED = {
    "ICPC": ("secret.b.3", {**ICPC, "data/secret/testdata.yaml": "input_validator_flags: 9\n",
                            "data/secret/b/testdata.yaml": "input_validator_args: {bound: [2]}\n",
                            "input_validators/bound/main.sh": f"read n; ((n <= $1)) || {OBJECTS}; exit 42\n"}),
    "omegaUp": ("3", {**OMEGAUP, "tests/validator.sh": f"(($(<data.in) == $1 && $1 < 3)) || {OBJECTS}; echo 1\n"}),
    "Polygon": ("03", {**polygon(['group="a"', 'group="a"', 'group="b" cmd="gen 3"'],
                                 assets=f"<validators><validator>{source('files/val.sh')}</validator></validators>"),
                       "files/val.sh": f'[ "$*" = "--testset tests --group a" ] || {OBJECTS}\n'}),
    "CMS": ("002", {**cms(STREAMS, sol__solution_py=DOUBLE), "gen/GEN": "#ST: 40\n1\n2\n#ST: 60\n3\n",
                    "gen/valida.sh": f'(($(<"$1") < 3 && $2 == 1)) || {OBJECTS}\n'}),
    "task-maker": ("002", {**cms(STREAMS, sol__solution_py=DOUBLE), "gen/any.sh": "true\n", "gen/no.sh": OBJECTS,
                           "gen/cases.gen": ": GEN default gen/g.py\n: VAL default gen/any.sh\n: VAL no gen/no.sh\n"
                                            ": SUBTASK 40\n1\n2\n: SUBTASK 60\n: VAL no\n3\n"}),
    "Hydro": ("", {**HYDRO, "testdata/config.yaml": HYDRO["testdata/config.yaml"] + "validator: v.sh\n",
                   "submissions/accepted/a.sh": RIGHT, "testdata/v.sh": f"read n; ((n < 3)) || {OBJECTS}\n"}),
}


@pytest.mark.parametrize("name", VALIDATED)
def test_input_validator_is_called_as_its_format_says(desk, name):
    case, package = VALIDATED[name]
    output = verify(desk, package, status=1)
    [line] = [line for line in output.splitlines() if line.startswith("FAILED")]
    assert line.endswith(f"{case}: error: too big") and " and " not in line
    assert output.endswith("1 passed, 0 failed, 0 skipped; 1 check of inputs failed\n")


def test_validator_that_cannot_run_here_is_skipped_and_one_that_does_not_compile_fails(desk):
    package = {**ICPC, "input_validators/a.ctd": "INT(1, 3)\n", "input_validators/b.py": "import nowhere\n",
               "input_validators/c/run": "exit 42\r\n", "input_validators/old.py": "xrange(1)\n"}
    output = verify(desk, package)
    assert "skipped: input_validators/a.ctd" in output and "No module named 'nowhere'" in output
    assert "old.py: It is in Python 2" in output
    assert "inputs: input_validators/c: It accepts 3 inputs." in output
    done = gradefs("verify", "--json", desk.write({**ICPC, "input_validators/d.sh": "if\n"}), status=1)
    assert "d.sh: It does not compile" in done.stderr and json.loads(done.stdout)["status"] == "passed"


def test_invalid_inputs_must_be_rejected_for_the_expected_reason(desk):
    package = {**OMEGAUP, "tests/validator.sh": f"read n; ((n < 4)) || {OBJECTS}; echo 1\n",
               "tests/invalid-cases/big.in": "4\n", "tests/invalid-cases/big.expected-failure": "too big\n",
               "tests/invalid-cases/odd.in": "5\n", "tests/invalid-cases/odd.expected-failure": "odd\n",
               "tests/invalid-cases/fine.in": "1\n"}
    assert "No validator rejects fine and odd," in verify(desk, package, status=1)


def test_limits_that_separate_are_given_and_a_barely_slow_solution_is_warned_of(desk):
    package = {**ICPC, "problem.yaml": "limits: {time_limit: 0.1, time_safety_margin: 4}\n",
               "submissions/time_limit_exceeded/barely.c": spins(0.15),
               "submissions/time_limit_exceeded/truly.c": spins(9)}
    output = verify(desk, package)
    assert "barely.c: It is barely too slow" in output and "truly.c: It is" not in output
    assert "(accepted/right.sh) to 0.1" in output and "(time_limit_exceeded/barely.c) separates" in output
    assert "to more than 0.400s" in verify(desk, package, "--solution", "right.sh", "--solution", "truly.*")
    assert verify(desk, package, "--solution", "barely.c", "--time-limit", 3, status=1).startswith("p: 3 cases, 3s")


def test_language_that_alone_sets_a_derived_limit_is_named(desk):
    package = {**ICPC, "problem.yaml": "limits: {time_multiplier: 20}\n", "submissions/accepted/slow.c": spins(0.15)}
    assert "C11 (GCC) alone sets it. The other languages would give 1s." in verify(desk, package)


def test_some_cases_fail_only_a_solution_that_must_pass_them(desk):
    package = {**ICPC, "submissions/wrong_answer/two.sh": "echo 2\n", "submissions/accepted/six.sh": "echo 6\n"}
    rows = desk.verify(package, "--case", "secret/b").values()
    assert [(row["status"], row["verdict"]) for row in rows] == [("passed", "AC"), ("passed", "AC"), ("ran", "WA")]
    assert desk.verify(package, "--case", "*.1", "--solution", "accepted", status=1).keys() == {
        "accepted/right.sh", "accepted/six.sh"}
    for option in ("--case", "--solution"):
        assert 'matches "nothing"' in gradefs("verify", desk.write(package), option, "nothing", status=3).stderr


def test_identical_cases_run_once(desk):
    """Each run would pass by a toss of a coin."""
    cases = {f"{n}.{side}": "1\n" for n in range(30) for side in ("in", "out")}
    tests = {"solutions": [{"filename": "coin.sh", "score_range": [0, 1]}]}
    rows = desk.verify({**cases, "tests/coin.sh": "echo $((SRANDOM % 2))\n", "tests/tests.json": json.dumps(tests)})
    assert rows["coin.sh"]["score"] in (0, 1)


def test_result_is_printed_while_others_still_run(desk):
    package = {**ICPC, "problem.yaml": "limits: {time_limit: 100}\n", "submissions/rejected/z.sh": "sleep 100\n"}
    with subprocess.Popen([GRADEFS, "verify", desk.write(package)], stdout=subprocess.PIPE, text=True) as process:
        lines = [process.stdout.readline() for _ in range(3)]
        assert process.poll() is None
        process.terminate()
    assert lines[2].split()[:2] == ["accepted/right.sh", "passed"]


def test_submissions_yaml_gives_a_score_a_language_and_rules_for_groups(desk):
    rules = ("rejected/*: {secret/a: {permitted: [AC]}, secret/b: {required: [WA]}}\n"
             "rejected/early.sh: {}\nscored/half: {language: bash, score: [40, 60], message: hello}\n"
             "scored/all.sh: {score: 50}\n")
    small = "read n; echo $((n < 3 ? 2 * n : 0))\n"
    package = {**ICPC, "submissions/submissions.yaml": rules, "submissions/rejected/late.sh": small,
               "problem.yaml": "problem_format_version: 2025-09\ntype: scoring\nlimits: {time_limit: 5}\n",
               "data/secret/a/test_group.yaml": "max_score: 50\n", "data/secret/b/test_group.yaml": "max_score: 50\n",
               "submissions/rejected/early.sh": "echo 2\n", "submissions/scored/half": small,
               "submissions/scored/all.sh": RIGHT}
    rows = desk.verify(package, status=1)
    assert {name for name, row in rows.items() if row["status"] != "passed"} == {"rejected/early.sh", "scored/all.sh"}
    assert "WA on case secret.a.2" in rows["rejected/early.sh"]["reason"]
    assert '"message"' in rows["scored/half"]["warning"]
