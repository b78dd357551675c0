"""Seeded random contests, with a freeze, rulings, rejudges and restarts, against a plain model of the standings."""
import random
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone

import pytest

from contests import FIVE_HOURS, Hall, Refused, contest_files, result
from https import Server
from queueing import assert_clean

TEAMS = ["ants", "bees", "cats", "dogs"]
PROBLEMS = ["echo", "other"]
FREEZE_MINUTE, PRESENT_MINUTE, PENALTY = 240, 290, 20
STEPS = 150

# A verdict, and the groups that were passed. Each is worth half.
OUTCOMES = [("AC", {"easy", "hard"}), ("PA", {"easy"}), ("PA", {"hard"}), ("WA", set()), ("CE", set()), ("JE", set())]
OVERRIDES = [("AC", 1), ("PA", 0.75), ("TLE", 0), ("CE", 0)]


@dataclass
class Run:
    team: str
    problem: str
    second: int
    judged: tuple = None
    waiting: bool = True
    override: tuple = None
    ignored: bool = False


def standing(run, judged, frozen):
    """The verdict, the score and the groups; or None while it is pending."""
    if frozen and run.second >= FREEZE_MINUTE * 60:
        return None
    if run.override:
        return (*run.override, set())
    if run.waiting or judged[0] == "JE":
        return None
    return judged[0], len(judged[1]) / 2, judged[1]


def solve(tries):
    """The minute of the solve, and its cost; or None."""
    penalty = 0
    for second, stands in tries:
        if stands and stands[0] == "AC":
            return second // 60, second // 60 + penalty
        if stands and stands[0] != "CE":
            penalty += PENALTY
    return None


def points(tries, counts):
    settled = [stands for _, stands in tries if stands]
    scores = [score for _, score, _ in settled]
    if counts == "last":
        return scores[-1] if scores else 0
    if counts == "best-subtask":
        scores.append(len(set().union(*(groups for _, _, groups in settled))) / 2)
    return max(scores, default=0)


def minutes(duration):
    hours, rest = duration.split(":")[:2]
    return int(hours) * 60 + int(rest)


