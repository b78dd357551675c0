"""The scoreboard that the acknowledged submissions imply, worked out here and held against the grader's.

Only times are taken from the grader, and a run's must lie between its sending and its acknowledgement.
"""
import bisect
import collections
import itertools
import math
from collections.abc import Iterator
from datetime import datetime
from typing import Any, NamedTuple

from plan import PENALTY, PROBLEMS
from teams import Receipt
from wire import Failed

MINUTE = 60_000  # milliseconds
MAX_ATTEMPTS = 3


class Loss(NamedTuple):
    """What `gradefs restore` reported, and what the lost folder's ledger had beyond that."""
    reaches: float  # a time
    runs: set[int]


class Run(NamedTuple):
    id: int
    team: str
    problem: str
    verdict: str


class Cell(NamedTuple):
    judged: int
    pending: int
    minute: int | None  # of the solve


class Row(NamedTuple):
    rank: int
    solved: int
    minutes: int
    cells: list[Cell]


def milliseconds(text: str) -> int:
    return round(datetime.fromisoformat(text).timestamp() * 1000)


def minutes(length: str) -> int:
    hours, rest = length.split(":")[:2]
    return int(hours) * 60 + int(rest)


def require_none(wrong: list[Any], what: str) -> None:
    if wrong:
        raise Failed(f"{what}: {len(wrong)}, such as {wrong[:3]}")


def repeated(values: list[Any]) -> list[Any]:
    return [value for value, count in collections.Counter(values).items() if count > 1]


def check_numbers(receipts: list[Receipt], claims: list[Any]) -> None:
    require_none(repeated([receipt.run for receipt in receipts]), "Run ids that were given out twice")
    require_none(repeated([(run, attempt) for run, attempt, *_ in claims]), "Attempts that were given out twice")
    number_of = {receipt.run: receipt.submission.number for receipt in receipts}
    require_none([run for run, _, number, _ in claims if number_of.get(run, number) != number],
                 "Runs that reached a runner with another's source")


def check_abandoned(ledger: list[dict[str, Any]], killed: set[str]) -> None:
    """A run may pass from one dying runner to the next until its attempts are spent. Nothing else may abandon it."""
    deaths = collections.Counter(line["run_id"] for line in ledger if line.get("status") == "failed"
                                 and line["runner"] in killed and "connection was lost" in line["reason"])
    require_none([line for line in ledger if line["event"] == "abandoned" and deaths[line["run_id"]] < MAX_ATTEMPTS],
                 "Runs that were abandoned without cause")


def survivors(receipts: list[Receipt], loss: Loss | None) -> list[Receipt]:
    if not loss:
        return receipts
    require_none([receipt for receipt in receipts if receipt.run in loss.runs
                  and receipt.acknowledged_at < loss.reaches], "Runs lost from before the time that restore reported")
    return [receipt for receipt in receipts if receipt.run not in loss.runs]


def implied_runs(receipts: list[Receipt], mended: bool) -> list[Run]:
    """In the order of their sending."""
    return [Run(run, submission.team, submission.problem, submission.mended_verdict if mended else submission.verdict)
            for submission, run, *_ in sorted(receipts)]


def run_times(receipts: list[Receipt], listed: list[dict[str, Any]], ahead: tuple[float, float]) -> dict[int, int]:
    """`listed` is ICPC's submissions. The grader's clock is `ahead` of ours by at least and at most so many seconds."""
    times = {int(run["id"]): milliseconds(run["time"]) for run in listed}
    require_none([receipt for receipt in receipts if receipt.run not in times], "Acknowledged runs that are gone")
    require_none(sorted(times.keys() - {receipt.run for receipt in receipts}), "Runs that nobody was told of")
    least, most = ahead[0] - 0.001, ahead[1]
    require_none([(receipt, times[receipt.run]) for receipt in receipts
                  if not receipt.sent_at + least <= times[receipt.run] / 1000 <= receipt.acknowledged_at + most],
                 "Runs whose time is not when they were sent")
    return times


def readings(times: dict[int, int], start: int, freeze: float) -> Iterator[dict[int, int]]:
    """The grader counts microseconds, so a run in the very millisecond of a new minute or the freeze may be before."""
    on_edge = [run for run, time in times.items() if time == freeze or (time > start and (time - start) % MINUTE == 0)]
    for shifts in itertools.product((0, -1), repeat=len(on_edge)):
        yield times | {run: times[run] + shift for run, shift in zip(on_edge, shifts)}


def implied_cell(tries: list[tuple[int, str]], start: int, freeze: float) -> Cell:
    judged = pending = 0
    for time, verdict in tries:
        if time >= freeze:
            pending += 1
        elif verdict == "AC":
            return Cell(judged + 1, 0, (time - start) // MINUTE)
        elif verdict != "CE":
            judged += 1
    return Cell(judged, pending, None)


def implied_board(teams: list[str], runs: list[Run], times: dict[int, int], start: int,
                  freeze: float) -> dict[str, Row]:
    tries = collections.defaultdict(list)
    for run in runs:
        tries[run.team, run.problem].append((times[run.id], run.verdict))
    rows, keys = {}, {}
    for team in teams:
        cells = [implied_cell(tries[team, problem], start, freeze) for problem in PROBLEMS]
        solves = [cell for cell in cells if cell.minute is not None]
        total = sum(cell.minute + PENALTY * (cell.judged - 1) for cell in solves)
        rows[team] = Row(0, len(solves), total, cells)
        keys[team] = (-len(solves), total, max((cell.minute for cell in solves), default=0))
    order = sorted(keys.values())
    return {team: row._replace(rank=1 + bisect.bisect_left(order, keys[team])) for team, row in rows.items()}


def shown_row(row: dict[str, Any]) -> Row:
    cells = [Cell(cell["num_judged"], cell["num_pending"], minutes(cell["time"]) if cell["solved"] else None)
             for cell in row["problems"]]
    return Row(row["rank"], row["score"]["num_solved"], minutes(row["score"]["total_time"]), cells)


def check_board(board: dict[str, Any], teams: list[str], runs: list[Run], times: dict[int, int], start: int,
                freeze: float = math.inf) -> None:
    shown = {row["team_id"]: shown_row(row) for row in board["rows"]}
    for reading in readings(times, start, freeze):
        implied = implied_board(teams, runs, reading, start, freeze)
        if implied == shown:
            return
    require_none([{"team": team, "shown": shown.get(team), "implied": implied.get(team)}
                  for team in sorted(shown.keys() | implied.keys()) if shown.get(team) != implied.get(team)],
                 f"Wrong rows of the {'final' if freeze == math.inf else 'frozen'} scoreboard")
