"""ICPC packages: their limits, validators and scoring, judged through their own submissions."""
import pytest

from authoring import Desk
from harness import SUM_PY

TIMED = "limits:\n  time_limit: 5\n"
MODERN = "problem_format_version: 2023-07-draft\n"
SCORING = "type: scoring\n" + TIMED


def cases(*names):
    """Each case's input is its number from 1, and its answer is the same."""
    return {f"data/{name}.{suffix}": f"{number}\n" for number, name in enumerate(names, 1) for suffix in ("in", "ans")}


def wrong_on(*numbers, then="print(0)"):
    return f"n = int(input())\nif n in {numbers}: {then}\nelse: print(n)\n"


BASIC = {**cases("sample/1", "secret/1", "secret/2"), "problem.yaml": TIMED}
GROUPS = cases("sample/1", "secret/g1/1", "secret/g1/2", "secret/g2/1", "secret/g2/2")


@pytest.fixture
def desk(tmp_path):
    return Desk(tmp_path)


def outcomes(desk, package, *sources):
    files = {f"submissions/rejected/{index}.py": source for index, source in enumerate(sources)}
    return [(row["verdict"], row["score"]) for row in desk.verify({**package, **files}, status=None).values()]


def test_pass_fail_problem_stops_at_the_first_failure_and_gives_no_part(desk):
    wrong_then_crash = "n = int(input())\nassert n < 3\nprint(1)\n"
    assert outcomes(desk, BASIC, wrong_on(), wrong_on(1), wrong_on(3), wrong_then_crash) == [
        ("AC", 1), ("WA", 0), ("WA", 0), ("WA", 0)]


def test_cases_run_in_the_order_of_their_names_with_folders_among_them(desk):
    files = cases("secret/c", "secret/b/1", "secret/a", "sample/z", "invalid_input/x")
    version = desk.version({**files, "problem.yaml": TIMED})
    assert list(version.weights) == ["sample.z", "secret.a", "secret.b.1", "secret.c"]


def test_limits_come_from_problem_yaml_however_it_was_saved(desk):
    text = "\ufeffname: Año\r\n\r\nlimits:\r\n  Memory: 512 # MiB\r\n  output: '2'\r\n  time_limit: 1.5\r\n"
    for saved in (text.encode(), text[1:].encode("latin-1"), text[1:].encode("utf-16")):
        limits = desk.version({**BASIC, "problem.yaml": saved}).settings["Limits"]
        assert (limits["TimeLimit"], limits["MemoryLimit"], limits["OutputLimit"]) == ("1.5s", 512 << 20, 2 << 20)


@pytest.mark.parametrize("name, text", [(".timelimit", "2.5\r\n"), ("domjudge-problem.ini", "a=1\ntimelimit='2.5'\n")])
def test_time_limit_may_be_in_a_file_of_its_own(desk, name, text):
    assert desk.version({**BASIC, "problem.yaml": "", name: text}).settings["Limits"]["TimeLimit"] == "2.5s"


def test_time_limit_is_derived_from_the_slowest_accepted_solution(desk):
    busy = "import time\nwhile time.process_time() < 0.3: pass\nprint(1)\n"
    files = {**cases("secret/1"), "submissions/accepted/busy.py": busy, "submissions/accepted/quick.py": "print(1)\n",
             "problem.yaml": "limits:\n  time_multiplier: 100\n"}
    assert 30 <= desk.verify(files)["accepted/quick.py"]["time_limit"] < 100


def test_derived_time_limit_is_a_multiple_of_the_resolution(desk):
    files = {**cases("secret/1"), "submissions/accepted/a.py": "print(1)\n",
             "problem.yaml": MODERN + "limits:\n  time_resolution: 7.5\n"}
    assert desk.version(files).settings["Limits"]["TimeLimit"] == "7.5s"


def test_default_validator_takes_flags_from_the_problem_and_the_nearest_folder(desk):
    files = {"data/secret/loose/1.in": "1 2\n", "data/secret/loose/1.ans": "3.04\n", "problem.yaml": TIMED}
    assert outcomes(desk, files, SUM_PY) == [("WA", 0)]
    files["problem.yaml"] += "validator_flags: case_sensitive\n"
    files["data/secret/testdata.yaml"] = "output_validator_flags: float_absolute_tolerance 0.05\n"
    assert outcomes(desk, files, SUM_PY) == [("AC", 1)]
    flags = desk.version(files).groups["secret"]["Cases"][0]["Flags"]
    assert flags == ["case_sensitive", "float_absolute_tolerance", "0.05"]


