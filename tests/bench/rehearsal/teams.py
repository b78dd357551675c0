"""A team logs in, submits when the plan says so, and waits for its verdicts."""
import asyncio
import contextlib
import json
import time
from typing import NamedTuple

from plan import Submission
from wire import Door, browser

LONGEST_WAIT = 15  # seconds, after which the site's page stops waiting for a verdict


class Receipt(NamedTuple):
    """An acknowledged submission. Times are of this machine's clock."""
    submission: Submission
    run: int
    sent_at: float  # for the first time
    acknowledged_at: float


class Team:
    def __init__(self, site: Door, contest: str, name: str, password: str) -> None:
        self.client, self.top = browser(site), f"/fs/contests/{contest}/"
        self.name, self.password = name, password
        self.receipts: list[Receipt] = []
        self.awaited: asyncio.Queue[str] = asyncio.Queue()

    async def log_in(self) -> float:
        """Gives the seconds that it took."""
        await asyncio.gather(self.client.must("GET", "/"), self.client.must("GET", "/pages/app.js"))
        began = time.monotonic()
        login = json.dumps({"name": self.name, "password": self.password}).encode()
        reply = await self.client.must("POST", "/site/login", login)
        self.client.headers["Cookie"] = reply.headers["set-cookie"].split(";")[0]
        return time.monotonic() - began

    async def submit(self, submission: Submission) -> None:
        """One that was cut off is sent again, which must not make a second run."""
        source = submission.source()
        sent_at = time.time()
        reply = await self.client.must("PUT", f"{self.top}queue/new/{submission.problem}.cpp", source)
        self.receipts.append(Receipt(submission, int(reply.json()["run"]), sent_at, time.time()))

    async def await_verdicts(self, count: int) -> None:
        """One at a time, as the site's page does."""
        for _ in range(count):
            problem = await self.awaited.get()
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(LONGEST_WAIT):
                    await self.client.ask("GET", f"{self.top}wait/{problem}.cpp")

    async def compete(self, submissions: list[Submission], start: float, seconds: float) -> None:
        """`start` is monotonic."""
        waiting = asyncio.create_task(self.await_verdicts(len(submissions)))
        for submission in submissions:
            await asyncio.sleep(start + submission.moment * seconds - time.monotonic())
            await self.submit(submission)
            self.awaited.put_nowait(submission.problem)
        await waiting
