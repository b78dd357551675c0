"""A small package for each of the other judges' formats and conventions. Every problem is to double a number."""
from sample_packages import Sample

DOUBLE = "print(2 * int(input()))\n"
SQUARE = "print(int(input()) ** 2)\n"  # right only for 2
ECHO_ARGUMENT = "import sys\nprint(sys.argv[1])\n"

# As testlib's are called. An output of "exit N TEXT" makes it say TEXT and exit with N.
TESTLIB_CHECKER = """import sys
given, output, answer = (open(name).read().split() for name in sys.argv[1:4])
if output[:1] == ["exit"]:
    print(*output[2:], file=sys.stderr)
    sys.exit(int(output[1]))
sys.exit(0 if output == answer == [str(2 * int(given[0]))] else 1)
"""
TESTLIB_INTERACTOR = """import sys
print(open(sys.argv[1]).read().strip(), flush=True)
reply = sys.stdin.readline()
open(sys.argv[2], "w").write(reply)
sys.exit(0 if reply.strip().isdigit() else 2)
"""


def source(path):
    return f'<source path="{path}" type="python.3"/>'


def polygon(tests, groups="", judging="", assets="", solutions=(), resources=""):
    """Each of `tests` is a <test>'s attributes. Unless it has a cmd, the input of test N is N."""
    listed = "".join(f'<solution tag="{tag}">{source(f"solutions/{name}")}</solution>'
                     for name, tag, _ in [("main.py", "main", ""), *solutions])
    xml = f"""<?xml version="1.0" encoding="utf-8" standalone="no"?>
<problem revision="1" short-name="double">
  <judging {judging}>
    <testset name="tests">
      <time-limit>5000</time-limit>
      <memory-limit>134217728</memory-limit>
      <test-count>{len(tests)}</test-count>
      <input-path-pattern>tests/%02d</input-path-pattern>
      <answer-path-pattern>tests/%02d.a</answer-path-pattern>
      <tests>{"".join(f"<test {test}/>" for test in tests)}</tests>
      <groups>{groups}</groups>
    </testset>
  </judging>
  <files>
    <resources>{resources}</resources>
    <executables><executable>{source("files/gen.py")}</executable></executables>
  </files>
  <assets>
    <checker type="testlib">{source("files/check.py")}<copy path="check.py"/></checker>{assets}
    <solutions>{listed}</solutions>
  </assets>
</problem>
"""
    files = {"problem.xml": xml, "files/check.py": TESTLIB_CHECKER, "check.py": TESTLIB_CHECKER,
             "files/gen.py": ECHO_ARGUMENT, "solutions/main.py": DOUBLE,
             **{f"solutions/{name}": text for name, _, text in solutions}}
    for number, test in enumerate(tests, 1):
        if "cmd" not in test:
            files |= {f"tests/{number:02}": f"{number}\r\n", f"tests/{number:02}.a": f"{2 * number}\r\n"}
    return files


def group(name, points, policy="complete-group", after=()):
    needed = "".join(f'<dependency group="{earlier}"/>' for earlier in after)
    return (f'<group name="{name}" points="{points}" points-policy="{policy}">'
            f"<dependencies>{needed}</dependencies></group>")


def cms(settings="", count=3, **files):
    """The input of case N is N + 1. In the keywords, __ stands for a slash and _py for .py."""
    cases = {f"{word}/{word}{n}.txt": f"{(n + 1) * factor}\n"
             for n in range(count) for word, factor in (("input", 1), ("output", 2))}
    return {"task.yaml": f"name: double\ntime_limit: 5\nmemory_limit: 128\n{settings}", **cases,
            **{name.replace("__", "/").replace("_py", ".py"): text for name, text in files.items()}}


STREAMS = "infile: ''\noutfile:\n"

# An output of "score X" makes it print X.
CMS_CHECKER = """import sys
given, answer, output = (open(name).read().split() for name in sys.argv[1:4])
print(output[1] if output[:1] == ["score"] else float(output == answer == [str(2 * int(given[0]))]))
print("translate:success" if output == answer else "translate:wrong", file=sys.stderr)
"""

# It asks each process to double what the one before it said.
CMS_MANAGER = """import sys
first = number = int(input())
for reads, writes in zip(sys.argv[1::2], sys.argv[2::2]):
    with open(writes, "w") as to, open(reads) as back:
        try:
            print(number, file=to, flush=True)
            number = int(back.readline())
        except (ValueError, OSError):
            print(0, flush=True)
            __import__("os")._exit(0)
print(float(number == first << len(sys.argv) // 2))
"""
CMS_STUB = """import sys
from double import twice
assert sys.argv[3] in ("0", "1")
with open(sys.argv[1]) as given, open(sys.argv[2], "w") as back:
    print(twice(int(given.readline())), file=back)
"""
TWICE, THRICE = "def twice(n): return 2 * n\n", "def twice(n): return 3 * n\n"

