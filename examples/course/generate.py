#!/usr/bin/env python3
"""Writes a homework and a made-up class, as a course site would export it, to try `gradefs mark` on."""
import argparse
import csv
import io
import re
import shutil
import zipfile
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from typing import Callable

TITLE = "Homework 1"
DUE = datetime(2026, 3, 2, 23, 59)  # in Madrid, which is then an hour ahead of UTC
Files = dict[str, str | bytes]


@dataclass
class Student:
    """With no files, they handed in nothing."""
    name: str
    number: int
    files: Files
    days_late: int = 0

    @property
    def login(self) -> str:
        return f"u{self.number}"

    @property
    def time(self) -> datetime:
        return DUE + timedelta(days=self.days_late, hours=-3)


def zipped(files: Files) -> bytes:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return packed.getvalue()


def sheet(rows: list[list[object]], separator: str = ",", quoting: int = csv.QUOTE_MINIMAL) -> str:
    text = io.StringIO()
    csv.writer(text, delimiter=separator, quoting=quoting).writerows(rows)
    return text.getvalue()


def moodle(students: list[Student]) -> tuple[Files, bytes]:
    files: Files = {}
    rows: list[list[object]] = [["Identifier", "Full name", "Email address", "Status", "Grade", "Maximum Grade",
                                 "Grade can be changed", "Last modified (submission)", "Last modified (grade)",
                                 "Feedback comments"]]
    for student in students:
        for name, content in student.files.items():
            files[f"{student.name}_{student.number}_assignsubmission_file/{name}"] = content
        status = "Submitted for grading" if student.files else "No submission"
        if student.days_late:
            days = {1: "", 2: "1 day "}.get(student.days_late, f"{student.days_late - 1} days ")
            status += f" - {days}21 hours late"
        time = student.time.strftime("%A, %d %B %Y, %I:%M %p") if student.files else "-"
        rows.append([f"Participant {student.number}", student.name, f"{student.login}@example.edu", status, "", "10.00",
                     "Yes", time, "-", ""])
    return files, sheet(rows).encode("utf-8-sig")


def canvas(students: list[Student]) -> tuple[Files, bytes]:
    files: Files = {}
    rows: list[list[object]] = [
        ["Student", "ID", "SIS Login ID", "Section", "Quiz 1 (9000)", f"{TITLE} (9001)", "Current Score"],
        ["", "", "", "", "Manual Posting", "", ""],
        ["    Points Possible", "", "", "", "5.00", "10.00", "(read only)"]]
    for student in students:
        first, _, last = student.name.partition(" ")
        start = re.sub(r"\W", "", last + first).lower() + ("_LATE" if student.days_late else "")
        for name, content in student.files.items():
            files[f"{start}_{student.number}_{70000 + len(files)}_{name}"] = content
        rows.append([f"{last}, {first}", student.number, student.login, "A", "4.50", "", "90.00"])
    rows.append(["Student, Test", 99, "f00d", "A", "", "", ""])
    return files, sheet(rows).encode()


def blackboard(students: list[Student]) -> tuple[Files, bytes]:
    files: Files = {}
    rows: list[list[object]] = [["Last Name", "First Name", "Username", "Student ID", "Availability",
                                 "Total [Total Pts: up to 15 Score] |664600", "Quiz 1 [Total Pts: 5 Score] |664616",
                                 f"{TITLE} [Total Pts: 10 Score] |664617"]]
    for student in students:
        start = f"{TITLE}_{student.login}_attempt_{student.time:%Y-%m-%d-%H-%M-%S}"
        receipt = f"Name: {student.name} ({student.login})\nAssignment: {TITLE}\n\nFiles:\n"
        for name, content in student.files.items():
            files[f"{start}_{name}"] = content
            receipt += f"\tOriginal filename: {name}\n\tFilename: {start}_{name}\n\n"
        if student.files:
            files[f"{start}.txt"] = receipt
        first, _, last = student.name.partition(" ")
        rows.append([last, first, student.login, student.number, "Yes", "4.50", "4.50",
                     "Needs Grading" if student.files else ""])
    return files, sheet(rows, "\t", csv.QUOTE_ALL).encode("utf-16")


