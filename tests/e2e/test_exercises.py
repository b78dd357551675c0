"""Exercises with input/output cases: their settings, their comparisons, and what a student is shown."""
import json
import os
import subprocess
import tempfile
from pathlib import Path

import pytest

from authoring import Desk
from grader import Grader
from harness import ROOT, gradefs, write_tree
from https import Server, certificates_fixture  # noqa: F401
from judging import cases, judge, verdicts, zipped

EXAMPLES = ROOT / "examples/exercises"
ECHO_C = "#include <stdio.h>\nint main(void) { int c; while ((c = getchar()) != EOF) putchar(c); }\n"
DOUBLE = {"visible/1.in": "2\n", "visible/1.out": "4\n", "hidden/big.in": "50\n", "hidden/big.out": "100\n"}
DOUBLE_PY = "print(2 * int(input()))\n"

# For each way to compare: the expected output, those that pass, and those that fail.
COMPARISONS = {
    "compare: token": [("a b\n", ["a\n\n  b", "a b\r\n"], ["A b", "a", "a b c", "ab", ""]),
                       ("it\u2019s\u00a0\u20135\n", ["it's -5"], ["its -5", "it's 5"]),
                       ("café\n", ["cafe\u0301", "café".encode("cp1252")], ["cafe", "cafè".encode("cp1252")]),
                       ("año\n".encode("cp1252"), ["año"], ["ano"])],
    "compare: exact": [(" a b\nc\n", [" a b \r\nc\n\n"], ["a b\nc", " a  b\nc", " a b c", " a b\n\nc", " a b"]),
                       ("x\0y\n", ["x\0y\n"], ["x\0y"]), ("it\u2019s\n", [], ["it's"])],
    "compare: caseless": [("Año YES\n", ["AÑO yes"], ["ano yes", "año"])],
    "compare: numbers\ntolerance: 0.01": [
        ("Total: $3.14, 1000.\n", ["Total: $3.15, 1e3.", "Total: $3.1416, 1000.0."],
         ["total: $3.14, 1000.", "Total: $3.16, 1000.", "Total: $3.14, 1001.", "Total: $-3.14, 1000.", "Total: $nan"]),
        ("12345678901234567890 x1\n", ["12345678901234567890 x1"],
         ["12345678901234567891 x1", "12345678901234567890 x1.0"]),
        ("3,5\n", ["3,5"], ["3,05"]), ("-0,5\n", [], ["0,5"]), ("12:05\n", ["12:05"], ["12:5"]), ("007\n", [], ["7"]),
        ("$1,000\n", ["$1,000.00"], ["$1,0", "$1,0.0"]), ("2024-01-05\n", [], ["2024-1-5"]),
        ("5.10.2024\n", ["5.10.2024"], ["5.1.2024"]),
        ("[1.0,2.50,0] 7\n", ["[1.0,2.5,0] 7", "[1,2.501,0.0] 07"], ["[1.0,2.05,0] 7"])],
    "compare: numbers\ntolerance: 1": [("1,000.00\n", ["1,000.90", "1,001"], ["2,000.00"])],
    "compare: ends-with": [("5 7\n", ["Numbers? 5\n7\n", "Sum:5 7", "5 7"], ["15 7", "-5 7", "0.5 7", "5 7 9", "7"]),
                           ("", ["\n"], ["5"]),
                           ("8\n", ["A number8", "Number (1-9)8", "Number...8"], ["1e8", "number-8", "number18"]),
                           ("prime\n", ["7 is prime", "Prime or not\nprime"], ["not prime", "Number: 7 is NOT prime"]),
                           ("leap year\n", ["Year: leap year"], ["Year: No leap year"]),
                           ("no leap year\n", ["Year: no leap year"], ["leap year"]),
                           ("1 1 2\n", ["From 1 to 9 1 1 2", "You said 3\n1 1 2", "Got: 3\n1\n1\n2"],
                            ["0 1 1 2", "How many? 0 1 1 2", "0\n1\n1\n2"])],
    "compare: regex": [("^Sum: \\d+$\n", ["Hello\nSum: 12 \r\nBye"], ["Sum: 12.5", "sum: 1", ""])],
}


