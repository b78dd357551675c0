#!/usr/bin/python3
"""What one client's heavy request costs everyone else, on a large store; and what stalled readers cost in memory.

The bystander is a process of its own. It repeats a cycle over mutual TLS: a durable submission, its claim and a durable
result. Each row gives its longest cycle during one heavy request, its median cycle on the idle grader, and the delay in
such idle cycles. The idle cycle leaves out the processor time of the bystander itself, so that Python's slowness does
not flatter the ratio. A second row gives the most processor time that the core's thread spent during any one cycle,
which a busy machine disturbs less. The first rows have no heavy request, and show the machine's own noise. Memory is
the growth of the daemon's resident size while readers have taken the first bytes of a file and no more. One JSON object
a row.
"""
import argparse
import contextlib
import http.client
import json
import multiprocessing
import os
import random
import resource
import socket
import statistics
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import Callable
from multiprocessing.connection import Connection
from pathlib import Path
from typing import NamedTuple

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))
from grader import AC  # noqa: E402
from harness import GRADEFS, write_tree  # noqa: E402
from https import Certificates, Client, Server  # noqa: E402

MIB = 1 << 20
UPLOAD = 16 * MIB
IDLE_CYCLES = 100


def report(row: str, ours: float, baseline: float | None, unit: str, ratio: float | None) -> None:
    print(json.dumps({"row": row, "ours": ours, "baseline": baseline, "unit": unit, "ratio": ratio}), flush=True)


def ask(client: Client, method: str, path: str, body: bytes | None = None) -> None:
    """Reads the whole reply, and keeps none of it."""
    response = client.send(method, path, body).link.getresponse()
    if response.status != 200:
        raise RuntimeError(f"{method} {path}: {response.read()!r}")
    while response.read(MIB):
        pass


def grade(runner: Client, language: str, files: dict[str, str | bytes]) -> None:
    reply = runner.finish(runner.claim({"Gradefs-Languages": language}), files)
    if reply.status != 200:
        raise RuntimeError(reply.body)


class Cycle(NamedTuple):
    """In milliseconds."""
    waited: float  # all of it, but for the bystander's own processor time
    core: float  # the processor time of the core's thread


def core_seconds(server: Server) -> float:
    return int(Path(f"/proc/{server.process.pid}/schedstat").read_text().split()[0]) / 1e9


def cycle(server: Server, client: Client) -> Cycle:
    """Only the bystander's runs are in C, so it claims no others."""
    core, own, start = core_seconds(server), time.thread_time(), time.perf_counter()
    ask(client, "PUT", f"/fs/queue/new/aside.{uuid.uuid4().hex}.c", b"/" * 1024)
    grade(client, "c11-gcc", {"details.json": AC})
    waited = time.perf_counter() - start - (time.thread_time() - own)
    return Cycle(waited * 1000, (core_seconds(server) - core) * 1000)


def stand_by(server: Server, pipe: Connection) -> None:
    """Sends its idle cycle, and then its longest once it is told to stop."""
    client = server.client("admin-aside")
    idle = [cycle(server, client) for _ in range(IDLE_CYCLES)]
    pipe.send(Cycle(*map(statistics.median, zip(*idle))))
    longest = Cycle(0, 0)
    while not pipe.poll():
        longest = Cycle(*map(max, longest, cycle(server, client)))
    pipe.send(longest)


def measure_delay(server: Server, row: str, heavy: Callable[[], object]) -> None:
    ours, theirs = multiprocessing.Pipe()
    bystander = multiprocessing.get_context("fork").Process(target=stand_by, args=(server, theirs), daemon=True)
    bystander.start()
    theirs.close()
    idle = ours.recv()
    heavy()
    time.sleep(0.2)  # for what the request leaves behind, such as a checkpoint
    ours.send(None)
    longest = ours.recv()
    bystander.join()
    for what, most, usual in zip(("bystander", "core's thread"), longest, idle):
        report(f"{what}, {row}", round(most, 2), round(usual, 2), "ms", round((most - usual) / usual, 1))


def resident_mib(server: Server) -> float:
    status = Path(f"/proc/{server.process.pid}/status").read_text()
    return int(status.split("VmRSS:")[1].split()[0]) / 1024


def measure_stalled(server: Server, path: str, readers: int, mounted: bool) -> None:
    """On a grader that has just started, so that no memory from earlier rows is used again."""
    server.stop()
    server.start()
    context = server.certificates.context("admin")
    before = resident_mib(server)
    with contextlib.ExitStack() as stack:
        for _ in range(readers):
            if mounted:
                stack.enter_context((server / path).open("rb", buffering=0)).read(4096)
                continue
            client = stack.enter_context(contextlib.closing(Client(server.port, context)))
            client.link.connect()
            client.link.sock.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 64 * 1024)
            response: http.client.HTTPResponse = client.send("GET", f"/fs/{path}").link.getresponse()
            if stack.enter_context(response).status != 200:
                raise RuntimeError(f"{path}: {response.read()!r}")
        time.sleep(1)
        grown = resident_mib(server) - before
    door = "mount" if mounted else "HTTPS"
    report(f"{readers} stalled readers of {Path(path).name}, {door}", round(grown, 1), None, "MiB", None)


