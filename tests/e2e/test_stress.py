"""gradefs stress: finding a small input on which a solution is wrong, and making a case of it."""
import pytest

from authoring import Desk
from harness import gradefs, write_tree
from other_packages import SAMPLES

PROGRAMS = {"right.sh": "read n; echo $((2 * n))\n", "wrong.sh": "read n; echo $((n % 3 ? 2 * n : 0))\n",
            "down.sh": "echo $(($1 - $2))\n", "crash.sh": "exit 7\n", "broken.sh": "if\n"}
PLAIN = {"1.in": "1\n", "1.out": "2\n", "solutions/solution.sh": PROGRAMS["right.sh"]}
ICPC = {"problem.yaml": "limits: {time_limit: 5}\n", "data/secret/1.in": "1\n", "data/secret/1.ans": "2\n",
        "submissions/accepted/a.sh": PROGRAMS["right.sh"]}
EXERCISE = {"hidden/1.in": "1\n", "solutions/solution.sh": PROGRAMS["right.sh"]}


def stress(folder, package, solution, *options, generator="down.sh", seeds=9, status=1):
    """The inputs are 107, 106 and so on."""
    write_tree(write_tree(folder, PROGRAMS) / "p", package)
    return gradefs("stress", "p", solution, "--generator", generator, "--argument", 108, "--seeds", seeds, *options,
                   cwd=folder, status=status)


@pytest.mark.parametrize("package, answer", [(PLAIN, "stress-*.out"), (ICPC, "data/secret/stress-*.ans"),
                                             (EXERCISE, "hidden/stress-*.out")])
def test_smallest_input_that_differs_becomes_a_case(tmp_path, package, answer):
    done = stress(tmp_path, package, "wrong.sh")
    assert 'gets WA with seed 9: line 1, column 1: expected "198"' in done.stdout and "now the case" in done.stdout
    assert [path.read_text() for path in (tmp_path / "p").glob(answer)] == ["198\n"]
    assert ": AC" not in gradefs("judge", "p", "wrong.sh", cwd=tmp_path).stdout.splitlines()[0]
    Desk(tmp_path).verify(tmp_path / "p")


def test_right_solution_changes_nothing(tmp_path):
    assert stress(tmp_path, PLAIN, "right.sh", status=0).stdout.endswith("No difference on 9 inputs\n")
    stress(tmp_path, PLAIN, "right.sh", "--time", "50ms", seeds=10 ** 9, status=0)
    assert not list(tmp_path.rglob("stress-*"))


@pytest.mark.parametrize("package", [{**PLAIN, "testplan": "1 100\n"}, SAMPLES["interactor"].files])
def test_package_that_lists_its_cases_is_left_as_it_is(tmp_path, package):
    assert "not yet a case" in stress(tmp_path, package, "wrong.sh", seeds=3).stdout
    assert sorted(path.read_text() for path in tmp_path.glob("stress-*")) == ["105\n", "210\n"]
    assert not list((tmp_path / "p").rglob("stress-*"))


@pytest.mark.parametrize("package, solution, options, complaint", [
    (PLAIN, "broken.sh", [], "broken.sh does not compile"),
    (PLAIN, "wrong.sh", ["--reference", "crash.sh"], "The reference, crash.sh, gets RTE"),
    (PLAIN, "wrong.sh", ["--generator", "crash.sh"], "It exited with status 7"),
    ({"1.in": "", "1.out": ""}, "wrong.sh", [], "Give one with --reference"),
    ({**ICPC, "input_validators/v.sh": "echo too big >&2\n"}, "wrong.sh", [], "v.sh rejects that input"),
    ({**PLAIN, "settings.json": '{"Validator": {"Name": "custom"}}', "validator.sh": "echo 0\n"}, "right.sh", [],
     "The reference, solutions/solution.sh, gets WA"),
])
def test_fault_of_another_program_is_named_and_saves_nothing(tmp_path, package, solution, options, complaint):
    assert complaint in stress(tmp_path, package, solution, *options, seeds=3, status=3).stderr
    assert not list(tmp_path.rglob("stress-*"))
