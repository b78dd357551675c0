"""`gradefs mark`: the kinds of export and of hand-in, and which exercise each file goes to."""
import io
import zipfile

import pytest

from courses import (CASES, HALF, HOMEWORK, LATE_TERMS, MEAN, RIGHT, SITES, Student, exercise, homework, mark, pack,
                     refusal, results, rows, totals, write_export, zipped)
from harness import SUM_C, write_tree
from sample_projects import C_WITH_MAKEFILE, JAVA_FROM_AN_IDE, NOTEBOOK, tarred

ADD_C = {"add.h": "int add(int a, int b);\n", "add.c": '#include "add.h"\nint add(int a, int b) { return a + b; }\n',
         "main.c": '#include <stdio.h>\n#include "add.h"\n'
                   'int main(void) { int a, b; scanf("%d %d", &a, &b); printf("%d\\n", add(a, b)); }\n'}
WITH_HELPER = {"sum.py": "import helper\nprint(helper.add(input()))\n",
               "helper.py": "def add(line):\n    return sum(map(int, line.split()))\n"}

# Each student's files, their mark, and words of their note.
CLASS = {
    "One File": ({"sum.py": RIGHT}, "10.00", ""),
    "Half Right": ({"sum.py": HALF}, "5.00", ""),
    "Python Helper": (WITH_HELPER, "10.00", ""),
    "C Header": (ADD_C, "10.00", ""),
    "C Makefile": ({"hw.zip": zipped(C_WITH_MAKEFILE)}, "10.00", ""),
    "Java Packages": ({"Sum.zip": zipped(JAVA_FROM_AN_IDE)}, "10.00", ""),
    "Jupyter Notebook": (NOTEBOOK, "10.00", ""),
    "Stray Txt": ({"sum.py.txt": RIGHT + "\n"}, "10.00", ""),
    "Void Main": ({"sum.c": '#include <stdio.h>\nvoid main() { int a, b; scanf("%d %d", &a, &b); '
                            'printf("%d\\n", a + b); }\n'}, "10.00", ""),
    "With Prompts": ({"sum.py": RIGHT.replace("input()", "input('Two numbers: ')") + "input('Press Enter')\n"},
                     "10.00", ""),
    "Pdf Beside": ({"sum.py": "# 1\n" + RIGHT, "report.pdf": b"%PDF-1.4"}, "10.00", ""),
    "Tar Gz": ({"hw.tar.gz": tarred({f"hw/{name}": text for name, text in WITH_HELPER.items()}),
                "report.pdf": b"%PDF-1.4"}, "10.00", ""),
    "No Compile": ({"sum.py": "print(\n"}, "0.00", "does not compile"),
    "Endless Loop": ({"sum.py": "while True:\n    pass\n"}, "0.00", ""),
    "Two Programs": ({"first.py": RIGHT, "second.py": HALF}, "", "second.py"),
    "Two Languages": ({"sum.py": RIGHT, "sum.c": SUM_C}, "", "sum.c"),
    "Only Pdf": ({"answers.pdf": b"%PDF-1.4"}, "", "no program, only answers.pdf"),
    "Only Outputs": ({"out.zip": zipped({"visible.small.out": "5\n", "hidden.negative.out": "-7029\n"})}, "",
                     "no program"),
    "Damaged Zip": ({"hw.zip": zipped({"sum.py": RIGHT})[:-30]}, "", "hw.zip cannot be opened"),
    "Handed Nothing": ({}, "", "Nothing handed in"),
}


def test_one_class_gets_the_same_right_marks_from_all_four_sites(tmp_path):
    """The sites share one folder of results, so that a program which arrives the same is not graded again."""
    task = exercise(tmp_path, "time_limit: 1s\n")
    students = [Student(name, 4100 + index, kind[0]) for index, (name, kind) in enumerate(CLASS.items())]
    for site in SITES:
        write_export(tmp_path, site, students)
        done = mark(tmp_path, task)
        assert f"Export:    {site.replace('classroom', 'github classroom')}".lower() in done.stdout.lower()
        marked = {name.lstrip("u"): row for name, row in rows(tmp_path).items()}
        assert len(marked) == len(students)
        for student in students:
            row, (_, total, note) = marked[str(student.number)], CLASS[student.name]
            assert row["total"] == total and note.replace("only ", "") in row["note"].replace("only ", ""), (site, row)


