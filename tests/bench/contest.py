#!/usr/bin/python3
"""What a large contest costs: each verdict in the core, and each reading of its files to a bystander.

Some runs are submitted and judged, and their rows are copied to random teams until the contest is full. Then batches of
runs get their results over mutual TLS, by turns in the contest and outside it, and the processor time of the core's
thread is taken for each batch. Last, bystander.py's client repeats its cycle while each derived file is made anew and
read. One JSON object a row.
"""
import argparse
import json
import os
import random
import sqlite3
import statistics
import sys
import tempfile
import uuid
from contextlib import closing
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))
from bystander import ask, core_seconds, grade, measure_delay, report  # noqa: E402
from contests import FIVE_HOURS, Hall, ago  # noqa: E402
from grader import AC, WA  # noqa: E402
from harness import write_tree  # noqa: E402
from https import Certificates, Client, Server  # noqa: E402

PROBLEMS = "ABCDEFGHIJKL"
CASE = {"cases/1.in": "1\n", "cases/1.out": "1\n"}
SEEDS = 250
BATCH, ROUNDS = 100, 5


def contest_folder(teams: int) -> dict[str, str]:
    return {"contest.yaml": f"start_time: {ago(hours=3)}\n{FIVE_HOURS}",
            "people.csv": "id,name\n" + "".join(f"t{n},Team {n}\n" for n in range(teams)),
            **{f"problems/{problem}/{name}": text for problem in PROBLEMS for name, text in CASE.items()}}


def submit(client: Client, teams: int, in_contest: bool = True) -> None:
    request = {"problem": random.choice(PROBLEMS) if in_contest else "noop", "language": "py3", "source": "pass",
               "user": f"t{random.randrange(teams)}"}
    if in_contest:
        request["submitted_at"] = ago(hours=random.uniform(0, 2.9))
    folder = "contests/cup/" if in_contest else ""
    ask(client, "PUT", f"/fs/{folder}queue/new/{uuid.uuid4().hex}.json", json.dumps(request).encode())


def judge(client: Client) -> None:
    grade(client, "py3", {"details.json": random.choice([AC, WA, WA, WA])})


def fill(server: Server, teams: int, runs: int) -> None:
    client = server.client("admin")
    for _ in range(SEEDS):
        submit(client, teams)
        judge(client)
    server.stop()
    with closing(sqlite3.connect(server.state / "gradefs.db")) as db, db:
        for table in ("runs", "results"):
            db.execute(f"CREATE TEMP TABLE more_{table} AS SELECT * FROM {table}")
        for _ in range(runs // SEEDS - 1):
            db.execute("UPDATE more_runs SET id = id + ?, name = id || '.json', user = 't' || abs(random() % ?)",
                       (SEEDS, teams))
            db.execute("UPDATE more_runs SET owner = 'cup/' || user")
            db.execute("UPDATE more_results SET run_id = run_id + ?", (SEEDS,))
            for table in ("runs", "results"):
                db.execute(f"INSERT INTO {table} SELECT * FROM more_{table}")
    server.start()
    if server.status()["contests"][0]["runs"] != runs // SEEDS * SEEDS:
        raise RuntimeError("the copies are not in the contest")


def verdict_cost(server: Server, client: Client, teams: int, in_contest: bool) -> float:
    """Microseconds of the core's thread for a claim and its result."""
    for _ in range(BATCH):
        submit(client, teams, in_contest)
    before = core_seconds(server)
    for _ in range(BATCH):
        judge(client)
    return (core_seconds(server) - before) * 1e6 / BATCH


def measure(server: Server, teams: int) -> None:
    admin = server.client("admin")
    rounds = [[verdict_cost(server, admin, teams, in_contest) for in_contest in (True, False)] for _ in range(ROUNDS)]
    inside, outside = map(statistics.median, zip(*rounds))
    report("a verdict in a contest, and outside one", round(inside), round(outside), "us", round(inside / outside, 2))

    def read_anew(name: str) -> None:
        submit(admin, teams)
        judge(admin)
        ask(admin, "GET", f"/fs/contests/cup/{name}")

    measure_delay(server, "nothing else", lambda: None)
    for name in ("scoreboard.txt", "scoreboard.json", "public/scoreboard.json", "marks.csv", "event-feed.ndjson"):
        measure_delay(server, f"reading {name}", lambda: read_anew(name))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--teams", type=int, default=1000)
    parser.add_argument("--runs", type=int, default=50_000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="gradefs-bench-") as name:
        folder = Path(name)
        for problem in ("noop", "aside"):
            write_tree(folder / "problems" / problem, CASE)
        certificates = Certificates(folder / "certs")
        certificates.of("admin-aside")
        with Server(folder, certificates, problems=folder / "problems", idle_timeout="30m") as server:
            Hall(server).install(contest_folder(options.teams))
            fill(server, options.teams, options.runs)
            os.sync()
            measure(server, options.teams)


if __name__ == "__main__":
    main()
