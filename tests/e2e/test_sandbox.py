"""Misbehaving programs get their verdicts from `gradefs judge`, on every kind of host, and leave nothing behind."""
import itertools
import json
import os
import select
import shutil
import signal
import socket
from contextlib import closing

import pytest

import sandbox_programs as programs
from harness import BUILD, eventually, write_tree
from sandbox_hosts import LEAF, Host
from sandbox_programs import NORMAL, Act

HOSTS = {"root-cgroups": (True, True), "root-none": (True, False),
         "user-cgroups": (False, True), "user-none": (False, False)}
AMPLE_TIME = 60
USUAL_STARTS = [("root-cgroups", "yes"), ("user-none", "yes")]  # the other hosts, and the warm start off, are opt-in


def on(*hosts):
    return pytest.mark.parametrize("host", hosts or HOSTS, indirect=True)


@pytest.fixture
def host(request):
    with closing(Host(*HOSTS[request.param])) as made:
        yield made


def make_problem(host, acts, seconds=AMPLE_TIME, memory=programs.MEMORY_LIMIT, port=0):
    """A problem with a case for each act."""
    folder = host.folder / "problem"
    limits = {"TimeLimit": f"{seconds}s", "OverallWallTimeLimit": "600s", "MemoryLimit": memory,
              "OutputLimit": programs.OUTPUT_LIMIT}
    files = {"settings.json": json.dumps({"Limits": limits})}
    for index, act in enumerate(acts):
        files[f"cases/{index:02}.in"] = f"{act.name} {port} {folder}\n"
        files[f"cases/{index:02}.out"] = "ok\n"
    shutil.rmtree(folder, ignore_errors=True)
    return write_tree(folder, files)


def perform(host, acts, sources=None, **limits):
    """Checks each act's verdict, and returns {name: meta}."""
    [result] = host.judge(make_problem(host, acts, **limits), sources or {"acts.c": programs.performer(acts)}).values()
    cases = {int(case["name"]): case for group in result["groups"] for case in group["cases"]}
    assert len(cases) == len(acts), result
    wrong = [(act.name, cases[index]) for index, act in enumerate(acts)
             if cases[index]["verdict"] not in act.verdicts.split()
             or not act.meta.items() <= cases[index]["meta"].items()]
    assert wrong == []
    return {act.name: cases[index]["meta"] for index, act in enumerate(acts)}


def each_then_normal(acts):
    return [step for act in acts for step in (act, NORMAL)]


@on()
def test_misbehaviour_gets_its_verdict_and_spares_the_next_case(host):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        metas = perform(host, each_then_normal(programs.UNHURRIED), port=listener.getsockname()[1])
        assert select.select([listener], [], [], 0)[0] == []
    assert metas["normal"]["memory"] < 4 << 20 < 23 << 20 < metas["recurses_deeply"]["memory"]


@on()
def test_slow_programs_are_stopped(host):
    metas = perform(host, each_then_normal(programs.SLOW), seconds=programs.SHORT_TIME_LIMIT)
    assert metas["sleeps"]["time"] < programs.SHORT_TIME_LIMIT < metas["loops"]["time"] < 20
    assert metas["waits_in_vfork"]["wall_time"] > 2 * programs.SHORT_TIME_LIMIT


def perform_in_python(host, acts, must_be_warm=False, **limits):
    return perform(host, each_then_normal(acts), {"acts.py": programs.python_performer([*acts, NORMAL], must_be_warm)},
                   **limits)


@pytest.mark.parametrize("host, warm_start", [
    pytest.param(*pair, marks=() if pair in USUAL_STARTS else pytest.mark.opt_in)
    for pair in itertools.product(HOSTS, ("yes", "no"))], indirect=["host"])
def test_python_gets_the_same_verdicts_with_and_without_the_warm_start(host, warm_start):
    """A program that passes its memory limit starts afresh from then on, so each such act is a submission."""
    host.configure(warm_start=warm_start)
    hungry = [act for act in programs.UNHURRIED if "MLE" in act.verdicts]
    forks = [act for act in programs.UNHURRIED if act.name == "makes_many_processes"]  # each as large as Python
    others = [act for act in programs.UNHURRIED if act not in hungry + forks]
    perform_in_python(host, forks, warm_start == "yes", memory=4 << 30)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        perform_in_python(host, others, warm_start == "yes", port=listener.getsockname()[1])
        assert select.select([listener], [], [], 0)[0] == []
    source = {"acts.py": programs.python_performer([*hungry, NORMAL], False)}
    for act in hungry:
        perform(host, [act, NORMAL], source)
    perform_in_python(host, programs.SLOW, seconds=programs.SHORT_TIME_LIMIT)


