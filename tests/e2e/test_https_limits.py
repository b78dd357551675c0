"""The HTTPS door under too much, too slow and too many."""
import os
import resource
import socket
import ssl
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from grader import AC
from harness import eventually
from https import MULTIPART, NETWORK_ERRORS, Client, Server, is_closed, multipart, part, results_path
from https import certificates_fixture, server_fixture  # noqa: F401

NEW = "/run/new/1/?problem=sum&language=py3"


def test_a_body_past_its_limit_is_refused_by_name(tmp_path, certificates):
    limits = {"max_source": "1KiB", "max_output_source": "2KiB", "max_request": "4KiB", "max_results": "100KiB"}
    with Server(tmp_path, certificates, **limits) as server:
        admin = server.client("admin")
        assert admin.post(NEW, "#" * 1025).status == 413
        assert admin.post(NEW, "#" * 1024).status == 200
        job = admin.claim()
        for path, name in [(NEW, "max_output_source"), ("/run/grade/", "max_request"),
                           (results_path(job), "max_results")]:
            unsent = server.client("admin").begin(path, {**MULTIPART, "Content-Length": str(2 ** 40)}).reply()
            for reply in (unsent, admin.post(path, multipart({"files.zip": "x" * 200000}), MULTIPART)):
                assert reply.status == 413 and name in reply.reason
        assert admin.post("/run/grade/", iter([b" " * 1000] * 5)).status == 413
        # Python 3.13 leaves a failed write's error with its thread, and blames it on that thread's next connection.
        with ThreadPoolExecutor(1) as aside, pytest.raises(NETWORK_ERRORS):
            aside.submit(server.client("admin").post, "/run/grade/", (b" " * 65536 for _ in range(4096))).result()
        assert admin.finish(job, {"details.json": AC, "files.zip": "x" * 99000}).status == 200
        assert (server.status()["runs"], len(server.attempts())) == (1, 1)


def test_large_results_arrive_whole(server):
    admin = server.client("admin")
    admin.submit(1)
    zipped = os.urandom(3 << 20)
    assert admin.finish(admin.claim(), {"files.zip": zipped, "details.json": AC}).status == 200
    assert admin.resource(1, "files.zip").body == zipped


def half_shaken(server):
    """A connection that sends its ClientHello and no more."""
    hello = ssl.MemoryBIO()
    with pytest.raises(ssl.SSLWantReadError):
        ssl.create_default_context().wrap_bio(ssl.MemoryBIO(), hello, server_hostname="localhost").do_handshake()
    link = socket.create_connection(("127.0.0.1", server.port), timeout=60)
    link.sendall(hello.read())
    return link


def test_silent_connections_time_out_but_waiting_ones_do_not(tmp_path, certificates):
    with Server(tmp_path, certificates, idle_timeout="2s", upload_deadline="2s") as server:
        waiting = server.client("runner-2").send("GET", "/run/request/", headers={"Gradefs-Languages": "c"})
        for run in (1, 2):
            server.client("frontend").submit(run)
        tied, uploading, headless = (server.client("runner-1") for _ in range(3))
        job = tied.claim({"Gradefs-Languages": "py3"})
        uploading.begin_upload(uploading.claim()).chunk(part(".keepalive", ""))
        headless.link.connect()
        headless.link.send(b"GET /metrics HTT")
        bodiless = server.client("frontend").begin(NEW, {"Content-Length": "10"})
        with socket.create_connection(("127.0.0.1", server.port), timeout=60) as mute, half_shaken(server) as shy:
            assert all(map(is_closed, [mute, shy, headless.link.sock, bodiless.link.sock, uploading.link.sock]))

        assert "stalled" in eventually(server.attempts)[0]["reason"]
        assert tied.finish(job).status == 200
        server.client("frontend").submit(3, language="c")
        assert waiting.reply().json["name"] == "omegaup-3"


def test_one_peer_cannot_take_every_connection(tmp_path, certificates):
    with Server(tmp_path, certificates, max_connections=4, max_readers=2) as server:
        other = server.client("admin")
        other.link.source_address = ("127.0.0.2", 0)
        polls = [server.client("runner-1").send("GET", "/run/request/") for _ in range(2)]
        eventually(lambda: other.get("/grader/status/").json["queue"]["runner_queue_length"] == len(polls))
        assert "max_readers" in server.client("runner-1").get("/run/request/").reason
        assert server.client("frontend").get("/metrics").status == 200
        refused = server.client("frontend").get("/metrics")
        assert refused.status == 503 and "max_connections" in refused.reason

        crowd = [socket.create_connection(("127.0.0.1", server.port), timeout=30) for _ in range(40)]
        assert is_closed(crowd[-1])
        assert other.submit(1).status == 200
        for link in crowd + polls:
            link.close()
        eventually(lambda: is_served(server))


def is_served(server):
    try:
        return server.client("frontend").get("/metrics").status == 200
    except NETWORK_ERRORS:
        return False


def activity(pid):
    """How many threads a process has, and the nanoseconds that they have run."""
    tasks = list(Path(f"/proc/{pid}/task").iterdir())
    return len(tasks), sum(int((task / "schedstat").read_text().split()[0]) for task in tasks)


def test_500_parked_polls_use_no_cpu_and_no_thread(server):
    resource.setrlimit(resource.RLIMIT_NOFILE, [resource.getrlimit(resource.RLIMIT_NOFILE)[1]] * 2)
    context = server.certificates.context("runner-1")
    threads, _ = activity(server.process.pid)
    polls = [Client(server.port, context).send("GET", "/run/request/") for _ in range(500)]
    server.clients += polls
    server.await_polls(500)

    def rests():
        before = activity(server.process.pid)
        time.sleep(1)
        return activity(server.process.pid) == before

    with half_shaken(server):
        eventually(rests)
    assert activity(server.process.pid)[0] <= threads
    server.client("frontend").submit(1)
    server.await_polls(499)
    server.stop()
    assert Counter(poll.reply().status for poll in polls) == {200: 1, 503: 499}


def test_5000_runs_from_8_submitters_get_one_verdict_each(server):
    sent = threading.Event()

    def submit(first, site):
        return [run for run in range(first, 5001, 8) if site.submit(run, f"# {run}").status == 200]

    def grade(runner):
        while True:
            was_sent = sent.is_set()
            reply = runner.get("/run/request/?wait=100ms")
            if reply.status == 200:
                assert runner.finish(reply.json).status == 200
            elif was_sent:
                return

    with ThreadPoolExecutor(16) as pool:
        graders = [pool.submit(grade, server.client(f"runner-{1 + i % 2}")) for i in range(8)]
        try:
            accepted = sum(pool.map(submit, range(1, 9), [server.client("frontend") for _ in range(8)]), [])
        finally:
            sent.set()
        for grader in graders:
            grader.result()
    assert len(accepted) == server.status()["verdicts"]["AC"] == 5000
    assert Counter((line["name"], line["status"]) for line in server.attempts()) == {
        (f"omegaup-{run}", "ok"): 1 for run in accepted}


def test_json_with_too_many_values_is_refused_on_every_route(server):
    for path in ("/run/grade/", "/broadcast/", "/ephemeral/run/new/"):
        reply = server.client("admin").post(path, {"x": [0] * 1_000_000}, {"Content-Type": "application/json"})
        assert reply.status == 400 and "JSON values" in reply.reason
