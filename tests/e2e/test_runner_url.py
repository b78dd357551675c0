"""gradefs runner --url: grading across a connection, and what becomes of a run when either end or the link fails."""
import contextlib
import io
import json
import os
import signal
import time
import zipfile

import pytest

from harness import SUM_PY, WRONG_PY, eventually, gradefs, write_tree
from https import Certificates, Machine, Server
from https import certificates_fixture, server_fixture  # noqa: F401

CASES = 16
SLOW_PY = "import time\ntime.sleep(0.25)\n" + SUM_PY


@pytest.fixture(name="problems", scope="module")
def problems_fixture(tmp_path_factory):
    files = {}
    for case in range(CASES):
        files |= {f"sum/cases/n {case}+.in": f"{case} 1\n", f"sum/cases/n {case}+.out": f"{case + 1}\n"}
    return write_tree(tmp_path_factory.mktemp("problems"), files)


def await_checkpoint(status):
    def has_one():
        time.sleep(0.1)
        return any(claim["cases_done"] for claim in status()["queue"]["running"])

    eventually(has_one, timeout=120)


def assert_resumed_once(server, runners):
    lost, resumed = server.attempts()
    assert [lost["runner"], resumed["runner"]] == runners
    assert "connection was lost" in lost["reason"]
    assert lost["done"] and resumed["skipped"] == lost["done"]
    assert (resumed["verdict"], len(resumed["done"])) == ("AC", CASES - len(lost["done"]))


def test_a_remote_runner_grades_and_keeps_its_input(tmp_path, server):
    site = server.client("frontend")
    worker = server.worker("runner-1", f"--set=cache={tmp_path}/cache")
    site.submit(1, b"# coding: latin-1\nassert '\xf1' == chr(241)\n" + SUM_PY.encode(), max_score="1/3")
    site.submit(2, WRONG_PY)
    first = site.details(1)
    assert (first["verdict"], first["judged_by"], site.details(2)["verdict"]) == ("AC", "runner-1", "WA")
    assert zipfile.ZipFile(io.BytesIO(site.resource(2, "files.zip").body)).namelist()
    server.await_polls(1)
    worker.terminate()
    assert worker.wait(timeout=60) == 0

    [expected] = (tmp_path / "cache").glob("inputs/*/cases/small.out")
    expected.chmod(0o600)
    expected.write_text("damaged\n")
    server.worker("runner-1", f"--set=cache={tmp_path}/cache")
    site.submit(3)
    assert site.details(3)["verdict"] == "AC"
    assert "is damaged" in (tmp_path / "runner-1.log").read_text()


def test_artifacts_that_the_grader_has_no_room_for_are_left_out(tmp_path, certificates):
    with Server(tmp_path, certificates, max_results="8KiB") as server:
        server.worker()
        site = server.client("frontend")
        site.submit(1, "import os\nprint(os.urandom(4000).hex())")
        assert site.details(1)["verdict"] == "WA"
        assert site.resource(1, "files.zip").status == 404


def test_a_killed_runners_run_is_requeued_at_once_and_resumed(tmp_path, certificates, problems):
    with Server(tmp_path, certificates, problems=problems) as server:
        server.client("frontend").submit(1, SLOW_PY)
        doomed = server.worker("runner-1")
        await_checkpoint(server.status)
        doomed.kill()
        server.worker("runner-2")
        assert server.client("frontend").details(1)["score"] == 1
        assert_resumed_once(server, ["runner-1", "runner-2"])


def test_sigterm_finishes_the_run_and_takes_no_other(tmp_path, certificates, problems):
    with Server(tmp_path, certificates, problems=problems) as server:
        for run in (1, 2):
            server.client("frontend").submit(run, SLOW_PY)
        worker = server.worker()
        await_checkpoint(server.status)
        worker.send_signal(signal.SIGTERM)
        assert worker.wait(timeout=120) == 0
        assert [(line["name"], line["verdict"]) for line in server.attempts()] == [("omegaup-1", "AC")]
        assert server.status()["queue"]["run_queue_length"] == 1


