"""The teams' open pages. Each team watches the scoreboard and its own runs at once, with the site's own requests."""
import asyncio
import time
from collections.abc import AsyncIterator
from pathlib import Path

from journal import Journal
from plan import PROBLEMS
from wire import Client, Door, Reply, browser, expect_success, insist

# Seconds that a page rests after a change, as in fs/site/pages/.
CONTEST_REST, SCOREBOARD_REST = 1, 2


class Page:
    def __init__(self, client: Client, contest: str, journal: Journal) -> None:
        self.client, self.top, self.journal = client, f"contests/{contest}/", journal

    async def read(self, path: str, route: str = "fs") -> Reply:
        """A run that was lost with the state folder is not found."""
        began = time.monotonic()
        reply = await insist(lambda: self.client.ask("GET", f"/{route}/{self.top}{path}"))
        self.journal.note("read", time.monotonic() - began)
        if reply.status == 404 and path.startswith("runs/"):
            return reply
        return expect_success(reply, f"Reading {path}")

    async def follow(self, name: str, rest: float) -> AsyncIterator[Reply]:
        query = ""
        while True:
            reply = await self.client.must("GET", f"/site/follow/{self.top}{name}{query}")
            query = f"?after={reply.headers['gradefs-tag']}"
            if reply.status == 200:
                yield reply
            await asyncio.sleep(rest)

    async def read_problems(self) -> None:
        for problem in PROBLEMS:
            await self.read(f"problems/{problem}/problem.json")

    async def read_newest_run(self, run: dict[str, str], seen_problems: set[str]) -> None:
        if run["problem"] not in seen_problems:
            seen_problems.add(run["problem"])
            await self.read(f"problems/{run['problem']}/statement/en.md", "site/statement")
        await self.read(f"runs/{run['id']}/state")
        listing = await self.read(f"runs/{run['id']}/")
        if b'"details.json"' in listing.body:
            await self.read(f"runs/{run['id']}/details.json")

    async def watch_contest(self) -> None:
        has_begun, seen_problems = False, set()
        async for reply in self.follow("contest.json", CONTEST_REST):
            await self.read("clics/clarifications.json")
            if reply.json()["state"]["name"] == "pending":
                continue
            if not has_begun:
                await self.read_problems()
            has_begun = True
            await self.read("score.json")
            for run in (await self.read("runs.json")).json()["runs"][:1]:
                await self.read_newest_run(run, seen_problems)

    async def watch_scoreboard(self) -> None:
        last = None
        async for _ in self.follow("scoreboard.json", SCOREBOARD_REST):
            now = time.monotonic()
            self.journal.note("scoreboard", last and now - last)
            last = now


async def be_pages(site: Door, contest: str, cookies: list[str], journal_path: Path) -> None:
    journal = Journal(journal_path)
    pages = [Page(browser(site, cookie), contest, journal) for cookie in cookies]
    await asyncio.gather(*(watch() for page in pages for watch in (page.watch_contest, page.watch_scoreboard)))
