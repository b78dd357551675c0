"""Every role against every directory of the tree."""
import io
import json
import zipfile

import pytest

from grader import AC
from harness import write_tree
from https import Server
from queueing import request

ROLES = ("none", "submitter", "runner", "frontend", "admin")
ADMIN, STAFF, GRADING = {"admin"}, {"admin", "frontend"}, {"admin", "runner"}
SUBMITTING, OPERATING, ANYONE = STAFF | {"submitter"}, STAFF | {"runner"}, STAFF | {"submitter", "runner"}
INLINE = {"cases": {"one": {"in": "1 2\n", "out": "3\n"}}}
RESULT = ["verdict", "details.json", "report.txt"]

# Run 1 is the submitter's and was graded twice. Run 2 is submitter-other's, and run 3 the staff's, both graded.
# Run 4 is claimed by the runner, and run 5 by runner-other. Runs 6, 7 and 8 wait in high, normal and low.
READERS = {
    **dict.fromkeys(["", "README", "queue"], ANYONE),
    **dict.fromkeys(["status", "metrics"], OPERATING),
    **dict.fromkeys(["ledger", "events", "scores.csv", "queue/rejudge", "rejudges"], STAFF),
    "contests": SUBMITTING,
    "accounts": SUBMITTING,
    **dict.fromkeys(["problems", "problems/sum", "queue/new", "queue/tmp", "queue/rejected", "runs", "verdicts",
                     "results", "wait", "runs/1", "runs/1/job.json", "runs/1/source", "runs/1/state",
                     "runs/1/history", "runs/1/history/1"], SUBMITTING),
    **{f"runs/1/{earlier}{name}": SUBMITTING for earlier in ("", "history/1/") for name in RESULT},
    **{f"runs/1/{earlier}{name}": STAFF for earlier in ("", "history/1/") for name in ("logs.txt", "files.zip")},
    **{f"runs/{run}{name}": STAFF
       for run in (2, 3) for name in ["", "/source", "/job.json", *(f"/{n}" for n in RESULT)]},
    **{f"problems/sum/{name}": STAFF for name in ("settings.json", "cases", "cases/small.in", "cases/small.out")},
    **{f"{view}/{name}": readers for view in ("verdicts", "results", "wait") for name, readers in {
        "sum.own.py": {"submitter"}, "sum.other.py": set(), "sum.staff.py": STAFF, "submitter-other": STAFF,
        "submitter-other/sum.other.py": STAFF, "submitter/sum.own.py": STAFF}.items()},
    "queue/rejected/own.txt": {"submitter"}, "queue/rejected/submitter-other/other.txt": STAFF,
    **dict.fromkeys(["queue/high", "queue/normal", "queue/low", "queue/ephemeral", "queue/next", "queue/high/6.2",
                     "queue/normal/7.1/source", "queue/low/8.1/job.json", "runners"], GRADING),
    **{f"runners/{runner}{name}": readers
       for runner, run, readers in [("runner", 4, GRADING), ("runner-other", 5, ADMIN)]
       for name in ["", "/next", f"/{run}.1", *(f"/{run}.1/{inside}" for inside in (
           "job.json", "source", "lease", "parts", "input", "input/cases/small.out"))]},
}


def put(client, path, body):
    return client.send("PUT", f"/fs/{path}", body).reply()


def claim(server, name):
    client = server.client(name)
    client.post(f"/fs/runners/{name}?mkdir")
    entry = client.get(f"/fs/runners/{name}/next").body.decode().strip()
    assert client.post(f"/fs/queue/{entry}?rename=runners/{name}/").status == 200
    return client, f"runners/{name}/{entry.split('/')[1]}"


@pytest.fixture(name="busy")
def busy_fixture(tmp_path, certificates):
    def grade():
        runner, folder = claim(server, "runner")
        for name, content in {"logs.txt": "log", "files.zip": "zip", "result.json": AC}.items():
            assert put(runner, f"{folder}/{name}", content).status == 200

    with Server(tmp_path, certificates, offer_time="1ms") as server:
        admin = server.client("admin")
        for name, label in {"submitter": "own", "submitter-other": "other", "frontend": "staff"}.items():
            put(server.client(name), f"queue/new/sum.{label}.py", "pass")
            put(server.client(name), f"queue/new/{label}.txt", "pass")
            grade()
        put(admin, "queue/rejudge", "1\n")
        grade()
        for run in (4, 5, 6, 7, 8):
            put(admin, f"queue/new/{run}.json", request(priority="low" if run == 8 else "normal"))
        put(admin, "queue/new/inline.json", request(problem=None, input=INLINE))
        claim(server, "runner")
        claim(server, "runner-other")
        assert admin.post(f"/fs/{claim(server, 'admin')[1]}?rename=queue/high/").status == 200
        yield server


def walk(client, folder=""):
    """Every path that listings lead to."""
    for entry in client.get(f"/fs/{folder}").json:
        yield folder + entry["href"], entry["type"]
        if entry["type"] == "folder":
            yield from walk(client, f"{folder}{entry['href']}/")


def test_every_role_reads_just_what_it_may(busy):
    top = {path for path, _ in walk(busy.client("admin")) if path.count("/") == path.startswith("queue/")}
    assert top <= READERS.keys()
    for role in ROLES:
        client = busy.client(role)
        for path, readers in READERS.items():
            folder = role != "none" and client.get(f"/fs/{path}?stat").json.get("kind") == "folder"
            ways = ["?stat", "?page=" if folder else "?offset=0&size=10"]
            if path != "events" or role not in STAFF:
                ways.append("")
            replies = [client.get(f"/fs/{path}{way}") for way in ways]
            heads = [] if folder else [client.send("HEAD", f"/fs/{path}").reply()]
            statuses = {reply.status for reply in replies + heads}
            assert statuses in ([{200}] if role in readers else [{403}, {404}]), (role, path, replies)
            assert role in readers or all(reply.reason for reply in replies)
        if role != "none":
            listed = {path for path, _ in walk(client)}
            assert listed & READERS.keys() == {path for path, readers in READERS.items() if path and role in readers}


