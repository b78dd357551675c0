"""The day's order: install, log in, compete while things go wrong, judge what is left, and check."""
import argparse
import asyncio
import collections
import gc
import random
import secrets
import sys
import time
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import check
import plan
from crowd import Crowd, Work
from journal import read_journal
from jury import Jury
from pages import be_pages
from slots import be_runner
from teams import Receipt, Team
from wire import Door, browser

if TYPE_CHECKING:
    from stage import Stage

CONTEST = "rehearsal"
RUNNERS = 4  # processes, among which the slots are shared
LOGINS_AT_ONCE = 50

Event = Callable[["Day"], Awaitable[None]]


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def is_all_judged(status: dict[str, Any]) -> bool:
    return status["queue"]["run_queue_length"] == 0 and not status["queue"]["running"]


class Day:
    def __init__(self, options: argparse.Namespace, folder: Path, site: Door, admin: Door, runner: Door,
                 stage: "Stage | None") -> None:
        self.options, self.site, self.runner, self.stage = options, site, runner, stage
        self.journal, self.mended = folder / "journal", folder / "mended"
        self.journal.touch()
        self.jury = Jury(admin, CONTEST)
        self.teams = [Team(site, CONTEST, name, secrets.token_urlsafe(12)) for name in plan.team_names(options.teams)]
        self.chance = random.Random(options.seed)
        self.runners: list[Crowd] = []
        self.crowds: list[Crowd] = []
        self.killed: set[str] = set()  # names of runners
        self.start_seq = 0  # the ledger's line
        self.loss: check.Loss | None = None

        # Measured, in seconds
        self.idle_cycle = 0.0
        self.logins: list[float] = []

    def receipts(self) -> list[Receipt]:
        return [receipt for team in self.teams for receipt in team.receipts]

    def add_crowd(self, name: str, work: Work, *arguments: object) -> Crowd:
        self.crowds.append(Crowd(name, work, arguments, yields=bool(self.stage) and not self.options.faults))
        return self.crowds[-1]

    async def prepare(self) -> None:
        await self.jury.check_grader_is_spare()
        say(f"Installing a contest of {len(self.teams)} teams.")
        await self.jury.install(plan.contest_archive({team.name: team.password for team in self.teams}))
        self.idle_cycle = await self.jury.idle_cycle()

    async def let_in(self) -> None:
        say("The teams log in, and the runners connect.")
        for number in range(min(RUNNERS, self.options.slots)):
            name, slots = f"sleeper-{number}", len(range(number, self.options.slots, RUNNERS))
            self.runners.append(self.add_crowd(name, be_runner, self.runner, name, slots, self.journal, self.mended))
        places = asyncio.Semaphore(LOGINS_AT_ONCE)

        async def log_in(team: Team) -> None:
            async with places:
                self.logins.append(await team.log_in())

        await asyncio.gather(*map(log_in, self.teams))
        cookies = [team.client.headers["Cookie"] for team in self.teams]
        pages = self.add_crowd("The teams' pages", be_pages, self.site, CONTEST, cookies, self.journal)
        await self.jury.await_status(lambda status: status["queue"]["runner_queue_length"] == self.options.slots,
                                     "every slot to ask for work")
        while len(read_journal(self.journal)["scoreboard"]) < len(self.teams):
            pages.check()
            await asyncio.sleep(0.2)

    async def freeze(self) -> None:
        await self.jury.decide("freeze")

    async def preside(self, events: list[tuple[float, Event]], start: float) -> None:
        for moment, event in sorted(events, key=lambda pair: pair[0]):
            await asyncio.sleep(start + moment * self.options.seconds - time.monotonic())
            say(f"{time.monotonic() - start:6.1f} s: {event.__name__.replace('_', ' ')}")
            await event(self)

    async def compete(self, faults: list[Event]) -> None:
        options, by_team = self.options, collections.defaultdict(list)
        for submission in plan.submissions(options.seed, plan.team_names(options.teams), options.runs, options.grading):
            by_team[submission.team].append(submission)
        events = [(plan.FREEZE, Day.freeze), *((self.chance.uniform(0.1, 0.95), fault) for fault in faults)]
        say(f"The contest begins: {plan.HOURS} hours in {options.seconds:g} seconds.")
        await self.jury.decide("start")
        self.start_seq = (await self.jury.status())["ledger"]["seq"]
        start = time.monotonic()
        await asyncio.gather(self.preside(events, start),
                             *(team.compete(by_team[team.name], start, options.seconds) for team in self.teams))
        await self.jury.decide("end")
        await self.jury.await_status(is_all_judged, "the last verdict")

    async def mend_abandoned(self) -> None:
        abandoned = (await self.jury.status())["verdicts"].get("JE")
        if not abandoned:
            return
        check.check_abandoned(await self.jury.ledger(), self.killed)
        say(f"Abandoned after the runners' deaths, and now rejudged: {abandoned}.")
        await self.jury.rejudge_abandoned()
        await self.jury.await_status(is_all_judged, "the abandoned runs' verdicts")

    async def clock_ahead(self) -> tuple[float, float]:
        """By how many seconds the grader's clock is ahead of ours, at least and at most."""
        if self.stage:
            return 0, 0
        visitor, before = browser(self.site), time.time()
        now = (await visitor.must("GET", "/site/me")).json()["now"] / 1000
        visitor.hang_up()
        drift = 0.1
        return now - time.time() - drift, now - before + drift

    async def verify(self) -> None:
        check.check_numbers(self.receipts(), read_journal(self.journal)["claim"])
        kept = check.survivors(self.receipts(), self.loss)
        times = check.run_times(kept, await self.jury.read("clics/submissions.json"), await self.clock_ahead())
        state = (await self.jury.read("contest.json"))["state"]
        start, freeze = check.milliseconds(state["start"]), check.milliseconds(state["freeze"])
        teams, runs = [team.name for team in self.teams], check.implied_runs(kept, self.mended.exists())
        check.check_board(await self.jury.read("public/scoreboard.json"), teams, runs, times, start, freeze)
        await self.jury.decide("finalize\nthaw")
        check.check_board(await self.jury.read("public/scoreboard.json"), teams, runs, times, start)
        if self.stage:
            self.stage.check_state()

    async def go_through(self, faults: list[Event]) -> None:
        await self.prepare()
        await self.let_in()
        await self.compete(faults)
        await self.mend_abandoned()
        await self.verify()

    async def hold(self, faults: list[Event]) -> None:
        """Ends at once if the grader or a crowd does."""
        gc.disable()  # its pauses would be taken for the grader's
        day = asyncio.create_task(self.go_through(faults))
        try:
            while not (await asyncio.wait([day], timeout=0.5))[0]:
                for part in filter(None, [self.stage, *self.crowds]):
                    part.check()
            day.result()
        finally:
            self.send_home()

    def send_home(self) -> None:
        for crowd in self.crowds:
            crowd.kill()
        for client in [self.jury.client, *(team.client for team in self.teams)]:
            client.hang_up()
