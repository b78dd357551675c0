"""Rehearses a five-hour contest in a few minutes, prints the waits, and checks the scoreboard.

Teams log in on the site, keep their pages and the scoreboard open, and submit in bursts. Runner slots claim the runs
over mutual TLS, and sleep in place of grading. Only the submissions are compressed: grading and the pages take their
real time. Without --url it starts a grader of its own on loopback, with its state in $TMPDIR.
"""
import argparse
import asyncio
import contextlib
import json
import resource
import sys
import tempfile
from pathlib import Path

from day import Day, say
from faults import FAULTS, LOCAL_FAULTS
from journal import read_journal
from summary import figures, print_summary
from wire import Door, Failed


def fault_list(text: str) -> list[str]:
    names = list(FAULTS) if text == "all" else text.split(",")
    if not set(names) <= set(FAULTS) or len(set(names)) < len(names):
        raise argparse.ArgumentTypeError(f"give all, or some of {','.join(FAULTS)}")
    return names


def read_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser("tests/bench/rehearsal", description=__doc__)
    parser.add_argument("--teams", type=int, default=1000)
    parser.add_argument("--slots", type=int, default=1000)
    parser.add_argument("--runs", type=int, help="submissions in all; 20 for each team by default")
    parser.add_argument("--seconds", type=float, default=150, help="into which the five hours are compressed")
    parser.add_argument("--grading", type=float, default=4, help="seconds that a slot sleeps for a run, on average")
    parser.add_argument("--faults", type=fault_list, default=[], help=f"all, or some of {','.join(FAULTS)}")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--json", action="store_true", help="print one JSON object for each figure")
    remote = parser.add_argument_group("a grader that is running, with a new state folder and --runners 0")
    remote.add_argument("--url", help="its --listen port")
    remote.add_argument("--site", help="its site's URL")
    remote.add_argument("--certs", type=Path, metavar="DIR/NAME", help="an admin's certificate")
    options = parser.parse_args()
    if options.runs is None:
        options.runs = 20 * options.teams
    if min(options.teams, options.slots, options.runs, options.seconds) <= 0:
        parser.error("--teams, --slots, --runs and --seconds must be above 0")
    if len({not options.url, not options.site, not options.certs}) > 1:
        parser.error("--url, --site and --certs go together")
    if options.url and LOCAL_FAULTS & set(options.faults):
        parser.error("with --url, --faults can have only runners and rejudge")
    return options


def open_day(stack: contextlib.ExitStack, options: argparse.Namespace) -> Day:
    folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="gradefs-rehearsal-")))
    if options.url:
        authority = options.certs / "ca.pem"
        if not authority.exists():
            raise Failed(f"{options.certs} has no ca.pem. Give a folder that `gradefs certs issue` made.")
        admin = Door(options.url, authority, options.certs)
        return Day(options, folder, Door(options.site.rstrip("/"), authority), admin, admin, None)
    # Only a grader of our own needs the tests' helpers, and so pytest.
    from stage import Stage, lacks
    for fault in options.faults:
        if lacks(fault):
            raise Failed(f"The fault \"{fault}\" needs {lacks(fault)}. Leave it out of --faults.")
    stage = Stage(stack, folder, options.faults, options.runs)
    return Day(options, folder, stage.site, stage.admin, stage.runner, stage)


def main() -> None:
    options = read_options()
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    with contextlib.ExitStack() as stack:
        day = open_day(stack, options)
        asyncio.run(day.hold([event for name in options.faults for event in FAULTS[name]]))
        if not options.json:
            print_summary(day)
            return
        for figure in figures(day, read_journal(day.journal)):
            print(json.dumps(figure._asdict()))


if __name__ == "__main__":
    try:
        main()
    except Failed as failure:
        say(f"The rehearsal failed. {failure}")
        sys.exit(1)
