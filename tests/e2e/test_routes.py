"""omegaUp's routes, as its frontend and its runner use them."""
import base64
import email
import gzip
import hashlib
import io
import json
import random
import tarfile

import pytest

from grader import AC, WA
from harness import SUM_PY, eventually
from https import BOUNDARY, CLOSING, MULTIPART, NETWORK_ERRORS, Client, Server, multipart, part, results_path
from https import certificates_fixture, server_fixture  # noqa: F401

GUID = "0123456789abcdef" * 2
JSON = {"Content-Type": "application/json"}
INLINE = {"language": "py3", "source": SUM_PY,
          "input": {"cases": {"a": {"in": "1 2", "out": "3", "weight": 2}, "b": {"in": "2 2", "out": "5"}}}}


@pytest.fixture(name="site")
def site_fixture(server):
    return server.client("frontend")


@pytest.fixture(name="runner")
def runner_fixture(server):
    return server.client("runner-1")


def test_a_run_goes_from_the_frontend_to_a_runner_and_back(server, site, runner):
    source = "print('ñ')\n".encode() + b"# \xf1"
    reply = site.submit(7000, source, guid=GUID, max_score="12.5", user="Ana & Co")
    assert (reply.status, reply.body, reply.headers["Gradefs-Run"]) == (200, b"", "1")
    assert site.get(f"/submission/source/{GUID}/").body == source
    missing = site.resource(7000)
    assert (missing.status, missing.body) == (404, b"")

    job = runner.claim()
    assert job == {"attempt_id": job["attempt_id"], "input_hash": job["input_hash"], "language": "py3", "debug": False,
                   "source": "print('ñ')\n# \ufffd", "problem": "sum", "max_score": 12.5}
    [running] = site.get("/grader/status").json["queue"]["running"]
    assert (running["name"], running["id"]) == ("runner-1", 7000)
    runner.begin_upload(job).chunk(part(".keepalive", ""))
    runner.chunk(multipart({"files.zip": b"PK\x00\xff", "details.json": AC, "logs.txt": "graded\n"})).chunk(b"")
    assert runner.reply().status == 200

    assert site.resource(7000).json["contest_score"] == 12.5
    assert site.resource(7000, "files.zip").body == b"PK\x00\xff"
    assert gzip.decompress(site.resource(7000, "logs.txt.gz").body) == b"graded\n"
    assert site.resource(1).status == site.resource(7000, "other").status == runner.finish(job).status == 404
    assert b"quark_grader_runs_total 1" in site.get("/metrics").body
    assert [(line["name"], line["user"]) for line in server.ledger_file() if line["event"] == "submitted"] == [
        ("omegaup-7000", "Ana & Co")]


def test_reply_to_a_result_carries_the_next_claim_if_asked(server, site, runner):
    def finish(job, **headers):
        return runner.finish(job, query="?next", headers=headers)

    for run_id in (1, 2, 3):
        site.submit(run_id, f"print({run_id})")
    first = runner.claim()
    second = finish(first).json
    assert second["source"] == "print(2)" and site.details(1)["verdict"] == "AC"
    assert finish(first).status == 404 and server.status()["queue"]["run_queue_length"] == 1
    assert finish(second, **{"Gradefs-Languages": "c11-gcc"}).status == 204
    assert finish(runner.claim(), **{"Gradefs-Languages": "not a language!"}).status == 204
    assert [site.details(run_id)["verdict"] for run_id in (2, 3)] == ["AC", "AC"]


def test_claim_that_came_with_a_reply_is_requeued_when_its_connection_closes(server, site, runner):
    for run_id in (1, 2):
        site.submit(run_id, f"print({run_id})")
    headers = {"Gradefs-Languages": "py3"}
    assert runner.finish(runner.claim(headers), query="?next", headers=headers).status == 200
    runner.close()
    eventually(lambda: len(server.attempts()) == 2)
    assert server.client("runner-2").claim()["source"] == "print(2)"


def test_a_repeated_request_is_the_same_run(server, site, runner):
    assert site.submit(7).status == site.submit("007").status == 200
    runner.finish(runner.claim())
    server.stop()
    server.start()
    site = server.client("frontend")
    assert site.submit(7).headers["Gradefs-Run"] == "1"
    assert site.submit(7, "print(0)").status == 409
    status = server.status()
    assert (status["runs"], status["queue"]["run_queue_length"], status["verdicts"]["AC"]) == (1, 0, 1)


