#!/usr/bin/python3
"""Stands in for omegaUp's libinteractive: the same arguments, JSON, file names and FIFOs, with far simpler glue.

Each interface but Main has one function of its own name, from a number to a number. A call is a line of text."""
import json
import re
import sys

PYTHON_CHILD = """
calls, replies = open("./{name}_pipes/in"), open("./{name}_pipes/out", "w")
import {module}
for line in calls:
    print({module}.{name}(int(line)), file=replies, flush=True)
"""
C_CHILD = """#include <stdio.h>
int {name}(int);
int main(void) {{
    FILE *calls = fopen("./{name}_pipes/in", "r"), *replies = fopen("./{name}_pipes/out", "w");
    for (int n; fscanf(calls, "%d", &n) == 1; fflush(replies))
        fprintf(replies, "%d\\n", {name}(n));
}}
"""
PYTHON_MAIN = """
import builtins, os
def join(name):
    calls, replies = open(f"./{{name}}_pipes/in", "w"), open(f"./{{name}}_pipes/out")
    def call(n):
        try:
            print(n, file=calls, flush=True)
            return int(replies.readline())
        except (ValueError, OSError):
            os._exit(239)
    setattr(builtins, name, call)
for name in {names}:
    join(name)
import Main
"""
# As in the real glue, a stub opens the FIFOs before the C library has started.
C_MAIN = """#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
static int calls, replies;
void join(void) {{ errno = 0; calls = open("./{name}_pipes/in", O_WRONLY); replies = open("./{name}_pipes/out", 0); }}
int {name}(int n) {{
    char line[32] = "";
    dprintf(calls, "%d\\n", n);
    if (read(replies, line, sizeof line - 1) <= 0) exit(239);
    return atoi(line);
}}
"""
STUB = """.text
.global __entry
__entry:
#ifdef __x86_64__
    push %rdx; push %rdx; call join; pop %rdx; pop %rdx; jmp _start
#else
    mov x19, x0; bl join; mov x0, x19; b _start
#endif
"""


def files(name, texts):
    return {"Files": {f"{name}/{name}_entry.{suffix}": text for suffix, text in texts.items()}}


def generate(interface, module, parent):
    names = [name for name in re.findall(r"interface (\w+)", interface) if name != "Main"]
    if not names:
        sys.exit("There must be an interface besides Main.")
    glue = {name: {"py": files(name, {"py": PYTHON_CHILD.format(name=name, module=module)}),
                   "c": files(name, {"c": C_CHILD.format(name=name)})} for name in names}
    main = {"py": PYTHON_MAIN.format(names=names)} if parent == "py" else {"c": C_MAIN.format(name=names[0]), "S": STUB}
    return {"Interfaces": {**glue, "Main": {parent: files("Main", main)}}, "Main": "Main", "ModuleName": module,
            "ParentLang": parent}


if __name__ == "__main__":
    assert [sys.argv[index] for index in (1, 2, 4, 6)] == [
        "json", "--module-name", "--parent-lang", "--omit-debug-targets"]
    print(json.dumps(generate(sys.stdin.read(), sys.argv[3], sys.argv[5])))
