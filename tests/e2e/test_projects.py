"""Building projects of several files: `gradefs judge --project`, an exercise's own keys, and box_folders."""
import json
import subprocess
import tempfile
from pathlib import Path

import pytest

from harness import ROOT, SUM_C, SUM_PY, WRONG_PY, gradefs, write_tree
from judging import SUM, judge, verdicts, zipped
from sample_projects import (C_ADD, C_HEADER, C_MAIN, C_WITH_MAKEFILE, JAVA_ADDER, JAVA_MAIN, NOTEBOOK, PROJECTS,
                             PY_HELPER, PY_MAIN, tarred)

CASE = {"hidden/1.in": "2 3\n", "hidden/1.out": "5\n"}
PLAIN = {"1.in": "2 3\n", "1.out": "5\n"}
C_FILES = {"main.c": C_MAIN, "add.c": C_ADD, "add.h": C_HEADER}
C_OTHER = 'int main(void) { return 1; }\n'


def judge_projects(folder, projects, *options, problem=PLAIN):
    """Grades {name: files}, each as a zip, and gives {name: result}."""
    zips = {f"{name}.zip": zipped(files) for name, files in projects.items()}
    results = judge(folder, zips, "--project", *options, problem=problem)
    return {name: results[f"{name}.zip"] for name in projects}


def assert_all_pass(results):
    assert {name: result for name, result in results.items() if result["verdict"] != "AC"} == {}


@pytest.mark.parametrize("name", PROJECTS)
def test_a_project_passes_as_a_zip_a_tar_and_a_folder(tmp_path, name):
    files, language = PROJECTS[name]
    write_tree(tmp_path / "folder", files)
    write_tree(tmp_path, {"a.zip": zipped(files), "a.tar.gz": tarred(files)})
    done = gradefs("judge", SUM, "--project", "--json", "--runners", 1, "a.zip", "a.tar.gz", "folder", cwd=tmp_path)
    rows = [json.loads(line) for line in done.stdout.splitlines()]
    assert [(row["verdict"], row["language"]) for row in rows] == [("AC", language)] * 3, rows


def test_c_projects_build_however_they_are_laid_out(tmp_path):
    cpp_main = C_MAIN.replace('#include "add.h"', 'extern "C" {\n#include "add.h"\n}')
    assert_all_pass(judge_projects(tmp_path, {
        "folders": {"src/main.c": C_MAIN, "src/lib/add.c": C_ADD, "include/add.h": C_HEADER,
                    "tests/check.c": "#include <check.h>\n" + C_OTHER, "notes.pdf": b"%PDF\0"},
        "mixed": {"main.cpp": cpp_main, "add.c": C_ADD + "int new;\n", "add.h": C_HEADER},
        "marks": {"main.c.txt": C_MAIN, "add-1.c": C_ADD, "Add (2).h": C_HEADER},
        "program": {f"program/{name}": text for name, text in C_FILES.items()} | {"README": ""},
        "included": {"main.c": C_MAIN.replace("add.h", "add.c"), "add.c": C_ADD, "add.h": C_HEADER},
        "void": C_FILES | {"main.c": C_MAIN.replace("int main", "void main"), "add.c": C_ADD + "// " + C_OTHER},
        "broken-makefile": C_FILES | {"Makefile": "all:\n\tno-such-compiler main.c\n"},
        "two-targets": C_FILES | {"other.c": C_OTHER, "Makefile": "all:\r\n\tgcc -fsanitize=address -o sum main.c"
                                  " add.c\r\n\tgcc -o run_tests other.c\r\n"},
    }))


def test_python_projects_import_themselves_and_read_their_data(tmp_path):
    reads = "print(sum(map(int, input().split())) + int(open('%s').read()))\n"
    demo = "if __name__ == '__main__':\n    print('trying it out')\n"
    assert_all_pass(judge_projects(tmp_path, {
        "demo": {"a.py": PY_MAIN, "helper.py": PY_HELPER + demo, "unused.py": "LIMIT = 3\n"},
        "marks": {"sum-1.py": PY_MAIN, "Helper (2).py.txt": PY_HELPER},
        "package": {"run.py": PY_MAIN.replace("helper", "lib.helper"), "lib/__init__.py": "",
                    "lib/helper.py": PY_HELPER},
        "unwrapped": {"app/run.py": PY_MAIN.replace("helper", "app.helper"), "app/helper.py": PY_HELPER},
        "relative": {"app/__main__.py": PY_MAIN.replace("helper", ".helper"), "app/helper.py": PY_HELPER},
        "data": {"sum.py": reads % "data/zero.txt", "data/zero.txt": "0"},
        "data-beside": {"src/sum.py": reads % "zero.txt", "src/zero.txt": "0", "README.md": ""},
        "data-in-src": {"src/sum.py": reads % "src/zero.txt", "src/zero.txt": "0"},
        "own-test": {"sum.py": SUM_PY, "test_sum.py": "import unittest\nunittest.main()\n"},
        "outputs": {"1.out": "5\n"},
    }))