@pytest.mark.parametrize("settings", COMPARISONS)
def test_each_way_to_compare_accepts_what_it_should_and_nothing_else(tmp_path, settings):
    files, wanted = {"exercise.yaml": settings}, {}
    for expected, passing, failing in COMPARISONS[settings]:
        for output in passing + failing:
            name = len(wanted)
            files |= {f"hidden/{name}.in": output, f"hidden/{name}.out": expected}
            wanted[f"hidden.{name}"] = "AC" if output in passing else "WA"
    result = judge(tmp_path, {"echo.c": ECHO_C}, problem=files)["echo.c"]
    assert {name: case["verdict"] for name, case in cases(result).items()} == wanted


def test_program_gets_arguments_and_files_and_must_write_the_expected_ones(tmp_path):
    exercise = {"visible/a.args": "'two words' data/n.txt\r\n", "visible/a.files/data/n.txt": "21\n",
                "visible/a.files/helper.py": "def twice(n): return 2 * n\n", "visible/a.files/out/.gitkeep": "",
                "visible/a.expect/out/r.txt": "two words 42\n",
                "hidden/b.out": "[] ''\n"}
    program = """import os, sys
if len(sys.argv) == 1:
    print(os.listdir(), repr(sys.stdin.read()))
else:
    import helper
    print("anything")
    open("out/r.txt", "w").write(f"{sys.argv[1]} {helper.twice(int(open(sys.argv[2]).read()))}")
"""
    results = judge(tmp_path, {"right.py": program, "elsewhere.py": program.replace("out/r", "r"),
                               "wrong.py": program.replace("helper.twice", "abs")}, problem=exercise)
    assert verdicts(results) == {"right.py": "AC", "elsewhere.py": "PA", "wrong.py": "PA"}
    assert cases(results["elsewhere.py"])["visible.a"]["message"] == "The program did not write the file out/r.txt."
    assert cases(results["wrong.py"])["visible.a"]["shown"]["file"] == "out/r.txt"


def test_ends_with_passes_over_nothing_in_a_file(tmp_path):
    exercise = {"exercise.yaml": "compare: ends-with", "hidden/a.out": "4\n", "hidden/a.expect/r.txt": "4\n"}
    right = 'print("Number: 4"); open("r.txt", "w").write("4")'
    results = judge(tmp_path, {"right.py": right, "junk.py": right.replace('("4")', '("junk 4")')}, problem=exercise)
    assert verdicts(results) == {"right.py": "AC", "junk.py": "WA"}


def test_prompts_and_a_closing_pause_are_harmless_unless_kept(tmp_path):
    asks = 'print(2 * int(input("Number: ")))\n'
    sources = {"asks.py": asks, "pauses.py": asks + 'input("Press Enter to quit")', "bare.py": DOUBLE_PY + "input()",
               "assigns.py": asks + 'x = input("Press Enter")', "greedy.py": asks + 'print(input("Another: "))',
               "until.py": "try:\n    while True: " + DOUBLE_PY + "except EOFError: pass"}
    results = judge(tmp_path, sources, problem=DOUBLE)
    assert verdicts(results) == {**dict.fromkeys(sources, "AC"), "greedy.py": "RTE"}
    assert "sitecustomize" not in cases(results["greedy.py"])["visible.1"]["stderr"]
    kept = judge(tmp_path, {"asks.py": asks}, problem={**DOUBLE, "exercise.yaml": "prompts: keep"})
    assert verdicts(kept) == {"asks.py": "WA"}


def test_exit_status_counts_unless_any_will_do_and_a_signal_always_does(tmp_path):
    sources = {"three.py": DOUBLE_PY + "exit(3)",
               "killed.py": DOUBLE_PY + "import os, sys; sys.stdout.flush(); os.abort()"}
    assert verdicts(judge(tmp_path, sources, problem=DOUBLE)) == {"three.py": "RTE", "killed.py": "RTE"}
    lenient = {**DOUBLE, "exercise.yaml": "exit_status: any"}
    assert verdicts(judge(tmp_path, sources, problem=lenient)) == {"three.py": "AC", "killed.py": "RTE"}


