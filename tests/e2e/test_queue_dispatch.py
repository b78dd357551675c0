"""Which runner is given which run: requirements, declining, names, and sources that cannot be trusted."""
import contextlib
import errno
import json
import sqlite3
import subprocess

import pytest

from crews import Embedded, Mounted, Remote
from grader import Grader
from harness import SUM_PY, eventually, gradefs, write_tree
from https import Server
from https import certificates_fixture, server_fixture  # noqa: F401
from queueing import attempts, refused, request, running

PYTHON_ONLY = {"Gradefs-Languages": "py3"}


@pytest.fixture
def problems(tmp_path):
    """`checked` has a validator in C, and `strict` needs a feature that the first release's runners lack."""
    files = {"checked/validator.c": 'int puts(const char *); int main(void) { puts("1"); }',
             "checked/settings.json": '{"Validator": {"Name": "custom", "Lang": "c"}}',
             "strict/settings.json": '{"Languages": ["py"]}'}
    for problem in ("sum", "checked", "strict"):
        files |= {f"{problem}/cases/1.in": "1 2\n", f"{problem}/cases/1.out": "3\n"}
    return write_tree(tmp_path / "problems", files)


@pytest.fixture
def g(tmp_path, certificates, problems):
    with Server(tmp_path, certificates, mount=True, problems=problems) as server:
        yield server


def waiting(g):
    return [f"{level}/{name}" for level in ("high", "normal", "low") for name in g.list(f"queue/{level}")]


@pytest.mark.parametrize("priority, folder", [("normal", "normal"), ("low", "low"), ("low", "high")])
def test_declined_run_keeps_its_priority_and_its_place(g, priority, folder):
    for name in "ab":
        g.submit(f"{name}.json", request(priority=priority))
    claim = g.claim()
    claim.rename(g / "queue" / folder / claim.name)
    assert waiting(g) == [f"{priority}/1.2", f"{priority}/2.1"]
    assert (g.claim().name, g.claim("other").name) == ("2.1", "1.2")


def test_run_declined_over_https_keeps_its_place_and_goes_to_another_runner(g):
    g.submit("a.json", request(priority="low"))
    unable, able = g.client("runner-1"), g.client("runner-2")
    job = unable.claim(PYTHON_ONLY)
    assert able.post(f"/run/{job['attempt_id']}/decline/").status == 403
    assert unable.post(f"/run/{job['attempt_id']}/decline/").status == 200
    assert waiting(g) == ["low/1.2"] and unable.get("/run/request/?wait=0", PYTHON_ONLY).status == 204
    assert able.claim(PYTHON_ONLY)["attempt"] == 2


@pytest.mark.parametrize("kind", [Embedded, Mounted, Remote])
def test_runner_that_cannot_compile_the_validator_declines_and_still_takes_new_features(tmp_path, problems, kind):
    config = write_tree(tmp_path, {"no-c": "[language c]\ncompile = no-such-gcc {sources}\n"}) / "no-c"
    with contextlib.ExitStack() as stack:
        g = kind(stack, tmp_path, "--config", config, problems=problems).g
        g.submit("checked.py", SUM_PY)
        g.submit("strict.py", SUM_PY)
        assert g.wait("strict.py").startswith("AC")
        eventually(lambda: len(attempts(g, "checked.py")) == 2, timeout=120)
        assert "gave it back" in g.read("runs/1/state") and waiting(g) == ["normal/1.3"]


def test_run_waits_for_a_runner_with_its_validators_language(g):
    g.submit("checked.py", SUM_PY)
    runner = g.client("runner-1")
    assert runner.get("/run/request/?wait=0", PYTHON_ONLY).status == 204
    assert "language c11-gcc, which the problem's validator is in" in g.read("runs/1/state")
    assert g.status()["queue"]["no_runner"] == {"c11-gcc": 1}
    assert g.client("runner-2").get("/run/request/?wait=0", {"Gradefs-Languages": "c"}).status == 204
    assert g.read("runs/1/state") == "waiting: no runner has all of py3, c11-gcc\n"
    assert runner.claim({"Gradefs-Languages": "py3,c"})["run_id"] == 1


def test_run_that_needs_a_feature_goes_only_to_a_mounted_runner_that_announces_it(g):
    g.submit("strict.py", SUM_PY)
    g.submit("sum.py", SUM_PY)
    g.stop()
    g.start()
    home = g / "runners/r1"
    home.mkdir()
    assert g.read("queue/next") == "normal/2.2\n"
    assert g.read("runs/1/state") == "waiting: no runner has the feature submission-limits\n"
    with refused(errno.EACCES):
        (g / "queue/normal/1.2").rename(home / "1.2")
    (home / "features").write_text("submission-limits\n")
    assert g.read("runs/1/state") == "waiting\n"
    (home / "languages").write_text("py3\n")
    assert g.status()["queue"]["no_runner"] == {"submission-limits": 1}
    (home / "features").write_bytes(b"\xef\xbb\xbfSubmission-Limits\r\n")
    assert g.claim().name == "1.2"


