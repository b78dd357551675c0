"""`gradefs batch`: its commands, its input and its sums."""
import csv
import io
import os
import pty
import random
import re
import subprocess
from decimal import Decimal

import pytest

from batches import batch, guess, has, lines, make_work, parse, random_marks, read, read_lines, refusal, start, sums
from harness import BUILD, ROOT, SUM_C, SUM_PY, gradefs, write_tree

ONE = [Decimal(1)]


@pytest.mark.parametrize("seed", range(3))
def test_commands_add_up_random_shards(tmp_path, seed):
    shards = random_marks(random.Random(seed))
    names, total = list(shards), sums(shards)
    work = make_work(tmp_path, shards, {"in/notes.txt": "x", "in/a.jsonl.bak": "x", "in/._s1.jsonl": "x",
                                        "in/folder.jsonl/x": "x"})
    assert batch("scan", work) == {"shards": names, **total}
    assert batch("ledger", work) == {"runs": 0, "ok": 0, "failed": 0, "last": None}
    assert not (work / "out").exists()

    part = work / f"out/part-{names[1]}.json"
    assert batch("part", work, names[1]) == {"shard": names[1], **sums(shards, names[1:2]), "path": str(part)}
    has(read(part), shard=names[1], **sums(shards, names[1:2]))
    assert os.listdir(work / "out") == [part.name]

    run = batch("run", work, "--run-id=r")
    line = {"run_id": "r", "status": "ok", "shards_total": len(names), "shards_done": names, **total,
            "started_at": run["started_at"], "ended_at": run["ended_at"]}
    assert run == {**line, "skipped": [], "done": names}
    assert "2020" < run["started_at"] <= run["ended_at"]
    assert read(work / "out/total.json") == {"shards": names, **total}
    assert batch("ledger", work) == {"runs": 1, "ok": 1, "failed": 0, "last": line}

    assert batch("commit", work, "--run-id=r") == {"appended": True, "run_id": "r", "lines": 1}
    assert batch("commit", work, "--run-id=r") == {"appended": False, "run_id": "r", "lines": 1}
    has(batch("run", work, "--run-id=r2", "--resume"), skipped=names, done=[], **total)
    assert batch("commit", work, "--run-id=r2") == {"appended": True, "run_id": "r2", "lines": 2}
    assert read_lines(work / "out/daily.jsonl") == [{"run_id": "r", **total}, {"run_id": "r2", **total}]


@pytest.mark.parametrize("amounts, text", [
    (["0.1", "0.2"], "0.3"),
    (["0.25", "1.750", "-0.0"], "2"),
    (["1E+3", "-25e-1", "-1000"], "-2.5"),
    (["123456789012345678901234567890.01", "1e-30"], "123456789012345678901234567890.010000000000000000000000000001"),
    (["9223372036854775807", "9223372036854775807"], "18446744073709551614"),
])
def test_sums_keep_every_digit(tmp_path, amounts, text):
    around = '{{"note": "\\" 7 \\\\", "x": [8, {{"amount": 9}}, true], "amount": {}, "y": -1e2}}\n'
    work = make_work(tmp_path, {str(index): around.format(amount) for index, amount in enumerate(amounts)})
    batch("run", work, "--run-id=r")
    assert (work / "out/total.json").read_text().endswith(f'"amount":{text}}}\n')


def test_thirds_of_a_point_add_up_across_parts(tmp_path):
    problem = {f"problems/thirds/{case}{suffix}": "42\n" for case in ("Main", "b", "c") for suffix in (".in", ".out")}
    work = make_work(tmp_path, {name: [guess(name, problem="thirds")] for name in "abc"}, problem)
    batch("run", work, "--run-id=r")
    has(read(work / "out/part-a.json"), amount=Decimal("0.333333333333333"), amount_exact="1/3")
    assert (work / "out/total.json").read_text() == '{"shards":["a","b","c"],"events":3,"amount":1}\n'