def test_each_case_earns_its_weight_of_the_points_even_if_another_crashes(tmp_path):
    exercise = {**DOUBLE, "hidden/zero.in": "0\n", "hidden/zero.out": "0\n",
                "exercise.yaml": "points: 20\nweights:\n  big: 6\n  hidden.*: 3\n"}
    source = {"a.py": "n = int(input()); print(2 * n * n // n)"}
    result = judge(tmp_path, source, problem=exercise)["a.py"]
    assert (result["verdict"], result["contest_score"], result["max_score"]) == ("RTE", 14, 20)
    assert judge(tmp_path, source, "--max-score", "100", problem=exercise)["a.py"]["contest_score"] == 70


def test_solution_makes_missing_outputs_with_the_arguments_and_is_run_again_when_it_changes(tmp_path):
    exercise = {"visible/1.args": "3", "hidden/2.args": "4", "hidden/2.in": "x\n"}
    square = "import sys; print(int(sys.argv[1]) ** 2)"
    assert verdicts(judge(tmp_path, {"a.py": square}, problem={**exercise, "solutions/solution.py": square})) == {
        "a.py": "AC"}
    assert verdicts(judge(tmp_path, {"a.py": square}, problem={"solutions/solution.py": "print(9)"})) == {"a.py": "PA"}


def asking(prompt, answer="{2 * n}"):
    return {"exercise.yaml": "compare: ends-with", "visible/1.in": "2\n", "hidden/big.in": "50\n",
            "solutions/solution.py": f"n = int(input()); print(f{prompt + answer!r})"}


@pytest.mark.parametrize("prompt, answer, written, expected, warning", [
    ("Number: ", "{2 * n}", None, "100\n", 'prints "Number:" first. That is taken for a prompt'),
    ("Number 1:\nNumber 2?", "{2 * n}", None, "100\n", "write visible/1.out"),
    ("", "12:{n:02}", None, "12:50\n", None),
    ("Type a number\n", "{2 * n}", None, "Type a number\n100\n", "every program must print the same one"),
    ("Type a number\n", "Twice: {2 * n}", "Twice: 4\n", "Twice: 100\n", None),
    ("", "Twice: {2 * n}", "Twice: 4\n", "Twice: 100\n", None),
    ("Año? {n} it is: you said {n}\n", "{2 * n}", "4\n", "100\n", None),
    ("Twice {n} is ", "{2 * n}", "4\n", "100\n", None),
    ("How many? {'Number {}: '.format(n) * n}", "{2 * n}", "4\n", "100\n", None),
    ("Step {n}\n", "Step 9 done", "Step 9 done\n", "Step 50\nStep 9 done\n", "cannot be told from the answer"),
    ("{n * 13 % 24}\n", "{2 * n}", "4\n", "2\n100\n", "on hidden.big they cannot be told from the answer"),
])
def test_solutions_prompt_is_no_part_of_the_answers_that_it_makes(tmp_path, prompt, answer, written, expected, warning):
    exercise = asking(prompt, answer) | ({"visible/1.out": written} if written else {})
    (folder,), said = Desk(tmp_path).load(exercise, (), 0)
    assert (folder / "cases/hidden.big.out").read_text() == expected
    assert (folder / "handout/visible/1.out").read_text() == (folder / "cases/visible.1.out").read_text()
    assert warning in said if warning else "warning" not in said


def test_program_need_not_print_the_solutions_prompt(tmp_path):
    sources = {"bare.py": DOUBLE_PY, "own.py": "print('n?');" + DOUBLE_PY, "wrong.py": "print('Number:', input())"}
    assert verdicts(judge(tmp_path, sources, problem=asking("Number: "))) == {
        "bare.py": "AC", "own.py": "AC", "wrong.py": "WA"}


@pytest.mark.parametrize("settings, doubtful, warning, sound", [
    ("compare: numbers", "Media: 3,5", 'has "3,5", which', "[3,5] 1,2,3"),
    ("compare: numbers\ntolerance: 2", "5.5", "one output passes every case", "6.5"),
    ("", "0.30000000000000004", "whose last digits", "0.3 0." + "1" * 50),
    ("", "Enter a number: 4", 'has "Enter a number:", but', "Type: int"),
    ("compare: regex", "Sum: 14", "a part of a longer number", r"Sum: 14$|3\.14"),
    ("compare: regex", r"^$3\.50$", "Write \\$", r"^\$3\.50$"),
], ids=["comma", "tolerance", "unrounded", "prompt", "open pattern", "dollar"])
def test_answer_that_does_not_suit_the_way_to_compare_gets_a_warning(tmp_path, settings, doubtful, warning, sound):
    desk, exercise = Desk(tmp_path), {"exercise.yaml": settings, "visible/1.out": "^4$" if "regex" in settings else "4"}
    assert warning in desk.attempt({**exercise, "hidden/2.out": doubtful})[1]
    assert "warning" not in desk.attempt({**exercise, "hidden/2.out": sound})[1]


