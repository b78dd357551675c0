"""The made-up contest, and who submits what and when. All of it but the passwords follows from the seed."""
import io
import json
import random
import zipfile
from typing import NamedTuple

HOURS = 5
FREEZE = 4 / HOURS  # of the contest
PENALTY = 20  # minutes
PROBLEMS = "ABCDEFGHIJKL"
CASES = [f"{number:02}" for number in range(10)]
VERDICTS = {"AC": 30, "WA": 45, "TLE": 14, "RTE": 8, "CE": 3}  # in a hundred
MISJUDGED = 0.2  # of the runs, until the rejudge

# From which minute to which, and how many times the usual rate: the easy problem, the freeze, and the last chance.
BURSTS = [(5, 15, 3), (230, 240, 2), (285, 300, 3)]


class Submission(NamedTuple):
    number: int
    team: str
    problem: str
    moment: float  # from 0 at the start to 1 at the end
    verdict: str
    mended_verdict: str  # after the rejudge
    grading: float  # seconds
    size: int  # bytes, roughly

    def source(self) -> bytes:
        """Its first line tells a slot what to do."""
        filler = random.Random(self.number).randbytes(self.size // 2).hex()
        return f"// {json.dumps(self)}\n// {filler}\nint main() {{}}\n".encode()

    @classmethod
    def of_source(cls, source: bytes) -> "Submission":
        return cls(*json.loads(source[3:source.index(b"\n")]))


def team_names(count: int) -> list[str]:
    return [f"rehearsal-{number:04}" for number in range(count)]


def rate_at(minute: int) -> int:
    return next((times for first, last, times in BURSTS if first <= minute < last), 1)


def submissions(seed: int, teams: list[str], count: int, grading: float) -> list[Submission]:
    chance = random.Random(seed)
    minutes = range(HOURS * 60)
    moments = sorted((minute + chance.random()) / len(minutes)
                     for minute in chance.choices(minutes, [rate_at(minute) for minute in minutes], k=count))
    planned = []
    for number, moment in enumerate(moments):
        problem, = chance.choices(PROBLEMS, range(len(PROBLEMS), 0, -1))
        verdict, other = chance.choices(list(VERDICTS), list(VERDICTS.values()), k=2)
        mended = other if chance.random() < MISJUDGED else verdict
        planned.append(Submission(number, chance.choice(teams), problem, moment, verdict, mended,
                                  grading * chance.uniform(0.5, 1.5), chance.randrange(500, 4000)))
    return planned


def contest_archive(passwords: dict[str, str]) -> bytes:
    """It waits for `start`. The jury brings the freeze and the end forward."""
    people = "".join(f"{team},Team {team},{password}\n" for team, password in passwords.items())
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("contest.yaml",
                         f"duration: {HOURS}h\nscoreboard_freeze_duration: 1h\npenalty_time: {PENALTY}m\n")
        archive.writestr("people.csv", "id,name,password\n" + people)
        for problem in PROBLEMS:
            archive.writestr(f"problems/{problem}/statements/en.md", "Print the number *n* that you read.\n\n" * 100)
            for case in CASES:
                archive.writestr(f"problems/{problem}/cases/{case}.in", f"{problem}{case}\n")
                archive.writestr(f"problems/{problem}/cases/{case}.out", f"{problem}{case}\n")
    return packed.getvalue()