def test_moodle_is_read_flat_old_wrapped_and_unpacked(tmp_path):
    task = exercise(tmp_path)
    files = {"Ana García_4100_assignsubmission_file_sum.py": WITH_HELPER["sum.py"],
             "Ana García_4100_assignsubmission_file_helper.py": WITH_HELPER["helper.py"],
             "Ben O_4101_assignsubmission_file_/src/sum.py": HALF,
             "Ben O_4101_assignsubmission_onlinetext_/onlinetext.html": "<p>Sorry</p>",
             "Cy_4102_assignsubmission_onlinetext/onlinetext.html": RIGHT,
             "Di_4103_assignsubmission_file/Main.class": b"\xca\xfe\xba\xbe", "notes.txt": "mine"}
    pack(tmp_path, {f"CS1-Homework 1-77/{name}": text for name, text in files.items()})
    write_tree(tmp_path / "unpacked", files)
    for export in ("submissions.zip", "unpacked"):
        said = mark(tmp_path, task, export=export).stdout
        assert totals(tmp_path) == {"4100": "10.00", "4101": "5.00", "4102": "", "4103": ""}
        assert "typed on the site" in rows(tmp_path)["4102"]["note"] and "nobody's" in said and "notes.txt" in said


def test_canvas_resubmission_loses_its_number_unless_that_is_the_students_own(tmp_path):
    reads_part = "exec(open('part-1.txt').read())\n"
    pack(tmp_path, {"a_b_1_10_sum-2.py": WITH_HELPER["sum.py"], "a_b_1_11_helper-1.py": WITH_HELPER["helper.py"],
                    "c_2_12_sum.py": reads_part, "c_2_13_part-1.txt": RIGHT,
                    "d_3_14_hw.tar-1.gz": tarred({"sum.py": HALF}), "e_4_link.html": "<a>",
                    "LATE_anon_a1B2c_15_2_sum.py": RIGHT})
    mark(tmp_path, exercise(tmp_path))
    assert totals(tmp_path) == {"1": "10.00", "2": "10.00", "3": "5.00", "4": "", "anon_a1B2c": "10.00"}
    assert rows(tmp_path)["anon_a1B2c"]["late"] == "1"
    with zipfile.ZipFile(tmp_path / "out/feedback.zip") as archive:
        assert {"a_b_1_10_feedback.txt", "LATE_anon_a1B2c_15_feedback.txt"} <= set(archive.namelist())


@pytest.mark.parametrize("counts, expected",
                         [("best", ["10.00", "9.00", "10.00"]), ("last", ["5.00", "9.00", "10.00"])])
def test_blackboard_attempts_count_as_the_homework_says(tmp_path, counts, expected):
    attempts = [("ana_g", "02-10-00-00", "sum.py", RIGHT), ("ana_g", "02-11-00-00", "sum.py", HALF),
                ("ben_g", "02-23-58-00", "sum.py", HALF), ("ben_g", "03-00-00-00", "sum.py", RIGHT),
                ("cy", "02-23-59-00", "sum.py", RIGHT), ("cy", "05-10-00-00", "report.pdf", "%PDF")]
    files = {}
    for user, stamp, name, text in attempts:
        files[f"HW_1_{user}_attempt_2026-03-{stamp}_{name}"] = text
        files[f"HW_1_{user}_attempt_2026-03-{stamp}.txt"] = f"Name: {user.upper()} ({user})\r\nAssignment: HW_1\r\n"
    pack(tmp_path, files)
    mark(tmp_path, homework(tmp_path, f"{LATE_TERMS}counts: {counts}\n"))
    assert totals(tmp_path) == dict(zip(["ana_g", "ben_g", "cy"], expected))


def test_folders_and_archives_are_students_and_no_link_is_followed(tmp_path):
    write_tree(tmp_path, {"secret.py": RIGHT, "class/ana/sum.py": RIGHT, "class/ben.zip": zipped({"x/sum.py": HALF}),
                          "class/cy.tar.gz": tarred({"sum.py": RIGHT}), "class/di.rar": b"Rar!",
                          "class/eve/.DS_Store": "", "class/.DS_Store": ""})
    (tmp_path / "class/eve/sum.py").symlink_to(tmp_path / "secret.py")
    (tmp_path / "class/flo").mkdir()
    assert "a folder or archive for each student" in mark(tmp_path, exercise(tmp_path), export="class").stdout
    assert totals(tmp_path) == {"ana": "10.00", "ben": "5.00", "cy": "10.00", "di": "", "eve": "", "flo": ""}


def test_the_only_students_folder_is_no_wrapping(tmp_path):
    pack(tmp_path, {"ana/src/sum.py": RIGHT})
    mark(tmp_path, exercise(tmp_path))
    assert totals(tmp_path) == {"ana": "10.00"}


