"""The site's pages in a real browser, against a real grader and runner. No test may leave an error in the console.

The opt-in test needs axe-core, which Debian lacks: `npm pack axe-core`, and set GRADEFS_AXE to its axe.min.js.
"""
import base64
import itertools
import json
import os
import re
import signal
import socket
import subprocess
from pathlib import Path
from urllib.parse import quote

import pytest
from selenium.webdriver.common.keys import Keys

from browser import Browser
from contests import FIVE_HOURS, ago, zipped
from grader import need_fuse
from harness import GRADEFS
from sites import Site, SiteHall, password_of

pytestmark = pytest.mark.browser

ROOT = Path(__file__).resolve().parents[2]

# Whatever of this became markup would make an element of the class "evil", or run.
EVIL = "<img class=evil src=x onerror=alert(1)><script class=evil>alert(2)</script>"
ODD_TEAM = "f&x=#?%, é"
PEOPLE = f'id,name,team,role\nana,Ana,owls,team\nabe,Abe,owls,team\nfay,Fay,"{ODD_TEAM}",team\njudy,Judy,,jury\n'
CLASS = f'id,name\nana,Ana\nfay,"=1+1 ""{EVIL}"" {"W" * 60}"\n'
PICTURE = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==")
STATEMENT = rf"""# Twice

Print $2n$, where $$n \le \frac{{10^9}}{{2}}$$ but not $\href{{javascript:alert(3)}}{{x}}$ or $\frac{{$.

![A dot](dot.png) ![Elsewhere](https://elsewhere.invalid/a.png) [Run](javascript:alert(4))

{EVIL}

| Group | Points |
|---|--:|
| small | 30 |
"""
RIGHT, WRONG = "print(2 * int(input()))\n", "input()\nprint(5)\n"


def contest_files(terms, answer="8"):
    files = {"contest.yaml": f"name: {json.dumps('Cup ' + EVIL)}\n{FIVE_HOURS}{terms}", "people.csv": PEOPLE}
    for problem, name in (("twice", "Twice"), ("weird", EVIL)):
        folder = f"problems/{problem}/"
        files[folder + "problem.yaml"] = f"name: {json.dumps(name)}\nlimits:\n  time_limit: 5\n"
        files.update({folder + "data/sample/1.in": "21\n", folder + "data/sample/1.ans": "42\n",
                      folder + "data/secret/1.in": "4\n", folder + "data/secret/1.ans": f"{answer}\n"})
    return {**files, "problems/twice/problem_statement/problem.en.md": STATEMENT,
            "problems/twice/problem_statement/dot.png": PICTURE, "problems/weird/problem.pdf": "%PDF-1.4\n"}


def homework_files(terms):
    return {"homework.yaml": f"name: Week 1\n{terms}", "people.csv": CLASS,
            "twice/exercise.yaml": "title: Twice\npoints: 10\ntime_limit: 5s\n",
            "twice/statement.md": "Print it twice.",
            "twice/visible/small.in": "21\n", "twice/visible/small.out": "42\n", "twice/starter/start.py": "# start\n",
            "twice/hidden/secret.in": "4\n", "twice/hidden/secret.out": "8\n"}


class Event:
    """One contest or homework, and a browser that has come to its site."""
    numbers = itertools.count()

    def __init__(self, hall, browser, files):
        self.hall, self.browser, self.id = hall, browser, f"event{next(self.numbers)}"
        self.install(files)

    def install(self, files):
        self.hall.install(files, self.id)

    def person(self, name):
        return self.hall.at_top(name, {"boss": "admin", "tess": "jury"}.get(name, "submitter")).inside(self.id)

    def judged(self, name, source, problem="twice"):
        run = self.person(name).submit(f"{problem}.py", source)
        self.person(name).read(f"wait/{problem}.py")
        return run

    def open(self, address="", name=None):
        """An address that begins with a slash is outside the contest."""
        if name:
            self.browser.become(self.person(name).client)
        self.browser.open(address[1:] if address.startswith("/") else f"contests/{self.id}/{address}")
        return self.browser


@pytest.fixture(scope="module")
def hall(tmp_path_factory, certificates):
    with Site(tmp_path_factory.mktemp("site"), certificates, runners=1, idle_timeout="20m") as site:
        yield SiteHall(site)


