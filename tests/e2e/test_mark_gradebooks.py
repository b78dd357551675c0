"""`gradefs mark`: filling in the teacher's gradebook, and lateness."""
import pytest

from courses import (HALF, RIGHT, SITES, Student, exercise, homework, mark, pack, refusal, results, rows, sheet, totals,
                     write_export)
from harness import write_tree

STUDENTS = [Student("Ana García", 4100, {"sum.py": RIGHT}), Student("Ben Okafor", 4101, {"sum.py": HALF}),
            Student("Cy Park", 4102, {"a.pdf": "%PDF"}), Student("Di Rao", 4103, {})]
GERMAN = ["ID", "Vollständiger Name", "Status", "Gruppe", "Bewertung", "Bestwertung", "Bewertung kann geändert werden",
          "Zuletzt geändert (Abgabe)", "Zuletzt geändert (Bewertung)", "Feedback als Kommentar"]


def german_row(number, name, status="Zur Bewertung abgegeben", group="", comment=""):
    return [f"Teilnehmer/in{number}", name, status, group, "", "10,00", "Ja", "2. März 2026, 20:00", "-", comment]


def upload(folder):
    return (folder / "out/upload.csv").read_bytes()


def replaced(text, *pairs):
    for old, new in pairs:
        assert old in text
        text = text.replace(old, new, 1)
    return text


@pytest.mark.parametrize("site, encoding, cells", [
    ("moodle", "utf-8", [("grading,,10.00", "grading,10.00,10.00"), ("grading,,10.00", "grading,5.00,10.00"),
                         (",-,\r\n", ",-,Marked by tests [10.00]\r\n"), (",-,\r\n", ",-,Marked by tests [5.00]\r\n")]),
    ("canvas", "utf-8", [("4.50,,", "4.50,10.00,"), ("4.50,,", "4.50,5.00,")]),
    ("blackboard", "utf-16-le", [('"Needs Grading"', '"10.00"'), ('"Needs Grading"', '"5.00"')]),
    ("classroom", "utf-8", [('"0"', '"10.00"'), ('"0"', '"5.00"')]),
])
def test_upload_differs_from_the_teachers_sheet_only_in_marks_and_feedback(tmp_path, site, encoding, cells):
    write_export(tmp_path, site, STUDENTS)
    (tmp_path / "submissions.zip").unlink()
    pack(tmp_path, SITES[site]([*STUDENTS, Student("Eve New", 4104, {"sum.py": RIGHT})])[0])
    said = mark(tmp_path, exercise(tmp_path)).stdout
    original = (tmp_path / "grades.csv").read_bytes().decode(encoding)
    assert upload(tmp_path) == replaced(original, *cells).encode(encoding)
    assert "4103" in said.partition("Handed in nothing (1)")[2].partition("\n\n")[0]
    assert "4104" in said.partition("not in the gradebook (1)")[2].partition("\n\n")[0]


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_worksheet_in_german_keeps_its_semicolons_commas_encoding_and_the_teachers_comment(tmp_path, encoding):
    pack(tmp_path, SITES["moodle"](STUDENTS[:2])[0])
    original = sheet([GERMAN, german_row(4100, "Ana García", "Zur Bewertung abgegeben - 1 Tag 2 Stunden später"),
                      german_row(4101, "Ben Okafor", comment="Schön;\nweiter so")], ";")
    write_tree(tmp_path, {"grades.csv": original.encode(encoding)})
    mark(tmp_path, homework(tmp_path))
    assert upload(tmp_path) == replaced(original, (";;10,00", ";8,00;10,00"), (";;10,00", ";5,00;10,00"),
                                        (";-;\r\n", ";-;Marked by tests [8.00, days late: 2]\r\n")).encode(encoding)


def test_team_marks_go_to_its_members_and_not_to_whoever_has_the_teams_number(tmp_path):
    pack(tmp_path, {"Team Rot_1_assignsubmission_file/sum.py": RIGHT, "Team Blau_2_assignsubmission_file/sum.py": HALF,
                    "Standardgruppe_assignsubmission_file/sum.py": HALF + "#"})
    members = [(1, "Ana", "Team_Blau"), (2, "Ben", "Team Rot"), (3, "Cy", "Team Rot"), (4, "Di", "Standardgruppe")]
    worksheet = [german_row(number, name, group=team) for number, name, team in members]
    write_tree(tmp_path, {"grades.csv": sheet([GERMAN, *worksheet])})
    mark(tmp_path, exercise(tmp_path))
    assert totals(tmp_path) == {"1": "5.00", "2": "10.00", "3": "10.00", "4": "5.00"}
    assert not any(row["note"] for row in rows(tmp_path).values())
    assert b"10.00 of" in results(tmp_path)["feedback.zip/Cy_3_assignsubmission_file/feedback.txt"]
    write_tree(tmp_path, {"grades.csv": sheet([GERMAN, german_row(1, "Ana"), german_row(2, "Ben")])})
    assert "another course or assignment" in refusal(tmp_path, exercise(tmp_path))