def test_submissions_are_graded_and_marks_count_as_they_are(tmp_path):
    work = make_work(tmp_path, {"a": [
        {"id": "ana", "problem": "add", "path": "handed in/Ana María.C", "max_score": 2.5},
        {"id": 7, "problem": "add", "language": "py3", "source": SUM_PY, "amount": None},
        {"id": "cy", "problem": "add", "language": "py3", "source": "print(3)", "max_score": 10},
        {"id": "di", "problem": "add", "language": "py3", "source": "print("},
        {"id": "ed", "problem": "missing", "source": "never run", "amount": -0.5},
    ]}, {"handed in/Ana María.C": SUM_C, "problems/add/1.in": "1 2", "problems/add/1.out": "3",
         "problems/add/2.in": "2 2", "problems/add/2.out": "4"})
    has(batch("scan", work), events=5, amount=Decimal("-0.5"))
    has(batch("part", work, "a"), events=5, amount=8)
    part = read(work / "out/part-a.json")
    assert [(row["id"], row["verdict"], row["amount"]) for row in part["results"]] == [
        ("ana", "AC", Decimal("2.5")), (7, "AC", 1), ("cy", "PA", 5), ("di", "CE", 0)]
    has(part["results"][2]["failed_case"]["mismatch"], expected="4", output="3")
    assert "SyntaxError" in part["results"][3]["compile_error"]
    assert part["marks"] == [{"id": "ed", "problem": "missing", "amount": Decimal("-0.5")}]


def test_resume_grades_again_only_what_has_changed(tmp_path):
    from_file = {"id": "f", "problem": "guess", "language": "cat", "path": "answer.txt"}
    work = make_work(tmp_path, {"file": [from_file], "inline": [guess("i")], "marks": ONE}, {"answer.txt": "42"})
    has(batch("run", work, "--run-id=r"), amount=3)
    for change, done, amount in [
        ({"in/marks.jsonl": lines(Decimal(5))}, ["marks"], 7),
        ({"answer.txt": "41"}, ["file"], 6),
        ({"problems/guess/Main.out": "40"}, ["file", "inline"], 5),
        ({"out/part-marks.json": '{"shard": "marks", "events": 1, "amount": 5, "results": [{"id"'}, ["marks"], 5),
        ({"out/part-marks.json": '{"shard": "other", "events": 1, "amount": 9}'}, ["marks"], 5),
        ({"out/part-marks.json": '{\n "shard": "marks",\n "events": 1,\n "amount": 9\n}'}, [], 9),
    ]:
        write_tree(work, change)
        has(batch("run", work, "--run-id=r", "--resume"), done=done, amount=amount)
    has(batch("run", work, "--run-id=r"), skipped=[], amount=5)


def test_the_way_a_shard_is_saved_changes_nothing(tmp_path):
    clean = lines({"id": "a", "amount": 1.5}, {"id": "b", "amount": 2})
    work = make_work(tmp_path, {"a": clean})
    batch("part", work, "a")
    part = (work / "out/part-a.json").read_bytes()
    for text in ("\ufeff" + clean.replace("\n", "\r\n"), "\n \t\n" + clean.replace("\n", "  \n\n"), clean.strip(),
                 clean.replace("\n", "\r"), clean.replace("\n", "\n\ufeff")):
        make_work(work, {"a": text})
        batch("part", work, "a")
        assert (work / "out/part-a.json").read_bytes() == part
    make_work(work, {"a": clean.replace("amount", "Amount")})
    has(batch("scan", work), amount=Decimal("3.5"))