def test_a_rejudge_speaks_the_callers_ids(server, site, runner):
    site.submit(50)
    runner.finish(runner.claim())
    assert site.post("/run/grade/", {"run_ids": [50, 1]}).status == 404
    assert server.status()["queue"]["run_queue_length"] == 0
    assert site.post("/run/grade/", {"run_ids": [50], "rejudge": True, "debug": False}).json == {"status": "ok"}
    assert server.status()["queue"]["levels"]["low"] == 1
    runner.finish(runner.claim(), {"details.json": WA})
    assert site.resource(50).json["verdict"] == "WA"


def test_the_input_is_a_checksummed_archive(site, runner):
    site.submit(1)
    version = runner.claim()["input_hash"]
    reply = runner.get(f"/input/sum/{version}/")
    assert reply.headers["Content-SHA1"] == hashlib.sha1(reply.body).hexdigest()
    with tarfile.open(fileobj=io.BytesIO(reply.body), mode="r:gz") as archive:
        assert {"settings.json", "cases/small.in", "cases/small.out"} <= set(archive.getnames())
        assert int(reply.headers["X-Content-Uncompressed-Size"]) == sum(member.size for member in archive)
    assert runner.get(f"/input/{version}").body == reply.body
    assert runner.get("/input/sum/tmp/").status == 404


def test_every_listener_serves(tmp_path, certificates):
    with Server(tmp_path, certificates, listen="127.0.0.1:0,localhost:0") as server:
        first, second = (int(address.removeprefix("127.0.0.1:")) for address in server.status()["listen"])
        runner = Client(first, certificates.context("runner-1")).send("GET", "/run/request/")
        assert Client(second, certificates.context("frontend")).submit(1).status == runner.reply().status == 200


def test_a_poll_whose_client_left_takes_nothing(server, site, runner):
    server.client("runner-2").send("GET", "/run/request/")
    server.await_polls(1)
    server.clients[-1].close()
    site.submit(1)
    assert runner.finish(runner.claim()).status == 200
    assert [line["runner"] for line in server.attempts()] == ["runner-1"]
    server.await_polls(0)


def test_a_dropped_upload_requeues_at_once(server, site, runner):
    site.submit(1)
    first = runner.claim()
    runner.begin_upload(first).close()
    second = runner.claim()
    runner.begin(results_path(second), {**MULTIPART, "Content-Length": "500"}).close()
    third = runner.claim()
    assert runner.finish(first).status == runner.finish(second).status == 404
    assert runner.finish(third).status == 200
    assert [line["status"] for line in server.attempts()] == ["failed", "failed", "ok"]


def test_an_upload_without_details_is_a_reported_failure(site, runner):
    site.submit(1)
    for _ in range(2):
        assert runner.finish(runner.claim(), {"logs.txt": "nothing"}).status == 200
    assert site.resource(1).json["verdict"] == "JE"


def test_omegaups_runner_gets_no_language_that_it_lacks(site, runner):
    site.submit(1, language="pypy3")
    site.submit(2, language="kt")
    assert runner.claim()["language"] == "kt"


def test_a_tied_claim_resumes_from_its_checkpoints(server, site, runner):
    ours = {"Gradefs-Languages": "py3"}
    site.submit(1, language="c")
    site.submit(2, b"\xff\x00")
    job = runner.claim(ours)
    assert (job["name"], base64.b64decode(job["source_base64"])) == ("omegaup-2", b"\xff\x00")
    progress = f"/run/{job['attempt_id']}/progress/"
    assert runner.post(progress, {"small": {"name": "small", "verdict": "AC", "score": 1}}).status == 200
    for bad in ({"other": {"name": "other", "verdict": "AC", "score": 1}}, {"big": 1}, "["):
        assert runner.post(progress, bad).status == 400
    runner.close()
    assert list(server.client("runner-2").claim(ours)["parts"]) == ["small"]
    assert "connection was lost" in server.attempts()[0]["reason"]