@pytest.mark.parametrize("files, warning", [
    ({"hidden/big.expect/log.txt": "done\n"}, "fails hidden.big (WA)"),
    ({"solutions/solution.py": "print("}, "does not compile"),
    ({"hidden/dice.in": "0\n", "solutions/solution.py": "import os; print(2 * int(input()) or os.urandom(9).hex())"},
     "fails hidden.dice (WA)"),
], ids=["file", "syntax", "chance"])
def test_solution_that_would_not_get_full_marks_gets_a_warning(tmp_path, files, warning):
    version, said = Desk(tmp_path).attempt({**DOUBLE, "solutions/solution.py": DOUBLE_PY, **files})
    assert version and f"solutions/solution.py {warning}" in said


def test_outputs_alone_are_taken_only_where_asked_for(tmp_path):
    exercise = {"visible/1.out": "4\n"}
    answers = {"answers.zip": zipped({"visible.1.out": "4\n"})}
    assert verdicts(judge(tmp_path, answers, problem=exercise)) == {"answers.zip": "CE"}
    asked = {**exercise, "exercise.yaml": "languages: [cat, python]"}
    assert verdicts(judge(tmp_path, {**answers, "a.py": "print(4)", "a.c": ECHO_C}, problem=asked)) == {
        "answers.zip": "AC", "a.py": "AC", "a.c": "CE"}


REFUSED = {
    "misspelt key": ({"exercise.yaml": "time_limt: 1s"}, 'no key "time_limt". Did you mean "time_limit"?'),
    "unknown key": ({"exercise.yaml": "deadline: friday"}, 'no key "deadline"'),
    "unknown way": ({"exercise.yaml": "compare: fuzzy"}, 'compare cannot be "fuzzy"'),
    "idle tolerance": ({"exercise.yaml": "tolerance: 0.1"}, "tolerance would have no effect"),
    "no unit": ({"exercise.yaml": "memory_limit: 256"}, 'memory_limit is "256"'),
    "milliseconds": ({"exercise.yaml": "time_limit: 2000"}, 'time_limit is "2000"'),
    "unknown language": ({"exercise.yaml": "languages: [pyton]"}, '"pyton"'),
    "idle weight": ({"exercise.yaml": "weights:\n  hidden.bog: 2"}, '"hidden.bog", which matches no case'),
    "no weight at all": ({"exercise.yaml": "weights:\n  '*': 0"}, "every case has the weight 0"),
    "no output": ({"hidden/3.args": "x"}, "hidden/3.args has no expected output"),
    "open quote": ({"hidden/big.args": "it's"}, "hidden/big.args cannot be split"),
    "bad pattern": ({"exercise.yaml": "compare: regex", "hidden/big.out": "("}, "hidden/big.out must be a regular"),
    "files as a file": ({"hidden/big.files": "x"}, "hidden/big.files must be a folder"),
    "case in a subfolder": ({"hidden/more/3.in": "1"}, "hidden/more/3.in would be left out"),
    "case at the top": ({"exercise.yaml": "", "3.in": "1", "3.out": "2"}, "3.in would be left out"),
    "solution fails": ({"hidden/3.in": "x", "solutions/solution.py": DOUBLE_PY}, "On hidden.3 it exited with status 1"),
}


@pytest.mark.parametrize("fault", REFUSED)
def test_mistake_in_an_exercise_is_refused_by_name(tmp_path, fault):
    files, cause = REFUSED[fault]
    assert cause in Desk(tmp_path).refusal({**DOUBLE, **files})


def as_student(tmp_path, exercise, source):
    return gradefs("judge", write_tree(tmp_path / "hw", exercise), write_tree(tmp_path, {"a.py": source}) / "a.py",
                   "--as-student").stdout


