"""Homeworks, classes and exports for the tests of `gradefs mark`. The exports are written by the example's script."""
import csv
import io
import os
import re
import sys
import zipfile

from harness import ROOT, gradefs, write_tree

sys.path.append(str(ROOT / "examples" / "course"))
from generate import SITES, Student, made_up_class, sheet, write_export, zipped  # noqa: E402, F401

HOMEWORK = ROOT / "examples" / "course" / "homework"
RIGHT = "print(sum(map(int, input().split())))\n"
HALF = "print(sum(abs(int(word)) for word in input().split()))\n"
MEAN = "numbers = list(map(int, input().split()))\nprint(sum(numbers) / len(numbers))\n"
CASES = {"visible/small.in": "2 3\n", "visible/small.out": "5\n",
         "hidden/negative.in": "-7041 12\n", "hidden/negative.out": "-7029\n"}
LATE_TERMS = "due: 2026-03-02 23:59 Europe/Madrid\nlate_penalty: 10%/day\n"


def exercise(folder, settings=""):
    """One exercise, out of 10, on which RIGHT gets 10 and HALF gets 5."""
    return write_tree(folder / "sum", {"exercise.yaml": "title: Homework 1\npoints: 10\n" + settings, **CASES})


def homework(folder, terms=LATE_TERMS):
    """The same exercise, with terms."""
    exercise(folder / "hw")
    return write_tree(folder / "hw", {"homework.yaml": "name: Homework 1\n" + terms})


def pack(folder, files):
    (folder / "submissions.zip").write_bytes(zipped(files))


def mark(folder, task, *options, export="submissions.zip", status=0):
    """Marks into folder/out, with folder/grades.csv if there is one."""
    gradebook = ["--gradebook", "grades.csv"] if (folder / "grades.csv").exists() else []
    return gradefs("mark", task, export, "--out", "out", *gradebook, *options, cwd=folder, status=status, timeout=300)


def refusal(folder, task, *options, **more):
    """The message of a run that must stop before it writes anything."""
    before = results(folder)
    said = mark(folder, task, *options, status=3, **more).stderr
    assert results(folder) == before and (before or not (folder / "out").exists())
    return said


def rows(folder, key="id"):
    return {row[key]: row for row in csv.DictReader(io.StringIO((folder / "out/marks.csv").read_text()))}


def totals(folder, key="id"):
    return {name: row["total"] for name, row in rows(folder, key).items()}


def graded(done):
    return int(re.search(r"Graded (\d+) new or changed", done.stdout)[1])


def results(folder):
    """Every file of the results, with the zip opened, and without times and memory."""
    found = {}
    for parent, folders, names in os.walk(folder / "out"):
        folders[:] = [name for name in folders if name != ".gradefs"]
        for name in names:
            path = os.path.join(parent, name)
            with open(path, "rb") as file:
                found[os.path.relpath(path, folder / "out")] = file.read()
    if "feedback.zip" in found:
        with zipfile.ZipFile(io.BytesIO(found.pop("feedback.zip"))) as archive:
            found |= {f"feedback.zip/{name}": archive.read(name) for name in archive.namelist()}
    return {name: re.sub(rb" *[\d.]+ (s|[KM]iB)\b", b"", content) for name, content in found.items()}