@pytest.mark.parametrize("line, message", [
    ('{"amount": 1', "not valid JSON"),
    ("[1]", "must be a JSON object"),
    ('{"amount": 1, "amount": 2}', "duplicate"),
    ('{"amount": "1,5"}', '"amount" must be a number'),
    ('{"amount": 1e200}', '"amount" must be a number of at most'),
    ('{"id": "x"}', 'needs a numeric "amount"'),
    (lines(guess(None)), 'needs an "id"'),
    (lines(guess("x", problem="../in")), 'needs a "problem"'),
    (lines(guess("x", problem="gone")), 'no problem "gone"'),
    (lines(guess("x", language="klingon")), 'no language "klingon"'),
    (lines(guess("x", language=None)), "Nothing tells the language"),
    (lines(guess("x", max_score=-1)), '"max_score" must be'),
    (lines(guess("x", source=42)), '"source" must be a text'),
    (lines(guess("x", path="x.txt")), 'both "source" and "path"'),
    (lines(guess("x", source=None, path="gone.txt")), "gone.txt: No such file"),
    (lines(guess("x", source=None, path="../x.txt")), "must lead down"),
    (lines(guess("x", language="py3", source="#" * 200)), "larger than the limit of 100"),
    (lines({"amount": 1, "note": "x" * 2000}), "max_request"),
], ids=lambda value: value[:30])
def test_unusable_line_is_named_and_its_shard_gets_no_part(tmp_path, line, message):
    work = make_work(tmp_path, {"a": ONE, "b": lines(Decimal(2)) + "\r\n" + line, "c": ONE})
    said = refusal(3, "run", work, "--run-id=r", "--set=max_source=100", "--set=max_request=1000")
    assert f"{work}/in/b.jsonl, line 3: " in said and message in said
    assert os.listdir(work / "out") == ["part-a.json"]
    has(read(work / "ledger.jsonl"), status="failed", failed_shard="b", shards_done=["a"], events=1, amount=1)


def test_scan_and_part_refuse_a_malformed_shard(tmp_path):
    work = make_work(tmp_path, {"a": lines(*ONE).encode("utf-16")})
    for command in (["scan", work], ["part", work, "a"]):
        assert "a.jsonl, line 1: The file is saved as UTF-16" in refusal(3, *command)


def test_judge_error_fails_its_shard_and_no_later_part_is_written(tmp_path):
    broken = {"problems/broken/Main.in": "", "problems/broken/validator.py": "def (",
              "problems/broken/settings.json": '{"Validator": {"Name": "custom"}}'}
    work = make_work(tmp_path, {"a": [guess("a")], "b": [guess("fine"), guess("unlucky", problem="broken")],
                                "c": ONE, "d": [guess("d")]}, broken)
    assert 'b.jsonl: The submission "unlucky" could not be judged' in refusal(4, "run", work, "--run-id=r")
    assert os.listdir(work / "out") == ["part-a.json"]
    has(read(work / "ledger.jsonl"), status="failed", failed_shard="b", shards_done=["a"])


def test_runners_are_shared_between_small_shards(tmp_path):
    """Each program reports when it began and ended its nap."""
    nap = "import time\nstart = time.time()\ntime.sleep(1)\nraise SystemExit(f'{start} {time.time()}')\n"
    problem = {"problems/nap/1.in": "", "problems/nap/1.out": "",
               "problems/nap/settings.json": '{"Limits": {"TimeLimit": "30s"}}'}
    shards = {name: [{"id": name, "problem": "nap", "language": "py3", "source": nap}] for name in "abcd"}
    work = make_work(tmp_path, shards, problem)
    batch("run", work, "--run-id=r", "--runners=4")
    spans = sorted([float(time) for time in read(part)["results"][0]["failed_case"]["stderr"].split()]
                   for part in (work / "out").glob("part-*"))
    assert any(later[0] < earlier[1] for earlier, later in zip(spans, spans[1:]))


def test_strays_draw_warnings(tmp_path):
    work = make_work(tmp_path, {"a": ONE, "b": ONE})
    assert gradefs("batch", "run", work, "--run-id=r").stderr == ""
    (work / "in/b.jsonl").rename(work / "in/b.JSONL")
    done = gradefs("batch", "run", work, "--run-id=r")
    assert "part-b.json still counts" in done.stderr and "b.JSONL does not count" in done.stderr
    assert read(work / "out/total.json") == {"shards": ["a", "b"], "events": 2, "amount": 2}
    assert 'no run "typo"' in gradefs("batch", "commit", work, "--run-id=typo").stderr