def test_parts_survive_any_chunking(site, runner):
    """In small chunks, the library's parser begins a part with a call that looks like an empty part of that name."""
    choices = random.Random(5)
    zipped = choices.randbytes(300) + f"\r\n--{BOUNDARY[:-1]}\r\n--".encode()
    body = part("logs.txt", "stale") + part("logs.txt", "") + multipart({"files.zip": zipped, "details.json": AC})
    for run, size in enumerate([1, 2, 3, 7, 64, len(body)], 1):
        site.submit(run)
        pieces = (body[at:at + size] for at in range(0, len(body), size))
        assert runner.post(results_path(runner.claim()), pieces, MULTIPART).status == 200
        assert site.resource(run).json["verdict"] == "AC"
        assert site.resource(run, "files.zip").body == zipped
        assert site.resource(run, "logs.txt.gz").status == 404


def test_parts_without_a_usable_name_are_ignored(site, runner):
    nameless = f"--{BOUNDARY}\r\nContent-Type: text/plain\r\n\r\n{WA}\r\n".encode()
    field = f'--{BOUNDARY}\r\nContent-Disposition: form-data; name="details.json"\r\n\r\n{WA}\r\n'.encode()
    for run, odd in enumerate([nameless, field, part('details.json\\"b.c', WA), part("../details.json", WA)], 1):
        site.submit(run)
        body = odd + part("details.json", AC) + odd + CLOSING
        assert runner.post(results_path(runner.claim()), body, MULTIPART).status == 200
        assert site.resource(run).json["verdict"] == "AC"


def test_a_bad_upload_changes_nothing_unless_it_was_streamed(server, site, runner):
    site.submit(1)
    job = runner.claim()
    whole = multipart({"details.json": AC})
    for body, headers in [(whole.removesuffix(CLOSING), MULTIPART), (whole[:-5], MULTIPART), (whole[:40], MULTIPART),
                          (b"", MULTIPART), (AC, MULTIPART), (AC, JSON),
                          (whole, {"Content-Type": "multipart/form-data"}),
                          (multipart({"details.json": "{"}), MULTIPART),
                          (multipart({"details.json": '{"verdict":"XX","score":1}'}), MULTIPART),
                          (multipart({"details.json": '{"verdict":"AC","score":7}'}), MULTIPART)]:
        reply = runner.post(results_path(job), body, headers)
        assert reply.status == 400 and reply.reason, body
    assert not server.attempts()

    assert runner.post(results_path(job), iter([whole.removesuffix(CLOSING)]), MULTIPART).status == 400
    assert runner.finish(runner.claim()).status == 200
    assert [line["status"] for line in server.attempts()] == ["failed", "ok"]


def test_an_open_upload_is_cut_once_its_claim_is_over(server, site, runner):
    site.submit(1)
    job = runner.claim()
    stale = server.client("runner-1").begin_upload(job)
    runner.finish(job)
    with pytest.raises(NETWORK_ERRORS):
        eventually(lambda: not stale.chunk(part(".keepalive", "")))
    assert [line["status"] for line in server.attempts()] == ["ok"]


def test_bad_requests_get_a_reason_and_change_nothing(server):
    admin = server.client("admin")
    new = "/run/new/1/?problem=sum&language=py3"
    before = server.ledger_file()
    for method, path, body, status, words in [
        ("GET", new, None, 405, "takes POST"),
        ("POST", "/run/new/", "x", 404, "no route"),
        ("POST", "/run/new/x/?problem=sum&language=py3", "x", 400, "whole number"),
        ("POST", f"/run/new/{2 ** 63}/?problem=sum&language=py3", "x", 400, "whole number"),
        ("POST", "/run/new/1/", "x", 400, "?problem="),
        ("POST", "/run/new/1/?problem=sun&language=py3", "x", 400, "sun"),
        ("POST", "/run/new/1/?problem=sum&language=cobol", "x", 400, "py3"),
        ("POST", f"{new}&max_score=many", "x", 400, "max_score"),
        ("POST", f"{new}&guid=7", "x", 400, "guid"),
        ("POST", f"{new}&user=%00", "x", 400, "%00"),
        ("POST", new, "", 400, "empty"),
        ("POST", "/run/grade/", "{", 400, "line 1"),
        ("POST", "/run/grade/", "[" * 100000, 400, "request"),
        ("POST", "/run/grade/", {"run_ids": [1.0]}, 400, "whole numbers"),
        ("POST", "/broadcast/", "", 400, "request"),
        ("POST", "/run/resource/", {"run_id": "1", "filename": "a"}, 400, "run_id"),
        *[("POST", "/run/resource/", {"run_id": 1, "filename": name}, 400, "plain name")
          for name in ("", ".x", "../ledger.jsonl", "a/b", "details.json\0", None)],
        ("GET", "/submission/source/ABC/", None, 400, "hex"),
        *[("GET", path, None, 400, "path") for path in ("/input/../metrics", "/input/%2e%2e/x", "/input/a%2Fb",
                                                        "//metrics", "/metrics%00", "/metrics%", "/input/.",
                                                        "metrics")],
        ("GET", "/run/request/?wait=soon", None, 400, "30s"),
        ("POST", "/run/x/results/", "", 404, "attempt"),
        ("GET", "/debug/vars", None, 404, "no route"),
        ("GET", "/%ff%0a", None, 404, "no route"),
    ]:
        reply = admin.send(method, path, body).reply()
        assert reply.status == status and words in reply.reason, (path, reply)
    assert admin.get(new).headers["Allow"] == "POST"
    assert server.ledger_file() == before


