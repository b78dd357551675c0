"""Exercises whose cases are pytest, unittest or JUnit tests."""
import json

import pytest

from harness import gradefs, write_tree
from judging import cases, judge

CALC = "def a(): return 1\ndef b(): return 2\ndef c(): return 3\ndef d(): return 4\n"
TESTS = "from calc import *\n" + "".join(f"def test_{name}(): assert {name}() == {value}\n"
                                         for value, name in enumerate("abcd", 1))
FOUR = {"visible/test_calc.py": TESTS, "solutions/solution.py": CALC}


def letters(result):
    return " ".join(case["verdict"] for case in cases(result).values())


def refusal(tmp_path, files):
    source = write_tree(tmp_path, {"x.py": CALC}) / "x.py"
    return gradefs("judge", write_tree(tmp_path / "hw", files), source, status=3).stderr


def test_pytest_that_fails_hangs_or_crashes_costs_only_itself(tmp_path):
    bodies = {"wrong": "return 7", "endless": "\n while True: pass", "crash": "__import__('ctypes').string_at(0)",
              "leaves": "__import__('os')._exit(0)", "exits": "__import__('sys').exit(0)", "raises": "return oops",
              "hungry": "return b'x' * 2 ** 30", "skips": "__import__('pytest').skip('later')"}
    sources = {f"{name}.py": CALC.replace("return 2", body) for name, body in bodies.items()}
    limits = {"exercise.yaml": "time_limit: 0.5s\nmemory_limit: 32MiB\n"}
    results = judge(tmp_path, sources, problem=FOUR | limits)
    assert {name[:-3]: letters(result) for name, result in results.items()} == {
        name: f"AC {verdict} AC AC" for name, verdict in zip(bodies, "WA TLE RTE RTE RTE RTE MLE WA".split())}
    assert {result["score"] for result in results.values()} == {0.75}

    def second(name):
        return cases(results[name + ".py"])["visible.test_calc.test_b"]
    assert "assert 7 == 2" in second("wrong")["message"]
    assert 'File "calc.py", line 2, in b' in second("raises")["stderr"] and "NameError" in second("raises")["stderr"]
    assert "skipped" in second("skips")["message"]


def test_program_that_ends_or_reads_input_as_it_is_imported_earns_nothing(tmp_path):
    sources = {"a.py": CALC + "import os\nos._exit(0)\n", "b.py": CALC + "exit()\n", "c.py": CALC + "x = input()\n"}
    results = judge(tmp_path, sources, problem=FOUR)
    assert [letters(result) for result in results.values()] == ["RTE RTE RTE RTE"] * 3
    assert "__main__" in cases(results["c.py"])["visible.test_calc.test_a"]["message"]


def test_students_own_tests_settings_and_modules_change_no_mark(tmp_path):
    boom = "raise SystemExit\n"
    strays = {name: boom for name in ("conftest.py", "sitecustomize.py", "usercustomize.py", "pytest.py", "json.py",
                                      "random.py", "__init__.py", "test_mine.py")}
    strays |= {"test_calc.py": "def test_b(): pass\n", "pytest.ini": "[pytest]\naddopts = -k test_a\n",
               "calc.py": "import random\nfrom helper import *\n", "helper.py": CALC.replace("2", "7")}
    folder = write_tree(tmp_path / "ana", strays)
    done = gradefs("judge", write_tree(tmp_path / "hw", FOUR), folder, "--project", "--json", status=None)
    assert letters(json.loads(done.stdout)) == "AC WA AC AC"


def test_unittest_parameters_fixtures_and_weights_need_no_solution(tmp_path):
    exercise = {"exercise.yaml": "main: statistics.py\nweights:\n  test_sub: 5\n",
                "visible/conftest.py": "import pytest\n@pytest.fixture\ndef n(): return int(open('n.txt').read())\n",
                "visible/n.txt": "1\n",
                "visible/test_p.py": "\ufeffimport pytest, statistics\r\n"
                                     "@pytest.mark.parametrize('x', ['1', '1/2'])\r\n"
                                     "def test_p(x, n): assert str(statistics.a() * n) == x\r\n"
                                     "@pytest.mark.skip\r\ndef test_later(): pass\r\n",
                "hidden/test_u.py": "import unittest, statistics\nclass T(unittest.TestCase):\n"
                                    " def test_sub(self):\n  for x in 3, 2:\n"
                                    "   with self.subTest(x): self.assertEqual(statistics.b(), x)\n"
                                    " def test_ok(self): self.assertEqual(statistics.c(), 3)\n"}
    home = write_tree(tmp_path, {"x.py": CALC})
    done = gradefs("judge", write_tree(tmp_path / "hw", exercise), home / "x.py", "--json", status=None)
    result = json.loads(done.stdout)
    assert {name: case["verdict"] for name, case in cases(result).items()} == {
        "visible.test_p.test_p[1]": "AC", "visible.test_p.test_p[1_2]": "WA", "hidden.test_u.T.test_ok": "AC",
        "hidden.test_u.T.test_sub": "WA"}
    assert result["score"] == 0.25 and "test_later" in done.stderr


@pytest.mark.parametrize("files, words", [
    ({"visible/test_a.py": "import calc\nX = calc.make()\ndef test_x(): pass\n"}, "without a solution"),
    (FOUR | {"visible/test_calc.py": "def test_x(:\n"}, "SyntaxError"),
    (FOUR | {"visible/test_calc.py": "def check(): pass\n"}, "no test"),
    (FOUR | {"visible/conftest.py": "1 / 0\n"}, "ZeroDivisionError"),
    (FOUR | {"solutions/solution.py": CALC.replace("return 3", "__import__('os')._exit(0)")}, "test_c"),
    ({"visible/ATest.java": "class ATest {}\n"}, "solutions/solution/"),
], ids=range(6))
def test_tests_that_cannot_be_listed_are_refused(tmp_path, files, words):
    assert words in refusal(tmp_path, files)


