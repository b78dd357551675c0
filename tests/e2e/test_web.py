"""The tree under /fs/: with curl as the client, beside the mount, and with bad input."""
import json
import os
import re
import shutil
import subprocess
from urllib.parse import quote

import pytest

from grader import AC
from harness import GRADEFS, ROOT, SUM_C, SUM_PY, eventually, gradefs, write_tree
from https import Server, server_fixture  # noqa: F401
from queueing import drop_all, running

PARTLY = '{"verdict":"PA","score":0.25}'


def curl_command(server, name, path, *options):
    folder = server.certificates.of(name)
    return ["curl", "-sS", "--noproxy", "*", "--fail-with-body", "--cacert", folder / "ca.pem",
            "--cert", folder / "cert.pem", "--key", folder / "key.pem", *options, f"{server.url}/fs/{path}"]


def curl(server, name, path, *options, content=None, status=0):
    done = subprocess.run(curl_command(server, name, path, *options), input=content, capture_output=True, timeout=120)
    assert done.returncode == status, done
    return done.stdout


def grade_with_curl(server, result):
    curl(server, "runner", "runners/runner?mkdir", "-XPOST")
    entry = curl(server, "runner", "runners/runner/next").decode().strip()
    curl(server, "runner", f"queue/{entry}?rename=runners/runner/", "-XPOST")
    claim = f"runners/runner/{entry.split('/')[1]}"
    assert curl(server, "runner", f"{claim}/source") == SUM_C.encode()
    curl(server, "runner", f"{claim}/lease?touch", "-XPOST")
    curl(server, "runner", f"{claim}/logs.txt", "-T-", content=b"by hand\n")
    curl(server, "runner", f"{claim}/result.json", "-T-", content=result.encode())
    curl(server, "runner", "runners/runner", "-XDELETE")


def assert_same_through_both(server, client, path):
    reply = client.get(f"/fs/{path}")
    assert reply.status == 200, path
    if not (server / path).is_dir():
        assert reply.body == (server / path).read_bytes(), path
        return
    assert [entry["name"] for entry in reply.json] == server.list(path)
    for entry in reply.json:
        assert (entry["type"] == "folder") == (server / path / entry["name"]).is_dir()
        assert_same_through_both(server, client, f"{path}/{entry['href']}")


@pytest.mark.parametrize("grading", ["mount", "curl", "runner --mount", "runner --url"])
@pytest.mark.parametrize("submitting", ["mount", "curl"])
def test_run_from_either_door_is_graded_on_either_and_reads_the_same(tmp_path, certificates, submitting, grading):
    source = write_tree(tmp_path, {"sum.c": SUM_C}) / "sum.c"
    with Server(tmp_path, certificates, mount=True) as server:
        if submitting == "curl":
            assert json.loads(curl(server, "frontend", "queue/new/", "-T", source)) == {"status": "ok", "run": "1"}
        else:
            server.submit("sum.c", SUM_C)
        with running(*curl_command(server, "frontend", "wait/sum.c"), stdout=subprocess.PIPE, text=True) as waiter:
            if grading == "mount":
                server.finish(server.claim(), PARTLY)
            elif grading == "curl":
                grade_with_curl(server, PARTLY)
            elif grading == "runner --url":
                server.worker()
            else:
                gradefs("runner", "--mount", server.mount, "--slots", 1, "--idle-time", "300ms")
            line = waiter.communicate(timeout=120)[0]
        assert line.startswith("AC 1 " if "runner" in grading else "PA 0.25 ") and line == server.read("wait/sum.c")
        assert curl(server, "frontend", "runs/1/source") == SUM_C.encode()
        client = server.client("frontend")
        for path in ("runs", "verdicts", "results", "wait", "problems", "ledger", "scores.csv", "README"):
            assert_same_through_both(server, client, path)


