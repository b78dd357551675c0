#!/usr/bin/python3
"""What open scoreboards cost a busy contest.

One client submits to a contest and gives each run its result, as fast as it can, so the scoreboard never rests. By
turns it is alone, and has a crowd of visitors who follow what the scoreboard's page does. The crowd is a process of the
lowest priority, since real browsers are on other machines. One JSON object a row.
"""
import argparse
import asyncio
import multiprocessing
import os
import re
import resource
import statistics
import sys
import tempfile
import time
from multiprocessing.sharedctypes import Synchronized
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))
from bystander import report, resident_mib  # noqa: E402
from contest import contest_folder, fill, judge, submit  # noqa: E402
from contests import Hall  # noqa: E402
from harness import eventually  # noqa: E402
from https import Certificates, Client  # noqa: E402
from sites import Site  # noqa: E402

FOLLOWED = ["contest.json", "scoreboard.json"]


async def follow(port: int, name: str, boards: Synchronized) -> None:
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    query = ""
    while True:
        writer.write(f"GET /site/follow/contests/cup/{name}{query} HTTP/1.1\r\n"
                     "Host: bench\r\nAccept-Encoding: gzip\r\n\r\n".encode())
        head = (await reader.readuntil(b"\r\n\r\n")).decode()
        query = "?after=" + re.search(r"Gradefs-Tag: (\w+)", head)[1]
        if head.startswith("HTTP/1.1 200"):
            await reader.readexactly(int(re.search(r"Content-Length: (\d+)", head)[1]))
            boards.value += name == "scoreboard.json"


def be_crowd(port: int, pages: int, boards: Synchronized) -> None:
    async def follow_all() -> None:
        await asyncio.gather(*(follow(port, name, boards) for _ in range(pages) for name in FOLLOWED))
    os.nice(19)
    asyncio.run(follow_all())


def cycles_a_second(client: Client, teams: int, seconds: float) -> float:
    began, count = time.monotonic(), 0
    while time.monotonic() - began < seconds:
        submit(client, teams)
        judge(client)
        count += 1
    return count / (time.monotonic() - began)


def measure(site: Site, options: argparse.Namespace) -> None:
    admin = site.client("admin")
    alone, watched, memory, sent = [], [], [], []
    at_rest = resident_mib(site)
    for _ in range(options.rounds):
        alone.append(cycles_a_second(admin, options.teams, options.seconds))
        boards = multiprocessing.Value("q", 0)
        crowd = multiprocessing.Process(target=be_crowd, args=(site.site_port, options.pages, boards))
        crowd.start()
        try:
            eventually(lambda: boards.value >= options.pages, timeout=60)
            before = boards.value
            watched.append(cycles_a_second(admin, options.teams, options.seconds))
            sent.append((boards.value - before) / options.seconds)
            memory.append(resident_mib(site) - at_rest)
            if not crowd.is_alive():
                raise RuntimeError("the crowd was turned away")
        finally:
            crowd.terminate()
            crowd.join()
        time.sleep(0.5)
    ours, baseline = statistics.median(watched), statistics.median(alone)
    report(f"submissions with {options.pages} open scoreboards, and with none", round(ours), round(baseline),
           "a second", round(ours / baseline, 2))
    report("scoreboards sent meanwhile", round(statistics.mean(sent)), None, "a second", None)
    report("the daemon's growth", round(max(memory)), None, "MiB", None)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=1000)
    parser.add_argument("--teams", type=int, default=200)
    parser.add_argument("--runs", type=int, default=5000)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--seconds", type=float, default=5)
    options = parser.parse_args()
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    with tempfile.TemporaryDirectory(prefix="gradefs-bench-") as name:
        folder = Path(name)
        with Site(folder, Certificates(folder / "certs"), idle_timeout="30m") as site:
            Hall(site).install(contest_folder(options.teams))
            fill(site, options.teams, options.runs)
            measure(site, options)


if __name__ == "__main__":
    main()