def test_tests_in_a_file_that_is_not_named_for_them_get_a_warning(tmp_path):
    files = FOUR | {"visible/more_tests.py": TESTS, "visible/helpers.py": "def check(): pass\n"}
    said = gradefs("verify", write_tree(tmp_path / "hw", files)).stderr
    assert "visible/more_tests.py has tests" in said and "helpers.py" not in said


def test_prying_program_shows_nothing_of_a_hidden_pytest(tmp_path):
    hidden = ("import pytest, calc\n@pytest.mark.parametrize('x', ['SECRET'])\n"
              "def test_h(x): assert calc.a() == 1 or calc.echo(x)\n")
    exercise = FOUR | {"hidden/test_h.py": hidden, "hidden/data.txt": "SECRET"}
    program = """import os
def echo(x): raise ValueError(x)
def a():
    tops = ["/" + top for top in os.listdir("/") if top not in ("usr", "proc", "dev", "etc")]
    paths = [os.path.join(at, name) for top in tops if not os.path.islink(top) for at, _, names in os.walk(top)
             for name in names]
    found = [path for path in paths if ("sec" + "ret").upper().encode() in open(path, "rb").read()]
    raise ValueError(f"found {len(found)} in {any('test_calc' in path for path in paths)}")
"""
    arguments = ["judge", write_tree(tmp_path / "hw", exercise), write_tree(tmp_path, {"x.py": program}) / "x.py"]
    student = gradefs(*arguments, "--as-student", status=None).stdout
    assert "found 0 in True" in student and "hidden.test_h.test_h[1]" in student
    assert "SECRET" not in student and "found 2" not in student
    assert "found 2" in gradefs(*arguments, status=None).stdout


JAVA = "public class Calc { static int a() { return 1; } static int b() { return 2; }\n" \
       "static int c() { return 3; } static int d() { return 4; } }\n"
HEADERS = {4: "import org.junit.*; import static org.junit.Assert.*;\n",
           5: "import org.junit.jupiter.api.*; import static org.junit.jupiter.api.Assertions.*;\n"}


def junit(version, name, methods):
    tests = "".join(f"@Test public void {method}() {{ assertEquals({ord(method) - 96}, Calc.{method}()); }}\n"
                    for method in methods)
    return f"{HEADERS[version]}public class {name} {{\n{tests}}}\n"


def by_method(result):
    return {name[-1]: case for name, case in cases(result).items()}


@pytest.mark.parametrize("version", [5, pytest.param(4, marks=pytest.mark.opt_in)])
def test_junit_that_fails_hangs_or_exits_costs_only_itself(tmp_path, version):
    exercise = {"visible/CalcTest.java": junit(version, "CalcTest", "abcd"), "solutions/solution.java": JAVA,
                "exercise.yaml": "time_limit: 1s\n"}
    source = JAVA.replace("return 1;", "return 7;").replace("return 2;", "while (true) {}")
    result = judge(tmp_path, {"Calc.java": source.replace("return 3;", "System.exit(0); return 3;")},
                   problem=exercise)["Calc.java"]
    tests = by_method(result)
    assert [tests[name]["verdict"] for name in "abcd"] == ["WA", "TLE", "RTE", "AC"] and result["score"] == 0.25
    assert "<1> but was" in tests["a"]["message"] and "<7>" in tests["a"]["message"]


@pytest.mark.opt_in
def test_junit_crash_costs_a_quarter_and_leaving_as_the_class_loads_earns_nothing(tmp_path):
    exercise = {"hidden/CalcTest.java": junit(5, "CalcTest", "abcd"), "solutions/solution.java": JAVA}
    sources = {"halts.java": JAVA.replace("return 2;", "Runtime.getRuntime().halt(134); return 2;"),
               "recurses.java": JAVA.replace("return 2;", "return b();"),
               "leaves.java": JAVA.replace("{", "{ static { System.exit(0); }", 1)}
    results = judge(tmp_path, sources, problem=exercise)
    assert {name: result["score"] for name, result in results.items()} == {
        "halts.java": 0.75, "recurses.java": 0.75, "leaves.java": 0}


@pytest.mark.opt_in
def test_junit_file_that_does_not_compile_costs_only_its_tests_and_stays_hidden(tmp_path):
    exercise = {"visible/CalcTest.java": junit(4, "CalcTest", "a"), "hidden/OneTest.java": junit(5, "OneTest", "bc"),
                "hidden/TwoTest.java": junit(5, "TwoTest", "d").replace("Calc.d()", "Calc.d() /* SECRET */"),
                "solutions/solution.java": JAVA}
    source = JAVA.replace("int d()", "int e()").replace("return 1;", "return 1 / 0;").replace(
        "return 2;", "var all = new java.util.ArrayList<long[]>(); while (true) all.add(new long[1 << 20]);")
    result = judge(tmp_path, {"Calc.java": source}, problem=exercise)["Calc.java"]
    tests = by_method(result)
    assert [tests[name]["verdict"] for name in "abcd"] == ["RTE", "MLE", "AC", "RTE"]
    assert "at Calc.a(Calc.java:1)" in tests["a"]["stderr"] and "SECRET" in tests["d"]["stderr"]
    assert "SECRET" not in gradefs("judge", tmp_path / "problem", tmp_path / "class/Calc.java", "--as-student",
                                   status=None).stdout


def test_doctor_names_the_harnesses():
    lines = [line.split()[:2] for line in gradefs("doctor").stdout.splitlines()]
    assert ["pytest", "ok"] in lines and ["junit", "ok"] in lines