def test_commands_of_the_manual_work(tmp_path, certificates):
    """The page's first block up to the grader is the fixture; the rest runs as it stands."""
    blocks = re.findall(r"(?:^    .*\n)+", (ROOT / "docs/web.md").read_text(), re.MULTILINE)
    (tmp_path / "certs").mkdir()
    (tmp_path / "certs/alice").symlink_to(certificates.of("alice", "submitter"))
    (tmp_path / "certs/r1").symlink_to(certificates.of("r1", "runner"))
    (tmp_path / "examples").symlink_to(ROOT / "examples")

    def run(server, script):
        script = script.replace("https://localhost:21680", server.url).replace("/tmp/far", str(tmp_path / "far"))
        environment = {**os.environ, "PATH": f"{GRADEFS.parent}:{os.environ['PATH']}", "no_proxy": "*"}
        return subprocess.run(["bash", "-ec", script], cwd=tmp_path, env=environment, stdout=subprocess.PIPE,
                              text=True, timeout=120, check=True).stdout

    with Server(tmp_path / "graded", certificates, runners=1) as server:
        assert run(server, blocks[1]).startswith('{"status":"ok","run":"1"}\nAC 1 points=1/1 ')
        try:
            assert run(server, blocks[4]).startswith("WA 0 ")
        finally:
            subprocess.run(["fusermount3", "-uzq", tmp_path / "far"], check=False, timeout=30)
        assert server.status()["runs"] == 2
    with Server(tmp_path / "idle", certificates) as server:
        server.client("alice").send("PUT", "/fs/queue/new/sum.py", SUM_PY).reply()
        assert SUM_PY in run(server, "".join(blocks[1].replace("alice", "r1").splitlines(True)[:2]) + blocks[3])
        assert server.client("alice").get("/fs/wait/sum.py").body.startswith(b"AC 1 ")


def put(client, path, body, headers=None):
    return client.send("PUT", f"/fs/{path}", body, headers).reply()


def open_requests(server):
    metrics = server.client("admin").get("/fs/metrics").body.decode()
    server.clients.pop().close()
    return int(re.search(r"^gradefs_http_open_requests (\d+)", metrics, re.MULTILINE)[1]) - 1


def test_run_that_got_200_survives_a_kill(server):
    assert put(server.client("submitter"), "queue/new/sum.py", SUM_PY).json["run"] == "1"
    server.kill()
    assert server.start().client("submitter").get("/fs/runs/1/source").body == SUM_PY.encode()


def test_waiting_reads_take_no_thread_and_end_when_their_client_leaves(tmp_path, certificates):
    with Server(tmp_path, certificates, max_readers=40) as server:
        client = server.client("submitter")
        put(client, "queue/new/sum.py", SUM_PY)
        threads = os.listdir(f"/proc/{server.process.pid}/task")
        waiters = [server.client("submitter").send("GET", "/fs/wait/sum.py") for _ in range(40)]
        eventually(lambda: open_requests(server) == 40)
        assert os.listdir(f"/proc/{server.process.pid}/task") == threads
        assert "max_readers" in client.get("/fs/wait/sum.py").reason
        for waiter in waiters[2:]:
            waiter.close()
        eventually(lambda: open_requests(server) == 2)
        server.stop()
        assert [waiter.reply().json["code"] for waiter in waiters[:2]] == ["cancelled"] * 2


def test_lease_is_locked_for_as_long_as_curl_runs(server):
    put(server.client("admin"), "queue/new/sum.py", SUM_PY)
    runner = server.client("runner")
    runner.post("/fs/runners/runner?mkdir")
    assert runner.post("/fs/queue/normal/1.1?rename=runners/runner/1.1").status == 200
    lease = "runners/runner/1.1/lease"
    with running(*curl_command(server, "runner", f"{lease}?lock", "-N", "-XPOST"), stdout=subprocess.PIPE) as holder:
        token = json.loads(holder.stdout.readline())["hold"]
        assert runner.post(f"/fs/{lease}?lock").json["code"] == "busy"
        server.client("runner-2").post(f"/fs/{lease}?release={token}")
        put(runner, f"{lease}?hold={token}", "")
        assert runner.get("/fs/queue/high").json == [] and holder.poll() is None
    assert eventually(lambda: runner.get("/fs/queue/high").json) == [{"name": "1.2", "type": "folder", "href": "1.2"}]


