"""Real runners that are killed, stopped or broken: embedded, on a mount, by URL, and the shell example."""
import contextlib
import json
import os
import signal

import pytest

from crews import Embedded, Mounted, Remote
from grader import Grader
from harness import GRADEFS, ROOT, SUM_PY, WRONG_PY, eventually, write_tree
from queueing import assert_clean, attempts, request, running

# Naps for as long as its case says.
NAP_PY = "import time\ntime.sleep(float(input()))\nprint('awake')\n"


@pytest.fixture
def problems(tmp_path):
    """In `nap`, case b is wrong and case c takes a while. `stall` outlasts the test. `broken` cannot be judged."""
    slow = json.dumps({"Limits": {"TimeLimit": "100s"}, "Slow": False})
    files = {"sum/cases/1.in": "1 2\n", "sum/cases/1.out": "3\n", "nap/settings.json": slow,
             "stall/cases/1.in": "100\n", "stall/cases/1.out": "awake\n", "stall/settings.json": slow,
             "broken/cases/1.in": "1 2\n", "broken/cases/1.out": "3\n", "broken/validator.c": "not C",
             "broken/settings.json": '{"Validator": {"Name": "custom", "Lang": "c"}}'}
    for name, (nap, answer) in {"a": (0, "awake"), "b": (0, "asleep"), "c": (1.5, "awake"), "d": (0, "awake")}.items():
        files |= {f"nap/cases/{name}.in": f"{nap}\n", f"nap/cases/{name}.out": f"{answer}\n"}
    return write_tree(tmp_path / "problems", files)


@pytest.fixture(params=[Embedded, Mounted, Remote], ids=["embedded", "mounted", "url"])
def crew(request, tmp_path, problems):
    def start(**options):
        made = request.param(stack, tmp_path, problems=problems, **options)
        eventually(lambda: made.g.status()["queue"]["runner_queue_length"] == 2, timeout=120)
        return made

    with contextlib.ExitStack() as stack:
        yield start


def holder(g, claim, cases_done=0):
    """Waits until a runner has that claim, and has done so many cases."""
    def find():
        return [held["name"] for held in g.status()["queue"]["running"]
                if held["claim"] == claim and held["cases_done"] >= cases_done]
    return eventually(find, timeout=120)[0]


def test_killed_runner_is_replaced_without_waiting_for_a_deadline_and_finished_cases_are_not_run_again(crew):
    runners = crew()
    g = runners.g
    g.submit("nap.py", NAP_PY)
    victim = holder(g, "1.1", cases_done=2)
    os.kill(runners.pid(victim), signal.SIGKILL)
    assert g.wait("nap.py").startswith("PA 0.75 ")
    first, second = attempts(g, "nap.py")
    assert "died" in first["reason"] or "connection was lost" in first["reason"]
    assert (first["status"], first["done"], first["failed_case"]) == ("failed", ["a", "b"], "c")
    assert second.items() >= dict(status="ok", skipped=["a", "b"], done=["c", "d"], cases_done=4).items()
    log = g.read("runs/1/logs.txt")
    assert "case a: kept" in log and "case b: kept" in log and "case a: AC" not in log and "case c: AC" in log
    groups = json.loads(g.read("results/nap.py"))["groups"]
    assert [group["cases"][0]["verdict"] for group in groups] == ["AC", "WA", "AC", "AC"]


def test_runner_stopped_past_its_deadline_has_its_result_refused(crew):
    runners = crew(result_deadline="3s")
    g = runners.g
    g.submit("nap.py", NAP_PY)
    sleeper = holder(g, "1.1", cases_done=2)
    pid = runners.pid(sleeper)
    os.kill(pid, signal.SIGSTOP)
    try:
        assert g.wait("nap.py").startswith("PA 0.75 ")
        before = g.read("ledger"), g.read("results/nap.py")
    finally:
        os.kill(pid, signal.SIGCONT)
    eventually(lambda: g.status()["queue"]["runner_queue_length"] == 2)
    assert (g.read("ledger"), g.read("results/nap.py")) == before and runners.pid(sleeper) == pid
    first, *_, last = attempts(g, "nap.py")
    assert "no sign of life" in first["reason"] and (first["runner"], last["status"]) == (sleeper, "ok")
    assert last["runner"] != sleeper


def test_run_whose_runner_always_dies_ends_as_je_after_three_dispatches_while_others_flow(crew):
    runners = crew()
    g = runners.g
    g.submit("stall.py", NAP_PY)
    for attempt in (1, 2, 3):
        victim = holder(g, f"1.{attempt}")
        g.submit(f"sum.{attempt}.py", SUM_PY)
        assert g.wait(f"sum.{attempt}.py").startswith("AC")
        runners.kill(victim)
    assert g.wait("stall.py").startswith("JE 0")
    assert [line["status"] for line in attempts(g, "stall.py")] == ["failed"] * 3
    cause = "connection was lost" if isinstance(runners, Remote) else "died"
    assert cause in g.ledger("abandoned")[0]["reason"] and "abandoned" in g.read("runs/1/report.txt")
    eventually(lambda: g.status()["queue"]["runner_queue_length"] == 2, timeout=120)
    assert_clean(g.state)


