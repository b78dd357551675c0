"""The commands of the README and the guides, as they stand there; and the manual's links."""
import csv
import json
import os
import re
import subprocess

from grader import need_fuse
from harness import BUILD, ROOT, gradefs, write_tree

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def page(name):
    return (ROOT / "docs" / name).read_text()


def indented(text):
    return "".join(re.findall(r"^    (.*\n)", text, re.M))


def run_commands(text, folder):
    script = indented(text).replace("127.0.0.1:8080", "127.0.0.1:0")
    done = subprocess.run(["bash", "-e", "-c", script], cwd=folder, capture_output=True, text=True, timeout=200,
                          env={**os.environ, "PATH": f"{BUILD}:{os.environ['PATH']}"})
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def column(path, name):
    return {os.path.basename(row["name"]): row[name] for row in csv.DictReader(path.read_text().splitlines())}


def prose(path):
    return re.sub(r"^```.*?^```|^    [^\n]*", "", path.read_text(), flags=re.M | re.S)


def anchors(path):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.*)", prose(path), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_of_the_manual_leads_to_a_page_and_its_heading():
    broken = []
    for path in PAGES:
        for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(path)):
            target = path.parent / name if name else path
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{path.name}: {name}#{anchor}")
    assert broken == []


def test_readme_lists_every_page():
    tables = (ROOT / "README.md").read_text().split("## Guides")[1]
    assert sorted(re.findall(r"\(docs/([\w-]+\.md)\)", tables)) == sorted(path.name for path in PAGES[1:])


def test_start_grades_files_with_marks_a_reason_and_a_page(tmp_path):
    assert 'expected "5"' in run_commands(page("start.md").split("## Start a grader")[0], tmp_path)
    assert column(tmp_path / "marks.csv", "points") == {"ana.py": "10", "ben.py": "10", "cy.py": "5"}
    assert "ben.py" in (tmp_path / "class.html").read_text()


def test_start_rejudges_and_keeps_a_backup(tmp_path):
    need_fuse()
    try:
        said = run_commands(page("start.md"), tmp_path)
    finally:
        gradefs("unmount", tmp_path / "g", status=None)
    assert re.search(r"max\.ben\.py.*AC.*PA", said) and "clean" in said
    kept = [json.loads(line) for line in (tmp_path / "round-1/ledger.jsonl").read_text().splitlines()]
    assert {line["name"]: line["verdict"] for line in kept if "verdict" in line} == {"max.ana.py": "AC",
                                                                                     "max.ben.py": "PA"}


def test_guide_for_setters_finds_the_missing_case(tmp_path):
    said = run_commands(page("setters.md"), tmp_path)
    assert "The cases are too weak." in said and said.endswith("2 passed, 0 failed, 0 skipped\n")
    assert re.search(r"floats\.py +passed +WA +PA +0\.4 ", said) and (tmp_path / "square.html").exists()


def test_guide_to_exercises_shows_what_the_student_is_told(tmp_path):
    files, settings, session = map(indented, re.findall(r"(?:^    .*\n\n?)+", page("exercises.md"), re.M)[:3])
    write_tree(tmp_path, {**dict(map(str.split, files.splitlines())), "hw1/exercise.yaml": settings})
    commands = "".join(f"    {line}\n" for line in re.findall(r"^\$ (.*)", session, re.M))

    def words(text):
        return re.sub(r"^\$ .*|[\d.]+ s, [\d.]+ MiB", "", text, flags=re.M).split()
    assert words(run_commands(commands, tmp_path)) == words(session)


def test_guide_to_the_site_makes_an_admin_and_slips(tmp_path):
    need_fuse()
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    try:
        said = run_commands(page("site.md").split("## Reaching it")[0], tmp_path)
    finally:
        gradefs("unmount", tmp_path / "g", status=None)
    assert "\nroot," in said and re.search(r"^owls,(\S+)", said, re.M)[1] in (tmp_path / "slips.html").read_text()


def test_readme_has_three_ways_in_that_run_as_they_stand(tmp_path):
    need_fuse()
    ways = (ROOT / "README.md").read_text().split("## Three ways in")[1].split("\n## ")[0]
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    (tmp_path / "build").symlink_to(BUILD)
    try:
        said = run_commands(ways.replace("/tmp/", f"{tmp_path}/"), tmp_path)
    finally:
        gradefs("unmount", tmp_path / "g", status=None)
    assert (tmp_path / "marked/upload.csv").exists() and " passed, 0 failed" in said
    assert re.search(r"^AC 1 points=1/1 .*run=1$", said, re.M) and "Practice contest: running" in said


def test_guide_to_contests_runs_as_it_stands(tmp_path):
    need_fuse()
    guide = page("contests.md").split("## Rehearse")[0]  # that has test_rehearsal.py
    commands, scoreboard, more = guide.split("```\n")
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    try:
        said = run_commands(commands + more, tmp_path)
    finally:
        gradefs("unmount", tmp_path / "g", status=None)
    assert scoreboard in said and "has not ended" in said and re.search(r"The Herons .*\?1", said)
    ranks = csv.DictReader((tmp_path / "scoreboard.csv").read_text().splitlines())
    assert [(row["id"], row["solved"]) for row in ranks] == [("foxes", "1"), ("herons", "1"), ("owls", "1"),
                                                             ("badgers", "0")]
    assert '"finalized":"2' in (tmp_path / "event-feed.ndjson").read_text()
    assert (tmp_path / "marks.csv").read_text().splitlines()[1:] == ["ana,ana,10.00,0,10.00,"]


def test_guide_for_the_jury_runs_as_it_stands(tmp_path):
    need_fuse()
    commands, changes, more = page("jury.md").split("```\n")
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    try:
        said = run_commands(commands + more, tmp_path)
    finally:
        for mount in ("owls", "foxes", "g"):
            gradefs("unmount", tmp_path / mount, status=None)
    assert changes in said and "1 owls Which word wins a tie?\nThe first, as the statement says.\n" in said
    assert re.findall(r"^(\w+) \S+ points=\S+ run=(\d)$", said, re.M) == [("AC", "1"), ("AC", "2"), ("WA", "2"),
                                                                          ("AC", "2")]
    assert "Z Problem B will be rejudged.\n" in said and "\towls\tquestion\n" in said and "\nclean: " in said
