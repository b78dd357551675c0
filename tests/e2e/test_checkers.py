"""Problems that bring their own validator or interactor, and the limits on a run as a whole."""
import json

from harness import SUM_PY
from judging import cases, judge, verdicts

ECHO = {"echo.py": "print(input())\n"}


def omegaup(validator, inputs, **more):
    """A problem with a custom validator, and a case for each {name: input}."""
    settings = {"Validator": {"Name": "custom", "Limits": {"TimeLimit": "500ms"}}}
    return {"settings.json": json.dumps(settings), **validator, **more,
            **{f"cases/{name}.in": f"{text}\n" for name, text in inputs.items()}}


def icpc(validation, validator, inputs):
    files = {"problem.yaml": f"validation: {validation}\nvalidator_flags: strict\nlimits:\n  time_limit: 0.5\n"}
    for name, text in inputs.items():
        files |= {f"data/secret/{name}.in": f"{text}\n", f"data/secret/{name}.ans": f"{text}\n"}
    return files | {f"output_validators/check/{name}": text for name, text in validator.items()}


def test_custom_validator_gets_omegaups_arguments_and_files(tmp_path):
    validator = """import sys
assert sys.argv[1:] == ["one", "py3"], sys.argv
assert (sys.stdin.read(), open("data.in").read(), open("data.out").read()) == ("5\\n", "5\\n", "answer\\n")
assert "status:0\\n" in open("meta.in").read()
print(0.25)
"""
    problem = omegaup({"validator.py": validator}, {"one": 5}, **{"cases/one.out": "answer\n"})
    result = judge(tmp_path, ECHO, problem=problem)["echo.py"]
    assert (result["verdict"], result["score_exact"]) == ("PA", "1/4"), result


def test_validator_that_fails_is_ve_and_never_the_contestants_fault(tmp_path):
    inputs = {"crash": "1 / 0", "loop": "while 1: pass", "silent": "pass", "words": "print('good')",
              "high": "print(7)", "zero": "print(0)"}
    result = judge(tmp_path, ECHO, problem=omegaup({"validator.py": "exec(input())\n"}, inputs))["echo.py"]
    assert verdicts(cases(result)) == {"crash": "VE", "loop": "VE", "silent": "VE", "words": "VE", "high": "VE",
                                       "zero": "WA"}
    assert "ZeroDivisionError" in cases(result)["crash"]["message"]
    assert "time limit" in cases(result)["loop"]["message"]


def test_validator_that_does_not_compile_is_je(tmp_path):
    result = judge(tmp_path, ECHO, problem=omegaup({"validator.c": "nonsense"}, {"one": 1}), status=4)["echo.py"]
    assert result["verdict"] == "JE" and "validator does not compile" in result["judge_error"]


def test_submission_cannot_see_the_answers_or_the_validator(tmp_path):
    snoop = ("import glob\nseen = glob.glob('/tmp/**', recursive=True) + glob.glob('/program/**', recursive=True)\n"
             "print(len([p for p in seen if 'data.' in p or 'validator' in p]))\n")
    problem = omegaup({"validator.py": "print(int(input() == '0'))\n"}, {"a": 1, "b": 2})
    assert judge(tmp_path, {"snoop.py": snoop}, problem=problem)["snoop.py"]["verdict"] == "AC"


def test_icpc_validator_of_several_files_decides_by_its_exit_status(tmp_path):
    validator = {"check.h": "int said(void);\n",
                 "read.c": '#include <stdio.h>\nint said(void) { int n = 0; scanf("%d", &n); return n; }\n',
                 "check.c": """#include <stdio.h>
#include <string.h>
#include "check.h"
int main(int argc, char **argv) {
    char path[99];
    int answer = 0, n = said();
    fscanf(fopen(argv[2], "r"), "%d", &answer);
    sprintf(path, "%sjudgemessage.txt", argv[3]);
    fprintf(fopen(path, "w"), "got %d", n);
    return n == 0 || strcmp(argv[4], "strict") ? 0 : n % answer ? 43 : 42;
}"""}
    sources = {"ac.py": "print(int(input()) * 2)\n", "wa.py": "print(3)\n", "ve.py": "print(0)\n"}
    results = judge(tmp_path, sources, problem=icpc("custom", validator, {1: 3, 2: 5, 3: 3}))
    assert verdicts(results) == {"ac.py": "AC", "wa.py": "WA", "ve.py": "VE"}
    first, second, third = cases(results["wa.py"]).values()
    assert (first["verdict"], second["message"], third["skipped"]) == ("AC", "got 3", True)


def test_interactive_problem_blames_whoever_fails_first(tmp_path):
    interactor = {"guess.py": """import sys
secret = int(open(sys.argv[1]).read())
for _, line in zip(range(7), sys.stdin):
    print("=" if int(line) == secret else "<" if secret < int(line) else ">", flush=True)
    if int(line) == secret:
        sys.exit(42)
sys.exit(43)
"""}
    search = ("low, high = 1, 100\nwhile print(mid := (low + high) // 2, flush=True) or (reply := input()) != '=':\n"
              "    low, high = (low, mid - 1) if reply == '<' else (mid + 1, high)\n")
    sources = {"ac.py": search, "stubborn.py": "while True:\n    print(1, flush=True)\n    input()\n",
               "gives-up.py": "pass\n", "crash.py": "1 / 0\n", "late-crash.py": search + "1 / 0\n",
               "waits.py": "input()\n"}
    results = judge(tmp_path, sources, problem=icpc("custom interactive", interactor, {1: 37, 2: 100}))
    assert verdicts(results) == {"ac.py": "AC", "stubborn.py": "WA", "gives-up.py": "WA", "crash.py": "RTE",
                                 "late-crash.py": "RTE", "waits.py": "TLE"}


def three_cases(limits):
    files = {f"cases/{name}.{side}": text for name in "abc" for side, text in (("in", "1 2\n"), ("out", "3\n"))}
    return files | {"settings.json": json.dumps({"Limits": limits})}


def test_cases_after_the_overall_wall_time_are_tle_without_running(tmp_path):
    problem = three_cases({"TimeLimit": "5s", "OverallWallTimeLimit": "100ms"})
    result = judge(tmp_path, {"a.py": "import time\ntime.sleep(1)\n" + SUM_PY}, problem=problem)["a.py"]
    assert verdicts(cases(result)) == {"a": "AC", "b": "TLE", "c": "TLE"}
    assert cases(result)["b"]["skipped"] and "OverallWallTimeLimit" in cases(result)["b"]["message"]


def test_cases_after_the_overall_output_are_ole_without_running(tmp_path):
    result = judge(tmp_path, {"a.py": SUM_PY + "print(' ' * 600)\n"}, "--set", "max_total_output=1KiB",
                   problem=three_cases({"TimeLimit": "5s"}))["a.py"]
    assert verdicts(cases(result)) == {"a": "AC", "b": "AC", "c": "OLE"}