def parts_of(reply):
    message = email.message_from_bytes(f"Content-Type: {reply.headers['Content-Type']}\r\n\r\n".encode() + reply.body)
    assert not message.defects
    return [(each.get_param("name", header="Content-Disposition"), each.get_payload(decode=True))
            for each in message.get_payload()]


def test_an_ephemeral_run_streams_its_progress_and_its_files(server, site, runner):
    response = site.send("POST", "/ephemeral/run/new/", INLINE, JSON).link.getresponse()
    assert response.headers["X-Accel-Buffering"] == "no"
    early = b""
    while b"queueing" not in early:
        early += response.read1()
    job = runner.claim()
    assert (job["problem"], job["max_score"]) == ("", 3)
    assert runner.get(f"/input/{job['input_hash']}/").status == 200
    while b"running" not in early:
        early += response.read1()
    runner.finish(job, {"details.json": AC, "logs.txt": "log", "files.zip": "zip"})
    response.body = early + response.read()

    parts = parts_of(response)
    assert parts[:3] == [("status", b"waiting"), ("status", b"queueing"), ("status", b"running")]
    assert [name for name, _ in parts[3:]] == ["logs.txt.gz", "files.zip", "details.json"]
    assert (gzip.decompress(parts[3][1]), parts[4][1], json.loads(parts[5][1])["contest_score"]) == (b"log", b"zip", 3)
    folder = f"/ephemeral/run/{response.headers['X-OmegaUp-EphemeralToken']}"
    assert site.get(f"{folder}/details.json").body == parts[5][1]
    assert site.get(f"{folder}/logs.txt").headers["Content-Encoding"] == "gzip"
    assert json.loads(gzip.decompress(site.get(f"{folder}/request.json").body)) == INLINE
    assert site.get(f"{folder}/source").status == 404
    assert not server.attempts()


def test_an_ephemeral_run_outlives_its_client(site, runner):
    reply = site.send("POST", "/ephemeral/run/new/", INLINE, JSON).link.getresponse()
    token = reply.headers["X-OmegaUp-EphemeralToken"]
    site.close()
    runner.finish(runner.claim())
    assert site.get(f"/ephemeral/run/{token}/details.json").json["verdict"] == "AC"


def test_a_bad_ephemeral_request_is_refused(site):
    for body, headers in [({}, JSON), ("{", JSON), (INLINE, {"Content-Type": "text/plain"}),
                          ({"problem": "sum", "language": "py3", "source": "x"}, JSON)]:
        assert site.post("/ephemeral/run/new/", body, headers).status == 400
    for cases in [{}, {"a": {"in": "", "out": "", "weight": -1}}, {"../../x": {"in": "", "out": ""}}]:
        reply = site.post("/ephemeral/run/new/", {**INLINE, "input": {"cases": cases}}, JSON)
        [(name, details)] = parts_of(reply)
        assert (reply.status, name, json.loads(details)["verdict"]) == (200, "details.json", "CE")
        assert "X-OmegaUp-EphemeralToken" not in reply.headers