def test_blind_marking_is_matched_by_participant(tmp_path):
    pack(tmp_path, {"Participant_7_assignsubmission_file/sum.py": RIGHT,
                    "Participant_8_assignsubmission_file/a.py": HALF})
    write_tree(tmp_path, {"grades.csv": "Identifier,Status,Grade,Maximum grade,Last modified (grade)\n"
                                        "Participant 8,Submitted,,10.00,-\nParticipant 7,Submitted,,10.00,-\n"})
    mark(tmp_path, exercise(tmp_path))
    assert upload(tmp_path).endswith(b"Participant 8,Submitted,5.00,10.00,-\nParticipant 7,Submitted,10.00,10.00,-\n")


def test_column_is_asked_for_when_it_is_not_certain(tmp_path):
    write_export(tmp_path, "canvas", STUDENTS)
    task = exercise(tmp_path)
    (task / "exercise.yaml").write_text("points: 10\n")
    said = refusal(tmp_path, task)
    assert "--column 'Quiz 1 (9000)'" in said and "--column 'Homework 1 (9001)'" in said and "Current" not in said
    assert "--max-score 5" in refusal(tmp_path, task, "--column", "quiz 1")
    mark(tmp_path, task, "--column", "quiz 1", "--max-score", "5")
    assert b"u4101,A,2.50,," in upload(tmp_path) and "replaces 4.50" in rows(tmp_path)["4101"]["note"]


@pytest.mark.parametrize("sheet", ["Student,ID,Section,Quiz 1 (9000)\nA,4100,x,\n", "id,name,email\n4100,A,a@b\n"])
def test_lone_column_of_something_else_is_not_filled_in(tmp_path, sheet):
    pack(tmp_path, SITES["canvas"](STUDENTS[:1])[0])
    write_tree(tmp_path, {"grades.csv": sheet})
    assert "--column" in refusal(tmp_path, exercise(tmp_path))
    write_tree(tmp_path, {"grades.csv": "id,name,Mark\n4100,A,\n"})
    mark(tmp_path, exercise(tmp_path))
    assert upload(tmp_path).endswith(b"4100,A,10.00\n")


def test_classrooms_list_of_another_assignment_is_refused(tmp_path):
    write_export(tmp_path, "classroom", STUDENTS)
    write_tree(tmp_path, {"grades.csv": (tmp_path / "grades.csv").read_bytes().replace(b"hw-1-", b"hw-2-")})
    assert "another course or assignment" in refusal(tmp_path, exercise(tmp_path))


def test_marks_are_rounded_to_two_places_and_an_excused_student_stays_so(tmp_path):
    pack(tmp_path, SITES["canvas"](STUDENTS[:2])[0])
    write_tree(tmp_path, {"grades.csv": "Student;ID;Section;Homework 1 (1)\n    Points Possible;;;10,00\n"
                                        "A;4100;x;EX\nB;4101;x;\n"})
    mark(tmp_path, exercise(tmp_path, "weights: {visible.small: 2}\n"))
    assert upload(tmp_path).endswith(b"A;4100;x;EX\nB;4101;x;6,67\n")


@pytest.mark.parametrize("site", SITES)
def test_gradebook_of_another_course_is_refused(tmp_path, site):
    write_export(tmp_path, site, STUDENTS)
    others = [Student("Zoe Lind", 77, {})]
    write_tree(tmp_path, {"grades.csv": SITES[site](others)[1]})
    assert "another course" in refusal(tmp_path, exercise(tmp_path))
    write_tree(tmp_path, {"grades.csv": SITES[site]([*others, STUDENTS[0]])[1]})
    assert "only 1 of the export's 3" in refusal(tmp_path, exercise(tmp_path))
    mark(tmp_path, exercise(tmp_path), "--part-of-class")


def test_unusable_gradebooks_are_refused_by_cause(tmp_path):
    task = exercise(tmp_path)
    write_export(tmp_path, "blackboard", STUDENTS)
    good = (tmp_path / "grades.csv").read_bytes().decode("utf-16")
    for gradebook, cause in [(good.replace("Homework 1", "Homework 2"), "another assignment"),
                             (good.replace("u4101", "U4100"), "lines 2 and 3 have one id"),
                             (SITES["moodle"](STUDENTS)[1], "the export is from Blackboard"),
                             ("a,b\n1,2\n", "no known kind of gradebook"), (b"PK\3\4\0\0", "not a text file")]:
        write_tree(tmp_path, {"grades.csv": gradebook})
        assert cause in refusal(tmp_path, task)