def test_a_runner_outlasts_restarts_which_cost_no_attempt(tmp_path, certificates, problems):
    with Server(tmp_path, certificates, problems=problems, max_attempts=1) as server:
        server.stop()
        server.worker()
        eventually(lambda: "Cannot reach" in (tmp_path / "runner-1.log").read_text(), timeout=120)
        server.start()
        server.client("frontend").submit(1, SLOW_PY)
        await_checkpoint(server.status)
        server.stop()
        server.start()
        assert server.client("frontend").details(1)["verdict"] == "AC"


def test_a_runner_that_cannot_work_exits_with_the_reason(tmp_path, server):
    good = server.certificates.of("runner-1")
    for url, folder, words in [
        (server.url, server.certificates.of("frontend"), "role frontend"),
        (server.url, Certificates(tmp_path / "foreign").of("runner-1"), "not trusted"),
        (server.url, server.certificates.folder, "certs issue"),
        (server.url.replace("https", "http"), good, "https://"),
        (f"{server.url}/elsewhere", good, "no route"),
    ]:
        done = gradefs("runner", "--url", url, "--certs", folder, "--slots", "1", status=None,
                       env={**os.environ, "https_proxy": f"http://127.0.0.1:{server.port}"})
        assert done.returncode > 0 and words in done.stderr


def test_cutting_a_runners_link_loses_nothing_and_doubles_nothing(tmp_path, problems):
    certificates = Certificates(tmp_path / "certs", "192.0.2.1")
    with contextlib.ExitStack() as stack:
        hub, *spokes = (stack.enter_context(contextlib.closing(Machine())) for _ in range(3))
        hub.ip("link add switch up type bridge")
        hub.ip("address add 192.0.2.1/24 dev switch")
        for number, spoke in enumerate(spokes, 2):
            spoke.plug_into(hub, number)
        server = Server(tmp_path, certificates, listen="192.0.2.1:0", problems=problems, idle_timeout="3s")
        stack.callback(server.close)
        server.start(hub.prefix)
        site = certificates.of("frontend")

        def curl(path, *options):
            return hub.run("curl", "-qsSf", "--noproxy", "*", "--cacert", site / "ca.pem", "--cert", site / "cert.pem",
                           "--key", site / "key.pem", *options, server.url + path)

        curl("/run/new/1/?problem=sum&language=py3", "--data-binary", SLOW_PY)
        server.worker("runner-1", prefix=spokes[0].prefix)
        await_checkpoint(lambda: json.loads(curl("/grader/status/")))
        hub.ip("link set port2 nomaster")
        spare = server.worker("runner-2", prefix=spokes[1].prefix)
        eventually(lambda: len(server.attempts()) == 2, timeout=120)
        spare.terminate()
        spare.wait(timeout=60)

        hub.ip("link set port2 master switch")
        assert_resumed_once(server, ["runner-1", "runner-2"])
        curl("/run/new/2/?problem=sum&language=py3", "--data-binary", SUM_PY)
        eventually(lambda: len(server.attempts()) > 2, timeout=120)
        assert [(line["name"], line["runner"]) for line in server.attempts() if line["status"] == "ok"] == [
            ("omegaup-1", "runner-2"), ("omegaup-2", "runner-1")]
        assert json.loads(curl("/grader/status/"))["verdicts"]["AC"] == 2


def test_runner_goes_on_with_whichever_grader_answers(tmp_path, certificates):
    with Server(tmp_path / "spare", certificates) as spare, Server(tmp_path / "first", certificates) as first:
        spare.stop()
        # This one refuses the runner's certificate, which ends a runner that has no other.
        with Server(tmp_path / "stranger", Certificates(tmp_path / "other")) as stranger:
            first.worker("runner-1", "--url", f"{stranger.url}, {spare.url}")
            first.client("frontend").submit(1)
            assert first.client("frontend").details(1)["verdict"] == "AC"
            first.kill()
            spare.start()
            spare.client("frontend").submit(1, WRONG_PY)
            assert spare.client("frontend").details(1)["verdict"] == "WA"
        assert f"Taking runs from {spare.url}." in (first.folder / "runner-1.log").read_text()
