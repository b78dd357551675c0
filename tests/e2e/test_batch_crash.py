"""`gradefs batch` under drills, kills, torn lines and company."""
import os
import random
import shutil
import time
from decimal import Decimal

import pytest

from batches import batch, guess, has, lines, make_work, parse, random_marks, read, read_lines, refusal, start, sums
from harness import eventually, write_tree

ONE = [Decimal(1)]


@pytest.mark.parametrize("seed", range(3))
def test_write_drill_leaves_the_old_part_and_a_temporary_file(tmp_path, seed):
    rng = random.Random(seed)
    shards = random_marks(rng)
    name = rng.choice(list(shards))
    work = make_work(tmp_path, shards)
    batch("part", work, name)
    part = work / f"out/part-{name}.json"
    old = part.read_bytes()

    shards[name].append(Decimal(7))
    make_work(work, shards)
    refusal(9, "part", work, name, "--crash=write")
    temporary, = (work / "out").glob(".*")
    assert part.read_bytes() == old
    has(read(temporary), shard=name, **sums(shards, [name]))

    has(batch("run", work, "--run-id=r", "--resume"), skipped=[], **sums(shards))
    assert not temporary.exists()


@pytest.mark.parametrize("seed", range(3))
def test_shard_drill_is_recorded_and_resumed(tmp_path, seed):
    rng = random.Random(seed)
    shards = random_marks(rng, least=4)
    names = list(shards)
    first, second = sorted(rng.sample(range(len(names)), 2))
    work = make_work(tmp_path, shards)
    total = work / "out/total.json"

    refusal(9, "run", work, "--run-id=r", f"--crash-shard={names[first]}")
    refusal(9, "run", work, "--run-id=r", f"--crash-shard={names[second]}", "--resume")
    for line, begin, end in zip(read_lines(work / "ledger.jsonl"), (0, first), (first, second), strict=True):
        has(line, run_id="r", status="failed", shards_total=len(names), failed_shard=names[end],
            shards_done=names[begin:end], **sums(shards, names[begin:end]))
    assert not total.exists()

    has(batch("run", work, "--run-id=r", "--resume"), shards_done=names, skipped=names[:second], done=names[second:],
        **sums(shards))
    has(batch("commit", work, "--run-id=r"), appended=True)

    before = total.read_bytes()
    make_work(work, {names[0]: shards[names[0]] + ONE})
    refusal(9, "run", work, "--run-id=later", f"--crash-shard={names[-1]}")
    assert total.read_bytes() == before
    assert 'The run "later" failed' in refusal(3, "commit", work, "--run-id=later")
    has(batch("ledger", work), runs=4, ok=1, failed=3)
    assert len(read_lines(work / "out/daily.jsonl")) == 1


def test_killed_run_is_recorded_by_the_command_that_waited_for_it(tmp_path):
    sleeper = {"id": "z", "problem": "nap", "language": "py3", "source": "import time\ntime.sleep(100)"}
    work = make_work(tmp_path / "work", {"a": [guess("a")], "b": ONE, "c": [sleeper], "d": ONE}, {
        "problems/nap/1.in": "", "problems/nap/1.out": "",
        "problems/nap/settings.json": '{"Limits": {"TimeLimit": "100s"}}'})
    with start("run", work, "--run-id=night") as run:
        try:
            eventually(lambda: (work / ".running").exists() and '"shard":"c"' in (work / ".running").read_text())
            commit = start("commit", work, "--run-id=night")
            assert "Waiting for another command" in commit.stderr.readline()
            assert not (work / "ledger.jsonl").exists()
        finally:
            run.kill()
    assert 'The run "night" failed' in commit.communicate()[1] and commit.returncode == 3
    ledger = batch("ledger", work)
    has(ledger, runs=1, failed=1)
    has(ledger["last"], run_id="night", failed_shard="c", shards_total=4, shards_done=["a", "b"], events=2, amount=2)
    assert sorted(os.listdir(work / "out")) == ["part-a.json", "part-b.json"]


