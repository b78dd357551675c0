#!/usr/bin/python3
"""A class in each language through `gradefs judge`, against an unsandboxed xargs script that compiles, runs and diffs.

"First use" starts with an empty cache, so it pays for whatever is precompiled. "Warm" finds that from an earlier class
of other students, as every class but a machine's first does. Only "graded again" reuses its programs.

"cores" is one submission with many slow cases, by `judge` and by `verify`, against the same with one runner.
"""
import argparse
import json
import os
import random
import resource
import shutil
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Callable, NamedTuple

import students

ROOT = Path(__file__).resolve().parents[2]
GRADEFS = Path(os.environ.get("GRADEFS_BUILD", ROOT / "build")).resolve() / "gradefs"


class Course(NamedTuple):
    title: str
    file: str
    source: Callable
    compile: str  # this and `run` are for the script, in which $1 is the student's folder
    run: str
    size: int = 40


CPP = 'g++ -O2 -std=c++20 -o "$1/program" "$1/a.cpp"'
COURSES = {
    "python": Course("Python", "a.py", students.python, "true", '/usr/bin/python3 "$1/a.py"'),
    "c": Course("C", "a.c", students.c, 'gcc -O2 -w -o "$1/program" "$1/a.c" -lm', '"$1/program"'),
    "cpp": Course("C++, ordinary includes", "a.cpp", students.cpp, CPP, '"$1/program"'),
    "bits": Course("C++, <bits/stdc++.h>", "a.cpp", students.bits, CPP, '"$1/program"'),
    "java": Course("Java", "Main.java", students.java, 'javac "$1/Main.java"', 'java -cp "$1" Main', size=20),
}

SCRIPT = """
%s || { echo CE; exit; }
for input in problem/cases/*.in; do
    %s <"$input" | diff -qb - "${input%%.in}.out" >/dev/null || { echo WA; exit; }
done
echo AC
"""

SLOW = """#include <stdio.h>
int main(void) { for (volatile long i = 0; i < 600000000; i++); puts("done"); }
"""


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def write_problem(folder, cases):
    chance = random.Random(1)
    for case in range(cases):
        numbers = [chance.randrange(10_000) for _ in range(chance.randrange(1, 2000))]
        write(folder / f"problem/cases/{case}.in", f"{len(numbers)}\n{' '.join(map(str, numbers))}\n")
        write(folder / f"problem/cases/{case}.out", "".join(f"{x}\n" for x in sorted(set(numbers))))


def write_class(folder, course, numbers):
    shutil.rmtree(folder / "class", ignore_errors=True)
    for student in numbers:
        write(folder / f"class/{student}" / course.file, course.source(student))


def cpu_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def timed(command, folder, **options):
    """Gives a command's lines, its wall seconds and its CPU seconds."""
    wall, cpu = time.perf_counter(), cpu_seconds()
    done = subprocess.run(command, cwd=folder, check=True, stdout=subprocess.PIPE, text=True, **options)
    return done.stdout.splitlines(), time.perf_counter() - wall, cpu_seconds() - cpu


def run_script(folder, course, cores):
    copy = shutil.copytree(folder / "class", folder / "copy")
    names = [str(student) for student in copy.iterdir()]
    script = SCRIPT % (course.compile, course.run)
    verdicts, *cost = timed(["xargs", "-P", str(cores), "-n", "1", "sh", "-c", script, "sh"], folder,
                            input="\n".join(names))
    assert verdicts == ["AC"] * len(names), verdicts
    shutil.rmtree(copy)
    return cost


def run_gradefs(folder, cores, *arguments):
    return timed([GRADEFS, *arguments, "--runners", str(cores), "--config", os.devnull,
                  "--set", f"cache={folder / 'cache'}"], folder)


def run_judge(folder, cores):
    lines, *cost = run_gradefs(folder, cores, "judge", "problem", "class", "--json")
    assert [json.loads(line)["verdict"] for line in lines] == ["AC"] * len(os.listdir(folder / "class")), lines
    return cost


def print_row(name, ours, baseline):
    (wall, cpu), (their_wall, their_cpu) = ([statistics.median(c) for c in zip(*costs)] for costs in (ours, baseline))
    print(json.dumps({"row": name, "ours": round(wall, 2), "baseline": round(their_wall, 2), "unit": "s",
                      "ratio": round(their_wall / wall, 2), "ours_cpu": round(cpu, 2),
                      "baseline_cpu": round(their_cpu, 2)}), flush=True)


def measure_class(folder, name, options, cores):
    course = COURSES[name]
    size = options.students or course.size
    write_problem(folder, options.cases)
    script, first, later, again = [], [], [], []
    for _ in range(options.rounds):
        shutil.rmtree(folder / "cache", ignore_errors=True)
        write_class(folder, course, range(size, 2 * size))
        first.append(run_judge(folder, cores))
        write_class(folder, course, range(size))
        script.append(run_script(folder, course, cores))
        later.append(run_judge(folder, cores))
        again.append(run_judge(folder, cores) if name == "bits" else None)
    print_row(f"class, {course.title}, warm", later, script)
    print_row(f"class, {course.title}, first use", first, script)
    if name == "bits":
        print_row(f"class, {course.title}, graded again", again, script)


def measure_cores(folder, options, cores):
    write(folder / "problem/problem.yaml", "problem_format_version: 2023-07\nlimits: {time_limit: 10}\n")
    write(folder / "problem/submissions/accepted/slow.c", SLOW)
    for case in range(10 * cores):
        write(folder / f"problem/data/secret/{case}.in", f"{case}\n")  # verify runs identical cases only once
        write(folder / f"problem/data/secret/{case}.ans", "done\n")
    for command in (["judge", "problem", "problem/submissions/accepted/slow.c"], ["verify", "problem"]):
        one, every = [], []
        for _ in range(options.rounds):
            for runners, costs in ((1, one), (cores, every)):
                shutil.rmtree(folder / "cache", ignore_errors=True)
                costs.append(run_gradefs(folder, runners, *command)[1:])
        print_row(f"one submission by {command[0]}, {cores} runners against 1", every, one)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", help=f"of {', '.join(COURSES)} and cores; by default all")
    parser.add_argument("--students", type=int)
    parser.add_argument("--cases", type=int, default=20)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    cores = len(os.sched_getaffinity(0))
    for row in options.rows or [*COURSES, "cores"]:
        with tempfile.TemporaryDirectory(prefix="gradefs-class-") as name:
            if row == "cores":
                measure_cores(Path(name), options, cores)
            else:
                measure_class(Path(name), row, options, cores)


if __name__ == "__main__":
    main()