def test_student_sees_the_input_and_both_outputs_with_the_difference_marked(tmp_path):
    exercise = {**DOUBLE, "visible/1.out": "Twice 2\nis 4\n", "visible/1.args": "'a b'"}
    report = as_student(tmp_path, exercise, "print('Twice', input()); print('is 5\\x1b')")
    assert """      Arguments: 'a b'
      Input:
        2
            Expected                             |     Your program's
          1 Twice 2                              |   1 Twice 2
      >   2 is 4                                 |   2 is 5\\x1b
               ^                                 |        ^
""" in report
    assert report.endswith("  hidden.big  WA   wrong answer\n")


def test_missing_last_line_is_shown_beside_an_empty_one(tmp_path):
    report = as_student(tmp_path, {"visible/1.out": "ana\ncy\n"}, "print('ana')")
    assert """
          1 ana                                  |   1 ana
      >   2 cy                                   |   2
""" in report
    assert 'expected "cy", but the output ends' in report


def test_redirection_among_the_arguments_gets_a_warning(tmp_path):
    assert "hidden/big.args has <" in Desk(tmp_path).attempt({**DOUBLE, "hidden/big.args": "< big.txt"})[1]


def test_student_sees_the_traceback_of_a_visible_case_only(tmp_path):
    report = as_student(tmp_path, DOUBLE, "print(totl + int(input()))")
    assert report.count("NameError: name 'totl' is not defined") == 1 and "/program" not in report


def test_result_stays_small_however_much_goes_wrong(tmp_path):
    exercise = {f"visible/{n}.{end}": "é" * 50_000 for n in range(40) for end in ("in", "out")}
    noisy = '#include <stdio.h>\nint main(void) { for (int i = 0; i < 9999; i++) printf("é\\1"), fputs("x", stderr); }'
    result = judge(tmp_path, {"a.c": noisy}, problem=exercise)["a.c"]
    assert result["verdict"] == "WA" and len(json.dumps(result, ensure_ascii=False)) < 300_000


SECRETS = {
    "exercise.yaml": "points: 8", "statement.md": "Double it.\n", "starter/double.py": "# here\n",
    "visible/1.in": "2\n", "solutions/solution.py": "# SECRET\n" + DOUBLE_PY,
    "hidden/big.in": "7777 SECRET\n", "hidden/big.out": "SECRET\n", "hidden/big.args": "SECRET",
    "hidden/big.files/SECRET.txt": "SECRET\n", "hidden/big.expect/SECRET.out": "SECRET\n",
}
# It tells what it finds by every means that a result has a place for.
TELLTALE = """import os, sys, time
found = [sys.stdin.read(), *sys.argv, *os.environ.values()]
for top in os.listdir("/"):
    if top.startswith(("usr", "proc", "dev", "sys", "lib", "etc", "bin", "sbin", "opt")):
        continue
    for folder, _, names in os.walk("/" + top):
        found += [name + open(f"{folder}/{name}", errors="replace").read() for name in names]
told = [text for text in found if "TERCES"[::-1] in text]
print("told", told)
print("told", told, file=sys.stderr)
if told:
    ballast = b"x" * (77 << 20)
    sys.exit(77)
"""
HANDOUT = ["starter/double.py", "statement.md", "visible/1.in", "visible/1.out"]


def check_nothing_is_hidden_in(seen):
    """`seen` is all that a submitter can read, from path to text."""
    assert sorted(path for path in seen if path.startswith("problems/")) == [f"problems/hw/{name}" for name in HANDOUT]
    assert seen["problems/hw/visible/1.out"] == "4\n"
    assert [path for path, text in seen.items() if "SECRET" in text] == []
    result = json.loads(seen["runs/1/details.json"])
    assert cases(result)["hidden.big"] == {"verdict": "RTE", "name": "hidden.big", "hidden": True, "score": 0,
                                           "score_exact": "0/1", "contest_score": 0, "max_score": 4}
    assert result["memory"] == cases(result)["visible.1"]["meta"]["memory"] < 70 << 20
    assert "told []" in seen["runs/1/report.txt"] and "points=0/8" in seen["runs/1/verdict"]


