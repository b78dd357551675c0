"""What is particular to `gradefs mount --url`. The mount's other tests run on it too; see doors.py."""
import contextlib
import errno
import fcntl
import os
import signal
import subprocess

import pytest

from doors import RemoteMount
from grader import need_fuse
from harness import GRADEFS, SUM_PY, eventually, gradefs, write_tree
from https import Certificates, Machine, Server, server_fixture  # noqa: F401
from queueing import GONE, refused, running


def answers(mount):
    try:
        return mount.read("README")
    except OSError as error:
        assert error.errno == errno.EHOSTUNREACH


def blocked_runner(far):
    (far / "runners/r1").mkdir()
    return running("cat", far / "runners/r1/next", stderr=subprocess.PIPE, env={**os.environ, "LC_ALL": "C"})


@pytest.mark.parametrize("end", [Server.stop, Server.kill])
def test_calls_fail_while_the_grader_is_down_and_work_when_it_is_back(server, end):
    with RemoteMount(server, "admin") as far, blocked_runner(far) as reader:
        server.await_polls(1)
        (far / "queue/tmp/kept").write_text(SUM_PY)
        with (far / "queue/new/sum.open.py").open("w") as drop:
            end(server)
            assert b"No route to host" in reader.communicate(timeout=60)[1]
            for call in (far.status, lambda: far.list("runs"), lambda: far.submit("sum.py", SUM_PY),
                         lambda: (far / "queue/tmp/kept").rename(far / "queue/new/sum.py")):
                with refused(errno.EHOSTUNREACH):
                    call()
            server.start()
            drop.write(SUM_PY)
        (far / "queue/tmp/kept").rename(far / "queue/new/sum.py")
        assert sorted(line["name"] for line in far.ledger("submitted")) == ["sum.open.py", "sum.py"]
        assert server.url in far.log.read_text().split("warning: ")[1]


def test_calls_fail_while_the_grader_is_silent_and_a_lock_outlasts_that(server):
    with RemoteMount(server, "admin", idle_timeout="15s") as far:
        far.submit("sum.py", SUM_PY)
        claim = far.claim()
        with (claim / "lease").open() as lease:
            fcntl.flock(lease, fcntl.LOCK_EX)
            server.process.send_signal(signal.SIGSTOP)
            try:
                assert not answers(far) and not answers(far)
            finally:
                server.process.send_signal(signal.SIGCONT)
            eventually(lambda: answers(far))
            far.finish(claim)
        assert [line["status"] for line in far.ledger("attempt")] == ["ok"]


def test_death_of_the_mount_requeues_its_claim_and_refuses_its_open_drop(server):
    admin = server.client("admin")
    with RemoteMount(server, "admin") as far:
        far.submit("sum.py", SUM_PY)
        script = 'exec 3< "$0/lease" 4> "$1" && flock 3 && printf "print(" >&4 && echo held && exec sleep 600'
        with running("sh", "-c", script, far.claim(), far / "queue/new/sum.py", stdout=subprocess.PIPE) as user:
            assert user.stdout.readline() == b"held\n"
            far.kill()
            assert eventually(lambda: admin.get("/fs/queue/high").json)[0]["name"] == "1.2"
            assert b"cut short" in admin.get("/fs/wait/sum.py").body and server.status()["runs"] == 1


def test_cut_link_fails_calls_and_requeues_the_claim_and_the_mount_works_when_it_is_back(tmp_path):
    with contextlib.ExitStack() as stack:
        hub, spoke = (stack.enter_context(contextlib.closing(Machine())) for _ in range(2))
        hub.ip("link add switch up type bridge")
        hub.ip("address add 192.0.2.1/24 dev switch")
        spoke.plug_into(hub, 2)
        server = Server(tmp_path, Certificates(tmp_path / "certs", "192.0.2.1"), "192.0.2.1:0", idle_timeout="3s")
        stack.callback(server.close)
        far = RemoteMount(server.start(hub.prefix), "admin", idle_timeout="15s")
        stack.callback(far.close)
        far.start(spoke.prefix).submit("sum.py", SUM_PY)
        late = far.claim()
        with (late / "lease").open() as lease:
            fcntl.flock(lease, fcntl.LOCK_EX)
            hub.ip("link set port2 nomaster")
            assert not answers(far)
            eventually(server.attempts, timeout=120)
            hub.ip("link set port2 master switch")
            eventually(lambda: answers(far), timeout=120)
            with refused(*GONE):
                far.finish(late)
        far.finish(far.claim())
        assert [line["status"] for line in far.ledger("attempt")] == ["failed", "ok"]