def test_staged_file_is_private_until_it_is_renamed(server):
    ana, bo = server.client("submitter-ana"), server.client("submitter-bo")
    for name in ("draft", "spare"):
        assert put(ana, f"queue/tmp/{name}", SUM_PY).json == {"status": "ok"}
    assert ana.get("/fs/queue/tmp/draft").body == SUM_PY.encode()
    assert (bo.get("/fs/queue/tmp").json, bo.get("/fs/queue/tmp/draft").status) == ([], 404)
    assert "extension" in ana.post("/fs/queue/tmp/draft?rename=queue/new/sum.txt").reason
    assert ana.post("/fs/queue/tmp/draft?rename=" + quote("queue/new/sum.c++ & á.py")).json["run"] == "1"
    assert ana.send("DELETE", "/fs/queue/tmp/spare").reply().status == 200 and ana.get("/fs/queue/tmp").json == []
    assert [entry["name"] for entry in ana.get("/fs/wait/").json] == ["sum.c++ & á.py", "sum.txt"]


def test_long_listing_is_streamed_whole(tmp_path, certificates):
    with Server(tmp_path, certificates, mount=True) as server:
        drop_all(server, [(f"sum.{number}.py", "pass") for number in range(1023)])
        for path in ("runs", "wait", "queue/normal"):
            reply = server.client("admin").get(f"/fs/{path}/")
            assert reply.headers["Transfer-Encoding"] == "chunked"
            assert [entry["name"] for entry in reply.json] == server.list(path) and len(reply.json) == 1024


def test_uploaded_package_is_installed_and_its_large_files_are_read_by_range(server, tmp_path):
    data = "".join(f"{number}\n" for number in range(300_000)).encode()
    archive = shutil.make_archive(tmp_path / "long", "tar", write_tree(tmp_path / "long", {"1.in": data, "1.out": "1"}))
    subprocess.run(["gzip", "-1", archive], check=True)
    curl(server, "admin", "problems/", "-T", f"{archive}.gz")
    client, path = server.client("frontend"), "/fs/problems/long/cases/1.in"
    assert client.get(path).body == data
    ranges = {"5-9": data[5:10], "1000000-": data[1000000:], "-7": data[-7:], "3-99999999": data[3:]}
    for asked, expected in ranges.items():
        reply = client.get(path, {"Range": f"bytes={asked}"})
        assert (reply.status, reply.body) == (206, expected)
        assert reply.headers["Content-Range"].endswith(f"/{len(data)}")
    assert client.get(path, {"Range": f"bytes={len(data)}-"}).status == 416
    for ignored in ("bytes=9-5", "bytes=-", "bytes=1-2,4-5", "lines=1-2"):
        assert client.get(path, {"Range": ignored}).body == data
    head = client.send("HEAD", path).reply()
    assert int(head.headers["Content-Length"]) == client.get(f"{path}?stat").json["size"] == len(data)
    assert json.loads(head.headers["Gradefs-Stat"])["kind"] == "ranged"
    assert client.send("HEAD", "/fs/runs").reply().status == client.get("/fs/README").status == 200


def test_browser_runs_no_users_text_and_serves_no_other_site(server):
    client, page = server.client("submitter"), "<script>alert(1)</script>"
    put(client, "queue/new/sum.py", page)
    put(client, "queue/new/" + quote("<img src=x>.html"), page)
    for name in ("x.html", "x.svg", "x.js"):
        put(client, f"queue/tmp/{name}", page)
    for path in ("runs/1/source", "queue/tmp/x.html", "queue/tmp/x.svg", "queue/tmp/x.js", "queue/rejected",
                 "wait/" + quote("<img src=x>.html"), "%3Cscript%3E"):
        headers = client.get(f"/fs/{path}").headers
        assert headers["Content-Type"] in ("text/plain; charset=utf-8", "application/json"), path
        assert headers["X-Content-Type-Options"] == "nosniff" and "sandbox" in headers["Content-Security-Policy"]
    for origin in ("https://elsewhere.example", "null", server.url.replace("https", "http")):
        assert "Origin" in client.post("/fs/queue/tmp/x.js?rename=queue/new/sum.c", headers={"Origin": origin}).reason
    assert client.post("/fs/queue/tmp/x.js?rename=queue/new/sum.c", headers={"Origin": server.url}).json["run"] == "2"


