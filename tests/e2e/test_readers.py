"""Many readers, large files and long walks cost the grader little, and every reader still gets the right bytes."""
import contextlib
import gzip
import json
import os
import random
import resource
import subprocess
import time
from pathlib import Path

import pytest

from doors import RemoteMount
from grader import AC, Grader
from harness import eventually, write_tree
from https import Client, Server, certificates_fixture  # noqa: F401

MIB = 1 << 20


def memory(daemon):
    """What only this process holds, in bytes: pages that are mapped from files can be given back at any time."""
    fields = dict(line.split(":") for line in Path(f"/proc/{daemon.process.pid}/status").read_text().splitlines())
    return sum(int(fields[key].split()[0]) for key in ("RssAnon", "RssShmem")) * 1024


def copies(daemon):
    return Path(f"/proc/{daemon.process.pid}/maps").read_text().count("/.copy-")


def without_quarantine():
    """AddressSanitizer otherwise keeps what is freed."""
    return {"ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":quarantine_size_mb=0"}


@contextlib.contextmanager
def measured(daemon):
    with contextlib.closing(daemon.start(env=without_quarantine())):
        yield daemon


def noise(size, seed=1):
    return random.Random(seed).randbytes(size)


def put(client, path, content):
    reply = client.send("PUT", "/fs/" + path, content).reply()
    assert reply.status == 200, reply
    return reply


def long_result(text):
    return json.dumps({"verdict": "WA", "score": 0, "compile_error": text * 20000, "judge_error": "secret" * 9000})


def test_stalled_readers_over_https_hold_no_copies(tmp_path, certificates):
    data = noise(8 * MIB)
    problems = tmp_path / "problems"
    write_tree(problems / "sum", {"1.in": "1 2\n" * (2 * MIB), "1.out": "3\n"})
    with measured(Server(tmp_path, certificates, problems=problems)) as server:
        admin = server.client("admin")
        put(admin, "queue/new/sum.cat", data)
        job = admin.claim({"Gradefs-Languages": "cat"})
        assert admin.finish(job, {"details.json": AC, "files.zip": data}).status == 200
        [case] = (server.state / "problems").rglob("1.in")
        case_path = "/fs/problems/sum/" + "/".join(case.relative_to(server.state / "problems").parts[1:])
        wanted = {"/fs/runs/1/source": data, "/fs/runs/1/files.zip": data, case_path: case.read_bytes(),
                  f"{case_path}?offset=5&size={16 * MIB}": case.read_bytes()[5:]}
        before = memory(server)
        stalled = [(server.client("admin").send("GET", path).link.getresponse(), content)
                   for path, content in wanted.items() for _ in range(12)]
        assert memory(server) - before < 2 * len(data)
        assert copies(server) == 2
        assert all(response.read() == content for response, content in stalled[::6])
        for client in server.clients:
            client.close()
        for response, _ in stalled:
            response.close()
        eventually(lambda: copies(server) == 0)


@pytest.mark.parametrize("far", [False, True], ids=["local", "remote"])
def test_open_files_on_a_mount_share_one_copy(tmp_path, certificates, far):
    data = noise(4 * MIB)
    with contextlib.ExitStack() as stack:
        mount = server = stack.enter_context(measured(Server(tmp_path, certificates, mount=not far)))
        if far:
            mount = stack.enter_context(measured(RemoteMount(server, "admin")))
        mount.submit("sum.cat", data)
        before = memory(mount)
        files = [stack.enter_context((mount / "runs/1/source").open("rb")) for _ in range(24)]
        assert all(file.read(10) == data[:10] for file in files)
        assert memory(mount) - before < 8 * len(data)
        assert files[-1].read() == data[10:]


def test_large_result_keeps_its_secrets_and_its_version(tmp_path, certificates):
    with Server(tmp_path, certificates, mount=True) as server:
        admin, submitter = server.client("admin"), server.client("submitter")
        put(submitter, "queue/new/sum.py", "print(3)")
        logs = b"a line of the log\n" * 9000
        assert admin.finish(admin.claim(), {"details.json": long_result("old"), "logs.txt": logs}).status == 200
        with (server / "runs/1/details.json").open() as opened:
            for path in ("runs/1/details.json", "results/sum.py", "runs/1/report.txt"):
                shown = submitter.get("/fs/" + path).body
                assert b"oldold" in shown and b"secret" not in shown
                assert submitter.get(f"/fs/{path}?stat").json["size"] == len(shown)
            assert submitter.get("/fs/runs/1/logs.txt").status == 403
            assert (server / "runs/1/logs.txt").read_bytes() == logs
            (server / "queue/rejudge").write_text("1\n")
            server.finish(server.claim(), long_result("new"))
            assert "newnew" in server.read("runs/1/details.json")
            old = opened.read()
        assert "oldold" in old and "secret" in old
        eventually(lambda: copies(server) == 0)
        assert server.read("runs/1/history/1/details.json") == old


def test_large_files_reach_omegaups_frontend(tmp_path, certificates):
    source, logs = b"#" * (MIB // 2), noise(100000).hex().encode()
    with Server(tmp_path, certificates) as server:
        admin = server.client("admin")
        assert admin.submit(1, source, guid="a" * 32).status == 200
        assert admin.finish(admin.claim(), {"details.json": long_result("x"), "logs.txt": logs}).status == 200
        assert admin.get(f"/submission/source/{'a' * 32}/").body == source
        assert gzip.decompress(admin.resource(1, "logs.txt.gz").body) == logs
        assert "secret" in admin.resource(1).json["judge_error"]
        assert admin.post("/run/grade/", {"run_ids": [1] * 30000}).status == 200
        assert admin.get("/fs/runs/1/state").body.startswith(b"waiting")


def test_walking_the_mount_forgets_old_files_and_keeps_those_in_use(tmp_path):
    problems = tmp_path / "problems"
    write_tree(problems / "sum", {"1.in": "1 2\n", "1.out": "3\n"})
    with measured(Grader(tmp_path, runners=0, problems=problems)) as g, contextlib.ExitStack() as stack:
        for number in range(4):
            g.submit(f"sum.{number}.py", f"# {number}")
            g.finish(g.claim())
        assert g.read("runs/1/source") == "# 0"
        held = stack.enter_context((g / "runs/2/source").open())
        folder = os.open(g / "runs/3/history", os.O_RDONLY)
        stack.callback(os.close, folder)
        shell = stack.enter_context(subprocess.Popen(
            ["sh", "-c", "cd runs/4/history && echo && read go; cat ../source && env pwd"], cwd=g.mount,
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True))
        shell.stdout.readline()

        def walk(first, count):
            for number in range(first, first + count):
                os.stat(f"{g.mount}/problems/sum/{number // 1000}/{number:0200}")

        # Files are added to the stored version directly, which is far quicker than installing that many.
        [version] = [path for path in (g.state / "problems").iterdir() if path.is_dir() and path.name[0] != "."]
        for number in range(15000):
            if number % 1000 == 0:
                (version / str(number // 1000)).mkdir()
            os.link(next(version.glob("*.json")) if number == 0 else version / "0" / f"{0:0200}",
                    version / str(number // 1000) / f"{number:0200}")
        walk(0, 5000)
        before = memory(g)
        walk(5000, 10000)
        assert memory(g) - before < 10000 * 100

        assert g.read("runs/1/source") == "# 0" and held.read() == "# 1"
        assert os.stat("../source", dir_fd=folder).st_size == 3
        assert shell.communicate("\n", timeout=60)[0] == f"# 3{g.mount}/runs/4/history\n"


def cpu_seconds(daemon):
    tasks = Path(f"/proc/{daemon.process.pid}/task").iterdir()
    return sum(int((task / "schedstat").read_text().split()[0]) for task in tasks) / 1e9


def test_idle_connections_are_not_polled_and_stalled_ones_use_no_cpu(tmp_path, certificates):
    """The kernel does the watching: each socket is in the listener's epoll set, so a request visits only its own."""
    resource.setrlimit(resource.RLIMIT_NOFILE, [resource.getrlimit(resource.RLIMIT_NOFILE)[1]] * 2)
    with Server(tmp_path, certificates) as server:
        put(server.client("admin"), "queue/new/sum.cat", noise(8 * MIB))
        context = certificates.context("admin")
        idle = [Client(server.port, context) for _ in range(40)]
        server.clients += idle
        assert all(client.get("/fs/README").status == 200 for client in idle)
        stalled = server.client("admin").send("GET", "/fs/runs/1/source").link.getresponse()
        sets = [path.read_text() for path in Path(f"/proc/{server.process.pid}/fdinfo").iterdir()]
        assert sum(text.count("tfd:") >= len(idle) for text in sets) == 2  # the listener's, and the one for hang-ups

        def rests():
            before = cpu_seconds(server)
            time.sleep(0.3)
            return cpu_seconds(server) == before

        eventually(rests)
        assert all(client.get("/fs/README").status == 200 for client in idle)
        assert len(stalled.read()) == 8 * MIB