def test_export_of_no_known_kind_is_refused_until_its_kind_is_named(tmp_path):
    task = exercise(tmp_path)
    pack(tmp_path, {"slides/a.pdf": "%PDF", "notes/b.pdf": "%PDF"})
    assert "no known kind" in refusal(tmp_path, task)
    (tmp_path / "submissions.zip").write_bytes(b"PK\3\4 cut short")
    assert "submissions.zip" in refusal(tmp_path, task)
    pack(tmp_path, {"ana.py": RIGHT, "ben.o.py": HALF})
    assert "--from files" in refusal(tmp_path, task) and "--from canvas" in refusal(tmp_path, task, "--from=canvas")
    mark(tmp_path, task, "--from", "files")
    assert totals(tmp_path) == {"ana": "10.00", "ben.o": "5.00"}


@pytest.mark.parametrize("names", [("ana/sum.py", "Ana.zip"), ("a_7_1_sum.py", "b_7_2_sum.py"),
                                   ("A_7_assignsubmission_file/sum.py", "B_7_assignsubmission_file/sum.py")])
def test_two_students_with_one_id_are_refused(tmp_path, names):
    pack(tmp_path, dict.fromkeys(names, RIGHT))
    assert "have one id" in refusal(tmp_path, exercise(tmp_path))


def test_code_page_names_the_letters_of_an_old_zip(tmp_path):
    packed = zipped({"XXXX/sum.py": RIGHT, "ben/sum.py": HALF}).replace(b"XXXX", "Иван".encode("cp866"))
    (tmp_path / "submissions.zip").write_bytes(packed)
    assert "--code-page" in mark(tmp_path, exercise(tmp_path), "--code-page=nonsense", status=2).stderr
    mark(tmp_path, exercise(tmp_path), "--code-page=CP866")
    assert totals(tmp_path) == {"Иван": "10.00", "ben": "5.00"}


def test_damage_to_one_file_of_the_export_affects_only_its_student(tmp_path):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, text in {"ana/sum.py": "#MARK\n" + RIGHT, "ben/sum.py": HALF}.items():
            archive.writestr(name, text)
    (tmp_path / "submissions.zip").write_bytes(packed.getvalue().replace(b"#MARK", b"#mark"))
    mark(tmp_path, exercise(tmp_path))
    assert totals(tmp_path) == {"ana": "", "ben": "5.00"}


def test_files_go_to_the_exercise_that_they_are_named_for_and_never_by_a_guess(tmp_path):
    shares = "from sum import add\nwords = input().split()\nprint(add(words) / len(words))\n"
    lends = "def add(words):\n    return sum(map(int, words))\n" \
            "if __name__ == '__main__':\n    print(add(input().split()))\n"
    hand_ins = {
        "names": ({"Ana_SUM.py": RIGHT, "myMean (2).py": MEAN, "test_sum.py": "assert False"}, "4.00", "6.00"),
        "folders": ({"hw/sum/main.py": RIGHT, "hw/mean/main.py": MEAN}, "4.00", "6.00"),
        "archives": ({"sum.zip": zipped({"a.py": RIGHT}), "mean.zip": zipped({"a.py": MEAN})}, "4.00", "6.00"),
        "misnamed-zip": ({"sum.zip": zipped({"sum.py": RIGHT, "mean.py": MEAN})}, "4.00", "6.00"),
        "helper": ({**WITH_HELPER, "mean.py": MEAN}, "4.00", "6.00"),
        "imports": ({"sum.py": lends, "mean.py": shares}, "4.00", "6.00"),
        "languages": ({"sum.c": ADD_C["main.c"], "add.c": ADD_C["add.c"], "add.h": ADD_C["add.h"], "mean.py": MEAN},
                      "4.00", "6.00"),
        "one-folder": ({"sum/main.py": RIGHT, "README.md": "Only one"}, "4.00", "0.00"),
        "unnamed": ({"sum.py": RIGHT, "second.py": MEAN}, "4.00", ""),
        "maybe-pdf": ({"sum.py": RIGHT, "rest.pdf": "%PDF"}, "4.00", ""),
        "text-file": ({"sum.py": RIGHT, "mean.txt": MEAN}, "4.00", ""),
        "hint": ({"my_sum_program.py": "print('mean')"}, "", "0.00"),
        "both-names": ({"sum_and_mean.py": RIGHT}, "", ""),
        "driver": ({"sum.py": "def add(a, b):\n    return a + b\n", "mean.py": MEAN,
                    "main.py": "import sum\nprint(sum.add(*map(int, input().split())))\n"}, "", "6.00"),
        "damaged": ({"sum.py": RIGHT, "rest.zip": b"PK"}, "4.00", ""),
    }
    pack(tmp_path, {f"{who}/{name}": text for who, (files, *_) in hand_ins.items() for name, text in files.items()})
    mark(tmp_path, HOMEWORK)
    for who, row in rows(tmp_path).items():
        assert (row["sum"], row["mean"]) == hand_ins[who][1:], row
        assert bool(row["total"]) == all(hand_ins[who][1:]) and (row["total"] or row["note"]), row
    write_tree(tmp_path, {"out/overrides.csv": "id,problem,main\nunnamed,mean,second.py\ndriver,sum,main.py\n"})
    mark(tmp_path, HOMEWORK)
    assert totals(tmp_path)["unnamed"] == totals(tmp_path)["driver"] == "10.00"


