#!/usr/bin/env python3
"""How `gradefs mark` grows, 1,200 students against 120; and a second run with nothing changed against the first.

Prints one JSON object a row. The class is the example's, from Moodle. The small one is marked before and after the
large one, and its figures are the mean.
"""
import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from batch import ROOT, peak_kib


def mark(gradefs, folder):
    """Seconds, and peak MiB."""
    command = [gradefs, "mark", "homework", "submissions.zip", "--gradebook=grades.csv", "--out=marked",
               f"--set=cache={folder}/cache"]
    start, peak = time.monotonic(), 0
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            peak = max(peak, peak_kib(process.pid))
            time.sleep(0.01)
    if process.returncode:
        sys.exit("the class was not marked")
    return time.monotonic() - start, peak / 1024


def measure(gradefs, students):
    with tempfile.TemporaryDirectory(prefix="bench-mark-") as folder:
        subprocess.run([sys.executable, ROOT / "examples/course/generate.py", folder, f"--students={students}"],
                       check=True)
        (first, memory), (second, _) = mark(gradefs, folder), mark(gradefs, folder)
        if len((Path(folder) / "marked/marks.csv").read_text().splitlines()) != students + 1:
            sys.exit("some students have no row")
    return {"first": first, "memory": memory, "second": second}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gradefs", nargs="?", default=Path(os.environ.get("GRADEFS_BUILD", ROOT / "build")) / "gradefs")
    parser.add_argument("--students", type=int, default=120, help="in the small class (default: 120)")
    options = parser.parse_args()
    few, gradefs = options.students, Path(options.gradefs).resolve()
    before, large, after = (measure(gradefs, count) for count in (few, 10 * few, few))
    small = {key: statistics.mean((before[key], after[key])) for key in large}
    for name, ours, baseline, unit in [
        (f"{10 * few:,} students against {few:,}: time", large["first"], small["first"], "s"),
        (f"{10 * few:,} students against {few:,}: peak memory", large["memory"], small["memory"], "MiB"),
        (f"{10 * few:,} students, a second run against the first", large["second"], large["first"], "s"),
        (f"{few:,} students, a second run against the first", small["second"], small["first"], "s"),
    ]:
        print(json.dumps({"row": f"mark, {name}", "ours": round(ours, 2), "baseline": round(baseline, 2), "unit": unit,
                          "ratio": round(ours / baseline, 3)}))


if __name__ == "__main__":
    main()
