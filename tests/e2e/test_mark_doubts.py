"""`gradefs mark`: work that a plain run would mark too low gets an empty mark, or at least a note."""
import json
import re

import pytest

from courses import CASES, RIGHT, exercise, graded, mark, pack, refusal, results, rows, totals, zipped
from harness import ROOT, write_tree

WORDS = ROOT / "examples/exercises/pytest"
COUNTS = (WORDS / "solutions/solution.py").read_text()
KEEPS_CASE = COUNTS.replace(".lower()", "")
STARTER = (WORDS / "starter/words.py").read_text()


def notebook(*cells):
    return json.dumps({"cells": [{"cell_type": "code", "source": cell} for cell in cells]})


def pack_class(folder, hand_ins):
    pack(folder, {f"{who}/{name}": text for who, files in hand_ins.items() for name, text in files.items()})


def test_of_two_versions_of_the_tested_module_a_person_chooses(tmp_path):
    chosen = {"copy": "words (1).py", "folder": "final/words.py", "notebook": "words.ipynb", "renamed": "mine.py"}
    pack_class(tmp_path, {"copy": {"words.py": KEEPS_CASE, "words (1).py": COUNTS},
                          "folder": {"words.py": KEEPS_CASE, "final/words.py": COUNTS},
                          "notebook": {"words.py": STARTER, "words.ipynb": notebook(COUNTS)},
                          "renamed": {"words.py": STARTER, "mine.py": COUNTS},
                          "same": {"words.py": KEEPS_CASE, "backup/words.py": KEEPS_CASE},
                          "scripts": {"words.py": COUNTS, "one.py": "print(1)\n", "two.py": "print(\n"}})
    mark(tmp_path, WORDS)
    assert totals(tmp_path) == dict.fromkeys(chosen, "") | {"same": "7.50", "scripts": "10.00"}
    assert all(name in rows(tmp_path)[who]["note"] for who, name in chosen.items())
    decisions = "".join(f"{who},{name}\n" for who, name in chosen.items())
    write_tree(tmp_path, {"out/overrides.csv": "id,main\n" + decisions})
    mark(tmp_path, WORDS)
    assert [totals(tmp_path)[who] for who in chosen] == ["10.00"] * 4


def test_notebook_and_its_own_export_are_one_program(tmp_path):
    cells = notebook("%matplotlib inline", "def show(x):\n    display(x)", RIGHT.replace("print", "show"))
    code = "def show(x):\n    display(x)\n\n\n# In[3]:\n\n\n" + RIGHT.replace("print", "show")
    jupyter = "#!/usr/bin/env python\n# In[1]:\n\nget_ipython().run_line_magic('matplotlib', 'inline')\n\n" + code
    colab = '"""sum.ipynb\n\nA text cell.\n"""\n\n# %matplotlib inline\n' + code
    pack_class(tmp_path, {"jupyter": {"sum.ipynb": cells, "sum.py": jupyter.replace("\n", "\r\n")},
                          "colab": {"sum.ipynb": cells, "sum.py": colab},
                          "edited": {"sum.ipynb": cells, "sum.py": colab.replace("int", "float")}})
    mark(tmp_path, exercise(tmp_path))
    assert totals(tmp_path) == {"jupyter": "10.00", "colab": "10.00", "edited": ""}


def test_missing_library_is_no_zero_and_any_zero_says_why(tmp_path):
    java = "import com.acme.Adder;\npublic class Sum { public static void main(String[] words) { Adder.run(); } }\n"
    tattler = "line = input()\nif '-' in line:\n    __import__(line)\nprint(5)\n"
    pack_class(tmp_path, {"python": {"sum.py": "import acme\n" + RIGHT},
                          "c": {"sum.c": "#include <conio.h>\nint main(void) {}\n"},
                          "maven": {"hw.zip": zipped({"src/Sum.java": java, "pom.xml": "", "lib/acme.jar": b"PK"})},
                          "tattler": {"sum.py": tattler},
                          "prompt": {"sum.py": "print('Numbers?')\n" + RIGHT}})
    said = mark(tmp_path, exercise(tmp_path)).stdout
    assert totals(tmp_path) == {"python": "", "c": "", "maven": "", "tattler": "", "prompt": "0.00"}
    for who, cause in {"python": "'acme'", "c": "conio.h", "maven": "com.acme", "prompt": '"Numbers?"'}.items():
        assert cause in rows(tmp_path)[who]["note"]
    assert "1 student has a program that earns nothing" in said
    found = results(tmp_path)
    assert b"pom.xml and build.gradle are not used" in found["feedback/maven.txt"]
    assert "7041" in rows(tmp_path)["tattler"]["note"] and b"7041" not in found["feedback/tattler.txt"]


