"""What goes wrong on the day, and what the organiser then does. They come one at a time, at seeded moments."""
import asyncio

from day import Day, say
from wire import Failed


async def pause(day: Day) -> None:
    await asyncio.sleep(day.chance.uniform(0, 0.05) * day.options.seconds)


async def kill_the_grader(day: Day) -> None:
    day.stage.kill()
    await pause(day)
    await asyncio.to_thread(day.stage.start)


async def kill_runners(day: Day) -> None:
    victims = day.chance.sample(day.runners, day.chance.randint(1, len(day.runners)))
    for runner in victims:
        runner.check()
        runner.kill()
        day.killed.add(runner.name)
    await pause(day)
    for runner in victims:
        runner.start()


async def rejudge_everything(day: Day) -> None:
    day.mended.touch()
    await day.jury.rejudge_everything()


async def fill_the_disk(day: Day) -> None:
    """The grader answers by giving back the room that its log took, so that is filled too."""
    errors = []
    for _ in range(5):
        await asyncio.to_thread(day.stage.disk.fill)
        errors.append((await day.jury.status())["store_error"])
        await pause(day)
    if not any(errors):
        raise Failed("The status never said that the disk was full.")
    day.stage.disk.make_room()


async def lose_the_state_folder(day: Day) -> None:
    """The jury does again what it had done since the replica's last line. The teams' lost runs stay lost."""
    await day.jury.await_status(lambda status: status["replica"]["seq"] >= day.start_seq, "the replica of the start")
    day.stage.kill()
    day.loss, lines = await asyncio.to_thread(day.stage.lose_and_restore)
    say(f"          lost: {len(lines)} lines of the ledger, with {len(day.loss.runs)} runs")
    await asyncio.to_thread(day.stage.start)
    for line in lines:
        if line["event"] == "decision":
            await day.jury.decide(line["decision"])
    if any(line["event"] == "rejudged" for line in lines):
        await day.jury.rejudge_everything()


FAULTS = {
    "kill": [kill_the_grader] * 2,
    "runners": [kill_runners] * 2,
    "rejudge": [rejudge_everything],
    "disk": [fill_the_disk],
    "loss": [lose_the_state_folder],
}

# These need a grader of the rehearsal's own.
LOCAL_FAULTS = {"kill", "disk", "loss"}