def test_other_languages_find_their_modules(tmp_path):
    go_main = 'package main\nimport ("fmt"%s)\nfunc main() { var a, b int; fmt.Scan(&a, &b); fmt.Println(%s(a, b)) }\n'
    go_add = "package %s\nfunc Add(a, b int) int { return a + b }\n"
    assert_all_pass(judge_projects(tmp_path, {
        "js": {"sum.js": "const add = require('./add');\nconsole.log(add(2, 3));\n",
               "add.js": "module.exports = (a, b) => a + b;\n"},
        "rb": {"sum.rb": "require_relative 'add'\nputs add(2, 3)\n", "add.rb": "def add(a, b)\n  a + b\nend\n"},
        "lua": {"sum.lua": "print(require('add')(2, 3))\n", "add.lua": "return function(a, b) return a + b end\n"},
        "rs": {"Cargo.toml": "", "src/main.rs": 'mod add;\nfn main() { println!("{}", add::add(2, 3)); }\n',
               "src/add.rs": "pub fn add(a: i32, b: i32) -> i32 { a + b }\n"},
        "go": {"main.go": go_main % ("", "Add"), "add.go": go_add % "main"},
        "go-module": {"go.mod": "module hw\n", "main.go": go_main % ('; "hw/sums"', "sums.Add"),
                      "sums/add.go": go_add % "sums"},
        "pas": {"README": "", "src/sum.pas": "program sum; uses adder; begin writeln(add(2, 3)) end.\n",
                "src/adder.pas": "{ adds }\nunit adder; interface function add(a, b: longint): longint;\n"
                                 "implementation function add(a, b: longint): longint; begin add := a + b end; end.\n"},
    }))


def test_no_program_and_two_programs_are_named_and_never_guessed(tmp_path):
    other_java = "public class Old { public static void main(String[] a) {} }"
    expected = {
        "pdf": ({"report.pdf": b"%PDF\0"}, "no-program", "report.pdf"),
        "notebook": ({"a.ipynb": '{"cells": [', "b.py": PY_HELPER}, "no-program", "a.ipynb is damaged"),
        "library": ({"add.c": C_ADD, "more.c": "int n;", "add.h": C_HEADER}, "no-program", "add.c and more.c"),
        "python": ({"main.py": SUM_PY, "old (2).py": WRONG_PY}, "two-programs", "main.py and old (2).py"),
        "c": (C_FILES | {"old.c": C_OTHER}, "two-programs", "main.c and old.c"),
        "java": ({"App.java": JAVA_MAIN, "Adder.java": JAVA_ADDER, "Old.java": other_java}, "two-programs",
                 "App.java and Old.java"),
        "languages": ({"sum.c": SUM_C, "sum.py": SUM_PY}, "two-programs", "sum.c and sum.py"),
        "made": ({"a.c": C_OTHER, "b.c": C_OTHER, "Makefile": "all: a b\n"}, "two-programs", "a\nb"),
        "error": (C_FILES | {"lib/my file.c": "oops"}, None, "lib/my file.c:1:"),
    }
    results = judge_projects(tmp_path, {name: row[0] for name, row in expected.items()})
    for name, (_, fault, words) in expected.items():
        assert (results[name]["verdict"], results[name].get("program_fault")) == ("CE", fault), results[name]
        assert words in results[name]["compile_error"]


def test_a_change_to_any_file_is_compiled_again(tmp_path):
    wrong = C_FILES | {"add.h": C_HEADER + "#define printf(format, sum) puts(\"0\")\n"}
    assert verdicts(judge_projects(tmp_path, {"a": C_FILES, "b": wrong}, "--runners", 1)) == {"a": "AC", "b": "WA"}


def test_bad_archives_are_refused_by_name_and_spoil_no_other(tmp_path):
    good = zipped({"sum.py": SUM_PY})
    encrypted = bytearray(good)
    for header, offset in ((b"PK\3\4", 6), (b"PK\1\2", 8)):
        encrypted[good.index(header) + offset] |= 1
    nested = good
    for _ in range(4):
        nested = zipped({"inner.zip": nested})
    bad = {"cut.zip": (good[:40], "not a whole zip"), "locked.zip": (bytes(encrypted), "password"),
           "nested.zip": (nested, "inner.zip"), "leaving.zip": (zipped({"../sum.py": SUM_PY}), "../sum.py"),
           "many.zip": (zipped({f"{n}.py": "" for n in range(2001)}), "max_project_files")}
    results = judge(tmp_path, {"good.zip": good} | {name: row[0] for name, row in bad.items()}, "--project")
    assert results["good.zip"]["verdict"] == "AC"
    for name, (_, words) in bad.items():
        assert results[name]["verdict"] is None and words in results[name]["error"], results[name]


def test_a_lone_notebook_and_a_stray_txt_need_no_flag(tmp_path):
    assert_all_pass(judge(tmp_path, NOTEBOOK | {"sum.py.txt": SUM_PY}, problem=PLAIN))


