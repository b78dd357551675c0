"""A Python case that is forked from a warm interpreter cannot be told from a fresh process, and leaves nothing."""
import json

import pytest

from harness import write_tree
from judging import cases, judge, steady, verdicts

ON, OFF = ("--set", "warm_start=yes"), ("--set", "warm_start=no")
IS_WARM = "b'WARM_START' in open('/proc/self/environ', 'rb').read()"

# Each program, and what it must print and exit with. The exercise expects something else, so the result shows all.
PROGRAMS = {
    "arguments": ("import sys\nprint(sys.argv[1:], sys.orig_argv[-3:], sys.path[0])",
                  "['a b', '', 'é'] ['a b', '', 'é'] /program\n", 0),
    "streams": ("import sys\nprint(input(), sys.stdin.seekable(), sys.stdout.seekable(), sys.stdout.line_buffering,\n"
                "      sys.stdout.encoding, open('/dev/stdin').read().split())\nprint('said', file=sys.stderr)",
                "one True False False utf-8 ['one', 'two']\n", 0),
    "main": ("import sys\nprint(__name__, sys.modules['__main__'].__dict__ is globals(), __spec__,\n"
             "      sys._getframe().f_back)\nprint(dir(), file=sys.stderr)", "__main__ True None None\n", 0),
    "modules": ("import sys, os\nprint(*sorted(sys.modules), *sorted(os.environ), file=sys.stderr)", "", 0),
    "process": ("import os, signal, resource as r\nprint(os.getpid(), os.getppid(), os.getpgrp(), os.getcwd(),\n"
                "      sorted(os.listdir('/proc/self/fd')), signal.getsignal(2) is signal.default_int_handler)\n"
                "raise SystemExit(str([r.getrlimit(n) for n in (r.RLIMIT_STACK, r.RLIMIT_NOFILE, r.RLIMIT_FSIZE)]))",
                "2 1 2 /tmp ['0', '1', '2', '3'] True\n", 1),
    "raises": ("def f():\n    return 1 / 0\nprint('before')\nf()", "before\n", 1),
    "exits": ("print('x')\nexit(3)", "x\n", 3),
    "exits_without_names": ("print('x')\nglobals().clear()\nraise SystemExit(4)", "x\n", 4),
    "exits_unflushed": ("import sys\nout = open(1, 'w')\ndef f(): out.write('kept')\nf()\nsys.exit(5)", "kept", 5),
    "exits_with_a_finaliser": ("class A:\n    def __del__(self): print('gone')\na = A()\na.me = a\ndel a\nexit()",
                               "gone\n", 0),
    "path_hooks": ("import sys\nprint(len(sys.path_hooks), sys.path_importer_cache[__file__])", "2 None\n", 0),
    "interrupted": ("raise KeyboardInterrupt", "", -1),
    "thread": ("import threading, time\nthreading.Thread(target=lambda: (time.sleep(.05), print('late'))).start()",
               "late\n", 0),
    "daemon": ("import threading, time\nthreading.Thread(target=time.sleep, args=[99], daemon=True).start()", "", 0),
    "handlers": ("import atexit\natexit.register(print, 'last')\natexit.register(print, 'first')", "first\nlast\n", 0),
    "unflushed": ("out = open(1, 'w')\nout.write('kept')", "kept", 0),
    "unflushed_in_a_cycle": ("out = open(1, 'w')\ndef f(): out.write('kept')\nf()", "kept", 0),
    "unflushed_and_old": ("out = open(1, 'w')\ndef f(): out.write('kept')\nf()\nmany = [[] for _ in range(50000)]",
                          "kept", 0),
    "unflushed_copy": ("import os, sys\nsys.kept = os.fdopen(os.dup(1), 'wb')\nsys.kept.write(b'kept')", "kept", 0),
    "own_stdout": ("import sys, os\nclass Out:\n    text = ''\n    def write(self, s): self.text += s\n"
                   "    def flush(self): os.write(1, self.text.encode()); self.text = ''\nsys.stdout = Out()\nprint(1)",
                   "1\n", 0),
    "finaliser": ("class A:\n    __slots__ = ()\n    def __del__(self): print('gone')\na = A()", "gone\n", 0),
    "generator": ("def g():\n    try: yield\n    finally: print('closed')\nit = g()\nnext(it)", "closed\n", 0),
    "c_library": ("import ctypes\nctypes.CDLL(None).puts(b'from C')", "from C\n", 0),
    "cannot_flush": ("import os\nprint('lost')\nos.close(1)", "", 120),
    "forks": ("import os\nchild = os.fork()\nif child:\n    print(child, os.wait()[1])", "3 0\n", 0),
    "recurses": ("def f(n): return n and f(n - 1) + 1\nprint(f(50000))", "50000\n", 0),
    "prompts": ("print(input('Name? '))", "one\n", 0),
    "imports": ("import re, math as m\nfrom collections import deque\nprint(re.sub('a', 'b', 'a'), m.e > 2, deque())",
                "b True deque([])\n", 0),
    "shadowed": ("import heapq\nprint(heapq.MINE)", "the case's\n", 0),
}
EXERCISE = {f"visible/{name}{suffix}": text for name in "ab" for suffix, text in {
    ".in": "one\ntwo\n", ".out": "something else\n", ".args": "'a b' '' é",
    ".files/heapq.py": 'MINE = "the case\'s"'}.items()}


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    sources = {f"{name}.py": source for name, (source, _, _) in PROGRAMS.items()}
    return [judge(tmp_path_factory.mktemp("warm"), sources, *setting, problem=EXERCISE) for setting in (ON, OFF)]


