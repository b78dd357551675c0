"""A small package for each kind of problem that needs more of a runner, with a right and a wrong submission."""
import json
from collections import namedtuple

import glue_generator

Sample = namedtuple("Sample", "files word right wrong suffix", defaults=["py"])

FINAL = "problem_format_version: 2025-09\nlimits: {time_limit: 5}\n"
DOUBLES = {"data/secret/1.in": "1\n", "data/secret/1.ans": "2\n", "data/secret/2.in": "2\n", "data/secret/2.ans": "4\n"}

INCLUDE = Sample(
    {**DOUBLES, "problem.yaml": FINAL,
     "include/python3/main.py": "from doubler import twice\nprint(twice(int(input())))\n",
     "include/c/driver.c": '#include <stdio.h>\nint twice(int);\n'
                           'int main() { int n; scanf("%d", &n); printf("%d", twice(n)); }\n',
     "submissions/accepted/doubler.py": "def twice(n): return n + n\n"},
    "include", "def twice(n): return 2 * n\n", "def twice(n): return 0\n")

ARGUMENTS = Sample(
    {"problem.yaml": FINAL, "data/secret/test_group.yaml": "args: [a.txt]\n",
     "data/secret/1.in": "", "data/secret/1.files/a.txt": "one\n", "data/secret/1.ans": "one\n",
     "data/secret/2.in": "", "data/secret/2.files/in here/b.txt": "two\n", "data/secret/2.ans": "two\n",
     "data/secret/2.yaml": "args: ['in here/b.txt']\n"},
    "case-arguments", "import sys\nprint(open(sys.argv[1]).read())\n", "import sys\nprint(sys.argv[1])\n")

ANSWERS = Sample(
    {**DOUBLES, "problem.yaml": "problem_format_version: 2025-09\ntype: [scoring, submit-answer]\n",
     "data/sample/1.in": "5\n", "data/sample/1.ans": "10\n"},
    "submission-limits", None, None, "zip")

IDL = "interface Main {};\ninterface twice { int twice(int n); };\n"
AUTHORS_INTERACTIVE = {"cases/1.in": "1\n", "cases/1.out": "2\n", "cases/2.in": "2\n", "cases/2.out": "4\n",
                       "interactive/doubler.idl": IDL, "interactive/Main.py": "print(twice(int(input())))\n"}
LIBINTERACTIVE = Sample(
    {**AUTHORS_INTERACTIVE,
     "settings.json": json.dumps({"Interactive": glue_generator.generate(IDL, "doubler", "py")})},
    "libinteractive", INCLUDE.right, INCLUDE.wrong)

# The submission first hides a number in words, and then must find it again.
TWO_PASSES = """import os, sys
given, feedback = open(sys.argv[1]).read().split(), sys.argv[3]
said = sys.stdin.read().strip()
if given[0] == "hide":
    open(feedback + "nextpass.in", "w").write(f"find {said}\\n")
    open(feedback + "number", "w").write(given[1])
    sys.exit(42)
assert not os.path.exists(feedback + "nextpass.in")
sys.exit(42 if said == open(feedback + "number").read() else 43)
"""
MULTI_PASS = Sample(
    {"problem.yaml": FINAL + "type: multi-pass\n", "data/secret/1.in": "hide 3\n", "data/secret/1.ans": "",
     "output_validator/validate.py": TWO_PASSES},
    "multi-pass", "verb, word = input().split()\nprint('x' * int(word) if verb == 'hide' else len(word))\n",
    "print('x')\n")

DOUBLE = "print(2 * int(input()))\n"
SCRIPTS = Sample(
    {**DOUBLES, "problem.yaml": FINAL, "output_validator/Makefile": "42\n",
     "output_validator/build": "#!/bin/sh\r\ncp Makefile status\r\ncp check run\r\n",
     "output_validator/check": 'cmp -s - "$2" && exit "$(cat "$(dirname "$0")/status")"\nexit 43\n'},
    "validator-scripts", DOUBLE, "print(2)\n")

# Only with more time than the problem's own is it right.
SLOW_DOUBLE = "import time\nwhile time.process_time() < 0.15: pass\n" + DOUBLE
FACTORS = Sample({"1.in": "1\n", "1.out": "2\n", "settings.json": '{"Limits": {"TimeLimit": "100ms"}}',
                  "gradefs.yaml": "time_factors: {py: 50}\n"}, "language-rules", SLOW_DOUBLE, "print(0)\n")

# All of the range for two right answers, a third of it for one.
GRADER = Sample(
    {**DOUBLES, "problem.yaml": "type: scoring\nlimits: {time_limit: 5}\n",
     "data/secret/testdata.yaml": "grading: custom\nrange: 0 90\non_reject: continue\ngrader_flags: 10 --each\n",
     "graders/steps.py": "import sys\nright = sys.stdin.read().count('AC 1')\n"
                         "print('AC', int(sys.argv[1]) * 3 ** right)\n"},
    "graders", DOUBLE, "print(2)\n")
