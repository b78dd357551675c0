#!/usr/bin/env python3
"""Makes a work folder for `gradefs batch`: Python submissions to the problem "sum", and a few bonus marks.

The same arguments always give the same files.
"""
import argparse
import json
import random
import shutil
from pathlib import Path

PROBLEM = Path(__file__).resolve().parents[1] / "problems" / "sum"

# What a class hands in, and how often.
ANSWERS = {
    "print(a + b)": 6,
    "print(abs(a) + abs(b))": 2,
    "print(a - b)": 1,
    "print(a + c)": 1,
}


def make_event(rng, student, bonus_share):
    if rng.random() < bonus_share:
        return {"id": student, "amount": rng.randint(1, 30) / 10, "note": "bonus"}
    answer, = rng.choices(list(ANSWERS), list(ANSWERS.values()))
    source = f"# {student}\na, b = map(int, input().split())\n{answer}\n"
    return {"id": student, "problem": "sum", "language": "py3", "max_score": 10, "source": source}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("work", type=Path, help="the folder to make")
    parser.add_argument("--seed", type=int, default=1, help="for the random choices")
    parser.add_argument("--shards", type=int, default=4, help="files in in/")
    parser.add_argument("--lines", type=int, default=10, help="events in each shard")
    parser.add_argument("--bonus-share", type=float, default=0.2, help="how many of them are marks, from 0 to 1")
    options = parser.parse_args()
    if (options.work / "in").exists():
        parser.error(f"{options.work} already has shards; name a new folder")

    rng = random.Random(options.seed)
    shutil.copytree(PROBLEM, options.work / "problems" / "sum", dirs_exist_ok=True)
    (options.work / "in").mkdir()
    for shard in range(options.shards):
        students = (f"student-{shard * options.lines + line + 1}" for line in range(options.lines))
        lines = [json.dumps(make_event(rng, student, options.bonus_share)) + "\n" for student in students]
        name = f"class-{shard + 1:0{len(str(options.shards))}}.jsonl"
        (options.work / "in" / name).write_text("".join(lines))


if __name__ == "__main__":
    main()
