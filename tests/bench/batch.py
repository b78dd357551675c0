#!/usr/bin/env python3
"""How `gradefs batch run` grows: 10,000 different Python submissions against 1,000, in shards of 100.

Prints one JSON object a row. The small batch runs before and after the large one, and its figures are the mean.
"""
import argparse
import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SHARD = 100


def make_work(work, submissions):
    """One case a submission, so that the batch's own share of the time is as large as it gets."""
    subprocess.run([sys.executable, ROOT / "examples/batch/generate.py", work, f"--shards={submissions // SHARD}",
                    f"--lines={SHARD}", "--bonus-share=0"], check=True)
    problem = work / "problems" / "sum"
    for case in (problem / "cases").iterdir():
        if case.stem != "negative":
            case.unlink()
    (problem / "testplan").unlink()
    shutil.rmtree(problem / "tests")


def peak_kib(pid):
    """Of the process itself: getrusage would also count the submissions, and this script before the exec."""
    found = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    return int(found[1]) if found else 0


def measure(gradefs, submissions):
    with tempfile.TemporaryDirectory(prefix="bench-batch-") as folder:
        work = Path(folder) / "work"
        make_work(work, submissions)
        command = [gradefs, "batch", "run", work, "--run-id=bench", f"--set=cache={folder}/cache"]
        before, start, peak = os.times(), time.monotonic(), 0
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
            while process.poll() is None:
                time.sleep(0.05)
                peak = max(peak, peak_kib(process.pid))
        wall, after = time.monotonic() - start, os.times()
        if process.returncode or json.loads((work / "out/total.json").read_text())["events"] != submissions:
            sys.exit("the batch was not graded")
    cpu = after.children_user + after.children_system - before.children_user - before.children_system
    return {("time", "s"): wall, ("CPU time", "s"): cpu, ("peak memory", "MiB"): peak / 1024}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gradefs", nargs="?", default=Path(os.environ.get("GRADEFS_BUILD", ROOT / "build")) / "gradefs")
    parser.add_argument("--shards", type=int, default=10, help="in the small batch (default: 10)")
    options = parser.parse_args()
    few = options.shards * SHARD
    first, large, second = (measure(options.gradefs, count) for count in (few, 10 * few, few))
    for (name, unit), ours in large.items():
        baseline = statistics.mean(small[name, unit] for small in (first, second))
        print(json.dumps({"row": f"batch, {10 * few:,} Python submissions against {few:,}: {name}",
                          "ours": round(ours, 1), "baseline": round(baseline, 1), "unit": unit,
                          "ratio": round(ours / baseline, 2)}))


if __name__ == "__main__":
    main()