def test_second_commit_warns_only_if_the_total_has_changed(tmp_path):
    work = make_work(tmp_path, {"a": '{"amount": 0.1}\n'})
    batch("run", work, "--run-id=r")
    assert [gradefs("batch", "commit", work, "--run-id=r").stderr for _ in range(2)] == ["", ""]
    (work / "in/a.jsonl").write_text('{"amount": 0.2}\n')
    batch("run", work, "--run-id=r", "--resume")
    again = gradefs("batch", "commit", work, "--run-id=r")
    assert "another total" in again.stderr and '"appended":false' in again.stdout


def test_copy_of_a_part_is_not_counted_twice(tmp_path):
    work = make_work(tmp_path, {"a": ONE})
    batch("run", work, "--run-id=r")
    write_tree(work, {"out/part-a copy.json": (work / "out/part-a.json").read_text()})
    assert 'part-a copy.json: Its "shard" is not' in refusal(3, "run", work, "--run-id=r", "--resume")
    has(read(work / "out/total.json"), amount=1)
    has(batch("ledger", work)["last"], status="failed", failed_shard=None)


def test_export_keeps_text_as_text(tmp_path):
    work = make_work(tmp_path, {"=a": [guess('=1+1,"x"', max_score=2), guess("\x1b[2J", 0), {"id": 5, "amount": -1.5}]})
    batch("run", work, "--run-id=r")
    rows = list(csv.DictReader(io.StringIO(gradefs("batch", "export", work).stdout)))
    assert [(row["shard"], row["id"], row["verdict"], row["amount"]) for row in rows] == [
        ("'=a", "'=1+1,\"x\"", "AC", "2"), ("'=a", "\\x1b[2J", "WA", "0"), ("'=a", "5", "", "-1.5")]


def test_progress_shows_on_a_terminal(tmp_path):
    work = make_work(tmp_path, {"a": ONE * 3, "b": ONE})
    screen, terminal = pty.openpty()
    process = start("run", work, "--run-id=r", stderr=terminal, env={**os.environ, "TERM": "xterm"})
    has(parse(process.communicate()[0]), events=4)
    assert b"Graded 0 of 4" in os.read(screen, 4096)
    os.close(screen)
    os.close(terminal)


def test_usage_and_missing_things(tmp_path):
    work = make_work(tmp_path / "work", {"a": ONE})
    for arguments in ([], ["grade", work], ["scan"], ["scan", work, "--resume"], ["part", work], ["run", work],
                      ["commit", work, "--run-id="], ["part", work, "a", "--crash=read"]):
        assert "gradefs" in refusal(2, *arguments)
    for arguments, message in [
        (["ledger", tmp_path / "nowhere"], "Cannot open the work folder"),
        (["scan", tmp_path], "Put the shards there"),
        (["part", work, "a.jsonl"], "named without its .jsonl"),
        (["run", work, "--run-id=r", "--crash-shard=z"], 'no shard "z"'),
        (["commit", work, "--run-id=r"], "total.json to commit"),
        (["export", work], "There is no folder"),
    ]:
        assert message in refusal(3, *arguments)
    assert sorted(os.listdir(work)) == ["in", "problems"]
    for command in ([], ["run"]):
        assert "Example:" in gradefs("batch", *command, "--help").stdout


def test_walk_through_in_the_manual(tmp_path):
    """In what the manual shows, "..." stands for any text on the line."""
    manual = (ROOT / "docs/batch.md").read_text().replace("/tmp/term", str(tmp_path / "term"))
    steps = re.findall(r"^\$ (.*)\n((?:[^$`].*\n)*)", "".join(re.findall(r"```console\n(.*?)```", manual, re.S)), re.M)
    assert len(steps) > 10
    for command, shown in steps:
        printed = subprocess.run(command, shell=True, cwd=ROOT, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                                 text=True, env={**os.environ, "PATH": f"{BUILD}:{os.environ['PATH']}"}).stdout
        assert re.fullmatch(".*".join(map(re.escape, shown.split("..."))), printed), f"$ {command}\n{printed}"
