"""Clients in a process of their own, where they do not delay those whose waits are measured."""
import asyncio
import gc
import multiprocessing
import os
from collections.abc import Awaitable, Callable

from wire import Failed

Work = Callable[..., Awaitable[None]]


async def work_for_parent(work: Work, arguments: tuple[object, ...]) -> None:
    asyncio.get_running_loop().add_reader(multiprocessing.parent_process().sentinel, os._exit, 1)
    await work(*arguments)


def be_crowd(work: Work, arguments: tuple[object, ...], yields: bool) -> None:
    os.setpgid(0, 0)  # Ctrl-C is for the parent
    if yields:
        os.sched_setscheduler(0, os.SCHED_IDLE, os.sched_param(0))
    gc.disable()
    asyncio.run(work_for_parent(work, arguments))


class Crowd:
    """One that `yields` gives up its processor at once when another process wants it, since on the day it is not on the
    grader's machine."""

    def __init__(self, name: str, work: Work, arguments: tuple[object, ...], yields: bool) -> None:
        self.name, self.arguments = name, (work, arguments, yields)
        self.start()

    def start(self) -> None:
        self.process = multiprocessing.get_context("spawn").Process(target=be_crowd, args=self.arguments, daemon=True)
        self.process.start()

    def kill(self) -> None:
        self.process.kill()
        self.process.join()

    def check(self) -> None:
        if self.process.exitcode is not None and self.process.exitcode >= 0:
            raise Failed(f"{self.name} gave up, for the reason above.")
