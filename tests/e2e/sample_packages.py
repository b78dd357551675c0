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
