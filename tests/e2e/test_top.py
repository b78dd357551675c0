"""gradefs top: one plain frame, and the live view as tmux shows it."""
import json
import re
import signal

import pytest

from contests import FIVE_HOURS, Hall, ago, contest_files
from grader import WA, Grader
from harness import SUM_C, SUM_PY, eventually, gradefs, is_running
from https import Certificates, Server
from terminal import Tmux, on_terminal

USUAL_MODES, FULL_SCREEN = "011", "100"


@pytest.fixture
def g(tmp_path):
    with Grader(tmp_path, runners=0) as grader:
        yield grader


@pytest.fixture
def tmux():
    with Tmux() as window:
        yield window


def graded(g, name, *result):
    g.submit(name, SUM_PY)
    g.finish(g.claim(), *result)


def squeezed(text):
    return [" ".join(line.split()) for line in text.splitlines()]


def watch(tmux, *where, **shell):
    tmux.gradefs("top", *where, "--interval", "100ms", **shell)
    return tmux.shows("Throughput")


def test_frame_has_levels_runners_throughput_and_the_newest_verdict_first(g):
    graded(g, "sum.ana.py")
    graded(g, "sum.ben.py", WA)
    g.submit("sum.busy.py", SUM_PY)
    g.claim("r2")
    g.submit("sum.waiting.py", SUM_PY)
    g.submit("late.json", json.dumps({"problem": "sum", "language": "py3", "source": "1", "priority": "low"}))
    frame = gradefs("top", g.mount).stdout
    assert squeezed(re.sub(r"\d+m\d\ds|\d\d:\d\d:\d\d", "T", frame)) == [
        f"gradefs up T, 5 runs, at {g.mount}",
        "Queue 2 waiting: 0 high, 1 normal, 1 low, 0 ephemeral",
        "Runners 2 registered: 1 grading, 0 asking for work",
        "Throughput 2 a minute",
        "Verdicts 1 AC, 1 WA",
        "", "RUNNER CLAIM FOR CASES NAME", "r2 3.1 T 0 sum.busy.py", "r1 idle",
        "", "TIME RUN VERDICT SCORE NAME", "T 2 WA 0 sum.ben.py", "T 1 AC 1 sum.ana.py",
    ]
    once = on_terminal("top", g.mount, "--once")
    assert "sum.ben.py" in once and "\033" not in once


def test_runs_that_no_runner_can_take_are_pointed_out(g):
    (g / "runners/r1").mkdir()
    (g / "runners/r1/languages").write_text("py3")
    g.submit("sum.c", SUM_C)
    assert "Trouble No runner can take 1 in c11-gcc" in squeezed(gradefs("top", g.mount).stdout)


def test_names_stay_text(g):
    graded(g, "sum.%s%n \u202egnp.py")
    assert r"sum.%s%n \u202egnp.py" in gradefs("top", g.mount).stdout


def test_only_the_end_of_a_long_ledger_is_read(g):
    graded(g, "sum.early.py")
    names = [f"sum.{number:0190}.py" for number in range(50)]
    for name in names:
        g.submit(name, SUM_PY)
    while (g / "ledger").stat().st_size < 2.1 * 2**20:
        (g / "queue/rejudge").write_text("\n".join(names))
    g.finish(g.claim())
    frame = gradefs("top", g.mount).stdout
    assert "2 AC" in frame and names[0] in frame and "sum.early.py" not in frame


@pytest.mark.parametrize("arguments, status, message", [
    ([], 2, "Give either MNT, or --url"),
    (["mnt", "--url", "https://127.0.0.1"], 2, "Give either MNT, or --url"),
    (["mnt", "--interval", "2"], 2, "--interval must be a time with its unit"),
    (["https://127.0.0.1"], 2, "is an address, not a mount"),
    (["mnt"], 3, "There is no gradefs"),
])
def test_mistakes_are_explained(tmp_path, arguments, status, message):
    assert message in gradefs("top", *arguments, status=status, cwd=tmp_path).stderr


