"""More kinds of ICPC problem: included files, arguments, answers, passes, scripts and graders."""
import pytest

from authoring import Desk
from judging import cases, judge, verdicts, zipped
from sample_packages import ANSWERS, ARGUMENTS, DOUBLE, FINAL, GRADER, INCLUDE, MULTI_PASS, SCRIPTS


@pytest.fixture
def desk(tmp_path):
    return Desk(tmp_path)


def test_included_driver_calls_the_submission_by_the_name_that_the_authors_use(tmp_path):
    sources = {"a.py": "def twice(n): return 2 * n\n", "main.py": "def twice(n): return n + 1\n",
               "a.c": "int twice(int n) { return 2 * n; }\n", "b.c": "int thrice(int n) { return 3 * n; }\n"}
    assert verdicts(judge(tmp_path, sources, problem=INCLUDE.files)) == {
        "a.py": "AC", "main.py": "WA", "a.c": "AC", "b.c": "CE"}


def test_project_keeps_its_names_and_loses_to_the_included_files(desk):
    project = {"doubler.py": "from rest import *\n", "rest.py": "def twice(n): return 2 * n\n", "main.py": "print(4)\n"}
    files = {f"submissions/accepted/two/{name}": text for name, text in project.items()}
    assert [row["verdict"] for row in desk.verify({**INCLUDE.files, **files}).values()] == ["AC", "AC"]


def test_default_files_are_for_languages_that_have_no_folder(tmp_path):
    files = {name: text for name, text in INCLUDE.files.items() if "python3" not in name}
    files["include/default/factor.txt"] = "{{factor}}\n"
    files["problem.yaml"] += "constants: {factor: 2}\n"
    source = "print(int(input()) * int(open('factor.txt').read()))\n"
    assert verdicts(judge(tmp_path, {"a.py": source}, problem=files)) == {"a.py": "AC"}


def test_case_gets_its_own_arguments_or_its_groups_and_its_files(tmp_path):
    assert verdicts(judge(tmp_path, {"a.py": ARGUMENTS.right, "b.py": ARGUMENTS.wrong}, problem=ARGUMENTS.files)) == {
        "a.py": "AC", "b.py": "WA"}


def test_answers_are_found_by_any_end_of_their_cases_names(tmp_path):
    sources = {"short.zip": zipped({"1.ans": "2", "2.txt": "4"}),
               "long.zip": zipped({"secret/1.ans": "2", "secret.2.out": "4"}),
               "half.zip": zipped({"output_1.txt": "2", "2.ans": "5"}),
               "twice.zip": zipped({"1.ans": "2", "1.out": "3", "2.ans": "4"}),
               "a.py": "print(2 * int(input()))\n"}
    results = judge(tmp_path, sources, problem=ANSWERS.files)
    assert {name: (row["verdict"], row["score"]) for name, row in results.items()} == {
        "short.zip": ("AC", 1), "long.zip": ("AC", 1), "half.zip": ("PA", 0.5), "twice.zip": ("CE", 0),
        "a.py": ("CE", 0)}


def test_answers_among_the_submissions_are_verified(desk):
    files = {name: text for name, text in ANSWERS.files.items() if "secret/2" not in name}
    files |= {"submissions/accepted/all/1.ans": "2\n", "submissions/wrong_answer/lone.txt": "3\n"}
    assert [row["verdict"] for row in desk.verify(files).values()] == ["AC", "WA"]


def test_each_pass_gets_the_input_that_the_validator_wrote_and_nothing_of_the_last(tmp_path):
    cheat = "verb, word = input().split()\nif verb == 'hide': open('n', 'w').write(word)\nprint(open('n').read())\n"
    sources = {"right.py": MULTI_PASS.right, "wrong.py": MULTI_PASS.wrong, "cheat.py": cheat}
    assert verdicts(judge(tmp_path, sources, problem=MULTI_PASS.files)) == {
        "right.py": "AC", "wrong.py": "WA", "cheat.py": "RTE"}


@pytest.mark.parametrize("passes, verdict", [(3, "AC"), (2, "VE")])
def test_interactor_may_ask_for_as_many_passes_as_the_limit_allows(tmp_path, passes, verdict):
    countdown = ("import sys\nn = int(open(sys.argv[1]).read())\nprint(n, flush=True)\nassert int(input()) == 2 * n\n"
                 "if n > 1: open(sys.argv[3] + 'nextpass.in', 'w').write(str(n - 1))\nsys.exit(42)\n")
    files = {**MULTI_PASS.files, "data/secret/1.in": "3\n", "output_validator/validate.py": countdown,
             "problem.yaml": f"type: [interactive, multi-pass]\nlimits: {{time_limit: 5, validation_passes: {passes}}}"}
    assert judge(tmp_path, {"a.py": DOUBLE}, problem=files, status=None)["a.py"]["verdict"] == verdict