def test_an_exercise_s_main_chooses_among_programs(tmp_path):
    named = SUM_PY + "assert __file__.endswith('/sum.py')\n"
    results = judge_projects(tmp_path, {
        "case": {"SUM.py": named, "old.py": WRONG_PY}, "marks": {"sum (2).py.txt": named, "old.py": WRONG_PY},
        "lone": {"mine.py": named}, "language": {"sum.py": named, "old.c": C_OTHER},
        "copies": {"sum-1.py": SUM_PY, "sum-2.py": WRONG_PY},
    }, problem=CASE | {"exercise.yaml": "main: sum.py"})
    assert verdicts(results) == {"case": "AC", "marks": "AC", "lone": "AC", "language": "AC", "copies": "CE"}


def test_provided_files_and_their_main_win(tmp_path):
    problem = CASE | {"provided/driver.c": C_MAIN, "provided/add.h": C_HEADER}
    cheat = '#include <stdio.h>\nint main() { puts("5"); }\n'
    results = judge_projects(tmp_path, {
        "own-main": {"add.c": C_ADD + C_OTHER},
        "own-copies": {"src/add.c": C_ADD, "src/add.h": "oops", "driver.c": "oops"},
        "cheat": {"add.c": C_ADD.replace("a + b", "0") + cheat},
    }, problem=problem)
    assert verdicts(results) == {"own-main": "AC", "own-copies": "AC", "cheat": "WA"}


def test_a_provided_script_imports_a_lone_source_by_the_name_of_main(tmp_path):
    problem = CASE | {"exercise.yaml": "main: helper.py", "provided/run.py": PY_MAIN}
    source = PY_HELPER + "if __name__ == '__main__':\n    print(0)\n"
    assert_all_pass(judge(tmp_path, {"ana.py": source}, problem=problem))


def test_build_make_takes_only_what_the_makefile_builds(tmp_path):
    results = judge_projects(tmp_path, {"made": C_WITH_MAKEFILE, "none": C_FILES},
                             problem=CASE | {"exercise.yaml": "build: make"})
    assert verdicts(results) == {"made": "AC", "none": "CE"}
    assert "makefile" in results["none"]["compile_error"]


def test_an_exercise_s_own_commands_build_and_run(tmp_path):
    source = '#include <stdio.h>\nint main(int n, char **words) { printf("%d %s %s", N, words[1], words[2]); }\n'
    problem = {"exercise.yaml": "build: gcc -DN=7 -o tool *.c\nrun: ./tool first", "hidden/1.args": "second",
               "hidden/1.out": "7 first second"}
    assert_all_pass(judge(tmp_path, {"a.c": source}, problem=problem))


def test_verify_checks_solutions_of_several_files(tmp_path):
    files = {"problem.yaml": "name: Sum", "data/secret/1.in": "2 3\n", "data/secret/1.ans": "5\n",
             "submissions/accepted/two/sum.py": PY_MAIN, "submissions/accepted/two/helper.py": PY_HELPER}
    row = json.loads(gradefs("verify", "--json", write_tree(tmp_path / "sum", files)).stdout)
    assert row["verdict"] == "AC"
    gradefs("verify", ROOT / "examples/exercises/make")


@pytest.fixture(name="shelf")
def shelf_fixture():
    """A folder outside /tmp, which the box keeps for itself."""
    with tempfile.TemporaryDirectory(dir="/var/tmp") as folder:
        Path(folder).chmod(0o755)
        yield Path(folder)


def test_box_folders_show_a_virtual_environment_read_only(tmp_path, shelf):
    subprocess.run(["/usr/bin/python3", "-m", "venv", "--without-pip", shelf], check=True)
    write_tree(next(shelf.glob("lib/*/site-packages")), {"helper.py": PY_HELPER})
    shelf.chmod(0o777)
    sources = {"uses.py": PY_MAIN, "writes.py": f"open('{shelf}/x', 'w')\n{SUM_PY}"}
    config = write_tree(tmp_path, {"gradefs.conf": f"box_folders = {shelf}\n"}) / "gradefs.conf"
    results = judge(tmp_path, sources, "--config", config, problem=PLAIN)
    assert verdicts(results) == {"uses.py": "AC", "writes.py": "RTE"}
    assert judge(tmp_path, sources, problem=PLAIN)["uses.py"]["verdict"] == "RTE"


@pytest.mark.parametrize("key", ["state", "cache", "problems", None])
def test_box_folders_never_show_the_grader_s_own_files(tmp_path, shelf, key):
    (tmp_path / "link").symlink_to(shelf)
    problem = write_tree((tmp_path if key else shelf) / "problem", PLAIN)
    setting = f"{key} = {tmp_path}/link/inner\n" if key else ""
    write_tree(tmp_path, {"gradefs.conf": f"box_folders = {shelf}\n{setting}", "sum.py": SUM_PY})
    done = gradefs("judge", "--config", "gradefs.conf", problem, "sum.py", cwd=tmp_path, status=3)
    assert f"would show the {key or 'problem'}" in done.stderr
