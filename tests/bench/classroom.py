#!/usr/bin/python3
"""A class of C++ submissions through `gradefs judge`, against an unsandboxed xargs script of g++, run and diff.

One row starts with an empty cache, so it pays for precompiling <bits/stdc++.h>. Another finds that header from the run
before, as every class but a machine's first does. Only the last, which grades the class again, reuses its programs.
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

ROOT = Path(__file__).resolve().parents[2]
GRADEFS = Path(os.environ.get("GRADEFS_BUILD", ROOT / "build")).resolve() / "gradefs"

# The problem: given n numbers, print the distinct ones in order. Each student solves it in one of these ways.
SOLUTIONS = [
    "vector<int> v(n); for (int &x : v) cin >> x; sort(v.begin(), v.end());\n"
    "v.erase(unique(v.begin(), v.end()), v.end()); for (int x : v) cout << x << '\\n';",
    "set<int> s; for (int i = 0, x; i < n; i++) { cin >> x; s.insert(x); } for (int x : s) cout << x << '\\n';",
    "map<long long, int> m; for (int i = 0; i < n; i++) { long long x; cin >> x; m[x]++; }\n"
    "for (auto [x, count] : m) cout << x << '\\n';",
    "priority_queue<int, vector<int>, greater<int>> q; for (int i = 0, x; i < n; i++) { cin >> x; q.push(x); }\n"
    "for (int last = -1; !q.empty(); last = q.top(), q.pop()) if (q.top() != last) cout << q.top() << '\\n';",
    "static int a[100000]; for (int i = 0; i < n; i++) cin >> a[i]; sort(a, a + n);\n"
    "for (int i = 0; i < n; i++) if (!i || a[i] != a[i - 1]) cout << a[i] << '\\n';",
]

SCRIPT = """
g++ -O2 -std=c++20 -o "$1.bin" "$1" || { echo CE; exit; }
for input in problem/cases/*.in; do
    "$1.bin" <"$input" | diff -qb - "${input%.in}.out" >/dev/null || { echo WA; exit; }
done
echo AC
"""


def write_class(folder, students, cases):
    chance = random.Random(1)
    (folder / "problem/cases").mkdir(parents=True)
    (folder / "class").mkdir()
    for case in range(cases):
        numbers = [chance.randrange(10_000) for _ in range(chance.randrange(1, 2000))]
        (folder / f"problem/cases/{case}.in").write_text(f"{len(numbers)}\n{' '.join(map(str, numbers))}\n")
        (folder / f"problem/cases/{case}.out").write_text("".join(f"{x}\n" for x in sorted(set(numbers))))
    for student in range(students):
        (folder / f"class/{student}.cpp").write_text(
            f"#include <bits/stdc++.h>\nusing namespace std;\nvolatile int student = {student};\nint main() {{\n"
            f"ios::sync_with_stdio(false); int n; cin >> n;\n{SOLUTIONS[student % len(SOLUTIONS)]}\n}}\n")


def cpu_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def timed(command, folder, **options):
    """Gives a command's lines, its wall seconds and its CPU seconds."""
    wall, cpu = time.perf_counter(), cpu_seconds()
    done = subprocess.run(command, cwd=folder, check=True, stdout=subprocess.PIPE, text=True, **options)
    return done.stdout.splitlines(), time.perf_counter() - wall, cpu_seconds() - cpu


def run_script(folder, students, cores):
    names = "".join(f"class/{student}.cpp\n" for student in range(students))
    verdicts, *cost = timed(["xargs", "-P", str(cores), "-n", "1", "sh", "-c", SCRIPT, "sh"], folder, input=names)
    assert verdicts == ["AC"] * students, verdicts
    for binary in (folder / "class").glob("*.bin"):
        binary.unlink()
    return cost


def run_gradefs(folder, students, cores, forget=None):
    if forget:
        shutil.rmtree(folder / forget, ignore_errors=True)
    lines, *cost = timed([GRADEFS, "judge", "problem", "class", "--json", "--runners", str(cores),
                          "--config", os.devnull, "--set", f"cache={folder / 'cache'}"], folder)
    assert [json.loads(line)["verdict"] for line in lines] == ["AC"] * students, lines
    return cost


def print_row(name, ours, baseline):
    (wall, cpu), (their_wall, their_cpu) = ([statistics.median(c) for c in zip(*costs)] for costs in (ours, baseline))
    print(json.dumps({"row": name, "ours": round(wall, 2), "baseline": round(their_wall, 2), "unit": "s",
                      "ratio": round(their_wall / wall, 2), "ours_cpu": round(cpu, 2),
                      "baseline_cpu": round(their_cpu, 2)}))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--students", type=int, default=40)
    parser.add_argument("--cases", type=int, default=20)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    cores = len(os.sched_getaffinity(0))
    script, first, later, again = [], [], [], []
    with tempfile.TemporaryDirectory(prefix="gradefs-class-") as name:
        folder = Path(name)
        write_class(folder, options.students, options.cases)
        for _ in range(options.rounds):
            first.append(run_gradefs(folder, options.students, cores, forget="cache"))
            script.append(run_script(folder, options.students, cores))
            later.append(run_gradefs(folder, options.students, cores, forget="cache/programs"))
            again.append(run_gradefs(folder, options.students, cores))
    print_row("class", later, script)
    print_row("class, empty cache", first, script)
    print_row("class, graded again", again, script)


if __name__ == "__main__":
    main()
