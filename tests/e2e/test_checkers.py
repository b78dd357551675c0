"""Problems that bring their own validator or interactor, and the limits on a run as a whole."""
import json

from authoring import Desk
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
    assert verdicts(cases(result)) == {"crash": "VE", "loop": "VE", "silent": "VE", "words": "VE", "high": "AC",
                                       "zero": "WA"}
    assert "ZeroDivisionError" in cases(result)["crash"]["message"]
    assert "time limit" in cases(result)["loop"]["message"]
    assert "printed the score 7, which is cut" in cases(result)["high"]["message"]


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


def test_icpc_validator_finds_its_subfolders_and_data_beside_it_and_in_its_working_folder(tmp_path):
    table = b"\xff\xfe\r\n\0\xdc"
    validator = {"lib/__init__.py": "YES = 42\n", "tables/bytes.bin": table, "words.txt": "3\r\n",
                 "README.md": "Notes\n",
                 "validate.py": f"""import os, sys, lib
assert open(os.path.dirname(__file__) + "/tables/bytes.bin", "rb").read() == {table}
sys.exit(lib.YES if sys.stdin.buffer.read() == open("words.txt", "rb").read() else 43)
"""}
    problem = icpc("custom", validator, {1: 3})
    results = judge(tmp_path, {**ECHO, "wa.py": "print(4)\n"}, problem=problem)
    assert verdicts(results) == {"echo.py": "AC", "wa.py": "WA"}
    desk = Desk(tmp_path)
    version = desk.version(problem)
    assert version.settings["Validator"]["Data"] == ["validator/tables/bytes.bin", "validator/words.txt"]
    assert desk.version(version.folder).name == version.name


def test_omegaup_validator_keeps_the_files_that_it_mentions(tmp_path):
    validator = {"validator.c": '#include "check.h"\nint main(void) { printf("%g", wanted()); }\n',
                 "check.h": '#include <stdio.h>\n#include "parts/read.c"\n', "score.txt": "0.5\n", "gen.c": "nonsense",
                 "parts/read.c": 'double wanted(void) {\n'
                                 'double s; fscanf(fopen("score.txt", "r"), "%lf", &s); return s; }\n'}
    problem = omegaup(validator, {"one": 1})
    assert judge(tmp_path, ECHO, problem=problem)["echo.py"]["score"] == 0.5
    desk = Desk(tmp_path)
    version = desk.version(problem)
    assert version.settings["Validator"]["Data"] == ["check.h", "parts/read.c", "score.txt"]
    assert desk.version(version.folder).name == version.name


def test_omegaup_validator_may_import_a_module_beside_it(tmp_path):
    validator = {"validator.py": "from helper import half\nprint(sum([half]))\n", "helper.py": "half = 0.5\n",
                 "sum.py": SUM_PY}
    problem = omegaup(validator, {"one": 1})
    assert judge(tmp_path, ECHO, problem=problem)["echo.py"]["score"] == 0.5
    assert Desk(tmp_path).version(problem).settings["Validator"]["Data"] == ["helper.py"]


def test_interactor_that_closes_its_output_delivers_the_end_of_input(tmp_path):
    interactor = {"v.py": "import os, sys\nos.write(1, b'1 2\\n')\nos.close(1)\n"
                          "os._exit(42 if sys.stdin.read() == '3\\n' else 43)\n"}
    reads_all = "import sys\nnumbers = list(map(int, sys.stdin.read().split()))\n"
    sources = {"ac.py": reads_all + "print(sum(numbers))\n", "wa.py": reads_all, "crash.py": reads_all + "1 / 0\n"}
    results = judge(tmp_path, sources, problem=icpc("custom interactive", interactor, {1: 1}))
    assert verdicts(results) == {"ac.py": "AC", "wa.py": "WA", "crash.py": "RTE"}


def test_submission_that_closes_its_output_delivers_the_end_of_input(tmp_path):
    interactor = {"v.py": "import sys\nsaid = sys.stdin.read()\nprint('bye')\nsys.exit(42 if said == '3' else 43)\n"}
    source = "import os\nos.write(1, b'3')\nos.close(1)\nassert input() == 'bye'\n"
    results = judge(tmp_path, {"a.py": source}, problem=icpc("custom interactive", interactor, {1: 1}))
    assert verdicts(results) == {"a.py": "AC"}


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