def test_every_role_changes_just_what_it_may(busy):
    """The least role goes first, and a change that can be made only once is made by the first that may."""
    package = io.BytesIO()
    with zipfile.ZipFile(package, "w") as archive:
        archive.writestr("1.in", "1")
        archive.writestr("1.out", "1")
    clients = {role: busy.client(role) for role in ROLES}
    own, other = "runners/runner/4.1", "runners/runner-other/5.1"
    part = '{"name":"small","verdict":"AC","score":1}'
    for method, path, body, allowed in [
        ("PUT", "queue/new/sum.py", "pass", SUBMITTING), ("PUT", "queue/tmp/x", "pass", SUBMITTING),
        ("POST", "queue/tmp/x?rename=queue/new/sum.x.py", None, SUBMITTING),
        ("PUT", "queue/new/terms.json", request(max_score=100), STAFF), ("PUT", "queue/rejudge", "2\n", STAFF),
        ("PUT", "problems/one.zip", package.getvalue(), ADMIN), ("PUT", "problems/.one", "x", ADMIN),
        ("POST", "runners/fresh?mkdir", None, ADMIN), ("DELETE", "runners/fresh", None, ADMIN),
        ("PUT", "runners/runner/languages", "py3", GRADING), ("PUT", "runners/runner-other/languages", "py3", ADMIN),
        *[row for folder, holders in [(own, GRADING), (other, ADMIN)] for row in [
            ("POST", f"{folder}/lease?touch", None, holders), ("PUT", f"{folder}/.staged", "x", holders),
            ("PUT", f"{folder}/logs.txt", "x", holders), ("PUT", f"{folder}/parts/small.json", part, holders)]],
        ("POST", "queue/normal/7.1?rename=runners/runner-other/", None, ADMIN),
        ("POST", "runners/runner-other/7.1?rename=queue/high/", None, ADMIN),
        ("PUT", f"{other}/result.json", AC, ADMIN), ("PUT", f"{own}/result.json", AC, {"runner"}),
        ("POST", "queue/low/8.1?rename=runners/runner/", None, {"runner"}),
    ]:
        for role, client in clients.items():
            reply = client.send(method, f"/fs/{path}", body).reply()
            assert reply.status in ([200] if role in allowed else [403, 404]), (role, path, reply)


def test_no_role_changes_the_rest(busy):
    admin = busy.client("admin")
    changed_or_alike = ("runners", "queue/rejudge", "runs/2", "runs/3", "runs/1/history/1/")
    fixed = [path for path in READERS if not path.startswith(changed_or_alike) and path != "problems/sum"]
    before = list(walk(admin)), admin.get("/fs/ledger").body
    for role in ROLES:
        client = busy.client(role)
        put(client, "queue/tmp/x", "pass")
        for path in fixed:
            changes = [("PUT", path), ("DELETE", path), ("POST", f"{path}?rename=queue/new/sum.py"),
                       ("POST", f"{path}?open"), ("POST", f"queue/tmp/x?rename={path or 'x'}")]
            if path not in ("problems", "contests", "accounts", "rejudges", "queue/new", "queue/tmp"):
                changes += [("PUT", f"{path}/x".lstrip("/")), ("POST", f"{path}/x?mkdir".lstrip("/"))]
            for method, target in changes:
                assert client.send(method, f"/fs/{target}").reply().status in (403, 404), (role, method, target)
        client.send("DELETE", "/fs/queue/tmp/x").reply()
    assert (list(walk(admin)), admin.get("/fs/ledger").body) == before


ECHO = "import sys\ntext = input()\nprint(text)\nprint(text, file=sys.stderr)\n"
TELLTALE = "import sys\nprint(open('data.in').read(), open('data.out').read(), input(), file=sys.stderr)\nprint(0)\n"


def test_submitter_finds_no_token_of_a_hidden_case_and_nothing_of_others(tmp_path, certificates):
    cases = {"cases/1.in": "hiddeninput\n", "cases/1.out": "hiddenanswer\n"}
    write_tree(tmp_path / "problems/plain", cases)
    write_tree(tmp_path / "problems/checked", {**cases, "validator.py": TELLTALE, "settings.json": json.dumps(
        {"Validator": {"Name": "custom", "Lang": "py3"}})})
    sources = {"plain.echo.py": ECHO, "plain.crash.py": "raise Exception(input())", "checked.echo.py": ECHO}
    with Server(tmp_path, certificates, runners=1, problems=tmp_path / "problems") as server:
        ana, bo, admin = (server.client(name) for name in ("submitter-ana", "submitter-bo", "admin"))
        put(bo, "queue/new/plain.hiddenname.py", "print('hiddenanswer')  # hiddensource")
        for name, source in sources.items():
            put(ana, f"queue/new/{name}", source)
            ana.get(f"/fs/wait/{name}")
        put(admin, "queue/rejudge", "problem=plain\n")
        assert [ana.get(f"/fs/wait/{name}").body.split()[0] for name in sources] == [b"WA", b"RTE", b"WA"]
        seen = {path: ana.get(f"/fs/{path}").body for path, _ in walk(ana)}
        assert {"runs/2/history/1/report.txt", "results/checked.echo.py"} <= seen.keys()
        assert [path for path, body in seen.items() if b"hidden" in body] == []
        told = admin.get("/fs/runs/2/report.txt").body
        assert b"hiddeninput" in told and b"hiddenanswer" in told
