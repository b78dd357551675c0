"""omegaUp's problems beyond one program on standard input, and what its upload form or its tests/ decide."""
import json
import shutil
import tempfile
from pathlib import Path

import pytest

import glue_generator
from authoring import Desk
from harness import write_tree
from judging import cases, judge, verdicts
from sample_packages import AUTHORS_INTERACTIVE, LIBINTERACTIVE

ONE_CASE = {name: text for name, text in AUTHORS_INTERACTIVE.items() if "cases/2" not in name}
RIGHT = LIBINTERACTIVE.right


@pytest.fixture
def desk(tmp_path):
    return Desk(tmp_path)


@pytest.fixture
def generator(tmp_path):
    copy = Path(shutil.copy(glue_generator.__file__, tmp_path))
    copy.chmod(0o755)
    return f"--set=libinteractive={copy}"


def test_submission_is_called_by_the_setters_program(tmp_path, generator):
    sources = {"right.py": RIGHT, "right.c": "int twice(int n) { return 2 * n; }\n", "wrong.py": LIBINTERACTIVE.wrong,
               "prints.py": "def twice(n):\n    print(2 * n)\n    return 0\n", "reads.py": "def twice(n): input()\n",
               "leaves.py": "def twice(n): exit()\n", "sleeps.py": "import time\ntime.sleep(99)\n",
               "bad.py": "def twice(n:\n", "bad.c": "int thrice;\n", "other.rb": "puts 2\n", "answer.cat": "2\n",
               "early.c": "#include <stdlib.h>\n__attribute__((constructor)) void f() { abort(); }\n"
                          "int twice(int n) { return 0; }\n"}
    problem = {**ONE_CASE, "settings.json": '{"Limits": {"TimeLimit": "400ms"}}'}
    results = judge(tmp_path, sources, generator, problem=problem)
    assert verdicts(results) == {
        "right.py": "AC", "right.c": "AC", "wrong.py": "WA", "prints.py": "WA", "reads.py": "RTE", "leaves.py": "RTE",
        "sleeps.py": "TLE", "bad.py": "CE", "bad.c": "CE", "other.rb": "CE", "answer.cat": "CE", "early.c": "RTE"}
    assert "Use one of: .py .c" in results["other.rb"]["compile_error"]


def test_each_interface_is_a_process_of_its_own_and_main_may_print_the_score(tmp_path, generator):
    problem = {**ONE_CASE, "settings.json": '{"Validator": {"Name": "literal"}}',
               "interactive/doubler.idl": "interface Main {}; interface hide {}; interface find {};",
               "interactive/Main.py": "import sys\nassert sys.argv[1:] == ['1', 'py3']\n"
                                      "print(0.5 if find(hide(7)) == 7 else 0)\n"}
    sources = {"fair.py": "def hide(n): return -n\ndef find(n): return -n\n",
               "cheat.py": "kept = [0]\ndef hide(n):\n    kept[0] = n\n    return 0\ndef find(n): return kept[0]\n"}
    results = judge(tmp_path, sources, generator, problem=problem)
    assert {name: row["score"] for name, row in results.items()} == {"fair.py": 0.5, "cheat.py": 0}


def test_main_in_c_starts_through_its_stub_and_its_crash_is_not_the_submissions(tmp_path, generator):
    problem = {name: text for name, text in AUTHORS_INTERACTIVE.items() if name != "interactive/Main.py"}
    problem["interactive/Main.c"] = ('#include <stdio.h>\n#include <stdlib.h>\nint twice(int);\n'
                                     'int main() { int n; scanf("%d", &n); printf("%d", twice(n));'
                                     'if (n == 2) abort(); }\n')
    found = cases(judge(tmp_path, {"a.py": RIGHT}, generator, problem=problem, status=None)["a.py"])
    assert [found[name]["verdict"] for name in "12"] == ["AC", "VE"]


def test_version_holds_the_glue_and_generated_outputs_and_needs_no_generator(desk, generator):
    files = {name: text for name, text in ONE_CASE.items() if name != "cases/1.out"}
    version = desk.version({**files, "solutions/solution.py": RIGHT}, generator)
    assert version.read("cases/1.out") == b"2\n"
    assert desk.version(version.folder).name == version.name


@pytest.mark.parametrize("files, words", [
    ({"interactive/doubler.idl": "interface Main {};"}, "libinteractive exited with status 1.\nThere must"),
    ({"interactive/second.idl": ""}, "cannot both be used"),
    ({"interactive/Main.c": ""}, "cannot both be used"),
    ({"settings.json": '{"interactive": {"ModulName": "doubler"}}'}, 'Did you mean "ModuleName"')])
def test_bad_libinteractive_package_is_refused(desk, generator, files, words):
    assert words in desk.refusal({**ONE_CASE, **files}, generator)


@pytest.fixture
def karel_tools():
    """Stand-ins with omegaUp's commands and exit statuses. A program is its exit status. /tmp cannot be shown."""
    with tempfile.TemporaryDirectory(dir="/var/tmp") as folder:
        write_tree(Path(folder), {
            "bin/kareljs": '#!/bin/sh\n[ "$1 $2" = "compile -o" ] && grep "^[0-5]$" "$4" >"$3"\n',
            "bin/karel": '#!/bin/sh\nsed s/ejecucion/resultados/\nexit "$(cat "$1")"\n'})
        for path in (Path(folder), *Path(folder).rglob("*")):
            path.chmod(0o755)
        yield f"--set=box_folders={folder}"


KAREL = {"cases/1.in": "<ejecucion/>\n", "cases/1.out": "<resultados/>\n",
         "settings.json": '{"limits": {"TimeLimit": 1000}, "misc": {"languages": "karel"}}'}


def test_karel_package_loads_without_the_tools(desk):
    version, said = desk.attempt(KAREL)
    assert version and not said


def test_karels_instruction_limit_is_tle_and_its_other_faults_are_rte(tmp_path, karel_tools):
    sources = {"done.kp": "0\n", "done.kj": "0\n", "endless.kp": "1\n", "wall.kj": "2\n", "bad.kp": "avanza\n"}
    assert verdicts(judge(tmp_path, sources, karel_tools, problem=KAREL)) == {
        "done.kp": "AC", "done.kj": "AC", "endless.kp": "TLE", "wall.kj": "RTE", "bad.kp": "CE"}


BARE = {"cases/1.in": "1\n", "cases/1.out": "Yes\n"}


def test_flag_chooses_the_validator_only_where_the_package_names_none(desk):
    def chosen(files, name):
        return desk.version({**BARE, **files}, "--validator", name).settings["Validator"]["Name"]
    assert chosen({}, "token-caseless") == "token-caseless"
    assert chosen({"settings.json": '{"Validator": {"Name": "token"}}'}, "literal") == "token"
    assert chosen({"validator.py": "print(1)\n"}, "custom") == "custom"
    assert "--validator custom" in desk.refusal({**BARE, "validator.py": "print(1)\n"})
    assert "--validator asks for a custom validator" in desk.refusal(BARE, "--validator=custom")


def test_first_right_solution_of_the_tests_generates_missing_outputs(desk):
    listed = [{"filename": "wrong.py", "verdict": "WA"}, {"filename": "right.py", "verdict": "AC"}]
    files = {**BARE, "cases/2.in": "2\n", "tests/wrong.py": "print('No')\n", "tests/right.py": "print('Yes')\n"}
    version = desk.version({**files, "tests/tests.json": json.dumps({"solutions": listed})})
    assert version.read("cases/2.out") == b"Yes\n"
    assert "no expected output" in desk.refusal({**files, "tests/tests.json": json.dumps({"solutions": listed[:1]})})
