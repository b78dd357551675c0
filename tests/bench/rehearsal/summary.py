"""The load that there was, and the waits."""
import bisect
import math
from typing import Any, NamedTuple

from day import Day
from journal import read_journal
from plan import HOURS

SUSTAINED = 5  # seconds


class Figure(NamedTuple):
    """A row as tests/bench/run prints it."""
    row: str
    ours: float
    unit: str
    baseline: float | None = None
    ratio: float | None = None


def percentile(values: list[float], share: float) -> float:
    return sorted(values)[math.ceil(share * len(values)) - 1]


def best_rate(times: list[float], seconds: float) -> int:
    times = sorted(times)
    return round(max(bisect.bisect(times, time + seconds) - index for index, time in enumerate(times)) / seconds)


def most_busy(notes: dict[str, list[Any]]) -> int:
    """Claims that gave no result are left out."""
    claimed_at, changes = {}, []
    moments = [(at, run, False) for run, _, _, at in notes["claim"]]
    moments += [(at, run, True) for run, at, _ in notes["result"]]
    for at, run, is_result in sorted(moments):
        if is_result:
            changes += [(claimed_at[run], 1), (at, -1)]
        else:
            claimed_at[run] = at
    busy = most = 0
    for _, change in sorted(changes):
        busy += change
        most = max(most, busy)
    return most


def waits(day: Day, notes: dict[str, list[Any]]) -> dict[str, list[float]]:
    """In seconds."""
    receipts = day.receipts()
    first_claim = {run: at for run, _, _, at in reversed(notes["claim"])}
    return {
        "submission to acknowledgement": [receipt.acknowledged_at - receipt.sent_at for receipt in receipts],
        "submission to a slot": [first_claim[run] - sent_at for _, run, sent_at, _ in receipts if run in first_claim],
        "result to acknowledgement": [ended - began for _, began, ended in notes["result"]],
        "a page's read": [seconds for seconds, in notes["read"]],
        "from one scoreboard to the next": [seconds for seconds, in notes["scoreboard"] if seconds],
        "logging in": day.logins,
    }


def figures(day: Day, notes: dict[str, list[Any]]) -> list[Figure]:
    receipts, seconds = day.receipts(), day.options.seconds
    slow = percentile([receipt.acknowledged_at - receipt.sent_at for receipt in receipts], 0.99)
    found = [
        Figure(f"{HOURS} hours are compressed", round(HOURS * 3600 / seconds), "times"),
        Figure("submissions", round(len(receipts) / seconds), "a second"),
        Figure("submissions in the busiest second", best_rate([each.sent_at for each in receipts], 1), "a second"),
        Figure("submissions or waits that were refused or cut off", sum(t.client.setbacks for t in day.teams), "times"),
        Figure("pages' reads", len(notes["read"]), "in all"),
        Figure("scoreboards sent", len(notes["scoreboard"]), "in all"),
        Figure("most slots busy at once", most_busy(notes), "slots"),
        Figure(f"results in the busiest {SUSTAINED} seconds", best_rate([at for *_, at in notes["result"]], SUSTAINED),
               "a second"),
        Figure("99th percentile to acknowledgement, and an idle cycle", round(slow * 1000, 2), "ms",
               round(day.idle_cycle * 1000, 2), round(slow / day.idle_cycle, 1)),
    ]
    if day.stage:
        found.append(Figure("the daemon's peak memory", round(day.stage.peak_mib()), "MiB"))
    return found


def print_summary(day: Day) -> None:
    notes = read_journal(day.journal)
    print(f"{'Wait, in ms':<34}{'Count':>9}{'Median':>10}{'90%':>10}{'99%':>10}{'Longest':>10}")
    for name, values in waits(day, notes).items():
        if values:
            shown = "".join(f"{percentile(values, share) * 1000:10.1f}" for share in (0.5, 0.9, 0.99, 1))
            print(f"{name:<34}{len(values):9}{shown}")
    print()
    for row, ours, unit, baseline, ratio in figures(day, notes):
        print(f"{row}: {ours} {unit}" + (f" and {baseline} {unit}, or {ratio} cycles" if baseline else ""))
    print("\nThe frozen and the final scoreboard are those that the acknowledged submissions imply.")
