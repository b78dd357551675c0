#!/usr/bin/python3
"""Records what a release of gradefs leaves on disk, for test_released.py. All the people in it are made up.

    GRADEFS_BUILD=BUILD-OF-THE-RELEASE tests/e2e/released/make.py tests/e2e/released/COMMIT.tar.gz

It needs faketime. Run it once for a release, and never again: the archive stands for what users have stored. It holds

    state/         a state folder whose grader was killed, so that its last commits are still in the -wal file
    shown.json     what each path of the tree showed then: to the admin, and to the submitter ana
    graded.json    the verdict and score that the release gave each run, once it had graded those that were waiting
    batch/         a batch folder, committed once and then stopped half way through another run
    batch.json     what the release printed for it, and the total after it had resumed
    certs/         an authority that nothing else trusts, with its keys. The certificates last until 2044.
"""
import base64
import json
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path
from urllib.parse import quote

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from batches import guess, make_work  # noqa: E402
from harness import GRADEFS, PROBLEMS, SUM_C, SUM_PY, WRONG_PY, gradefs, write_tree  # noqa: E402
from https import Certificates, Server  # noqa: E402

DOUBLE = "print(2 * int(input()))\n"
ICPC = {"data/sample/1.in": "1\n", "data/sample/1.ans": "2\n", "data/secret/1.in": "21\n", "data/secret/1.ans": "42\n"}
TIMED = "limits:\n  time_limit: 5\n"
PACKAGES = {
    "even": {**ICPC, "problem.yaml": TIMED + "validation: custom\n",
             "output_validators/even.py": "import sys\nsys.exit(43 if int(input()) % 2 else 42)\n"},
    "talk": {**ICPC, "problem.yaml": TIMED + "validation: custom interactive\n",
             "output_validators/talk.py": "import sys\nn = int(open(sys.argv[1]).read())\nprint(n, flush=True)\n"
                                          "sys.exit(42 if int(input()) == 2 * n else 43)\n"},
    "double": {**ICPC, "problem.yaml": TIMED},
    "plain": {"1.in": "1\n", "1.out": "2\n", "2.in": "21\n", "2.out": "41\n"},
}
HALVES = (PROBLEMS / "factors/tests/halves.py").read_text()


def request(**members):
    return json.dumps({"problem": "sum", "language": "py3", "source": SUM_PY, **members})


FINAL = [("admin", "sum.c", SUM_C), ("admin", "sum.María.py", WRONG_PY), ("admin", "sum.broken.c", "int main( {\n"),
         ("admin", "exam.json", request(user="eva", contest="exam", max_score=30, score_mode="all_or_nothing")),
         ("ana", "sum.py", "import sys\nsys.exit(input())\n"), ("ana", "sum.py", SUM_PY), ("ben", "sum.py", "print(3)"),
         ("ana", "factors.py", HALVES), ("ben", "even.py", "print(4)"), ("ben", "talk.py", DOUBLE),
         ("ana", "plain.py", DOUBLE)]
WAITING = [("ana", "factors.late.py", HALVES), ("ana", "even.py", "print(6)"), ("ben", "even.odd.py", "print(3)"),
           ("ana", "talk.py", DOUBLE), ("ben", "double.py", DOUBLE), ("ben", "sum.py", SUM_PY),
           ("admin", "low.json", request(priority="low", max_score=7.5))]


def text_of(data):
    try:
        return data.decode()
    except UnicodeDecodeError:
        return {"base64": base64.b64encode(data).decode()}


def put(server, who, name, source, status=200):
    reply = server.client(who).send("PUT", f"/fs/queue/new/{quote(name)}", source).reply()
    assert reply.status == status, reply


def await_all(server):
    for folder, _, names in os.walk(server / "wait"):
        for name in names:
            Path(folder, name).read_text()


def grade_and_rejudge(server, folder):
    for who, name, source in FINAL:
        put(server, who, name, source)
        await_all(server)
    assert server.client("frontend").submit(7, guid="0123456789abcdef" * 2).status == 200
    put(server, "admin", "none.py", "pass", 400)
    put(server, "ben", "sum.docx", "pass", 400)
    mended = write_tree(folder / "mended", {**PACKAGES["plain"], "2.out": "42\n"})
    shutil.copyfile(shutil.make_archive(folder / "plain", "zip", mended), server / "problems/plain.zip")
    assert server.wait("plain.zip").startswith("INSTALLED")
    (server / "queue/rejudge").write_text("problem=plain\n")
    await_all(server)