@pytest.mark.parametrize("name", PROGRAMS)
def test_program_behaves_as_in_a_fresh_process(results, name):
    warm, fresh = (steady(found[f"{name}.py"]) for found in results)
    assert warm == fresh
    _, printed, status = PROGRAMS[name]
    for case in cases(warm).values():
        assert case["shown"]["output"]["before"] + case["shown"]["output"]["after"] == printed
        assert case["meta"].get("exit_status", 0) == status


def problem_of(inputs, **limits):
    files = {f"cases/{index}{end}": text for index, given in enumerate(inputs)
             for end, text in ((".in", given), (".out", "?\n"))}
    return files | {"settings.json": json.dumps({"Limits": {"TimeLimit": "20s", "MemoryLimit": 64 << 20} | limits})}


def graded(folder, source, inputs, *options, **limits):
    """The cases of one program, in one box."""
    found = judge(folder, {"a.py": source}, "--runners", "1", *options, problem=problem_of(inputs, **limits))
    return list(cases(found["a.py"]).values())


def words(found):
    return [case["mismatch"]["output"] for case in found]


def test_setting_turns_it_off(tmp_path):
    assert words(graded(tmp_path, f"print({IS_WARM})", "12")) == ["True", "True"]
    assert words(graded(tmp_path, f"print({IS_WARM})", "12", *OFF)) == ["False", "False"]


def test_random_numbers_are_fresh(tmp_path):
    assert len(set(words(graded(tmp_path, "import random\nprint(random.random())", "1234")))) == 4


def test_case_leaves_nothing_for_the_next_and_cannot_reach_the_parent(tmp_path):
    source = f"""import builtins, math, os, sys
seen = hasattr(math, "left"), hasattr(builtins, "left"), "LEFT" in os.environ, os.listdir(), os.umask(0)
math.left = builtins.left = os.environ["LEFT"] = "1"
open("left", "w").close()
others = [name for name in os.listdir("/proc") if name.isdigit() and name != "2"]
for target in (-1, 1, *range(3, 10)):
    try:
        os.kill(target, 9)
    except OSError:
        pass
print(seen == (False, False, False, [], 0o22) and not others and {IS_WARM})
"""
    assert words(graded(tmp_path, source, "123")) == ["True"] * 3


def test_submissions_usercustomize_is_not_run(tmp_path):
    problem = {"visible/a.in": "", "visible/a.out": "1\n", "visible/a.files/usercustomize.py": "print(2)"}
    for setting in (ON, OFF):
        assert verdicts(judge(tmp_path, {"a.py": "print(1)"}, *setting, problem=problem)) == {"a.py": "AC"}


def test_time_and_memory_are_the_cases_own_and_memory_is_counted_as_before(tmp_path):
    source = ("import time\nmib = int(input())\nblock = b'x' * (mib << 20)\n"
              "while time.process_time() < mib / 100:\n    pass\nprint(1)")
    warm, fresh = ([case["meta"] for case in graded(tmp_path, source, ["0", "30", "0"], *setting)]
                   for setting in (ON, OFF))
    assert warm[2]["time"] < 0.15 < 0.3 <= warm[1]["time"]
    assert [meta["memory"] for meta in warm] == pytest.approx([meta["memory"] for meta in fresh], abs=2 << 20)


def test_case_near_a_limit_is_decided_by_a_fresh_process(tmp_path):
    source = f"block = b'x' * (int(input()) << 20)\nprint({IS_WARM})"
    found = graded(tmp_path, source, ["1", "50", "70"])
    assert words(found[:2]) == ["True", "False"] and found[2]["verdict"] == "MLE"
    # A fork ends within this time, and Python does not start within it.
    assert [case["verdict"] for case in graded(tmp_path / "short", "print(1)", "1", TimeLimit="5ms")] == ["TLE"]


@pytest.mark.parametrize("run", ["python3 -I {main}", "sh -c 'echo 1 >&2; exec python3 \"$0\"' {main}"])
def test_interpreter_that_does_not_start_as_a_warm_parent_runs_none_of_the_program(tmp_path, run):
    write_tree(tmp_path, {"config": f"[language py3]\nrun = {run}\nwarm_start = yes\n"})
    source = f"import os\nif not os.getpid() == 2: os.write(3, b'0')\nprint({IS_WARM})"
    assert words(graded(tmp_path, source, "12", "--config", tmp_path / "config")) == ["False", "False"]


def test_syntax_check_gives_pythons_message_and_each_warning_once(tmp_path):
    found = judge(tmp_path, {"a.py": "print(1 is 1)\nreturn\n", "b.py": "print(\n"})
    assert set(verdicts(found).values()) == {"CE"}
    assert found["a.py"]["compile_error"].count("SyntaxWarning") <= 1
    assert "'return' outside function" in found["a.py"]["compile_error"]
    assert "Traceback" not in found["b.py"]["compile_error"] and "line 1" in found["b.py"]["compile_error"]
