"""A problem or a contest says what runs Python 3, and gives a language more time."""
import pytest

from authoring import Desk
from contests import FIVE_HOURS, Hall, contest_files
from grader import Grader
from harness import write_tree
from https import server_fixture  # noqa: F401
from judging import judge, verdicts
from sample_packages import FACTORS
from test_languages import configured

OTHER_PYTHON = "[language other]\nsuffix = py\nrun = python3 {main} other\n"
WHICH = {"1.in": "", "1.out": "other\n"}
SAYS_WHICH = "import sys\nprint(*sys.argv[1:])\n"


def test_only_the_named_language_gets_more_time(tmp_path):
    slow_c = "#include <time.h>\nint main(void) { while (clock() < CLOCKS_PER_SEC / 5); }\n"
    results = judge(tmp_path, {"a.py": FACTORS.right, "b.c": slow_c}, problem=FACTORS.files)
    assert verdicts(results) == {"a.py": "AC", "b.c": "TLE"}


@pytest.mark.parametrize("package", [{**WHICH, "gradefs.yaml": "python: other\n"},
                                     {"hidden/1.out": "other\n", "exercise.yaml": "python: Other\n"}])
def test_problem_says_what_runs_python(tmp_path, package):
    results = judge(tmp_path, {"a.py": SAYS_WHICH}, *configured(tmp_path, OTHER_PYTHON), problem=package)
    assert verdicts(results) == {"a.py": "AC"}


def test_run_waits_for_a_runner_that_has_the_problems_python(tmp_path):
    problem = write_tree(tmp_path / "problems/which", {**WHICH, "gradefs.yaml": "python: pypy3\n"})
    with Grader(tmp_path, problems=problem.parent, runners=0) as g:
        (g / "runners/plain").mkdir()
        (g / "runners/plain/languages").write_text("py3")
        (g / "runners/plain/features").write_text("language-rules")
        g.submit("which.py", SAYS_WHICH)
        assert g.read("runs/1/state").startswith("waiting: no runner") and "pypy3" in g.read("runs/1/state")


def test_contests_rules_are_laid_over_the_problems(server):
    hall = Hall(server)
    hall.install(contest_files(FIVE_HOURS + "python: pypy3\ntime_factors:\n  .PY: 3x\n",
                               more={"problems/echo/gradefs.yaml": "time_factors: {py: 2, java: 1.5}\n"}))
    limits = hall.judy.json("problems/echo/problem.json")
    assert (limits["python"], limits["time_factors"]) == ("pypy3", {"py": 3, "java": 1.5})


@pytest.mark.parametrize("rules, complaint", [
    ("python: java", "not the id of a language for .py"),
    ("time_factors: 3", "must give each language a number"),
    ("time_factors: {py: 0.5}", "from 1 to 100"),
    ("time_factors: {pyhton: 2}", '"pyhton", which is no language'),
    ("time_factor: {py: 2}", "time_factors"),
])
def test_bad_rule_is_refused_by_name(tmp_path, rules, complaint):
    assert complaint in Desk(tmp_path).refusal({**WHICH, "gradefs.yaml": rules + "\n"})