def test_result_that_was_closed_arrives_before_the_lock_is_let_go(server):
    with RemoteMount(server, "admin") as far:
        for number in range(10):
            far.submit(f"sum.{number}.py", SUM_PY)
            claim = far.claim()
            with (claim / "lease").open() as lease:
                fcntl.flock(lease, fcntl.LOCK_EX)
                (claim / "result.json").write_text('{"verdict":"AC","score":1}' + " " * 500_000)
        assert [line["status"] for line in far.ledger("attempt")] == ["ok"] * 10


def test_commands_work_on_mounts_with_the_rights_of_their_certificates(server, tmp_path):
    source = write_tree(tmp_path, {"sum.py": SUM_PY}) / "sum.py"
    with RemoteMount(server, "submitter") as ana, RemoteMount(server, "runner") as worker:
        assert sorted(ana.list("")) == [
            "README", "accounts", "contests", "problems", "queue", "results", "runs", "verdicts", "wait"]
        with refused(errno.EACCES):
            ana.read("ledger")
        assert "--name" in gradefs("runner", "--mount", worker.mount, "--name", "other", status=3).stderr
        with running(GRADEFS, "runner", "--mount", worker.mount, "--name", "runner", "--slots", 1) as runner:
            assert gradefs("submit", ana.mount, source, "--wait").stdout.startswith("sum.py: AC 1 ")
            runner.terminate()
            assert runner.wait(timeout=60) == 0
    with RemoteMount(server, "admin") as far:
        assert "sum.py" in gradefs("top", far.mount).stdout
    assert "sum.py" in gradefs("top", "--url", server.url, "--certs", server.certificates.of("admin")).stdout


def test_revoked_certificate_ends_a_mounts_rights(server):
    with RemoteMount(server, "submitter-expelled") as far:
        far.submit("sum.py", SUM_PY)
        gradefs("certs", "revoke", server.certificates.folder, "submitter-expelled")
        for call in (lambda: far.read("runs/1/source"), lambda: far.submit("sum.py", "pass")):
            with refused(errno.EACCES):
                call()
        assert "revoked" in gradefs("submit", far.mount, __file__, status=None).stderr


def test_mount_in_the_background_can_be_unmounted_while_the_grader_is_down(server, tmp_path):
    need_fuse()
    command = ["mount", tmp_path / "far", "--url", server.url, "--certs", server.certificates.of("admin")]
    try:
        gradefs(*command)
        server.kill()
        gradefs("unmount", tmp_path / "far")
        assert os.listdir(tmp_path / "far") == []
        assert "Cannot reach" in gradefs(*command, status=4).stderr
    finally:
        subprocess.run(["fusermount3", "-uzq", tmp_path / "far"], check=False, timeout=30)


def test_mount_that_cannot_work_says_why(server, tmp_path):
    own = ["--url", server.url, "--certs", server.certificates.of("admin")]
    for options, status, reason in [
        (own[:2], 2, "needs --certs"), ([*own, "--runners=2"], 2, "--runners does not go"),
        ([*own, "--allow-other"], 2, "their own"), ([*own, f"--set=cache={tmp_path}/far/cache"], 2, "would hide"),
        ([*own[:3], server.certificates.of("none")], 3, "no role"),
        ([*own[:3], Certificates(tmp_path / "foreign").of("admin")], 3, "not trusted"),
    ]:
        assert reason in gradefs("mount", tmp_path / "far", *options, status=status).stderr
    assert not (tmp_path / "far").exists()