def test_view_is_live_and_follows_the_size_of_the_terminal(g, tmux):
    watch(tmux, g.mount)
    for number in range(30):
        graded(g, f"sum.{number:02}.py")
        (g / f"runners/spare-{number}").mkdir()
    g.submit("sum." + "語" * 40 + ".py", SUM_PY)
    claim = g.claim()
    # Among the runners, the name is cut just as it will be among the results, so the name alone proves no result.
    tmux.shows("31 runs", "1 grading", "sum." + "語" * 22 + "\n")
    g.finish(claim)

    def fits(columns, rows):
        """All on one screen, since tmux also shows old frames, cropped to the new size."""
        screen = tmux.screen()
        lines = screen.splitlines()
        if len(lines) != rows or not lines[0].startswith("gradefs "):
            return False
        if rows == 3:
            return "Runners" in lines[2]
        names = min(40, (columns - len("00:00:00  RUN  VERDICT  SCORE  sum.")) // 2)
        if "31 runs" not in screen or not re.search(f" 31 +AC +1 +sum\\.語{{{names}}}(\\.py)?\n", screen):
            return False
        if rows == 24:
            return "and 24 more" in lines and lines[-1].endswith("sum.24.py")
        if rows == 16:
            return lines[-1].endswith("sum.28.py")
        return "sum.00.py" in screen and "more" not in screen

    for size in [(80, 24), (44, 16), (130, 90), (20, 3)]:
        tmux("resize-window", "-x", size[0], "-y", size[1])
        eventually(lambda: fits(*size), timeout=60)


@pytest.mark.parametrize("key", ["q", "C-c"])
def test_terminal_is_given_back_as_it_was(g, tmux, key):
    watch(tmux, g.mount, before="was=$(stty -g);", after='; echo "status $?"; [ "$was" = "$(stty -g)" ] && echo same$?')
    assert tmux.modes() == FULL_SCREEN
    tmux("send-keys", key)
    tmux.shows("status 0", "same0", without="Throughput")
    assert tmux.modes() == USUAL_MODES


def test_view_ends_with_its_terminal(g, tmux):
    watch(tmux, g.mount, before="ASAN_OPTIONS=$ASAN_OPTIONS:detect_leaks=0")
    [view] = tmux.jobs()
    tmux("respawn-pane", "-k")
    eventually(lambda: not is_running(view))


def test_suspending_gives_the_terminal_back_until_fg(g, tmux):
    watch(tmux, g.mount)
    tmux("send-keys", "C-z")
    tmux.shows("Stopped", without="Throughput")
    assert tmux.modes() == USUAL_MODES
    tmux.enter("fg")
    tmux.shows("Throughput")
    tmux("send-keys", "q")
    tmux.shows(without="Throughput")


@pytest.mark.parametrize("before, coloured", [("", True), ("NO_COLOR=1", False)])
def test_verdicts_have_colour_unless_it_is_refused(g, tmux, before, coloured):
    graded(g, "sum.ana.py")
    watch(tmux, g.mount, before=before)
    tmux.shows("sum.ana.py")
    assert ("\033[" in tmux.screen("-e")) == coloured


def test_view_outlives_a_crash_of_the_grader_and_counts_nothing_twice(g, tmux):
    graded(g, "sum.before.py")
    watch(tmux, g.mount)
    g.kill()
    tmux.shows("Out of date", "sum.before.py")
    g.start()
    graded(g, "sum.after.py")
    assert tmux.shows("sum.after.py", "2 AC", without="Out of date").count("sum.before.py") == 1


def test_q_quits_while_the_grader_is_frozen(g, tmux):
    watch(tmux, g.mount, after='; echo "status $?"')
    g.process.send_signal(signal.SIGSTOP)
    try:
        tmux.shows("does not answer")
        tmux("send-keys", "q")
        tmux.shows(without="Throughput")
    finally:
        g.process.send_signal(signal.SIGCONT)
    tmux.shows("status 0")


def test_view_of_a_url_is_live_outlives_a_restart_and_needs_the_role(tmp_path, tmux):
    certificates = Certificates(tmp_path / "certs")
    with Server(tmp_path, certificates, mount=True) as server:
        graded(server, "sum.before.py")
        assert "sum.before.py" in watch(tmux, "--url", server.url, "--certs", certificates.of("frontend"))
        graded(server, "sum.next.py")
        assert tmux.shows("sum.next.py", "2 AC").count("sum.before.py") == 1
        server.stop()
        tmux.shows("Out of date")
        graded(server.start(), "sum.after.py")
        tmux.shows("sum.after.py", without="Out of date")
        refused = gradefs("top", "--url", server.url, "--certs", certificates.of("submitter"), status=None)
        assert refused.returncode and refused.stderr and not refused.stdout


def test_contest_shows_its_clock_its_leaders_and_whose_run_is_graded(tmp_path):
    with Server(tmp_path, Certificates(tmp_path / "certs"), mount=True) as server:
        hall = Hall(server)
        hall.install(contest_files(f"start_time: {ago(hours=4.5)}\n{FIVE_HOURS}"))
        hall.install(contest_files(f"start_time: {ago(hours=-2.5)}\n{FIVE_HOURS}"), name="a b#")
        hall.fay.submit("A.py")
        hall.judge()
        hall.ana.submit("B.py")
        server.client("admin").claim()
        for where in ([server.mount], ["--url", server.url, "--certs", server.certificates.of("admin")]):
            frame = squeezed(re.sub(r"(?<=m)\d\ds|(?<=h2)\dm|(?<=in 2)\d(?=m)", "X", gradefs("top", *where).stdout))
            assert frame[5:8] == ["Contest cup: frozen, ends in 2XmX, 2 runs", "Leaders 1. foxes (1)",
                                  "Contest a b#: pending, starts in 2h2X, 0 runs"]
            assert frame[10].endswith(" cup/owls/B.py")