@on()
def test_huge_arrays_and_attacks_on_the_compiler_get_their_verdicts(host):
    problem = make_problem(host, [NORMAL])
    table = programs.whole_sources(problem / "cases" / "00.out")
    results = host.judge(problem, {name: source for name, (_, source) in table.items()})
    assert {name: result["verdict"] for name, result in results.items()} == {name: table[name][0] for name in table}
    assert "No such file" in results["includes_the_answer.c"]["compile_error"]
    assert max(len(result.get("compile_error") or "") for result in results.values()) < 66 << 10


@on()
def test_program_that_waits_for_its_waiting_interactor_is_stopped(host):
    problem = write_tree(host.folder / "problem", {
        "problem.yaml": "problem_format_version: 2023-07\ntype: interactive\nlimits: {time_limit: 0.1}\n",
        "output_validator/waits.c": "int getchar(void); int main(void) { return getchar() < 0 ? 43 : 42; }\n",
        "data/secret/1.in": "", "data/secret/1.ans": ""})
    results = host.judge(problem, {"waits.c": "int getchar(void); int main(void) { getchar(); }\n",
                                   "speaks.c": 'int puts(const char *); int main(void) { puts("ok"); }\n'})
    assert [result["verdict"] for result in results.values()] == ["TLE", "AC"]


@on("user-none")
def test_every_toolchain_works_without_root_or_cgroups(host):
    results = host.judge(make_problem(host, [NORMAL], memory=256 << 20), programs.LANGUAGES)
    assert {name: result for name, result in results.items() if result["verdict"] != "AC"} == {}


@on("user-cgroups")
def test_interface_holds_for_a_user_with_cgroups(host):
    tests = host.start(program=shutil.copy(BUILD / "tests" / "test_sandbox", host.folder))
    output, errors = tests.communicate()
    assert tests.returncode == 0, output + errors
    assert "This run is in a cgroup." in output
    assert host.leftovers() == []


def start_sleeper(host):
    """Returns gradefs, once its program is running."""
    sleeps = Act("sleeps", "TLE", "sleep(600);")
    judging = host.start_judging(make_problem(host, [sleeps]), {"sleeps.c": programs.performer([sleeps])})
    eventually(lambda: "program" in host.processes().values(), timeout=200)
    return judging


def box_groups(host):
    return {group for group in host.subgroups() if group.name != LEAF}


@on()
def test_killing_gradefs_ends_its_programs_and_cgroups(host):
    with start_sleeper(host) as judging:
        assert bool(box_groups(host)) == bool(host.groups)
        judging.kill()
    eventually(lambda: not host.processes() and not box_groups(host))


@on()
def test_killing_gradefs_ends_a_warm_parent_too(host):
    source = {"sleeps.py": "import time\ntime.sleep(600)\n"}
    with host.start_judging(make_problem(host, [NORMAL]), source) as judging:
        eventually(lambda: list(host.processes().values()).count("python3") == 2, timeout=200)
        judging.kill()
    eventually(lambda: not host.processes() and not box_groups(host))


@on("root-cgroups", "user-cgroups")
def test_next_start_removes_cgroups_whose_keeper_was_killed_too(host):
    with start_sleeper(host):
        victims = host.processes()
        for number in (signal.SIGSTOP, signal.SIGKILL):
            for pid in victims:
                if victims[pid] != "program" or number == signal.SIGSTOP:  # it dies with its box
                    os.kill(pid, number)
    eventually(lambda: not host.processes() and not host.members())
    assert box_groups(host)
    host.start("doctor").communicate()
    assert not box_groups(host)


@on("user-none")
def test_it_refuses_where_it_cannot_isolate(host):
    no_more_namespaces = ["unshare", "--user", "--map-current-user", "--keep-caps", "sh", "-c",
                          'echo 0 >/proc/sys/user/max_user_namespaces && exec "$@"', "sh"]
    source = {"normal.c": programs.performer([NORMAL])}
    judging = host.start_judging(make_problem(host, [NORMAL]), source, wrapper=no_more_namespaces)
    output, errors = judging.communicate()
    assert judging.returncode == 4 and '"AC"' not in output
    assert "cannot create a user namespace" in errors and "user.max_user_namespaces" in errors


@on("user-none")
def test_it_refuses_without_cgroups_that_are_required(host):
    host.configure(cgroups="required")
    judging = host.start_judging(make_problem(host, [NORMAL]), {"normal.c": programs.performer([NORMAL])})
    _, errors = judging.communicate()
    assert judging.returncode == 4 and 'cgroups is "required"' in errors