@pytest.fixture(scope="module")
def chromium(tmp_path_factory):
    browser = Browser(tmp_path_factory.mktemp("chromium"))
    yield browser
    browser.close()


@pytest.fixture
def browser(chromium, hall):
    chromium.enter(hall.server.site_url)
    chromium.complaints()
    yield chromium
    assert chromium.count(".evil") == 0
    assert chromium.complaints() == []


@pytest.fixture
def contest(hall, browser):
    return Event(hall, browser, contest_files(f"start_time: {ago(minutes=10)}\n"))


@pytest.fixture
def homework(hall, browser):
    return Event(hall, browser, homework_files(f"due: {ago(days=-3, hours=-5, minutes=-30)}\n"))


def expect_refusals(browser, *statuses):
    """A browser itself logs each refused request."""
    assert [int(re.search(r"status of (\d+)", line)[1]) for line in browser.complaints()] == list(statuses)


def paste(browser, source):
    browser.fill("Or paste your code", source)
    browser.choose("Language", "py3")


def write_files(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


# Getting in

def test_login_by_keyboard_leads_to_the_address_asked_for_and_logout_forgets_the_code(homework, hall):
    hall.server.add_account("ana")
    page = homework.open("problems/twice")
    page.focused().send_keys("ana", Keys.TAB, "not it", Keys.ENTER)
    page.until(lambda: page.count(".notice.bad"), "the refusal")
    expect_refusals(page, 401)
    page.fill("Password", password_of("ana"))
    page.focused().send_keys(Keys.ENTER)
    page.sees("Print it twice.", "Due in 3 days 5 hours")
    paste(page, "# mine")
    page.press("ana")
    page.press("Log out")
    page.sees("Log in", inside="h1")
    assert page.run("return localStorage.length") == 0


def test_password_can_be_changed_and_an_ended_session_asks_for_the_login(contest, hall):
    hall.server.add_account("abe")
    page = contest.open("/login")
    page.log_in("abe")
    page.sees("Hello, abe", "0 of 2 problems solved")
    page.press("abe")
    page.fill("Present password", password_of("abe"))
    page.fill("New password", "another password")
    page.fill("New password again", "another password")
    page.press("Change password")
    page.sees("Your password is changed.")
    assert hall.server.visitor().log_in("abe", "another password").status == 200

    contest.open("runs")
    hall.at_top("admin").write("accounts/abe/password", password_of("abe"))
    contest.person("judy").write("announcements", "News\n")
    page.sees("Log in", inside="h1")
    assert all("401" in line for line in page.complaints())


def test_first_page_is_under_100_kb_even_uncompressed(contest):
    contest.browser.command("Network.clearBrowserCache")
    page = contest.open("/")
    page.sees("Public scoreboards")
    sizes = dict(page.run("return performance.getEntries().map(e => [e.name, e.decodedBodySize])"))
    assert sizes[f"{page.url}/pages/app.js"] > 1000
    assert sum(size or 0 for size in sizes.values()) < 100_000


# A student

def test_pasted_code_survives_a_reload_and_its_verdict_comes_with_the_difference_marked(homework):
    page = homework.open("problems/twice", "ana")
    page.sees("Time limit 5 s", "Input (small) Copy 21", "Output (small) Copy 42", "Starter files start.py")
    source = f"import sys\nprint({EVIL!r})\nprint({EVIL!r}, file=sys.stderr)\n"
    paste(page, source)
    homework.open("problems/twice")
    assert (page.value("Or paste your code"), page.value("Language")) == (source, "py3")

    page.press("Submit")
    page.sees("Received and saved", "Wrong answer", "0 / 10 points", "0 of 2 cases passed", "Error output " + EVIL)
    assert page.text("mark") == "first difference: 42 first difference: <img"
    assert page.count("#latest details") == 1, "only the visible case is explained"
    paste(page, RIGHT)
    page.press("Submit")
    page.sees("Accepted", "10 / 10 points", inside="#latest")

    page.press("Problems")
    page.sees("2 tries ✓ 10 / 10", "In all: 10 of 10 points")
    page.press("Submissions")
    page.press(f"#{homework.person('ana').json('runs.json')['runs'][1]['id']}")
    page.sees("Wrong answer", "Source", f"print({EVIL!r})")
    assert "For staff" not in page.text()


def test_files_folders_and_zips_can_be_chosen_or_dropped(homework, tmp_path):
    files = {"main.py": "from lib.número import twice\nprint(twice(int(input())))\n", ".git/HEAD": "x",
             "lib/número.py": "def twice(n):\n    return 2 * n\n", "data.bin": bytes(range(256))}
    folder = write_files(tmp_path / "work", files)
    write_files(tmp_path, {"one.PY": RIGHT, "packed.zip": zipped({"main.py": RIGHT + "# zipped\n"})})
    page, ana = homework.open("problems/twice", "ana"), homework.person("ana")

    def submit(summary):
        page.sees(summary, inside=".drop")
        page.press("Submit")
        page.sees("Drop files", inside=".drop")
        run = ana.json("runs.json")["runs"][0]["id"]
        page.sees(f"#{run} AC Accepted", inside="#latest")
        return run

    page.drop(folder)
    run = submit("3 files")
    assert ana.must("GET", f"runs/{run}/files/data.bin").body == files["data.bin"]
    page.give("Choose a folder", folder)
    assert submit("3 files") == run, "the same files are the same run"
    page.drop(tmp_path / "packed.zip")
    assert "# zipped" in ana.read(f"runs/{submit('packed.zip')}/files/main.py")
    page.give("Choose files", tmp_path / "one.PY")
    assert ana.read(f"runs/{submit('one.PY')}/source") == RIGHT
    homework.open(f"runs/{run}").sees("lib/número.py", "return 2 * n", "(not text)", "Download all as a zip")


def test_trying_shows_the_output_and_submits_nothing(homework, tmp_path):
    page = homework.open("problems/twice", "ana")
    paste(page, f"print(input()[::-1], {EVIL!r})\n1 / 0\n")
    page.press("Try it on your own input first")
    assert page.value("Input") == "21\n"
    page.fill("Input", "olleh")
    page.press("Try it")
    page.sees("Runtime error", f"Output hello {EVIL}", "ZeroDivisionError", inside=".trial")

    homework.open("problems/twice", "fay")
    page.drop(write_files(tmp_path / "work", {"main.py": "import other\n", "other.py": RIGHT}))
    page.sees("2 files")
    page.press("Try it on your own input first")
    page.press("Try it")
    page.sees("It ran to its end", "Output 42", inside=".trial")
    assert homework.person("tess").json("runs.json")["runs"] == []


def test_late_work_and_refusals_are_explained(hall, browser):
    event = Event(hall, browser, homework_files(f"due: {ago(hours=30)}\nlate_penalty: 10%/day\nmax_submissions: 1\n"))
    page = event.open("problems/twice", "ana")
    page.sees("Overdue", "loses 10% for each day begun")
    page.press("Submit")
    page.sees("Choose your files, or paste your code.")
    paste(page, RIGHT)
    page.press("Submit")
    page.sees("It came 2 days late, and counts for 8 points.")
    paste(page, WRONG)
    page.press("Submit")
    page.sees("You have used all 1 submissions")
    assert "Received" not in page.text()
    expect_refusals(page, 403)


def test_nothing_is_shown_as_sent_while_the_grader_is_down_and_the_page_reconnects(homework, hall):
    page = homework.open("problems/twice", "ana")
    paste(page, RIGHT)
    hall.server.kill()
    try:
        page.sees("It will reconnect by itself.")
        page.press("Submit")
        page.sees("may not have arrived")
        assert "Received" not in page.text()
        page.press("Submissions")
        page.sees("Waiting for the grader")
    finally:
        hall.restart(stop=lambda: None)
    page.sees("Nothing is submitted yet.")
    assert page.text("#offline") == ""
    homework.judged("ana", RIGHT)
    page.sees("Accepted")

    hall.restart(stop=hall.server.kill)
    homework.judged("ana", WRONG)
    page.sees("Wrong answer")
    page.until(lambda: page.text("#offline") == "", "the warning to go")
    assert all("net::ERR_" in line for line in page.complaints())


# A team

def test_problems_appear_at_the_start_and_the_countdown_ignores_the_browsers_clock(hall, browser):
    event = Event(hall, browser, contest_files(""))
    page = event.open("", "ana")
    page.run("const real = Date.now; Date.now = () => real() + 3 * 3600000")
    page.sees("Not started", "The problems will appear here")
    event.person("judy").decide("start")
    page.sees("Ends in 4:59:", "A Twice Not tried", f"B {EVIL}")


def test_statement_has_formulas_pictures_and_nothing_that_runs(contest):
    page = contest.open("problems/twice", "ana")
    page.until(lambda: page.count(".katex-display .frac-line"), "the formula")
    assert page.text(".statement code") == r"\frac{"
    page.until(lambda: page.element(".statement img").get_property("naturalWidth") == 1, "the picture")
    links = page.run("return [...document.querySelectorAll('.statement a')].map(a => a.href)")
    assert links == ["https://elsewhere.invalid/a.png"] and page.text(".statement td") == "small 30"

    page.command("Browser.grantPermissions", permissions=["clipboardReadWrite", "clipboardSanitizedWrite"])
    page.press("Copy Input (1)")
    page.sees("Copied")
    assert page.run("return navigator.clipboard.readText()") == "21\n"
    contest.open("problems/weird")
    assert page.control("Open the statement as PDF").get_property("href").endswith("/weird/statement.pdf")


def test_team_sees_only_the_verdict_and_no_page_that_is_not_its_own(contest):
    own, other = contest.judged("ana", "print(42)\n"), contest.judged("fay", RIGHT)
    page = contest.open(f"runs/{own}", "ana")
    page.sees("Wrong answer", "print(42)")
    assert "case" not in page.text() and "points" not in page.text()
    for address in (f"runs/{other}", "control", "/install", "/nowhere/%"):
        contest.open(address).sees("There is no such page, or it is not for you.")
    expect_refusals(page, 404)


def test_public_scoreboard_follows_the_contest_through_freeze_and_thaw(contest):
    page, judy = contest.open("scoreboard"), contest.person("judy")
    contest.judged("fay", WRONG)
    contest.judged("fay", RIGHT)
    page.sees(f"1 {ODD_TEAM} 1 3", "solved first, in minute 1", "2 tries", inside=".board")
    judy.decide("freeze")
    contest.judged("ana", RIGHT)
    page.sees("Frozen: submissions since", "2 owls 0 0 ? pending")

    contest.open("scoreboard", "judy").sees("Only staff see this.", "1 owls 1")
    page.press("Projector")
    page.sees("Frozen: submissions since", "2 owls 0 0 ? pending")
    judy.decide("end\nthaw")
    page.sees("1 owls 1", "Ended")


def test_team_asks_and_is_told_of_answers_and_announcements(contest):
    page, judy = contest.open("questions", "ana"), contest.person("judy")
    page.choose("About", "A")
    page.fill("Your question", f"Is {EVIL} allowed?")
    page.press("Ask")
    page.sees("You, about Twice", f"Is {EVIL} allowed?", "Not answered yet.")
    page.press("Problems")
    page.sees("Times and rules")
    judy.write(f"questions/{judy.read('questions/unanswered').split()[0]}/answer", "No.\n")
    judy.write("announcements", f"Lunch {EVIL}\n")
    page.sees("Questions 2 new", f"Lunch {EVIL}")
    assert page.driver.title.startswith("(2) Problems")
    contest.open("questions").sees("Answer ·", "No.", f"Lunch {EVIL}")
    page.until(lambda: page.count(".badge") == 0, "the count to go")


# The jury

def test_jury_answers_without_losing_what_it_types_and_announces(contest):
    ana, fay = contest.person("ana"), contest.person("fay")
    ana.write("questions/new/A", "First?\n")
    page = contest.open("questions", "judy")
    page.fill("Answer", "Half an ans")
    fay.write("questions/new/x", "Second?\n")
    page.sees("Second?", "Questions 2 unanswered")
    page.focused().send_keys("wer")
    page.press("Answer the sender")
    page.sees("Questions 1 unanswered")
    page.fill("Answer", "For all of you")
    page.press("Answer for everyone")
    page.fill("An announcement for everyone", "Ten minutes left")
    page.press("Announce")
    page.sees("It is announced.")
    assert [message["text"] for message in ana.json("clics/clarifications.json")] == [
        "First?", "Half an answer", "For all of you", "Ten minutes left"]
    assert "Half" not in fay.read("clics/clarifications.json")


def test_jury_filters_live_runs_then_overrides_ignores_and_undoes(contest):
    page, judy = contest.open("runs", "judy"), contest.person("judy")
    page.sees("Nothing is submitted yet.")
    contest.judged("ana", RIGHT)
    run = contest.judged("fay", WRONG)
    page.sees("Accepted", "Wrong answer", inside="table")
    page.choose("Team", ODD_TEAM)
    page.until(lambda: page.count("tbody tr") == 1, "one run")
    page.press(f"#{run}")
    page.sees("expected 42, but got 5", "print(5)")
    page.press("logs.txt")
    page.until(lambda: page.count(".panel details pre"), "the log")

    page.choose("Verdict", "AC")
    page.fill("Reason", f"2 lines were fine {EVIL}")
    page.press("Override the verdict")
    page.sees(f"Set by judy in place of WA: 2 lines were fine {EVIL}")
    assert judy.read(f"runs/{run}/verdict").startswith("AC 1")
    page.press("Undo")
    page.sees("Wrong answer", inside=".outcome")
    page.fill("Reason", "a test")
    page.press("Ignore the submission")
    page.sees("It counts for nothing.", "Ignored: a test")
    assert judy.read(f"runs/{run}/state") == "ignored\n"


def test_rejudge_shows_its_changes_before_it_is_applied(hall, browser):
    terms = f"start_time: {ago(minutes=10)}\n"
    event = Event(hall, browser, contest_files(terms, answer="9"))
    run = event.judged("fay", RIGHT)
    event.install(contest_files(terms))
    page = event.open(f"runs?verdict=WA&team={quote(ODD_TEAM, safe='')}", "judy")
    page.press("Rejudge these…")
    page.press("Judge again, and show the changes")
    page.sees(f"#{run} {ODD_TEAM} twice WA AC", "owls 1 ↓ 2")
    assert event.person("fay").read(f"runs/{run}/verdict").startswith("WA")
    page.press("Apply")
    page.sees("It is applied.")
    assert event.person("fay").read(f"runs/{run}/verdict").startswith("AC")
    page.press("Remove from the list")
    page.sees("So far None yet.")


def test_jury_runs_the_clock(hall, browser):
    event = Event(hall, browser, contest_files(""))
    page, judy = event.open("control", "judy"), event.person("judy")
    page.press("Start now", confirm=True)
    page.sees("Ends in 4:59")
    page.press("Extend")
    page.sees("Ends in 5:09")
    page.choose("Team", ODD_TEAM)
    page.press("Disqualify", confirm=True)
    page.sees(f"{ODD_TEAM} Disqualified")
    for step in ("Freeze the scoreboard", "End now", "Undo “end”", "End now", "Thaw the scoreboard"):
        page.press(step, confirm=True)
    page.press("Make the results final", confirm=True)
    page.sees("Final", inside=".clock")
    assert judy.state() == "final"


# A teacher and an admin

def test_teacher_gives_part_of_the_points_and_downloads_the_marks(homework):
    run = homework.judged("fay", WRONG)
    page = homework.open(f"runs/{run}", "tess")
    page.choose("Verdict", "PA")
    page.fill("Percent", "62.5")
    page.fill("Reason", "nearly")
    page.press("Override the verdict")
    page.sees("6.25 / 10 points")
    page.press("Marks")
    page.sees(f'=1+1 "{EVIL}" {"W" * 60} 6.25 6.25', "Ana Nothing handed in.")
    page.press("Download marks.csv")
    saved = page.downloads / f"{homework.id}-marks.csv"
    page.until(saved.exists, "the download")
    assert saved.read_bytes() == homework.person("tess").must("GET", "marks.csv").body
    page.press("Queue")
    page.sees("Waiting 0", "Runners 1", "Idle")


def test_admin_installs_a_folder_and_is_told_why_another_is_refused(homework, tmp_path):
    page = homework.open("/install", "boss")
    page.drop(write_files(tmp_path / "broken", homework_files("due: whenever\n")))
    page.sees("9 files", inside=".drop")
    page.press("Install", inside="main")
    page.sees("due", "whenever", inside=".notice.bad")
    expect_refusals(page, 400)

    page.drop(write_files(tmp_path / "mended", homework_files("")))
    page.sees("mended/", inside=".drop")
    page.press("Install", inside="main")
    page.press("Open it.")
    page.sees("Week 1", "Twice 10 points")

    homework.open("/install")
    page.give("Choose files", write_files(tmp_path, {"solo.zip": zipped({"1.in": "1", "1.out": "1"})}) / "solo.zip")
    page.choose("Kind", "problems")
    page.press("Install", inside="main")
    page.sees("solo is installed.")
    page.sees("Problems by themselves", "solo", inside="section:last-of-type")


# Every screen

def every_screen(contest, homework):
    """Opens each in turn, with something on it."""
    run, hand_in = contest.judged("ana", WRONG), homework.judged("fay", f"print({EVIL * 3!r})")
    contest.judged("fay", RIGHT)
    contest.judged("ana", f"({EVIL}", "weird")
    judy = contest.person("judy")
    contest.person("ana").write("questions/new/A", f"{EVIL}\n")
    judy.write("announcements", "W" * 200 + "\n")
    judy.mkdir("rejudges/again")
    judy.write("rejudges/again/select", f"{run}\n")
    judy.read("rejudges/again/changes")
    for event, name, addresses in [
        (contest, None, ["/", "scoreboard", "scoreboard?projector"]),
        (contest, "ana", ["/", "/account", "", "problems/twice", "problems/weird", "questions"]),
        (homework, "fay", ["", "problems/twice", "runs", f"runs/{hand_in}"]),
        (contest, "boss", ["runs", f"runs/{run}", "questions", "rejudges", "rejudges/again", "control", "/queue"]),
        (homework, "boss", ["marks", "scoreboard", "/install", f"/runs/{hand_in}"]),
    ]:
        for address in addresses:
            page = event.open(address, name)
            assert "cannot be shown" not in page.text("h1")
            yield f"{name} at {address}"
    judy.remove("rejudges/again")


def test_every_screen_fits_a_phone_and_keeps_hostile_text_as_text(contest, homework, browser):
    browser.resize(360)
    for screen in every_screen(contest, homework):
        assert browser.run("return document.documentElement.scrollWidth") <= 360, screen
        assert browser.count(".evil") == 0, screen


@pytest.mark.opt_in
@pytest.mark.skipif("GRADEFS_AXE" not in os.environ, reason="GRADEFS_AXE is not set")
def test_axe_finds_nothing_on_any_screen(contest, homework, browser):
    found = []
    for screen in every_screen(contest, homework):
        browser.run("window.axe ?? (() => {" + Path(os.environ["GRADEFS_AXE"]).read_text() + "})()")
        for width, scheme in ((360, "dark"), (1280, "light")):
            browser.resize(width, scheme)
            found += [(screen, width, violation["id"], violation["impact"], violation["nodes"][0]["html"])
                      for violation in browser.run("return axe.run()")["violations"]]
    assert found == []


def test_example_prints_logins_that_work_and_leaves_nothing_behind(chromium, tmp_path):
    need_fuse()
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    environment = {**os.environ, "TMPDIR": str(tmp_path), "GRADEFS_BUILD": str(Path(GRADEFS).parent)}
    command = [ROOT / "examples/site", str(port)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as site:
        try:
            printed = "".join(itertools.takewhile(lambda line: "Ctrl-C" not in line, site.stdout))
            chromium.enter(re.search(r"http://[\d.:]+", printed)[0])
            chromium.open("contests/practice/scoreboard")
            chromium.sees("1 The Foxes 1", "2 The Herons 1")
            chromium.press("Log in")
            chromium.log_in("ana", re.search(r"A student +ana +(\S+)", printed)[1])
            chromium.sees("Homework 1 Due in 6 days")
            chromium.driver.get("about:blank")
        finally:
            site.send_signal(signal.SIGTERM)
    assert site.returncode == 0 and list(tmp_path.iterdir()) == []