def test_submitter_learns_nothing_hidden_over_https(tmp_path, certificates):
    def read_all(client, path):
        reply = client.get(f"/fs/{path}")
        if path and not path.endswith("/"):
            return {path: reply.body.decode(errors="replace")}
        names = [entry["name"] + "/" * (entry["type"] == "folder") for entry in reply.json]
        return {key: text for name in names for key, text in read_all(client, path + name).items()}

    problems = write_tree(tmp_path / "problems/hw", SECRETS).parent
    with Server(tmp_path, certificates, runners=1, problems=problems) as server:
        student, admin = server.client("submitter"), server.client("admin")
        assert student.send("PUT", "/fs/queue/new/hw.py", TELLTALE).reply().status == 200
        assert student.get("/fs/wait/hw.py").body.startswith(b"RTE")
        check_nothing_is_hidden_in(read_all(student, ""))
        assert b"SECRET" in admin.get("/fs/runs/1/report.txt").body
        for path in ("problems/hw/settings.json", "problems/hw/cases/hidden.big.in", "runs/1/files.zip",
                     "problems/hw/%2e%2e/settings.json"):
            assert student.get(f"/fs/{path}").status in (400, 403, 404)

        request = {"problem": "hw", "language": "py3", "source": DOUBLE_PY, "max_score": 30}
        admin.send("PUT", "/fs/queue/new/a.json", json.dumps(request)).reply()
        assert b"points=15/30" in admin.get("/fs/wait/a.json").body


def test_submitter_learns_nothing_hidden_through_the_mount():
    if os.geteuid() != 0:
        pytest.skip("only root can act as other users")

    def as_user(script, text=""):
        return subprocess.run(["/bin/bash", "-c", f'cd "$0" && {script}', g.mount], user=61001, group=61001,
                              extra_groups=[], input=text, capture_output=True, text=True, timeout=120).stdout

    with tempfile.TemporaryDirectory(prefix="gradefs-exercise-") as name:
        folder = Path(name)
        folder.chmod(0o755)
        with Grader(folder, "--allow-other", problems=write_tree(folder / "problems/hw", SECRETS).parent) as g:
            assert as_user("cat > queue/new/hw.py && cat wait/hw.py", TELLTALE).startswith("RTE")
            check_nothing_is_hidden_in({path[2:]: as_user(f"cat {path}") for path in as_user("find . -type f").split()})


def test_as_student_prints_what_the_submitter_reads(tmp_path, certificates):
    source = "print("  # with no case run, no time can differ
    hw = write_tree(tmp_path / "problems/hw", DOUBLE)
    write_tree(tmp_path, {"hw.py": source})
    report = gradefs("judge", "--as-student", hw, tmp_path / "hw.py").stdout
    with Server(tmp_path, certificates, runners=1, problems=tmp_path / "problems") as server:
        student = server.client("submitter")
        student.send("PUT", "/fs/queue/new/hw.py", source).reply()
        student.get("/fs/wait/hw.py")
        assert student.get("/fs/runs/1/report.txt").body.decode() == report


def test_batch_gives_an_exercise_its_points_unless_the_line_has_its_own(tmp_path):
    line = {"id": "a", "problem": "hw", "language": "py3", "source": DOUBLE_PY}
    write_tree(tmp_path / "problems/hw", {**DOUBLE, "exercise.yaml": "points: 7"})
    write_tree(tmp_path, {"in/s.jsonl": json.dumps(line) + "\n" + json.dumps({**line, "id": "b", "max_score": 2})})
    gradefs("batch", "run", tmp_path, "--run-id=first")
    part = json.loads((tmp_path / "out/part-s.json").read_text())
    assert [row["amount"] for row in part["results"]] == [7, 2]


def test_new_writes_the_example_which_verifies_and_overwrites_nothing(tmp_path):
    def files(folder):
        return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*")
                if path.is_file() and "__pycache__" not in path.parts}

    for example in EXAMPLES.iterdir():
        gradefs("new", tmp_path / example.name, "--kind", example.name)
        assert files(tmp_path / example.name) == files(example)
    assert "warning" not in gradefs("verify", tmp_path / "io").stderr
    (tmp_path / "io/visible/marks.out").write_text("Mean: 7\n")
    assert "is there already" in gradefs("new", tmp_path / "io", status=3).stderr
    assert "visible.marks" in gradefs("verify", tmp_path / "io", status=1).stdout
    assert "io" in gradefs("new", tmp_path / "x", "--kind", "cobol", status=2).stderr
