"""One submission's cases run side by side on spare runners, and give the result that they would in order."""
import json

import pytest

from harness import gradefs, write_tree
from judging import steady

# It sleeps for as long as the input says, and prints the word after that.
SLEEPER = """#include <stdio.h>
#include <unistd.h>
int main(void) { int ms; char word[9]; scanf("%d %8s", &ms, word); usleep(ms * 1000); puts(word); return *word == '!'; }
"""


def cases_of(folder, suffix, inputs):
    return {f"{folder}/{index:02}{end}": text for index, given in enumerate(inputs)
            for end, text in ((".in", given), (suffix, "ok\n"))}


def grade(folder, runners, source="a.c"):
    return steady(json.loads(gradefs("judge", "problem", source, "--json", "--runners", runners, cwd=folder).stdout))


def case_verdicts(result):
    return [case["verdict"] for group in result["groups"] for case in group["cases"]]


def test_cases_overlap_only_when_runners_are_spare(tmp_path):
    source = "import time\nstart = time.monotonic()\ntime.sleep(0.4)\nprint(f'{start:.3f}/{time.monotonic():.3f}')\n"
    write_tree(tmp_path, {"a.py": source})
    write_tree(tmp_path / "problem", cases_of("cases", ".out", [""] * 4))

    def overlaps(runners):
        cases = [case for group in grade(tmp_path, runners, "a.py")["groups"] for case in group["cases"]]
        spans = sorted(tuple(map(float, case["mismatch"]["output"].split("/"))) for case in cases)
        return any(later[0] < earlier[1] for earlier, later in zip(spans, spans[1:]))

    assert overlaps(4) and not overlaps(1)


ICPC = {"problem.yaml": "problem_format_version: 2023-07\nlimits: {time_limit: 1000}\n"}
CHECKED = {"output_validator/check.py": "import sys\nsys.exit(42 if input() == 'ok' else 43)\n"}
LIMITED = {"settings.json": json.dumps({"Limits": {"TimeLimit": "5s", "OverallWallTimeLimit": "300ms"}})}
PROBLEMS = {
    "a later failure comes first, and the endless case after it is dropped":
        (ICPC | cases_of("data/secret", ".ans", ["10 ok", "300 no", "0 !", "900000 ok"]), ["AC", "WA", "WA", "WA"]),
    "each runner has its own validator":
        (ICPC | CHECKED | cases_of("data/secret", ".ans", ["100 ok"] * 5 + ["0 no"]), ["AC"] * 5 + ["WA"]),
    "the overall limit counts in order":
        (LIMITED | cases_of("cases", ".out", ["0 ok", "900 ok", "0 ok", "0 no"]), ["AC", "AC", "TLE", "TLE"]),
    "the first failures of an exercise are those shown":
        (cases_of("visible", ".out", ["300 no"] + ["0 no"] * 40), ["WA"] * 41),
}


@pytest.mark.parametrize("name", PROBLEMS)
def test_result_is_that_of_running_in_order(tmp_path, name):
    files, expected = PROBLEMS[name]
    write_tree(tmp_path, {"a.c": SLEEPER})
    write_tree(tmp_path / "problem", files)
    in_order = grade(tmp_path, 1)
    assert case_verdicts(in_order) == expected
    assert grade(tmp_path, 4) == in_order