class World:
    """The contest as the model has it. Each step is done to the grader and to the model alike."""

    def __init__(self, hall, counts, chance):
        self.hall, self.counts, self.chance = hall, counts, chance
        self.start = datetime.now(timezone.utc).replace(microsecond=0) - timedelta(minutes=PRESENT_MINUTE)
        self.runs, self.staged, self.disqualified = {}, {}, set()
        self.frozen = True
        self.applied = 0
        scoring = f"scoreboard_type: score\ncounts: {counts}\npoints: {{echo: 1, other: 1}}\n" if counts else ""
        people = "id,name,role\njudy,Judy,jury\n" + "".join(f"{team},{team},team\n" for team in TEAMS)
        hall.install(contest_files(f"start_time: {self.start.isoformat()}\n{FIVE_HOURS}{scoring}", people))
        hall.judy.mkdir("rejudges/fix")

    def total(self, team, frozen, staged):
        """What the scoreboard shows of a team, and what it is ranked by."""
        cells = []
        for problem in PROBLEMS:
            own = sorted((run.second, number) for number, run in self.runs.items()
                         if (run.team, run.problem) == (team, problem) and not run.ignored)
            cells.append([(second, standing(self.runs[number], staged.get(number) or self.runs[number].judged, frozen))
                          for second, number in own])
        if self.counts:
            score = sum(points(tries, self.counts) for tries in cells)
            return (score,), (-score,)
        solves = [found for found in map(solve, cells) if found]
        time = sum(cost for _, cost in solves)
        return (len(solves), time), (-len(solves), time, max((minute for minute, _ in solves), default=0))

    def board(self, frozen=False, staged=None):
        totals = {team: self.total(team, frozen, staged or {}) for team in TEAMS if team not in self.disqualified}
        return sorted((1 + sum(other < key for _, other in totals.values()), team, *shown)
                      for team, (shown, key) in totals.items())

    def shown_to(self, person):
        def shown(score):
            return (score["score"],) if self.counts else (score["num_solved"], minutes(score["total_time"]))
        return [(row["rank"], row["team_id"], *shown(row["score"])) for row in person.json("scoreboard.json")["rows"]]

    def compare(self):
        assert self.shown_to(self.hall.judy) == self.board()
        assert self.shown_to(self.hall.ants) == self.board(self.frozen)

    def queued(self):
        return [number for number, run in self.runs.items()
                if (not run.ignored if run.waiting else number in self.staged and not self.staged[number])]

    def any_run(self):
        number = self.chance.choice(list(self.runs))
        return number, self.runs[number]

    # The steps

    def submit(self):
        # Few different minutes, so that there are ties, and runs on each side of the freeze's first second.
        minute = self.chance.choice([10, 30, 50, FREEZE_MINUTE - 1, FREEZE_MINUTE, 280])
        team = self.chance.choice([team for team in TEAMS if team not in self.disqualified])
        run = Run(team, self.chance.choice(PROBLEMS), minute * 60 + self.chance.choice([0, 59]))
        at = (self.start + timedelta(seconds=run.second)).isoformat()
        self.runs[self.hall.judy.submit_for(run.team, run.problem, at, f"{len(self.runs)}.json")] = run

    def judge(self):
        if not self.queued():
            return
        runner = self.hall.at_top("admin").client
        job = runner.claim()
        number = self.hall.at_top("admin").json("status")["queue"]["running"][0]["id"]
        outcome = self.chance.choice(OUTCOMES)
        assert number in self.queued()
        verdict, groups = outcome
        text = result("easy" in groups, "hard" in groups)
        if verdict in ("CE", "JE"):
            text = f'{{"verdict": "{verdict}", "score": 0}}'
        assert runner.finish(job, {"details.json": text}).status == 200
        if self.runs[number].waiting:
            self.runs[number].judged, self.runs[number].waiting = outcome, False
        else:
            self.staged[number] = outcome

    def override(self):
        number, run = self.any_run()
        if run.override:
            self.hall.judy.remove(f"runs/{number}/override")
            run.override = None
        else:
            run.override = self.chance.choice(OVERRIDES)
            self.hall.judy.write(f"runs/{number}/override", "%s %s a reason" % run.override)

    def ignore(self):
        number, run = self.any_run()
        if run.ignored:
            self.hall.judy.remove(f"runs/{number}/ignored")
        else:
            self.hall.judy.write(f"runs/{number}/ignored", "a reason")
        run.ignored = not run.ignored

    def disqualify(self):
        if self.disqualified:
            self.hall.judy.decide(f"requalify {self.disqualified.pop()}")
        else:
            self.disqualified.add(self.chance.choice(TEAMS))
            self.hall.judy.decide(f"disqualify {min(self.disqualified)}")

    def rejudge(self):
        number, run = self.any_run()
        self.hall.at_top("admin").write("queue/rejudge", f"{number}")
        run.waiting = True
        self.staged.pop(number, None)

    def select(self):
        _, like = self.any_run()
        self.hall.judy.write("rejudges/fix/select", f"problem={like.problem} team={like.team}")
        for number, run in self.runs.items():
            kept = self.staged.get(number)
            if (run.team, run.problem) == (like.team, like.problem) and (not kept or kept[0] == "JE"):
                self.staged[number] = None

    def discard(self):
        self.hall.judy.remove("rejudges/fix")
        self.hall.judy.mkdir("rejudges/fix")
        self.staged = {}

    def apply(self):
        if set(self.queued()) & set(self.staged):
            with pytest.raises(Refused, match="not judged yet"):
                self.hall.judy.write("rejudges/fix/apply", "")
        while set(self.queued()) & set(self.staged):
            self.judge()
        if not self.staged:
            return
        before = {team: rank for rank, team, *_ in self.board()}
        after = self.board(staged=self.staged)
        moves = [(team, before[team], rank) for rank, team, *_ in after if rank != before[team]]
        told = self.hall.judy.json("rejudges/fix/changes.json")
        assert [(move["team"], move["old_rank"], move["rank"]) for move in told["ranks"]] == moves
        assert [change["run"] for change in told["runs"]] == sorted(
            number for number, outcome in self.staged.items() if outcome and outcome != self.runs[number].judged)
        self.compare()
        self.hall.judy.write("rejudges/fix/apply", "")
        for number, outcome in self.staged.items():
            self.runs[number].judged = outcome or self.runs[number].judged
        self.applied += 1
        self.discard()

    def restart(self):
        self.hall.restart(self.chance.choice([self.hall.server.kill, self.hall.server.stop]))
        assert self.hall.server.status()["queue"]["run_queue_length"] == len(self.queued())


@pytest.mark.parametrize("seed, counts", [
    (1, None), (3, "best-subtask"), (5, "last"),
    *(pytest.param(seed, counts, marks=pytest.mark.opt_in)
      for seed, counts in enumerate([None, "best-subtask", "best", "last"] * 5, start=10))])
def test_standings_agree_with_the_model_after_every_step(tmp_path, certificates, seed, counts):
    chance = random.Random(seed)
    with Server(tmp_path, certificates, max_attempts=1) as server:
        world = World(Hall(server), counts, chance)
        weights = {world.submit: 20, world.judge: 32, world.override: 7, world.ignore: 6, world.disqualify: 2,
                   world.rejudge: 5, world.select: 12, world.discard: 2, world.apply: 6, world.restart: 2}
        for step in [world.submit, *chance.choices(list(weights), weights.values(), k=STEPS), world.restart]:
            step()
            world.compare()
        world.hall.judy.decide("end\nthaw")
        world.frozen = False
        world.compare()
        assert world.applied
        assert_clean(server.state)


def test_flood_of_one_team_lets_anothers_run_go_second_at_the_latest(tmp_path, certificates):
    with Server(tmp_path, certificates) as server:
        hall = Hall(server)
        hall.install(contest_files(f"{FIVE_HOURS}max_pending: 500\n"))
        hall.judy.decide("start")
        for number in range(500):
            hall.ana.submit(f"A.{number}.py", "flood")
        for restarts in (False, True):
            hall.fay.submit(f"B.{restarts}.py", "patient")
            if restarts:
                hall.restart(server.kill)
            runner = hall.at_top("admin").client
            jobs = [runner.claim(), runner.claim()]
            assert sorted(job["source"] for job in jobs) == ["flood", "patient"]
            assert [runner.finish(job).status for job in jobs] == [200, 200]