def record_tree(server):
    files = [server / "scores.csv", server / "ledger"]
    for top in ("runs", "verdicts", "results", "problems", "queue/rejected"):
        files += [Path(folder, name) for folder, _, names in os.walk(server / top) for name in names]
    admin = {str(path.relative_to(server.mount)): text_of(path.read_bytes()) for path in sorted(files)}
    ana = server.client("ana")
    own = [path.replace("/ana/", "/") for path in admin if "/ana/" in path or path.startswith("runs/")]
    return {"admin": admin, "ana": {path: text_of(reply.body) for path in own
                                    if (reply := ana.get(f"/fs/{path}")).status == 200}}


def make_state(folder, out, certificates):
    for name, files in PACKAGES.items():
        write_tree(folder / "problems" / name, files)
    for name in ("sum", "factors"):
        shutil.copytree(PROBLEMS / name, folder / "problems" / name)
    with Server(folder, certificates, mount=True, runners=1, problems=folder / "problems") as server:
        grade_and_rejudge(server, folder)
    with Server(folder, certificates, mount=True, problems=None) as server:
        for who, name, source in WAITING:
            put(server, who, name, source)
        (server / "queue/rejudge").write_text("2\n")
        (out / "shown.json").write_text(json.dumps(record_tree(server), indent=1))
        server.kill()
    shutil.copytree(server.state, out / "state")
    with Server(folder, certificates, mount=True, runners=1, problems=None) as server:
        await_all(server)
        graded = {run: server.read(f"runs/{run}/verdict").split()[:3] for run in server.list("runs")}
    (out / "graded.json").write_text(json.dumps(graded))


def make_batch(folder, out):
    shards = {"a": [guess("ana", max_score=10), guess("ben", 41), {"id": "ben", "amount": 0.5, "note": "bonus"}]}
    work = make_work(out / "batch", shards)
    gradefs("batch", "run", work, "--run-id=monday")
    gradefs("batch", "commit", work, "--run-id=monday")
    make_work(work, {"b": [guess("eva", max_score=2.5)], "c": [guess("ian")]})
    gradefs("batch", "run", work, "--run-id=tuesday", "--resume", "--crash-shard=c", status=9)
    printed = {command: gradefs("batch", command, work).stdout for command in ("scan", "ledger", "export")}
    resumed = shutil.copytree(work, folder / "resumed")
    gradefs("batch", "run", resumed, "--run-id=tuesday", "--resume")
    (out / "batch.json").write_text(json.dumps({**printed, "total": (resumed / "out/total.json").read_text()}))


def certs(*arguments):
    """They are dated in the past, so that they are valid on a machine whose clock is behind this one's."""
    subprocess.run(["faketime", "2025-01-01", GRADEFS, "certs", *arguments], check=True, capture_output=True)


def make_certificates(folder):
    certs("init", folder, "localhost", "127.0.0.1", "--days=7300")
    for name, role in (("admin", "admin"), ("frontend", "frontend"), ("runner", "runner"), ("ana", "submitter"),
                       ("ben", "submitter"), ("gone", "admin")):
        certs("issue", folder, name, "--role", role, "--days=7300")
    certs("revoke", folder, "gone")
    return Certificates.existing(folder)


def without_owner(member):
    member.uid = member.gid = 0
    member.uname = member.gname = ""
    return member


def main(archive):
    with tempfile.TemporaryDirectory() as scratch:
        folder, out = Path(scratch), Path(scratch, "out")
        out.mkdir()
        for kind in ("STATE", "CACHE", "CONFIG"):
            os.environ[f"XDG_{kind}_HOME"] = str(folder / f"home-{kind}")
        make_state(folder, out, make_certificates(out / "certs"))
        make_batch(folder, out)
        for path in out.rglob("*"):
            assert not path.is_file() or scratch.encode() not in path.read_bytes(), f"{path} names this machine's path"
        with tarfile.open(archive, "w:gz") as packed:
            packed.add(out, ".", filter=without_owner)


if __name__ == "__main__":
    main(sys.argv[1])
