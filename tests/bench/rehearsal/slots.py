"""A runner's slots. They make the requests of `gradefs runner --url`, but sleep in place of grading."""
import asyncio
import base64
import functools
import json
import time
from pathlib import Path
from typing import Any

from journal import Journal
from plan import CASES, Submission
from wire import Client, Door, Reply, expect_success, insist

LANGUAGES = "cpp17-gcc,cpp20-gcc"
FORM = "multipart/form-data; boundary=part"
LOGS = "A line of the compiler's and the sandbox's messages.\n" * 30


def runner_client(door: Door, name: str) -> Client:
    return Client(door, {"Gradefs-Languages": LANGUAGES, "OmegaUp-Runner-Name": name})


def case_result(case: str, verdict: str) -> dict[str, Any]:
    return {"name": case, "verdict": verdict, "score": int(verdict == "AC"), "contest_score": 0, "max_score": 0.1,
            "meta": {"verdict": "OK", "time": 0.25, "wall_time": 0.3, "memory": 4 << 20}}


@functools.cache
def checkpoint(case: str, verdict: str) -> bytes:
    return json.dumps({case: case_result(case, verdict)}).encode()


def form(files: dict[str, str]) -> bytes:
    parts = [f'--part\r\nContent-Disposition: form-data; name="file"; filename="{name}"\r\n\r\n{text}\r\n'
             for name, text in files.items()]
    return "".join([*parts, "--part--\r\n"]).encode()


@functools.cache
def result_form(verdict: str) -> bytes:
    score = int(verdict == "AC")
    groups = [{"group": case, "score": score / len(CASES), "cases": [case_result(case, verdict)]} for case in CASES]
    details = {"verdict": verdict, "score": score, "groups": [] if verdict == "CE" else groups}
    return form({"details.json": json.dumps(details), "logs.txt": LOGS})


class Slot:
    def __init__(self, client: Client, journal: Journal, versions: set[str], mended: Path) -> None:
        self.client, self.journal, self.versions, self.mended = client, journal, versions, mended

    async def fetch_problem(self, version: str) -> bool:
        if version in self.versions:
            return True
        self.versions.add(version)
        return (await self.client.ask("GET", f"/input/{version}/")).status == 200

    async def run_cases(self, job: dict[str, Any], seconds: float, verdict: str) -> bool:
        """Whether the claim lasted."""
        for case in CASES:
            if case in job.get("parts", {}):
                continue
            await asyncio.sleep(seconds / len(CASES))
            reply = await self.client.ask("POST", f"/run/{job['attempt_id']}/progress/", checkpoint(case, verdict))
            if self.has_lost_claim(reply):
                return False
        return True

    async def report(self, job: dict[str, Any], verdict: str) -> Reply:
        began = time.time()
        reply = await self.client.ask("POST", f"/run/{job['attempt_id']}/results/?next", result_form(verdict), FORM)
        if not self.has_lost_claim(reply):
            self.journal.note("result", job["run_id"], began, time.time())
        return reply

    @staticmethod
    def has_lost_claim(reply: Reply) -> bool:
        if reply.may_pass() or reply.status == 404:
            return True
        expect_success(reply, "A runner's report")
        return False

    async def grade(self, job: dict[str, Any]) -> Reply | None:
        """Gives the reply to the result, which may be the next job."""
        submission = Submission.of_source(base64.b64decode(job["source_base64"]))
        verdict = submission.mended_verdict if self.mended.exists() else submission.verdict
        self.journal.note("claim", job["run_id"], job["attempt"], submission.number, time.time())
        if not await self.fetch_problem(job["input_hash"]):
            return None
        if verdict != "CE" and not await self.run_cases(job, submission.grading, verdict):
            return None
        return await self.report(job, verdict)

    async def work(self) -> None:
        while True:
            reply = await insist(lambda: self.client.ask("GET", "/run/request/"))
            expect_success(reply, "A runner's request for work")
            while reply and reply.status == 200:
                reply = await self.grade(reply.json())
            if not reply or reply.status != 204:
                self.client.hang_up()


async def be_runner(door: Door, name: str, slots: int, journal_path: Path, mended: Path) -> None:
    """Once the file `mended` is there, the slots give the mended verdicts."""
    journal, versions = Journal(journal_path), set()
    await asyncio.gather(*(Slot(runner_client(door, name), journal, versions, mended).work() for _ in range(slots)))
