#!/usr/bin/python3
"""Runs through the omegaUp bridge, against an earlier commit of gradefs, which is built for this in the build folder.

A run is timed from /run/new/ to its broadcast, which follows the commit of its result to a real MariaDB. The frontend's
rows are inserted beforehand, and the runners grade nothing. The clients and the broadcaster share the cores with the
servers, so they are bare sockets. One JSON object a row.
"""
import argparse
import json
import os
import queue
import re
import socket
import ssl
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import Iterator

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))
import grader  # noqa: E402
from bystander import report  # noqa: E402
from harness import BUILD, GRADEFS, ROOT  # noqa: E402
from omegaup_site import PARTIAL, Site, results_body, shared_parts  # noqa: E402

CLIENTS = 8
RESULTS = results_body(PARTIAL)


def build(commit: str) -> Path:
    folder = BUILD / f"commit-{commit}"
    if not (folder / "build/gradefs").exists():
        folder.mkdir(exist_ok=True)
        tree = subprocess.run(["git", "archive", commit], cwd=ROOT, check=True, stdout=subprocess.PIPE).stdout
        subprocess.run(["tar", "x"], cwd=folder, input=tree, check=True)
        subprocess.run(["tests/setup", "build", "--", "gradefs"], cwd=folder, check=True,
                       env={**os.environ, "GRADEFS_BUILD": "build"})
    return folder / "build/gradefs"


def read_message(link: ssl.SSLSocket) -> tuple[bytes, bytes]:
    """The head and the body of a request or a reply."""
    data = b""
    while True:
        head, is_whole, body = data.partition(b"\r\n\r\n")
        if is_whole and len(body) >= int(re.search(rb"Content-Length: (\d+)", head)[1]):
            return head, body
        piece = link.recv(65536)
        if not piece:
            raise ConnectionError("the grader has closed the connection")
        data += piece


def connect(site: Site, name: str) -> ssl.SSLSocket:
    plain = socket.create_connection(("127.0.0.1", site.port))
    plain.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return site.certificates.context(name).wrap_socket(plain, server_hostname="localhost")


def ask(link: ssl.SSLSocket, line: str, body: bytes = b"", kind: str = "text/plain") -> bytes:
    head = f"{line} HTTP/1.1\r\nHost: bench\r\nContent-Type: {kind}\r\nContent-Length: {len(body)}\r\n\r\n"
    link.sendall(head.encode() + body)
    status, reply = read_message(link)
    if not status.startswith(b"HTTP/1.1 200"):
        raise ConnectionError(f"{line}: {reply!r}")
    return reply


def be_runner(link: ssl.SSLSocket) -> None:
    with link, suppress(OSError):  # the grader's stop
        while True:
            attempt = json.loads(ask(link, "GET /run/request/"))["attempt_id"]
            ask(link, f"POST /run/{attempt}/results/", RESULTS, "multipart/form-data; boundary=part")


def be_broadcaster(listener: socket.socket, context: ssl.SSLContext, heard: queue.SimpleQueue) -> None:
    with listener, context.wrap_socket(listener.accept()[0], server_side=True) as link, suppress(OSError):
        while True:
            heard.put(read_message(link)[1])
            link.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n")


def be_frontend(link: ssl.SSLSocket, run_ids: Iterator[int]) -> None:
    for run_id in run_ids:
        ask(link, f"POST /run/new/{run_id}/", b"#%1023d" % run_id)


def start(site: Site, program: Path) -> queue.SimpleQueue:
    """Gives the queue of broadcasts."""
    heard: queue.SimpleQueue = queue.SimpleQueue()
    listener = socket.create_server(("127.0.0.1", 0))
    context = site.certificates.context("broadcaster", ssl.PROTOCOL_TLS_SERVER)
    threading.Thread(target=be_broadcaster, args=(listener, context, heard), daemon=True).start()
    site.config["Grader"]["BroadcasterURL"] = f"https://127.0.0.1:{listener.getsockname()[1]}/broadcast/"
    grader.GRADEFS = program
    site.start(log_level="warning")
    for _ in range(CLIENTS):
        threading.Thread(target=be_runner, args=(connect(site, "runner"),), daemon=True).start()
    return heard


def seconds_for(run_ids: list[int], links: list[ssl.SSLSocket], heard: queue.SimpleQueue) -> float:
    waiting = iter(run_ids)
    with ThreadPoolExecutor(len(links)) as pool:
        began = time.perf_counter()
        frontends = [pool.submit(be_frontend, link, waiting) for link in links]
        for _ in run_ids:
            heard.get(timeout=60)
        ended = time.perf_counter()
    for frontend in frontends:
        frontend.result()
    return ended - began


def measure(parts: tuple, folder: str, program: Path, runs: int) -> tuple[float, float]:
    """Runs a second, and the milliseconds of one run on an idle grader."""
    with closing(Site(Path(tempfile.mkdtemp(dir=folder)), *parts)) as site:
        heard = start(site, program)
        links = [connect(site, "frontend") for _ in range(CLIENTS)]
        idle = [seconds_for([site.php.insert()], links[:1], heard) for _ in range(100)]
        busy = seconds_for([site.php.insert() for _ in range(runs)], links, heard)
        if site.php.sql("SELECT run_id FROM Runs WHERE status != 'ready' OR verdict != 'PA'"):
            raise RuntimeError("a run was announced and not written")
    return runs / busy, 1000 * statistics.median(idle)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--against", default="362a785", metavar="COMMIT")
    parser.add_argument("--runs", type=int, default=2000)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    programs = [GRADEFS, build(options.against)]
    with ExitStack() as stack:
        parts = shared_parts(stack.callback)
        with parts[0].connect("omegaup") as link, link.cursor() as cursor:
            cursor.execute("DROP TRIGGER history")  # only the tests have it
        # Nothing is removed until the end: ext4 is slower to make files just after many were deleted.
        folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="gradefs-bench-"))
        rounds = [[measure(parts, folder, program, options.runs) for program in programs]
                  for _ in range(options.rounds)]
    for column, (row, unit) in enumerate([("bridge, runs", "a second"), ("bridge, one run on an idle grader", "ms")]):
        ours, baseline = (statistics.median(pair[side][column] for pair in rounds) for side in (0, 1))
        report(f"{row}, against {options.against}", round(ours, 1), round(baseline, 1), unit, round(ours / baseline, 2))


if __name__ == "__main__":
    main()