def test_custom_validator_is_built_from_its_sources_and_headers(desk):
    files = {**BASIC, "problem.yaml": TIMED + "validation: custom\n",
             "output_validators/v/codes.h": "enum { YES = 42, NO = 43 };\nint even(int);\n",
             "output_validators/v/even.c": "int even(int n) { return n % 2 == 0; }\n",
             "output_validators/v/validate.c": '#include <stdio.h>\n#include "codes.h"\n'
                                               'int main(void) { int n = 1; scanf("%d", &n);\n'
                                               'return even(n) ? YES : NO; }\n',
             "output_validators/v/a.out": b"\x7fELF\0"}
    assert outcomes(desk, files, "print(8)", "print(7)") == [("AC", 1), ("WA", 0)]
    version = desk.version(files)
    assert desk.version(version.folder).name == version.name


def test_interactive_validator_talks_to_the_submission(desk):
    interactor = ("import sys\nn = int(open(sys.argv[1]).read())\nprint(n, flush=True)\n"
                  "sys.exit(42 if input() == str(2 * n) else 43)\n")
    files = {"data/secret/1.in": "21\n", "data/sample/1.interaction": "<1\n>2\n", "output_validator/v.py": interactor,
             "problem.yaml": MODERN + "type: [pass-fail, interactive]\n" + TIMED}
    assert outcomes(desk, files, "print(2 * int(input()))", "print(input())") == [("AC", 1), ("WA", 0)]


def test_legacy_groups_are_all_or_nothing_and_ignored_samples_do_not_count(desk):
    files = {**GROUPS, "problem.yaml": SCORING,
             "data/testdata.yaml": "on_reject: continue\ngrader_flags: ignore_sample\n",
             "data/secret/g1/testdata.yaml": "on_reject: break\naccept_score: 30\ngrader_flags: min\n",
             "data/secret/g2/testdata.yaml": "on_reject: break\naccept_score: 70\ngrader_flags: min\n"}
    assert outcomes(desk, files, wrong_on(1), wrong_on(3), wrong_on(4, then="exit(1)")) == [
        ("AC", 1), ("PA", 0.7), ("RTE", 0.3)]


@pytest.mark.parametrize("on_reject, score", [("continue", 0.75), ("break", 0.25)])
def test_legacy_sum_keeps_the_cases_that_passed(desk, on_reject, score):
    files = {**GROUPS, "problem.yaml": SCORING,
             "data/testdata.yaml": f"on_reject: {on_reject}\ngrader_flags: ignore_sample\n"}
    assert outcomes(desk, files, wrong_on(3, then="exit(1)")) == [("RTE", score)]


def test_legacy_average_divides_a_groups_points(desk):
    files = {**GROUPS, "problem.yaml": SCORING, "data/testdata.yaml": "on_reject: continue\n",
             "data/sample/testdata.yaml": "accept_score: 0\n",
             "data/secret/g1/testdata.yaml": "accept_score: 5\ngrader_flags: avg\n"}
    assert list(desk.version(files).weights.values()) == [0, "5/2", "5/2", 1, 1]


def test_validators_score_is_out_of_the_groups_range(desk):
    scorer = "import sys\nopen(sys.argv[3] + 'score.txt', 'w').write(input())\nsys.exit(42)\n"
    files = {**cases("secret/1", "secret/2"), "problem.yaml": SCORING + "validation: custom score\n",
             "output_validators/score.py": scorer, "data/secret/testdata.yaml": "range: 0 40\ngrader_flags: min\n"}
    assert outcomes(desk, files, "print(10 * int(input()))", "print(40)") == [("PA", 0.25), ("AC", 1)]


def test_case_accepted_with_no_points_does_not_stop_the_rest(desk):
    scorer = "import sys\nn = input()\nopen(sys.argv[3] + 'score.txt', 'w').write(n)\nsys.exit(42 + (n == '-1'))\n"
    files = {**cases("secret/1", "secret/2"), "problem.yaml": SCORING + "validation: custom score\n",
             "output_validators/score.py": scorer, "data/secret/testdata.yaml": "accept_score: 2\n"}
    assert outcomes(desk, files, wrong_on(1), wrong_on(1, then="print(-1)")) == [("PA", 0.5), ("WA", 0)]