# An output that is no number is printed as the checker's own answer, and "crash" makes it fail afterwards.
TERRY_CHECKER = """import json, sys
from factor import FACTOR
given, output = (open(name).read().strip() for name in sys.argv[1:])
print(json.dumps({"score": float(int(output) == FACTOR * int(given))}) if output.isdigit() else output)
sys.exit("crash" in output)
"""
TERRY = {"task.yaml": "name: double\nmax_score: 12\ntime_limit: 5\nmemory_limit: 128\n",
         "managers/generator.py": "import sys\nseed, zero = map(int, sys.argv[1:])\nprint(seed + zero)\n",
         "managers/checker.py": TERRY_CHECKER, "managers/factor.py": "FACTOR = 2\n"}


def pairs(pattern, stems):
    """Case files in which the input of the Nth is N."""
    return {pattern.format(stem, end): f"{number * factor}\n"
            for number, stem in enumerate(stems, 1) for end, factor in (("in", 1), ("out", 2))}


DMOJ = {**pairs("{}.{}", "abc"), "init.yml": """time_limit: 5
test_cases:
- {in: a.in, out: a.out, points: 10}
- points: 30
  batched:
  - {in: b.in, out: b.out}
  - {in: c.in, out: c.out}
"""}
DMOJ_MODULE = {**DMOJ, "init.yml": "checker: mine.py\n" + DMOJ["init.yml"], "mine.py": """
from dmoj.result import CheckerResult
from dmoj.utils.unicode import utf8text

def check(process_output, judge_output, judge_input, point_value, submission_source, **more):
    said = utf8text(process_output).strip()
    print("this is no score")
    if not said.isdigit():
        return eval(said)
    if b"long" in submission_source:
        return CheckerResult(True, point_value / 2, "too long")
    return int(said) == 2 * int(judge_input) == int(judge_output)
"""}

SIGNATURE = {**DMOJ, "init.yml": "signature_grader: {entry: grader.c, header: twice.h}\n" + DMOJ["init.yml"],
             "twice.h": "#pragma once\ntypedef int number;\nnumber twice(number);\n", "grader.c": """#include <stdio.h>
#include "twice.h"
static int n;
#ifdef SIGNATURE_GRADER
int main() { scanf("%d", &n); printf("%d\\n", twice(n)); }
#endif
"""}

HYDRO = {**pairs("testdata/{}.{}", "abc"), "problem.yaml": "title: Double\n", "testdata/config.yaml": """time: 5s
memory: 128m
subtasks:
- {id: 1, score: 40, cases: [{input: b.in, output: b.out}]}
- {id: 2, type: sum, if: [1], cases: [{input: a.in, output: a.out}, {input: c.in, output: c.out}]}
"""}

IN_FILES = "open('output.txt', 'w').write(str(2 * int(open('input.txt').read())))\n"

SAMPLES = {
    "polygon": Sample(polygon(['group="a"', 'group="b" cmd="gen 7"'], group("a", 40) + group("b", 60, after="a")),
                      "group-rules", DOUBLE, SQUARE),
    "interactor": Sample({**polygon(['cmd="gen 3"'], assets=f"<interactor>{source('files/talk.py')}</interactor>"),
                          "files/talk.py": TESTLIB_INTERACTOR}, "testlib", DOUBLE, SQUARE),
    "files": Sample(cms("n_input: 1\n", 1), "named-files", IN_FILES, "print(2)\n"),
    "checker": Sample(cms(STREAMS + "n_input: 1\n", 1, check__checker_py=CMS_CHECKER), "cms", DOUBLE, SQUARE),
    "manager": Sample(cms("n_input: 1\nnum_processes: 2\n", 1, check__manager_py=CMS_MANAGER, sol__stub_py=CMS_STUB),
                      "cms", TWICE, THRICE),
    "terry": Sample(TERRY, "terry", DOUBLE, "print(0)\n"),
    "dmoj": Sample(DMOJ, "lines", DOUBLE, SQUARE),
    "module": Sample(DMOJ_MODULE, "dmoj", DOUBLE, "print(0)\n"),
    "hydro": Sample(HYDRO, "lines", DOUBLE, "print(0)\n"),
    "spelled": Sample({"I.1": "3\n", "O.1": "6\n"}, None, DOUBLE, SQUARE),
}