def test_poll_is_given_only_what_it_announced_itself_even_under_a_shared_name(g):
    older, omegaup, newer = (g.client("runner-1") for _ in range(3))
    older.send("GET", "/run/request/", None, PYTHON_ONLY)
    omegaup.send("GET", "/run/request/")
    g.await_polls(2)
    newer.send("GET", "/run/request/", None, {**PYTHON_ONLY, "Gradefs-Features": "submission-limits"})
    g.await_polls(3)
    g.submit("strict.py", SUM_PY)
    assert newer.reply().json["problem"] == "strict"


def test_runners_that_share_a_certificate_keep_their_own_names(g):
    for number, host in enumerate(["host-a", "host-b"], 1):
        g.submit(f"sum.{number}.py", SUM_PY)
        runner = g.client("runner-1")
        assert runner.finish(runner.claim({"OmegaUp-Runner-Name": host})).status == 200
        assert json.loads(g.read(f"results/sum.{number}.py"))["judged_by"] == host
    g.client("runner-2").get("/run/request/?wait=0", {"OmegaUp-Runner-Name": "host-a"})
    assert g.status()["queue"]["runners"] == ["host-a", "host-b", "runner-2"]


def test_nobody_polls_or_claims_under_an_embedded_runners_name(tmp_path, certificates):
    with Server(tmp_path, certificates, mount=True, runners=1) as g:
        languages = g.read("runners/local-1/languages")
        reply = g.client("admin").get("/run/request/?wait=0", {"OmegaUp-Runner-Name": "local-1", **PYTHON_ONLY})
        assert reply.status == 403 and g.read("runners/local-1/languages") == languages


def test_waits_are_counted_right_when_a_runner_is_removed_and_made_again(g):
    home = g / "runners/r1"
    for _ in range(2):
        home.mkdir()
        with running("cat", home / "next", stderr=subprocess.DEVNULL) as reader:
            g.await_polls(1)
            home.rmdir()
            assert reader.wait(timeout=60) == 1
    home.mkdir()
    assert g.status()["queue"]["runner_queue_length"] == 0


def take_by_poll(g):
    assert g.client("runner-1").claim(PYTHON_ONLY)["name"] == "sum.good.py"


def take_by_rename(g):
    """A large source is checked while its runner works, and then the result is refused."""
    with contextlib.suppress(FileNotFoundError):
        g.finish(g.claim())


@pytest.mark.parametrize("padding", [0, 200_000], ids=["small", "large"])
@pytest.mark.parametrize("take", [take_by_poll, take_by_rename, None], ids=["poll", "rename", "embedded"])
def test_damaged_source_ends_as_je_with_the_reason(tmp_path, certificates, problems, take, padding):
    source = SUM_PY + "#" * padding
    with Server(tmp_path, certificates, mount=True, problems=problems) as g:
        g.submit("sum.bad.py", source)
        g.submit("sum.good.py", source)
    with contextlib.closing(sqlite3.connect(g.state / "gradefs.db")) as db, db:
        db.execute("UPDATE runs SET source = ? WHERE id = 1", [f"print(0)#{source}".encode()])
    with Server(tmp_path, certificates, mount=True, problems=problems, runners=0 if take else 1) as g:
        if take:
            take(g)
        assert g.wait("sum.bad.py").startswith("JE 0") and "source is damaged" in g.read("runs/1/report.txt")


def test_refusal_recommends_only_what_a_runner_has_and_submit_says_when_none_has_it(tmp_path):
    work = write_tree(tmp_path / "work", {"sum.txt": "x", "sum.py2": "print 1", "sum.py": SUM_PY})
    with Grader(tmp_path, runners=0) as g:
        (g / "runners/snake").mkdir()
        (g / "runners/snake/languages").write_text("py3")
        advice = gradefs("submit", g.mount, work / "sum.txt", status=3).stderr.split("The runners have:")[1]
        assert ".py" in advice and ".py2" not in advice and ".kj" not in advice
        assert "no runner has the language py2" in gradefs("submit", g.mount, work / "sum.py2").stderr
        assert gradefs("submit", g.mount, work / "sum.py").stderr == ""
        assert waiting(g) == ["normal/1.1", "normal/2.1"]