@pytest.mark.parametrize("name, text", [("testdata.yaml", "scoring:\n  score: 20\n  aggregation: sum\n"),
                                        ("test_group.yaml", "max_score: 20\nscore_aggregation: sum\n")])
def test_modern_groups_share_what_is_left_of_100_points(desk, name, text):
    files = {**GROUPS, "problem.yaml": MODERN + SCORING, f"data/secret/g1/{name}": text}
    assert outcomes(desk, files, wrong_on(2), wrong_on(4)) == [("PA", 0.9), ("PA", 0.2)]


def test_yaml_aliases_are_shared_and_never_expanded(desk):
    laughs = "a0: &a0 [x, x]\n" + "".join(f"a{i + 1}: &a{i + 1} [*a{i}, *a{i}]\n" for i in range(60))
    text = laughs + "base: &base {time_limit: 3}\nlimits:\n  <<: *base\n"
    assert desk.version({**BASIC, "problem.yaml": text}).settings["Limits"]["TimeLimit"] == "3s"


def yaml(text):
    return {"problem.yaml": TIMED + text}


def scored(text):
    return {"problem.yaml": SCORING, "data/secret/testdata.yaml": text}


BAD = {
    "custom grader": (scored("grading: custom\n"), "a custom grader with no upper bound"),
    "no grader": (scored("grading: custom\nrange: 0 1\n"), "Put one in graders/"),
    "reject score": (scored("reject_score: 5\n"), "reject_score"),
    "mistyped group key": (scored("accept_scores: 5\n"), 'Did you mean "accept_score"'),
    "multi-pass": (yaml("type: multi-pass\n"), "asks for a validator"),
    "least is best": (yaml("scoring:\n  objective: min\n"), "objective: min"),
    "included for nobody": ({"include/main.cpp": ""}, "include/main.cpp is for no language"),
    "files of no case": ({"data/secret/9.files/a": ""}, "9.files belongs to no case"),
    "answers to an interactor": (yaml("type: submit-answer interactive\n"), "cannot be interactive"),
    "unknown validation": (yaml("validation: costum\n"), '"costum" is an unknown validation'),
    "unknown flag": (yaml("validator_flags: float_tolerence 1\n"), "float_tolerence"),
    "no validator": (yaml("validation: custom\n"), "output_validators/"),
    "unused validator": ({"output_validators/v.py": ""}, "validation: custom"),
    "two validators": ({**yaml("validation: custom\n"), "output_validators/a.py": "", "output_validators/b.py": ""},
                       "more than one output validator"),
    "malformed yaml": (yaml("\tname: x\n"), "problem.yaml is not valid YAML at line 3"),
    "deep yaml": (yaml("x: " + "[" * 5000), "nested too deep"),
    "repeated text": (yaml(f"a: &a {'x' * 9000}\nvalidator_flags: [{'*a, ' * 9000}]"), "repeat too much"),
    "repeated merges": (yaml(f"a: &a {dict.fromkeys(range(500), 0)}\nb: [{'{<<: *a}, ' * 500}]"), "repeat too much"),
    "long flags": (yaml("validator_flags: " + "case_sensitive " * 99), "longer than"),
    "limit with a unit": (yaml("  memory: 512MB\n"), 'memory is "512MB"'),
    "limit at the top": (yaml("memory: 512\n"), 'belongs under "limits:"'),
    "no answer": ({"data/secret/3.in": "1"}, "data/secret/3.in has no expected output. Add 3.ans"),
    "names that clash": (cases("secret/a.b", "secret/a/b"), "secret.a.b"),
    "nothing to time": ({"problem.yaml": "", "submissions/accepted/a.py": "print(0)"}, "accepted/a.py gets WA"),
}


@pytest.mark.parametrize("fault", BAD)
def test_bad_or_unsupported_package_is_refused_by_name(desk, fault):
    files, cause = BAD[fault]
    assert cause in desk.refusal({**BASIC, **files})


def test_folder_linked_to_itself_is_refused(desk):
    folder = desk.write(BASIC)
    (folder / "data/secret/again").symlink_to(".")
    assert "loop" in desk.refusal(folder)