def test_folders_are_matched_by_login_and_never_by_name(tmp_path):
    pack(tmp_path, {"U4100/sum.py": RIGHT, "u4102/sum.py": HALF, "Okafor, Ben/sum.py": RIGHT})
    write_tree(tmp_path, {"grades.csv": SITES["canvas"](STUDENTS)[1]})
    mark(tmp_path, exercise(tmp_path))
    assert totals(tmp_path) == {"4100": "10.00", "4101": "", "4102": "5.00", "4103": "", "Okafor, Ben": "10.00"}


@pytest.mark.parametrize("site", ["moodle", "blackboard", "classroom"])
def test_each_day_begun_costs_the_penalty(tmp_path, site):
    write_export(tmp_path, site, [Student(f"A B{days}", days + 1, {"sum.py": RIGHT}, days) for days in (0, 1, 3, 12)])
    mark(tmp_path, homework(tmp_path))
    assert {row["late"]: row["total"] for row in rows(tmp_path).values()} == {
        "0": "10.00", "1": "9.00", "3": "7.00", "12": "0.00"}


def test_moodles_phrase_is_read_in_other_languages_or_left_to_a_person(tmp_path):
    phrases = {"Remis - En retard de 2 jours 1 heure": "7.00", "Enviado - 3 minutos 2 segundos después": "9.00",
               "Đã nộp - Muộn 1 ngày 3 giờ": "8.00", "已提交 - 1 天 2 小时之后": "8.00", "Submitted - 2 days late - ": "8.00",
               "Submitted - Extension granted until: Friday, 6 March 2026, 5:00 PM": "10.00",
               "Submitted – 1 day 2 hours late": "8.00", "Beküldve - 2 nap 1 óra késés": ""}
    pack(tmp_path, {f"Ana_{n}_assignsubmission_file/sum.py": RIGHT for n in range(len(phrases))})
    worksheet = [german_row(number, "Ana", status) for number, status in enumerate(phrases)]
    write_tree(tmp_path, {"grades.csv": sheet([GERMAN, *worksheet])})
    mark(tmp_path, homework(tmp_path))
    assert list(totals(tmp_path).values()) == list(phrases.values())


@pytest.mark.parametrize("language", ["English", "German"])
def test_worksheet_that_is_older_than_the_work_does_not_make_it_punctual(tmp_path, language):
    write_export(tmp_path, "moodle", [STUDENTS[0], Student("Ben Okafor", 4101, {})])
    pack(tmp_path, SITES["moodle"](STUDENTS[:2])[0])
    if language == "German":
        absent = [*german_row(4101, "Ben Okafor", "Keine Abgabe")[:-3], "-", "-", ""]
        write_tree(tmp_path, {"grades.csv": sheet([GERMAN, german_row(4100, "Ana García"), absent])})
    assert "after the gradebook was downloaded" in mark(tmp_path, homework(tmp_path)).stdout
    assert totals(tmp_path) == {"4100": "10.00", "4101": ""}


def test_canvas_does_not_say_how_late_so_the_teacher_does(tmp_path):
    task = homework(tmp_path)
    write_export(tmp_path, "canvas", [Student("A B", 1, {"sum.py": RIGHT}, 1), Student("C D", 2, {"sum.py": RIGHT}, 1)])
    assert "--late-days" in mark(tmp_path, task).stdout and totals(tmp_path) == {"1": "", "2": ""}
    write_tree(tmp_path, {"out/overrides.csv": "id,days_late\n1,0\n"})
    mark(tmp_path, task, "--late-days", "3")
    assert totals(tmp_path) == {"1": "10.00", "2": "7.00"}


def test_a_files_own_time_never_makes_it_late_and_work_after_closing_waits_for_a_person(tmp_path):
    write_tree(tmp_path, {"class/ana/sum.py": RIGHT})
    task = homework(tmp_path, "due: 2001-01-01 00:00 UTC\nlate_penalty: 10%/day\ncloses: 2002-01-01 00:00 UTC\n")
    assert "No late penalty was applied" in mark(tmp_path, task, export="class").stdout
    assert totals(tmp_path) == {"ana": "10.00"}
    write_export(tmp_path, "blackboard", STUDENTS[:1])
    mark(tmp_path, task)
    assert totals(tmp_path) == {"u4100": ""} and "closed" in rows(tmp_path)["u4100"]["note"]