def test_numbered_exercises_keep_their_numbers_on_canvas(tmp_path):
    write_tree(tmp_path / "hw", {"homework.yaml": "", **{f"task-{n}/{name}": text for n in (1, 2)
                                                         for name, text in CASES.items()}})
    pack(tmp_path, {"a_1_10_task-1.py": RIGHT, "b_2_11_task-2-1.py": HALF})
    (tmp_path / "hw.zip").write_bytes(zipped({str(path.relative_to(tmp_path)): path.read_bytes()
                                              for path in (tmp_path / "hw").rglob("*") if path.is_file()}))
    mark(tmp_path, "hw.zip")
    assert [(row["task-1"], row["task-2"]) for row in rows(tmp_path).values()] == [("1.00", "0.00"), ("0.00", "0.50")]


def test_language_that_is_not_allowed_or_not_installed_is_no_zero(tmp_path):
    pack(tmp_path, {"ana/sum.c": SUM_C, "ben/sum.py2": "print 1", "cy/sum.py": RIGHT})
    mark(tmp_path, homework(tmp_path, "languages: py\n"))
    assert totals(tmp_path) == {"ana": "", "ben": "", "cy": "10.00"}
    assert "does not allow" in rows(tmp_path)["ana"]["note"]


def test_feedback_shows_visible_cases_and_nothing_hidden_under_names_that_moodle_takes(tmp_path):
    tattler = "import sys\nline = input()\nprint('got', line)\nsys.exit(line)\n"
    write_export(tmp_path, "moodle", [Student("Ana García", 4100, {"sum.py": tattler}),
                                      Student("Ben Okafor", 4101, {"copy.py": tattler.replace("\n", "\r\n\r\n")})])
    mark(tmp_path, exercise(tmp_path))
    found = results(tmp_path)
    name = "Ana García_4100_assignsubmission_file/feedback.txt"
    text = found[f"feedback/{name}"].decode()
    assert found[f"feedback.zip/{name}"].decode() == text and "0.00 of 10.00" in text
    assert "got 2 3" in text and "hidden.negative" in text and not any(word in text for word in ("7041", "7029", "Ben"))
    assert "Identical, but for white space, to that of Ben Okafor (4101)" in rows(tmp_path)["4100"]["note"]
    assert {name for name in found if name.startswith("sources/")} == {"sources/Ana-García_4100/sum.py",
                                                                       "sources/Ben-Okafor_4101/copy.py"}


def test_names_and_sources_stay_text_in_the_sheet_the_page_and_the_terminal(tmp_path):
    hostile = "<img src=x onerror=alert(1)>"
    pack(tmp_path, {"=1+1/sum.py": f"print('</pre><script>')  # {hostile}\n", f"{hostile}/{hostile}.pdf": "%PDF",
                    "\033[31mred/a.pdf": "%PDF"})
    done = mark(tmp_path, exercise(tmp_path))
    page = (tmp_path / "out/report.html").read_text()
    assert "'=1+1" in rows(tmp_path) and "\033" not in done.stdout
    assert "<img" not in page and "<script" not in page and "&lt;/pre&gt;&lt;script&gt;" in page
    assert page.index("Look at these first (2)") < page.index("Tests that most") < page.index("<details")


def test_results_never_replace_someone_elses_files(tmp_path):
    task = exercise(tmp_path)
    write_tree(tmp_path, {"class/ana/sum.py": RIGHT, "out/sources/notes.txt": "mine"})
    assert "is not from `gradefs mark`" in refusal(tmp_path, task, export="class")
    assert "is inside" in refusal(tmp_path, task, "--out", "class/out", export="class")
