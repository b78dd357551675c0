"""Exercises whose tests are run by a teacher's own script, C driver or Gradescope autograder."""
import json

import pytest

from harness import gradefs, write_tree
from judging import cases, judge

# The program prints the report, so that a test can try any.
RELAY = {"exercise.yaml": "main: say.py\ntime_limit: 0.5s\n", "visible/run": "#!/bin/sh\r\npython3 say.py\r\n"}


def saying(text):
    return f"print({text!r}, end='')\n"


def letters(results):
    return [" ".join(case["verdict"] for case in cases(result).values()) for result in results.values()]


def check_reports(tmp_path, exercise, whole, reports):
    sources = {f"{index:02}.py": saying(text) for index, text in enumerate(reports)}
    results = judge(tmp_path, sources, problem=exercise | {"solutions/solution.py": saying(whole)})
    assert dict(zip(reports, letters(results))) == reports
    return list(results.values())


def test_tap_passes_only_the_tests_that_it_reports_whole(tmp_path):
    whole = "1..2\nok 1 - one\nok 2 - two\n"
    results = check_reports(tmp_path, RELAY, whole, {
        "1..2\r\nnot ok 1 - one\r\n# got 3\r\nokay\r\nok 2 - two\r\n": "WA AC", whole: "AC AC", whole[:-1]: "AC RTE",
        "": "RTE RTE", "ok 1 - one # SKIP\nok 2 - two # todo\n": "WA WA", "ok\n" + whole: "RTE RTE",
        "ok 1 - one\nBail out!\nok 2 - two\n": "AC RTE"})
    assert cases(results[0])["visible.one"]["message"] == "got 3"


def test_junit_xml_that_is_cut_or_has_entities_passes_nothing(tmp_path):
    def xml(first=""):
        return f'<testsuites><testsuite><testcase classname="C" name="a">{first}</testcase><testcase name="b"/>' \
               '</testsuite></testsuites>'
    results = check_reports(tmp_path, RELAY | {"visible/run": 'python3 say.py > "$REPORT"\n'}, xml(), {
        xml('<failure message="got 3"/>'): "WA AC", xml(): "AC AC", xml("<error/>"): "RTE AC",
        xml("<skipped/>"): "WA AC", xml()[:-5]: "RTE RTE", '<!DOCTYPE a [<!ENTITY e "x">]>' + xml("&e;"): "RTE RTE"})
    assert cases(results[0])["visible.C.a"]["message"] == "got 3"


def test_script_whose_names_change_is_refused(tmp_path):
    exercise = RELAY | {"solutions/solution.py": "import time\nprint('ok 1 - a')\nprint('ok 2 - at', time.time())\n"}
    assert "never changes" in gradefs("verify", write_tree(tmp_path, exercise), status=3).stderr


DRIVER = """#include <stdio.h>
#include <stdlib.h>
#include <string.h>
int twice(int);
int main(void) {
    const char *names[] = {"zero", "one", "two", "three"}, *only = getenv("TEST");
    for (int i = 0; i < 4; i++)
        if (!only || !strcmp(only, names[i]))
            printf("%s - %s\\n", twice(i) == 2 * i ? "ok" : "not ok", names[i]);
}
"""


def test_c_driver_that_obeys_test_gets_a_process_for_each(tmp_path):
    exercise = {"exercise.yaml": "time_limit: 0.2s\n", "provided/driver.c": DRIVER,
                "solutions/solution.c": "int twice(int n) { return 2 * n; }\n"}
    source = "#include <stdlib.h>\nint twice(int n) { if (!n) abort(); if (n == 1) for (;;); return 4; }\n"
    assert letters(judge(tmp_path, {"twice.c": source}, problem=exercise)) == ["RTE TLE AC WA"]


AUTOGRADER = {"exercise.yaml": "main: say.py\npoints: 10\n", "setup.sh": "apt-get install -y python3\n",
              "helper.sh": "python3 /autograder/submission/say.py\n",
              "run_autograder": "#!/usr/bin/env bash\nset -e\ncp submission/say.py /autograder/source/\n"
                                "python3 -m json.tool /autograder/submission_metadata.json\n"
                                "test ! -e source/solutions\ncd /autograder/source\n"
                                "sh helper.sh > /autograder/results/results.json\n"}


def results_json(first=2, second=8, **more):
    tests = [{"name": "a", "score": first, "max_score": 2, "output": "try again"},
             {"name": "b", "score": second, "max_score": 8, "visibility": "after_due_date"}]
    return json.dumps({"tests": tests, **more})


def test_autograder_gives_its_scores_and_visibility(tmp_path):
    reports = {results_json(1, 8, score=9): "PA AC", results_json()[:-1]: "RTE RTE", results_json(score=0): "WA WA",
               '{"score": 0, "output": "no file"}': "RTE RTE"}
    results = check_reports(tmp_path, AUTOGRADER, results_json(score=10), reports)
    assert [result["contest_score"] for result in results] == [9, 0, 0, 0]
    assert list(cases(results[0])) == ["visible.a", "hidden.b"]
    assert cases(results[0])["visible.a"]["message"] == "try again"
    assert "no file" in cases(results[3])["visible.a"]["message"]
    assert "setup.sh is not run" in gradefs("verify", tmp_path / "problem").stderr


@pytest.mark.parametrize("report", [results_json(score=5), results_json(first=3), results_json(first=-1)], ids=range(3))
def test_autograder_points_that_fit_no_case_give_no_mark(tmp_path, report):
    exercise = AUTOGRADER | {"solutions/solution.py": saying(results_json())}
    assert judge(tmp_path, {"x.py": saying(report)}, problem=exercise, status=None)["x.py"]["verdict"] == "JE"


def test_autograder_with_only_a_total_is_one_case(tmp_path):
    results = check_reports(tmp_path, AUTOGRADER, '{"score": 40}', {'{"score": 10}': "PA", "": "RTE"})
    assert results[0]["contest_score"] == 2.5
