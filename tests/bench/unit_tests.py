#!/usr/bin/env python3
"""What 20 hidden pytest tests cost in `gradefs judge`, against one run of pytest on the same files with no sandbox.

Prints one JSON object a row. The two take turns, each on a submission that it has not seen. The exercise is installed
beforehand. pytest is measured as one would type it, and also without the plugins that the machine happens to have.
"""
import argparse
import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
TESTS = "from calc import square\n" + "".join(f"\n\ndef test_{n}():\n    assert square({n}) == {n * n}\n"
                                              for n in range(20))
SOLUTION = "def square(n):\n    return n * n\n"


def cpu_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(command, folder, **environment):
    cpu, start = cpu_seconds(), time.monotonic()
    subprocess.run(command, cwd=folder, env=os.environ | environment, stdout=subprocess.DEVNULL, check=True)
    return {"time": time.monotonic() - start, "CPU time": cpu_seconds() - cpu}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gradefs", nargs="?", default=Path(os.environ.get("GRADEFS_BUILD", ROOT / "build")) / "gradefs")
    parser.add_argument("--rounds", type=int, default=15)
    options = parser.parse_args()
    ours, plain, bare = [], [], []
    with tempfile.TemporaryDirectory(prefix="bench-units-") as name:
        top = Path(name)
        for path, text in ("hw/hidden/test_calc.py", TESTS), ("hw/solutions/solution.py", SOLUTION):
            (top / path).parent.mkdir(parents=True)
            (top / path).write_text(text)
        judge = [Path(options.gradefs).resolve(), "judge", top / "hw", "calc.py", f"--set=cache={top}/cache"]
        pytest = [sys.executable, "-B", "-m", "pytest", "-q", "-p", "no:cacheprovider"]
        for turn in range(options.rounds + 1):
            folder = top / str(turn)
            folder.mkdir()
            (folder / "calc.py").write_text(f"{SOLUTION}# {turn}\n")
            (folder / "test_calc.py").write_text(TESTS)
            ours.append(measure(judge, folder))
            plain.append(measure(pytest, folder))
            bare.append(measure(pytest, folder, PYTEST_DISABLE_PLUGIN_AUTOLOAD="1"))
    for label, others in ("pytest", plain), ("pytest with no plugins", bare):
        for kind in "time", "CPU time":
            mine, baseline = (statistics.median(run[kind] for run in runs[1:]) for runs in (ours, others))
            print(json.dumps({"row": f"20 hidden tests against {label}: {kind}", "ours": round(1000 * mine),
                              "baseline": round(1000 * baseline), "unit": "ms", "ratio": round(mine / baseline, 2)}))


if __name__ == "__main__":
    main()