def classroom(students: list[Student]) -> tuple[Files, bytes]:
    files: Files = {}
    rows: list[list[object]] = [["assignment_name", "github_username", "roster_identifier", "student_repository_name",
                                 "submission_timestamp", "points_awarded", "points_available"]]
    for student in students:
        repository = f"hw-1-{student.login}"
        starter = {"README.md": f"# {TITLE}\n", ".github/workflows/classroom.yml": "on: push\n"}
        for name, content in (starter | student.files).items() if student.files else ():
            files[f"hw-1-submissions/{repository}/{name}"] = content
        time = f"{student.time - timedelta(hours=1)} UTC" if student.files else ""
        rows.append([TITLE, student.login, student.name, repository, time, 0, 10])
    return files, sheet(rows, quoting=csv.QUOTE_ALL).encode()


SITES: dict[str, Callable[[list[Student]], tuple[Files, bytes]]] = {
    "moodle": moodle, "canvas": canvas, "blackboard": blackboard, "classroom": classroom}


def write_export(folder: Path, site: str, students: list[Student]) -> None:
    """Writes submissions.zip and grades.csv."""
    files, gradebook = SITES[site](students)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "submissions.zip").write_bytes(zipped(files))
    (folder / "grades.csv").write_bytes(gradebook)


def made_up_class(size: int) -> list[Student]:
    """Ten kinds of student, over and over. Only the last kind's programs are the same as someone else's."""
    first_names = ["Ana", "Ben", "Chloé", "Dev", "Eun-ji", "Femi", "Greta", "Hugo", "Ivy", "Jonas"]
    last_names = ["García", "Okafor", "Martin", "Rao", "Park", "Adeyemi", "Lind", "Silva", "Chen", "Weber", "Novak"]
    students: list[Student] = []
    for index in range(size):
        name = f"{first_names[index % 10]} {last_names[index % 11]}"
        signature = f"# {name}, {4100 + index}\n"
        add = signature + "a, b = input('Two numbers: ').split()\nprint(int(a) + int(b))\n"
        mean = signature + "numbers = list(map(int, input().split()))\nprint(sum(numbers) / len(numbers))\n"
        both: Files = {"sum.py": add, "mean.py": mean}
        copied = students[index - index % 10].files if index % 10 else {}
        kinds: list[Files] = [
            both,
            {"sum.py": add.replace("int(a)", "abs(int(a))"), "mean.py": mean.replace(" / ", " // ")},
            {"homework.zip": zipped({"hw/sum/main.py": add, "hw/mean/main.py": mean, "hw/report.pdf": b"%PDF-1.4"})},
            both,
            {"Sum.py.txt": add, "mean (2).py": mean.replace("len(numbers)", "len(number)")},
            {"sum.py": add, "second.py": mean},
            {"answers.pdf": b"%PDF-1.4"},
            {},
            {"sum.py": add},
            {name: str(text).replace(" + ", "+") for name, text in copied.items()},
        ]
        students.append(Student(name, 4100 + index, kinds[index % 10], days_late=2 if index % 10 == 3 else 0))
    return students


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="gets homework/, submissions.zip and grades.csv")
    parser.add_argument("--site", choices=SITES, default="moodle")
    parser.add_argument("--students", type=int, default=10)
    options = parser.parse_args()
    for name in ("homework", "submissions.zip", "grades.csv"):
        if (options.folder / name).exists():
            parser.error(f"{options.folder / name} is there already. Name an empty folder.")
    write_export(options.folder, options.site, made_up_class(options.students))
    shutil.copytree(Path(__file__).parent / "homework", options.folder / "homework")


if __name__ == "__main__":
    main()
