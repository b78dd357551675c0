"""A busy or frozen machine causes no TLE, and a program that sleeps still gets one."""
import contextlib
import json
import os
import signal
import subprocess
import time

import pytest

from harness import GRADEFS, eventually, write_tree
from judging import cases, judge

SPIN = '#include <stdio.h>\n#include <time.h>\nint main(void) { while (clock() < %d); puts("1"); }\n'
SLEEP = '#include <stdio.h>\n#include <unistd.h>\nint main(void) { usleep(%d); puts("1"); }\n'


def problem(count, **limits):
    files = {f"cases/{number:03}.{suffix}": "1\n" for number in range(count) for suffix in ("in", "out")}
    return {**files, "settings.json": json.dumps({"Limits": limits})}


@pytest.fixture(name="crowded")
def crowded_processor():
    """Keeps this test, and all that it starts, on one processor with four busy loops."""
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(allowed)})
    loops = [subprocess.Popen(["sh", "-c", "while :; do :; done"]) for _ in range(4)]
    yield
    os.sched_setaffinity(0, allowed)
    for loop in loops:
        loop.kill()
        loop.wait()


def test_many_short_cases_on_a_busy_processor_stay_within_the_overall_limit(tmp_path, crowded):
    results = judge(tmp_path, {"spin.c": SPIN % 4000}, problem=problem(50, OverallWallTimeLimit="500ms"))
    assert results["spin.c"]["verdict"] == "AC"


def test_many_short_sleeps_pass_the_overall_limit(tmp_path):
    result = judge(tmp_path, {"sleep.c": SLEEP % 50000}, problem=problem(60, OverallWallTimeLimit="200ms"))["sleep.c"]
    assert result["verdict"] == "TLE"
    assert "OverallWallTimeLimit" in cases(result)["059"]["message"]


def descendants(pid):
    found = []
    try:
        for thread in os.listdir(f"/proc/{pid}/task"):
            with open(f"/proc/{pid}/task/{thread}/children") as file:
                found += map(int, file.read().split())
    except (FileNotFoundError, ProcessLookupError):
        pass
    return found + [further for child in found for further in descendants(child)]


def signal_all(pids, number):
    for pid in pids:
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, number)


def name_of(pid):
    try:
        with open(f"/proc/{pid}/comm") as comm:
            return comm.read().strip()
    except (FileNotFoundError, ProcessLookupError):
        return None


def icpc(validation):
    return {"problem.yaml": f"validation: {validation}\nlimits:\n  time_limit: 0.2\n  validation_time: 0.1\n",
            "data/secret/1.in": "1\n", "data/secret/1.ans": "1\n",
            "output_validators/check/check.c": SLEEP.replace('"1");', '"1"); return 42;') % 500000}


# For each: the package, the submission, and the name of the process that is asleep when everything is paused.
PAUSED = {
    "submission": (problem(2, TimeLimit="100ms", OverallWallTimeLimit="1s"), {"a.c": SLEEP % 400000}, "program"),
    "compiler": (problem(1), {"a.slow": "1\n"}, "sleep"),
    "validator": (icpc("custom"), {"a.py": "print(1)\n"}, "program"),
    "interactor": (icpc("custom interactive"), {"a.py": "input()\n"}, "program"),
}


@pytest.mark.parametrize("who", PAUSED)
def test_a_pause_of_everything_is_not_wall_time(tmp_path, who):
    package, sources, sleeper = PAUSED[who]
    write_tree(tmp_path / "problem", package)
    write_tree(tmp_path, {**sources, "config": "[language slow]\ncompile = sleep 0.5\nrun = cat {main}\n"})
    hasty = ["--set", "compile_time=100ms"] if who == "compiler" else []
    command = [GRADEFS, "judge", "problem", *sources, "--json", "--config", "config", *hasty]
    with subprocess.Popen(command, stdout=subprocess.PIPE, cwd=tmp_path) as judging:
        eventually(lambda: sleeper in map(name_of, descendants(judging.pid)), timeout=60)
        everyone = [judging.pid, *descendants(judging.pid)]
        signal_all(everyone, signal.SIGSTOP)
        time.sleep(1.5)
        signal_all(reversed(everyone), signal.SIGCONT)
        assert json.load(judging.stdout)["verdict"] == "AC"