def test_bad_request_gets_a_reason_and_changes_nothing(server):
    client = server.client("admin")
    put(client, "queue/tmp/x", SUM_PY)
    before = client.get("/fs/ledger").body
    for method, path, status, reason in [
        ("GET", "problems/sum/../../../gradefs.db", 400, ".."), ("GET", "problems/sum/%2e%2e/%2e%2e", 400, ".."),
        ("GET", "problems/sum/..%2F..", 400, "%2F"), ("PUT", "queue/new/../sum.py", 400, ".."),
        ("GET", "README%00", 400, "%00"), ("GET", "/README", 400, "empty"),
        ("PUT", "queue/tmp/" + "x" * 256, 400, "255"),
        *[("POST", f"queue/tmp/x?rename={to}", 400, "from the top")
          for to in ("", "/", "/queue/new/sum.py", "queue/tmp/..", "../sum.py", "queue//sum.py")],
        ("POST", "queue/tmp/x?rename=ledger", 403, "cannot be changed"), ("POST", "queue/new/sum.py", 400, "curl -T"),
        ("PUT", "queue/new", 403, "Add a slash"), ("PUT", "", 403, "cannot be changed"),
        ("DELETE", "", 403, "cannot be changed"), ("POST", "runners?mkdir", 409, "exists"),
        ("PATCH", "README", 405, "PUT"), ("GET", "wait/nobody.c", 404, "nobody.c"),
        ("GET", "README/x", 404, "README/x"),
        ("GET", "README?page", 400, "not a folder"), ("GET", "runs?offset=0&size=1", 400, "not a file"),
        *[("GET", f"ledger?{query}", 400, "offset")
          for query in ("offset=1", "offset=-1&size=1", "offset=0&size=99999999")],
    ]:
        reply = client.send(method, f"/fs/{path}", SUM_PY if method == "PUT" else None).reply()
        assert reply.status == status and reason in reply.reason, (method, path, reply)
    assert "whole file" in put(client, "queue/new/sum.py", SUM_PY, {"Content-Range": "bytes 5-42/43"}).reason
    for path in ("runs", "wait", "queue/normal"):
        for cursor in ("x", "-1", "9" * 30, "%ff"):
            assert client.get(f"/fs/{path}?page={cursor}").json == {"entries": [], "next": None}
    assert client.get("/fs/ledger").body == before and len(client.get("/fs/queue/tmp").json) == 1


def test_upload_that_is_too_large_or_cut_makes_no_run_and_hides_the_older_verdict(tmp_path, certificates):
    with Server(tmp_path, certificates, max_source="100KiB") as server:
        client, runner = server.client("submitter"), server.client("runner")
        uploads = {
            "declared": lambda name: put(client, name, b"#" * 200_000).reason,
            "chunked": lambda name: put(client, name, iter([b"#" * 50_000] * 4)).reason,
            "announced": lambda name: put(server.client("submitter"), name, None,
                                          {"Content-Length": str(1 << 40)}).reason,
            "curl": lambda name: curl(server, "submitter", name, "-T-", content=b"#" * 3_000_000, status=22).decode(),
        }
        for label in [*uploads, "1000", "90000"]:
            put(client, f"queue/new/sum.{label}.py", SUM_PY)
            runner.finish(runner.claim(), {"details.json": AC})
        for label, upload in uploads.items():
            assert "larger than 100" in upload(f"queue/new/sum.{label}.py")
            assert re.match(b"REJECTED .* larger than the limit of 100", client.get(f"/fs/wait/sum.{label}.py").body)
        for length in ("1000", "90000"):
            cut = server.client("submitter")
            cut.send("PUT", f"/fs/queue/new/sum.{length}.py", "print(", {"Content-Length": length}).close()
            eventually(lambda: b"cut short" in client.get(f"/fs/wait/sum.{length}.py").body)
        assert server.status()["runs"] == 6


@pytest.mark.parametrize("role", ["frontend", "admin"])
def test_staff_have_each_their_own_staged_files_and_cap(tmp_path, certificates, role):
    with Server(tmp_path, certificates, max_drops=1) as server:
        clients = {name: server.client(name) for name in (role, f"{role}-other")}
        for name, client in clients.items():
            assert put(client, "queue/tmp/x", name).status == 200
        assert [client.get("/fs/queue/tmp/x").body.decode() for client in clients.values()] == list(clients)