def measure_delays(server: Server, largest: int) -> str:
    """Gives the path of the largest file that it stored."""
    admin, submitter = server.client("admin"), server.client("submitter")
    noise = random.Random(1).randbytes(UPLOAD)
    text = noise[:UPLOAD // 2 - 4096].hex()
    piece = len(text) // 200
    cases = {f"c{n}": {"in": text[n * piece:(n + 1) * piece - 64], "out": "1"} for n in range(200)}
    inline = json.dumps({"language": "java", "source": "//", "input": {"cases": cases}}).encode()
    request = json.dumps({"problem": "noop", "language": "cat", "source": text}).encode()

    ask(submitter, "PUT", "/fs/queue/new/noop.largest.cat", b"1")
    grade(admin, "cat", {"details.json": AC, "files.zip": noise * (largest // UPLOAD) + noise[:largest % UPLOAD]})
    run = submitter.get("/fs/verdicts/noop.largest.cat").body.split()[-1].decode().removeprefix("run=")
    largest_path = f"runs/{run}/files.zip"

    def upload_results() -> None:
        ask(admin, "PUT", "/fs/queue/new/noop.results.cpp", b"//")
        grade(admin, "cpp20-gcc,cpp17-gcc", {"details.json": AC, "files.zip": noise})

    rows: dict[str, Callable[[], object]] = {
        "nothing else": lambda: time.sleep(1),
        "reading scores.csv": lambda: ask(admin, "GET", "/fs/scores.csv"),
        "listing runs/": lambda: ask(admin, "GET", "/fs/runs/"),
        "listing verdicts/": lambda: ask(admin, "GET", "/fs/verdicts/"),
        "a submitter's listing of runs/": lambda: ask(submitter, "GET", "/fs/runs/"),
        "reading the ledger": lambda: ask(admin, "GET", "/fs/ledger"),
        f"reading {largest // MIB} MiB, HTTPS": lambda: ask(admin, "GET", f"/fs/{largest_path}"),
        f"reading {largest // MIB} MiB, mount": lambda: (server / largest_path).read_bytes(),
        "a 16 MiB submission, HTTPS": lambda: ask(admin, "PUT", "/fs/queue/new/noop.https.cat", noise),
        "a 16 MiB submission, mount": lambda: server.submit("noop.mount.cat", noise),
        "a 16 MiB submission, /run/new/": lambda: ask(admin, "POST", "/run/new/1/?problem=noop&language=cat", noise),
        "a 16 MiB request in JSON": lambda: ask(admin, "PUT", "/fs/queue/new/large.json", request),
        "a 16 MiB inline problem": lambda: ask(admin, "PUT", "/fs/queue/new/inline.json", inline),
        "a 16 MiB result": upload_results,
        "rejudging every stored run": lambda: ask(admin, "PUT", "/fs/queue/rejudge", b"problem=noop\n"),
    }
    for row, heavy in rows.items():
        measure_delay(server, row, heavy)
    return largest_path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1_000_000, help="finished runs in the store")
    parser.add_argument("--readers", type=int, default=1000, help="stalled readers")
    parser.add_argument("--largest", type=int, default=255, help="MiB in the largest file, a run's files.zip")
    options = parser.parse_args()
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    with tempfile.TemporaryDirectory(prefix="gradefs-bench-") as name:
        folder = Path(name)
        for problem, size in (("noop", 1), ("aside", 1), ("long", UPLOAD // 2)):
            write_tree(folder / "problems" / problem, {"cases/1.in": "1\n" * size, "cases/1.out": "1\n"})
        subprocess.run([Path(GRADEFS).parent / "tests/bench_scale", "--fill", str(options.runs)], cwd=folder,
                       check=True, stdout=sys.stderr)
        certificates = Certificates(folder / "certs")
        certificates.of("admin-aside")
        with Server(folder, certificates, mount=True, problems=folder / "problems", state=folder / "filled.state",
                    max_waiting=2 * options.runs + 1000, max_connections=options.readers + 100,
                    idle_timeout="30m") as server:
            os.sync()
            largest = measure_delays(server, options.largest * MIB)
            for path in (largest, "scores.csv", "problems/long/cases/1.in"):
                for mounted in (False, True):
                    measure_stalled(server, path, options.readers, mounted)


if __name__ == "__main__":
    main()