def test_run_killed_just_after_its_ledger_line_is_not_recorded_again(tmp_path):
    work = make_work(tmp_path, {"a": ONE})
    run = batch("run", work, "--run-id=r")
    write_tree(work, {".running": lines({"run_id": "r", "started_at": run["started_at"], "shard": "a"})})
    has(batch("ledger", work), runs=1, ok=1)
    assert not (work / ".running").exists()


def check_what_a_kill_left(work, total):
    for part in work.glob("out/part-*.json"):
        assert read(part)["shard"] in part.name
    assert not (work / "out/total.json").exists() or (work / "out/total.json").read_bytes() == total


@pytest.mark.timeout(600)
def test_a_hundred_kills_never_change_the_total(tmp_path):
    rng = random.Random(6)
    shards = random_marks(rng, least=6)
    for name in list(shards)[1::3]:
        shards[name] += [guess(name, rng.choice([41, 42, 42]), max_score=rng.randint(1, 99) / 10) for _ in range(3)]
    work = make_work(tmp_path, shards)

    def launch():
        shutil.rmtree(work / "out", ignore_errors=True)
        (work / "ledger.jsonl").unlink(missing_ok=True)
        process = start("run", work, "--run-id=first")
        while not (work / ".running").exists() and process.poll() is None:
            time.sleep(0.001)
        return process, time.monotonic()

    process, began = launch()
    process.communicate()
    span, total = time.monotonic() - began, (work / "out/total.json").read_bytes()
    kills = 0
    while kills < 100:
        process, _ = launch()
        time.sleep(rng.uniform(0, span))
        process.kill()
        process.communicate()
        check_what_a_kill_left(work, total)
        resumed = batch("run", work, "--run-id=second", "--resume")
        assert (work / "out/total.json").read_bytes() == total
        assert not list(work.glob("out/.*"))
        failures = [line for line in read_lines(work / "ledger.jsonl") if line["status"] == "failed"]
        for line in failures:
            assert line["failed_shard"] in shards and set(line["shards_done"]) <= set(resumed["skipped"])
        kills += len(failures)
        span *= 1.02 if failures else 0.9  # follows the machine's speed, so that most kills land inside the run


def test_eight_commits_at_once_add_one_line(tmp_path):
    work = make_work(tmp_path, {"a": ONE})
    batch("run", work, "--run-id=r")
    commits = [start("commit", work, "--run-id=r") for _ in range(8)]
    answers = [parse(commit.communicate()[0]) for commit in commits]
    assert sorted((answer["appended"], answer["lines"]) for answer in answers) == [(False, 1)] * 7 + [(True, 1)]
    assert read_lines(work / "out/daily.jsonl") == [{"run_id": "r", "events": 1, "amount": 1}]


def test_torn_last_line_is_dropped_and_a_whole_one_kept(tmp_path):
    old = '{"run_id":"old","status":"ok"}'
    work = make_work(tmp_path, {"a": ONE}, {"ledger.jsonl": old + '\n{"run_id":"r","sta',
                                            "out/daily.jsonl": old + '\n{"run_id":"r"\0\0\0'})
    batch("run", work, "--run-id=r")
    has(batch("commit", work, "--run-id=r"), appended=True, lines=2)
    for book in ("ledger.jsonl", "out/daily.jsonl"):
        assert [line["run_id"] for line in read_lines(work / book)] == ["old", "r"]
    write_tree(work, {"out/daily.jsonl": old})
    has(batch("commit", work, "--run-id=r"), appended=True, lines=2)


def test_damage_inside_the_book_stops_a_commit(tmp_path):
    work = make_work(tmp_path, {"a": ONE}, {"out/daily.jsonl": '{"run_id":"r",\n{"run_id":"other"}\n'})
    batch("run", work, "--run-id=r")
    assert "daily.jsonl, line 1" in refusal(3, "commit", work, "--run-id=r")
