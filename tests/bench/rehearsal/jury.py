"""The organiser's side, with an admin's certificate: installing, deciding, and asking how things stand."""
import asyncio
import json
import statistics
import time
from collections.abc import Callable
from typing import Any

from plan import Submission
from slots import FORM, form, runner_client
from wire import PATIENCE, Client, Door, Failed, expect_success

IDLE_CYCLES = 200


class Jury:
    def __init__(self, door: Door, contest: str) -> None:
        self.door, self.client, self.contest = door, Client(door), contest
        self.top = f"/fs/contests/{contest}/"

    async def read(self, path: str) -> Any:
        return (await self.client.must("GET", self.top + path)).json()

    async def status(self) -> dict[str, Any]:
        return (await self.client.must("GET", "/fs/status")).json()

    async def await_status(self, holds: Callable[[dict[str, Any]], bool], what: str) -> None:
        """It waits for as long as the ledger grows, and then a while."""
        seq, gives_up_at = None, 0.0
        while not holds(status := await self.status()):
            if status["ledger"]["seq"] != seq:
                seq, gives_up_at = status["ledger"]["seq"], time.monotonic() + PATIENCE
            if time.monotonic() > gives_up_at:
                raise Failed(f"Waited in vain for {what}. The status is: {status}")
            await asyncio.sleep(0.2)

    async def check_grader_is_spare(self) -> None:
        reply = expect_success(await self.client.ask("GET", "/fs/status"), f"Reading the status at {self.door.url}")
        if reply.json()["runs"] or reply.json()["queue"]["runners"]:
            raise Failed("This grader has runs or runners. Rehearse on a new state folder, with --runners 0.")

    async def install(self, archive: bytes) -> None:
        await self.client.must("PUT", f"/fs/contests/{self.contest}.zip", archive)
        outcome = (await self.client.must("GET", f"/fs/wait/{self.contest}.zip")).body.decode()
        if not outcome.startswith("INSTALLED"):
            raise Failed(outcome)

    async def decide(self, line: str) -> None:
        await self.client.must("PUT", self.top + "control", f"{line}\n".encode())

    async def rejudge_everything(self) -> None:
        await self.client.must("PUT", "/fs/queue/rejudge", f"contest={self.contest}\n".encode())

    async def rejudge_abandoned(self) -> None:
        await self.client.must("PUT", "/fs/queue/rejudge", f"contest={self.contest} verdict=JE\n".encode())

    async def ledger(self) -> list[dict[str, Any]]:
        return [json.loads(line) for line in (await self.client.must("GET", "/fs/ledger")).body.splitlines()]

    async def idle_cycle(self) -> float:
        """The median seconds for a submission of 1 KiB, its claim and its result, less this client's processor time.
        The runs are the staff's own, and count for nothing."""
        runner = runner_client(self.door, "idle")
        result = form({"details.json": '{"verdict":"AC","score":1}'})
        cycles = []
        for number in range(-IDLE_CYCLES, 0):
            source = Submission(number, "", "A", 0, "AC", "AC", 0, 1024).source()
            own, began = time.thread_time(), time.perf_counter()
            await self.client.must("PUT", self.top + "queue/new/A.cpp", source)
            job = (await runner.must("GET", "/run/request/")).json()
            expect_success(await runner.ask("POST", f"/run/{job['attempt_id']}/results/", result, FORM), "A result")
            cycles.append(time.perf_counter() - began - (time.thread_time() - own))
        runner.hang_up()
        return statistics.median(cycles)
