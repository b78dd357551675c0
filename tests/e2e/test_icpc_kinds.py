"""More kinds of ICPC problem: included files, arguments, answers, passes, scripts and graders."""
import pytest

from authoring import Desk
from judging import judge, verdicts, zipped
from sample_packages import ANSWERS, ARGUMENTS, INCLUDE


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