@pytest.mark.opt_in
def test_class_that_an_ide_has_put_in_a_package_is_no_zero(tmp_path):
    task = ROOT / "examples/exercises/junit"
    pack_class(tmp_path, {"ana": {"Account.java": "package hw1;\n" + (task / "solutions/solution.java").read_text()}})
    mark(tmp_path, task)
    assert totals(tmp_path) == {"ana": ""} and "another package" in rows(tmp_path)["ana"]["note"]


@pytest.mark.parametrize("folder", ["hidden", "cases"])
def test_solution_that_disagrees_with_the_written_outputs_is_named_at_each_run(tmp_path, folder):
    task = write_tree(tmp_path / "sum", {f"{folder}/a.in": "2 3\n", f"{folder}/a.out": "5\n",
                                         "solutions/solution.py": "print(6)\n"})
    pack_class(tmp_path, {"ana": {"sum.py": RIGHT}})
    for _ in range(2):
        assert re.search(r"solution.py fails \S*a \(WA\)", mark(tmp_path, task).stderr)
    write_tree(task, {"solutions/solution.py": RIGHT})
    done = mark(tmp_path, task)
    assert "warning" not in done.stderr and graded(done) == 0 and totals(tmp_path) == {"ana": "1.00"}


def test_exercise_that_was_left_without_points_or_without_a_homework_is_refused(tmp_path):
    task = write_tree(tmp_path / "hw", {f"{name}/{path}": CASES[path] for name in ("add", "sum") for path in CASES})
    pack_class(tmp_path, {"ana": {"sum.py": RIGHT, "add.py": RIGHT}})
    assert "add and sum, but no homework.yaml" in refusal(tmp_path, task)
    for files in ({"homework.yaml": "points: {sum: 4}"}, {"homework.yaml": "", "sum/exercise.yaml": "points: 4"}):
        assert '"sum" has points, but "add" has none' in refusal(tmp_path, write_tree(task, files))
    mark(tmp_path, write_tree(task, {"homework.yaml": "points: {add: 1}"}))
    assert totals(tmp_path) == {"ana": "5.00"}


def test_homework_file_that_is_misnamed_or_misplaced_is_refused(tmp_path):
    pack_class(tmp_path, {"ana": {"sum.py": RIGHT}})
    task = write_tree(exercise(tmp_path / "hw").parent, {"homework.yaml.txt": "name: One"})
    assert "has homework.yaml.txt, but no homework.yaml" in refusal(tmp_path, task)
    assert "homework.yaml is inside an exercise" in refusal(tmp_path, write_tree(task / "sum", {"homework.yaml": ""}))


def test_program_is_not_failed_for_an_expected_prompt_that_input_does_not_print(tmp_path):
    task = write_tree(tmp_path / "double", {"visible/1.in": "2\n", "visible/1.out": "Number: 4\n"})
    pack_class(tmp_path, {"asks": {"a.py": "print(2 * int(input('Number: ')))"},
                          "wrong": {"a.py": "print('Number:', input('Number: '))"}})
    mark(tmp_path, task)
    assert totals(tmp_path) == {"asks": "", "wrong": "0.00"} and "prompts: keep" in rows(tmp_path)["asks"]["note"]
    mark(tmp_path, write_tree(task, {"exercise.yaml": "prompts: keep"}))
    assert totals(tmp_path) == {"asks": "1.00", "wrong": "0.00"}