def test_run_that_its_runner_cannot_judge_ends_as_je_after_two_dispatches_while_others_flow(crew):
    g = crew().g
    g.submit("broken.py", SUM_PY)
    g.submit("sum.py", SUM_PY)
    assert g.wait("broken.py").startswith("JE 0") and g.wait("sum.py").startswith("AC")
    assert ["reported JE" in line["reason"] for line in attempts(g, "broken.py")] == [True, True]


def test_mounted_runner_without_the_validators_language_leaves_the_run_to_another(tmp_path, problems):
    write_tree(problems, {"broken/validator.c": 'int puts(const char *); int main(void) { puts("1"); }'})
    config = write_tree(tmp_path, {"no-c": "[language c]\ncompile = no-such-gcc {sources}\n"}) / "no-c"
    with Grader(tmp_path, runners=0, problems=problems) as g:
        runner = (GRADEFS, "runner", "--mount", g.mount, "--slots", 1, "--name")
        g.submit("broken.py", SUM_PY)
        g.submit("sum.py", SUM_PY)
        with running(*runner, "lacking", "--config", config):
            assert g.wait("sum.py").startswith("AC")
            with running(*runner, "equipped"):
                assert g.wait("broken.py").startswith("AC")
        assert [line["runner"] for line in attempts(g, "broken.py")] == ["lacking", "equipped"]


def test_sources_larger_than_a_socket_holds_reach_an_embedded_runner_whole(tmp_path, problems):
    with Grader(tmp_path, problems=problems) as g:
        for label in "ab":
            g.submit(f"sum.{label}.py", f"# {label}\n" * 250_000 + SUM_PY)
        assert g.wait("sum.a.py").startswith("AC") and g.wait("sum.b.py").startswith("AC")


def test_inline_weights_that_are_too_costly_to_add_are_refused(tmp_path):
    cases = {f"c{i}": {"weight": f"1/{10 ** 100 + i}"} for i in range(50)}
    with Grader(tmp_path) as g:
        with contextlib.suppress(OSError):
            g.submit("fine.json", request(problem=None, input={"cases": cases}))
        assert "common denominator" in g.read("queue/rejected/fine.json")


def test_inline_validators_time_counts_against_the_overall_limit(tmp_path):
    validator = {"language": "py3", "source": "import time\ntime.sleep(2.1)\nprint(1)"}
    inline = {"cases": {"a": {}, "b": {}}, "limits": {"OverallWallTimeLimit": "2s"},
              "validator": {"name": "custom", "custom_validator": validator}}
    with Grader(tmp_path) as g:
        g.submit("nap.json", request(problem=None, input=inline))
        assert g.wait("nap.json").startswith("TLE 0.5 ")


def test_mounted_runner_carries_on_after_the_daemon_is_killed(tmp_path, problems):
    with contextlib.ExitStack() as stack:
        g = Mounted(stack, tmp_path, problems=problems, max_attempts=1).g
        g.submit("nap.py", NAP_PY)
        holder(g, "1.1", cases_done=2)
        g.kill()
        g.start()
        assert g.wait("nap.py").startswith("PA 0.75 ")
        assert [line["attempt"] for line in attempts(g, "nap.py")] == [2]


@contextlib.contextmanager
def shell_runner(g):
    with running(ROOT / "examples/runner.sh", g.mount, start_new_session=True) as process:
        try:
            yield
        finally:
            os.killpg(process.pid, signal.SIGKILL)


def test_shell_example_grades_and_resumes(mounted, problems):
    g = mounted(runners=0, problems=problems)
    sources = {"sum.ac.py": SUM_PY, "sum.wa.py": WRONG_PY, "sum.rte.py": "1/0", "sum.c": "int main(){}",
               "nap.py": NAP_PY}
    for name, source in sources.items():
        g.submit(name, source)
    with shell_runner(g):
        assert [g.wait(f"sum.{label}.py").split()[:2] for label in ("ac", "wa", "rte")] == [
            ["AC", "1"], ["WA", "0"], ["RTE", "0"]]
        holder(g, "5.1", cases_done=2)
    with shell_runner(g):
        assert g.wait("nap.py").startswith("PA 0.75 ")
    assert attempts(g, "nap.py")[1]["skipped"] == ["a", "b"] and g.list("queue/normal") == ["4.1"]