def test_validator_is_built_by_its_script_and_a_compiled_run_is_never_used(tmp_path, desk):
    files = {**SCRIPTS.files, "output_validator/run": b"\x7fELF\0"}
    assert verdicts(judge(tmp_path, {"a.py": SCRIPTS.right, "b.py": SCRIPTS.wrong}, problem=files)) == {
        "a.py": "AC", "b.py": "WA"}
    idle = judge(tmp_path / "idle", {"a.py": SCRIPTS.right}, problem={**files, "output_validator/build": ""}, status=4)
    assert "made no file named run" in idle["a.py"]["judge_error"]
    del files["output_validator/build"]
    assert "no source in a known language" in desk.refusal(files)


def scores(folder, files, *wrong_on):
    """Case N's input is N. There is a submission for each set of cases that it gets wrong."""
    sources = {f"{index}.py": f"n = int(input())\nprint(0 if n in {numbers} else 2 * n)\n"
               for index, numbers in enumerate(wrong_on)}
    results = judge(folder, sources, problem=files, status=None)
    return [(results[name]["verdict"], round(results[name]["score"], 3)) for name in sources]


def test_custom_grader_scores_its_group_out_of_its_range(tmp_path):
    assert scores(tmp_path, GRADER.files, [], [1], [1, 2]) == [("AC", 1), ("PA", 0.333), ("PA", 0.111)]


@pytest.mark.parametrize("printed", ["AC 91", "AC", "OK 5"])
def test_grader_that_talks_nonsense_gives_no_mark(tmp_path, printed):
    assert scores(tmp_path, {**GRADER.files, "graders/steps.py": f"print('{printed}')\n"}, []) == [("JE", 0)]


NAMES = ["sample/1", "secret/a/1", "secret/a/2", "secret/b/1", "secret/b/2"]
GROUPS = {f"data/{name}.{end}": f"{factor * number}\n"
          for number, name in enumerate(NAMES, 1) for end, factor in (("in", 1), ("ans", 2))}
LEGACY = {**GROUPS, "problem.yaml": GRADER.files["problem.yaml"],
          "data/testdata.yaml": "grader_flags: ignore_sample\n"}


def test_max_takes_the_best_of_its_parts(tmp_path):
    files = {**LEGACY, "data/secret/testdata.yaml": "grader_flags: max\non_reject: continue\n",
             "data/secret/a/testdata.yaml": "grader_flags: min\naccept_score: 30\n",
             "data/secret/b/testdata.yaml": "grader_flags: sum\naccept_score: 50\n"}
    assert scores(tmp_path, files, [2], [4], [4, 5], [2, 4, 5]) == [("AC", 1), ("PA", 0.5), ("PA", 0.3), ("WA", 0)]


def test_always_accept_keeps_a_failure_from_stopping_the_groups_after_it(tmp_path):
    files = {**LEGACY, "data/secret/testdata.yaml": "grader_flags: sum\n",
             "data/secret/a/testdata.yaml": "grader_flags: always_accept\n"}
    assert scores(tmp_path, files, [], [2], [3, 4]) == [("AC", 1), ("PA", 0.5), ("PA", 0.25)]


REQUIRING = {**GROUPS, "problem.yaml": FINAL + "type: scoring\n", "data/secret/a/test_group.yaml": "max_score: 40\n",
             "data/secret/b/test_group.yaml": "max_score: 60\nrequire_pass: [sample, secret/a]\n"}


def test_group_scores_only_if_those_that_it_requires_pass(tmp_path):
    assert scores(tmp_path, REQUIRING, [], [1], [3], [4]) == [("AC", 1), ("PA", 0.4), ("WA", 0), ("PA", 0.4)]
    result = judge(tmp_path, {"a.py": "print(0)\n"}, problem=REQUIRING)["a.py"]
    assert cases(result)["secret.b.1"]["skipped"]


def test_requiring_a_later_group_is_refused(desk):
    files = {**REQUIRING, "data/secret/a/test_group.yaml": "max_score: 40\nrequire_pass: secret/b\n"}
    assert 'require_pass names "secret/b"' in desk.refusal(files)
