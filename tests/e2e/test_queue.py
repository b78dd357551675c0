"""Claims, leases, checkpoints and results, with the test itself as the runner."""
import errno
import fcntl
import json
import os
import select
import subprocess
import time

import pytest

from grader import AC, WA
from harness import eventually, write_tree
from queueing import GONE, attempts, drop_all, grade, part, refused, rejudge, request, running

JE = '{"verdict":"JE","score":0,"judge_error":"no compiler"}'
INLINE = {"cases": {"one": {"in": "1 2\n", "out": "3\n"}}}

# Each goes for every entry in the order listed. Starting mv is dear, so one is given many entries.
RACER = 'cd "$1/queue" && xargs -n 40 mv -v -t "$1/runners/$2" <"$3" 2>/dev/null'


def test_16_racing_mv_claim_each_of_2000_runs_once_and_in_order(idle, tmp_path):
    drop_all(idle, [(f"{i}.json", request(priority="low" if i % 3 else "normal")) for i in range(idle.crowd - 1)])
    for _ in range(10):
        claim = idle.claim("undecided")
        claim.rename(idle / "queue/high" / claim.name)
    levels = {line["run_id"]: line["priority"] for line in idle.ledger("submitted")}
    normal, low = ([run for run in sorted(levels) if levels[run] == level] for level in ("normal", "low"))
    expected = [f"high/{run}.2" for run in normal[:10]] + [f"normal/{run}.1" for run in normal[10:]]
    expected += [f"low/{run}.1" for run in low]
    listed = [f"{level}/{name}" for level in ("high", "normal", "low") for name in idle.list(f"queue/{level}")]
    assert listed == expected and len(expected) == idle.crowd

    (tmp_path / "entries").write_text("\n".join(expected))
    racers = {}
    for name in (f"r{i}" for i in range(16)):
        (idle / "runners" / name).mkdir()
    for name in (f"r{i}" for i in range(16)):
        with (tmp_path / name).open("w") as told:
            racers[name] = subprocess.Popen(["sh", "-c", RACER, "sh", idle.mount, name, tmp_path / "entries"],
                                            stdout=told, env={**os.environ, "LC_ALL": "C"})
    won = []
    for name, racer in racers.items():
        racer.wait(timeout=200)
    for name in racers:
        told = [line.split("'")[1] for line in (tmp_path / name).read_text().splitlines()]
        held = [claim for claim in idle.list(f"runners/{name}") if claim != "next"]
        assert [entry.split("/")[1] for entry in told] == held
        won += told
    assert sorted(won) == sorted(expected) and idle.status()["queue"]["run_queue_length"] == 0


def test_16_readers_of_next_are_served_by_priority_then_age(mounted):
    g = mounted(runners=0, offer_time="1h")
    for i in range(48):
        g.submit(f"{i}.json", request(priority="low" if i % 2 else "normal"))
    g.submit("inline.json", request(problem=None, input=INLINE))
    order = [f"{level}/{name}" for level in ("normal", "low", "ephemeral") for name in g.list(f"queue/{level}")]
    assert order[:48] == [f"normal/{i}.1" for i in range(1, 49, 2)] + [f"low/{i}.1" for i in range(2, 49, 2)]
    script = 'mkdir -p runners/$0 && entry=$(cat queue/next) && mv queue/$entry runners/$0/ && echo $entry'
    for wave in (order[:16], order[16:32], order[32:48], order[48:]):
        racers = [subprocess.Popen(["sh", "-c", script, f"r{i}"], cwd=g.mount, stdout=subprocess.PIPE, text=True)
                  for i in range(len(wave))]
        assert sorted(racer.communicate(timeout=60)[0].strip() for racer in racers) == sorted(wave)


def test_claim_holds_the_job_and_its_result_commits_once(idle):
    idle.submit("sum.a.py", "print(3)\n")
    assert idle.read("runs/1/state").startswith("waiting")
    claim = idle.claim()
    assert claim.name == "1.1" and sorted(os.listdir(claim)) == ["input", "job.json", "lease", "parts", "source"]
    job = json.loads((claim / "job.json").read_text())
    assert (job["run_id"], job["attempt"], job["language"]) == (1, 1, "py3")
    assert (claim / "source").read_text() == "print(3)\n" and (claim / "input/cases/small.in").read_text()
    assert idle.read("runs/1/state") == "running\n" and idle.list("queue/normal") == []
    with refused(errno.ENOTEMPTY):
        claim.parent.rmdir()
    idle.finish(claim)
    assert idle.read("verdicts/sum.a.py").startswith("AC 1 points=1/1") and idle.read("runs/1/state") == "final\n"
    with refused(*GONE):
        idle.finish(claim, WA)
    [line] = idle.ledger("attempt")
    assert line.items() >= dict(run_id=1, attempt=1, runner="r1", status="ok", verdict="AC", score=1).items()
    assert line["cases_total"] == 3 and line["started_at"] <= line["ended_at"]
    claim.parent.rmdir()
    assert idle.list("runners") == []


def test_folder_that_is_gone_is_gone_for_every_call_at_once(idle):
    idle.submit("sum.a.py", "print(3)\n")
    claim = idle.claim()
    assert os.listdir(claim / "parts") == []
    idle.finish(claim)
    for folder in (claim, claim / "parts"):
        assert not os.access(folder, os.F_OK)
        for call in (os.stat, os.listdir, lambda path: (path / ".tmp").touch()):
            with refused(*GONE):
                call(folder)


def test_next_blocks_until_there_is_work_and_an_unused_offer_comes_back(mounted):
    g = mounted(runners=0, offer_time="300ms")
    with running("cat", g / "queue/next", stdout=subprocess.PIPE) as reader:
        assert not select.select([reader.stdout], [], [], 0.1)[0]
        start = time.monotonic()
        g.submit("sum.py", "pass")
        assert reader.stdout.read() == b"normal/1.1\n"
    assert g.read("queue/next") == "normal/1.1\n" and time.monotonic() - start >= 0.3


def test_claim_given_back_is_free_and_goes_to_another_runner(idle):
    idle.submit("sum.a.py", "pass")
    idle.submit("sum.b.py", "pass")
    for attempt in range(1, 6):
        claim = idle.claim(f"r{attempt}")
        assert claim.name == f"1.{attempt}"
        subprocess.run(["mv", claim, idle / "queue/high"], check=True)
        assert idle.list("queue/high") == [f"1.{attempt + 1}"]
    assert idle.claim("r1").name == "2.1"
    idle.finish(idle.claim("willing"))
    assert [line["status"] for line in attempts(idle, "sum.a.py")] == ["failed"] * 5 + ["ok"]


def test_run_that_every_runner_gave_back_says_so_and_is_offered_to_one_that_registers_anew(idle):
    idle.submit("sum.py", "pass")
    claim = idle.claim()
    claim.rename(idle / "queue/high" / claim.name)
    assert "gave it back" in idle.read("runs/1/state") and idle.status()["queue"]["no_runner"] == {"py3": 1}
    claim.parent.rmdir()
    assert idle.status()["queue"]["no_runner"] == {"py3": 1}
    claim.parent.mkdir()
    assert idle.read("runs/1/state") == "waiting\n" and idle.status()["queue"]["no_runner"] == {}
    assert idle.claim().name == "1.2"


def test_runner_is_offered_only_its_languages(idle):
    (idle / "runners/snake").mkdir()
    (idle / "runners/snake/languages").write_bytes(b"\xef\xbb\xbfPY3\r\n\r\n")
    idle.submit("sum.c", "int main(){}")
    idle.submit("sum.py", "pass")
    assert idle.read("runs/1/state") == "waiting: no runner has the language c11-gcc\n"
    assert idle.read("runs/2/state") == "waiting\n" and idle.status()["queue"]["no_runner"] == {"c11-gcc": 1}
    assert idle.claim("snake").name == "2.1"
    with running("cat", idle / "runners/snake/next", stdout=subprocess.PIPE) as reader:
        eventually(lambda: idle.status()["queue"]["runner_queue_length"] == 1)
        with (idle / "runners/snake/languages").open("a") as languages:
            languages.write("c11-gcc\n")
        assert reader.stdout.read() == b"normal/1.1\n"
    assert idle.status()["queue"]["no_runner"] == {}


def test_languages_stay_in_force_while_a_shell_rewrites_them(idle):
    idle.submit("sum.c", "int main(){}")
    (idle / "runners/snake").mkdir()
    script = "echo py3 > $0 && { cat runs/1/state >&2; echo py3; } > $0 && rm $0"
    done = subprocess.run(["bash", "-c", script, "runners/snake/languages"], cwd=idle.mount, capture_output=True,
                          text=True, check=True, timeout=60)
    assert "no runner" in done.stderr and idle.read("runs/1/state") == "waiting\n"


def test_embedded_runner_cannot_be_removed_or_given_other_languages(mounted):
    g = mounted(runners=1)
    eventually(lambda: g.status()["queue"]["runner_queue_length"] == 1, timeout=120)
    languages = g / "runners/local-1/languages"
    for change in (languages.parent.rmdir, languages.unlink, lambda: languages.write_text("java"),
                   lambda: g.publish(languages, "java")):
        with refused(errno.EACCES):
            change()
    assert "py3" in languages.read_text() and g.status()["queue"]["runner_queue_length"] == 1


def test_slow_problem_waits_at_low_priority(mounted, tmp_path):
    settings = {"said": {"Slow": True}, "denied": {"Slow": False, "Limits": {"TimeLimit": "30s"}}, "quick": {},
                "long": {"Limits": {"TimeLimit": "30s", "OverallWallTimeLimit": "60s"}}}
    for alias, value in settings.items():
        write_tree(tmp_path / "problems" / alias,
                   {"cases/1.in": "", "cases/1.out": "", "settings.json": json.dumps(value)})
    g = mounted(runners=0, problems=tmp_path / "problems")
    for alias in settings:
        g.submit(f"{alias}.py", "pass")
    assert (g.list("queue/low"), g.list("queue/normal")) == (["1.1", "4.1"], ["2.1", "3.1"])


def test_silent_claim_is_lost_at_its_deadline_and_its_late_result_changes_nothing(mounted):
    g = mounted(runners=0, start_deadline="200ms")
    g.submit("sum.py", "pass")
    late = g.claim("slow")
    assert eventually(lambda: g.list("queue/high")) == ["1.2"]
    before = g.read("ledger")
    with refused(*GONE):
        g.finish(late, WA)
    assert g.read("ledger") == before and g.list("verdicts") == []
    assert "no sign of life" in g.ledger("attempt")[0]["reason"]


@pytest.mark.parametrize("sign", ["touch", "part"])
def test_sign_of_life_moves_the_claim_to_the_result_deadline(mounted, sign):
    g = mounted(runners=0, start_deadline="1h", result_deadline="200ms")
    g.submit("sum.quiet.py", "pass")
    g.submit("sum.alive.py", "pass")
    quiet, alive = g.claim(), g.claim()
    if sign == "touch":
        subprocess.run(["touch", alive / "lease"], stderr=subprocess.DEVNULL, check=False)
    else:
        g.publish(alive / "parts/small.json", part("small"))
    assert eventually(lambda: g.list("queue/high")) == ["2.2"] and quiet.exists()


def test_result_staged_before_the_claim_was_lost_is_refused(idle):
    idle.submit("sum.py", "pass")
    claim = idle.claim()
    (claim / ".tmp").write_text(WA)
    folder = os.open(claim, os.O_RDONLY)
    with (claim / "lease").open() as lease:
        fcntl.flock(lease, fcntl.LOCK_EX)
    eventually(lambda: idle.list("queue/high"))
    current = idle.claim()
    with refused(*GONE):
        os.rename(".tmp", "result.json", src_dir_fd=folder, dst_dir_fd=folder)
    os.close(folder)
    idle.finish(current)
    assert idle.wait("sum.py").startswith("AC") and [line["attempt"] for line in idle.ledger("attempt")] == [1, 2]


def test_only_losing_the_lock_requeues(idle):
    idle.submit("sum.py", "pass")
    claim = idle.claim()
    with (claim / "lease").open("w") as lease:
        fcntl.flock(lease, fcntl.LOCK_EX)
        subprocess.run(["sh", "-c", "cat lease && touch lease && ! flock -n lease true"], cwd=claim, check=True)
        os.close(os.dup(lease.fileno()))
        idle.finish(claim)
    assert [line["status"] for line in idle.ledger("attempt")] == ["ok"]


def lose(g, claim):
    subprocess.run(["flock", claim / "lease", "true"], check=True)
    eventually(lambda: not claim.exists() and g.read(f"runs/{claim.stem}/state") != "running\n")


@pytest.mark.parametrize("end", ["written", "given back", "lost"])
def test_scratch_files_of_ended_claims_do_not_use_up_the_cap(mounted, end):
    g = mounted(runners=0, max_drops=8, max_attempts=1)
    g.submit("sum.live.py", "pass")
    live = g.claim()
    (live / "notes").write_text("kept")
    for i in range(10):
        g.submit(f"sum.{i}.py", "pass")
        claim = g.claim()
        (claim / "notes").write_text("scratch")
        if end == "written":
            (claim / "result.json").write_text(AC)
            g.wait(f"sum.{i}.py")
        elif end == "given back":
            claim.rename(g / "queue/high" / claim.name)
        else:
            lose(g, claim)
    assert (live / "notes").read_text() == "kept"


def test_parts_pass_to_the_next_attempt_but_not_past_a_judge_error_or_a_rejudge(mounted):
    g = mounted(runners=0, max_attempts=5)
    g.submit("sum.py", "pass")
    claim = g.claim()
    g.publish(claim / "parts/small.json", part("small"))
    for name, content in {"big.json": "{", "none.json": part("none"), "negative.json": part("big")}.items():
        with refused(errno.EPERM):
            g.publish(claim / "parts" / name, content)
    lose(g, claim)
    claim = g.claim()
    assert os.listdir(claim / "parts") == ["small.json"]
    assert json.loads((claim / "parts/small.json").read_text())["verdict"] == "AC"
    g.publish(claim / "parts/big.json", part("big"))
    g.finish(claim, JE)
    first, second = g.ledger("attempt")
    assert (first["skipped"], first["done"], first["cases_done"], first["failed_case"]) == ([], ["small"], 1, "big")
    assert (second["skipped"], second["done"], second["cases_done"]) == (["small"], ["big"], 2)
    claim = g.claim()
    assert os.listdir(claim / "parts") == []
    g.publish(claim / "parts/big.json", part("big"))
    rejudge(g, 1)
    assert not claim.exists() and os.listdir(g.claim() / "parts") == []


def test_reported_judge_error_gets_one_more_dispatch_while_others_flow(idle):
    idle.submit("sum.bad.py", "pass")
    for attempt in (1, 2):
        claim = idle.claim()
        assert claim.name == f"1.{attempt}"
        grade(idle, f"sum.{attempt}.py")
        idle.finish(claim, JE)
    assert idle.wait("sum.bad.py").startswith("JE 0") and idle.list("queue/high") == []
    assert "no compiler" in json.loads(idle.read("results/sum.bad.py"))["judge_error"]
    events = [line["event"] for line in idle.ledger() if line["run_id"] == 1]
    assert events == ["submitted", "attempt", "attempt", "abandoned"]
    assert idle.status()["verdicts"].items() >= {"JE": 1, "AC": 2}.items()
    idle.submit("sum.bad.py", "pass")
    assert idle.list("queue/normal") == ["4.1"]


def test_bad_result_is_refused_with_a_reason_and_the_claim_stays(idle):
    idle.submit("sum.py", "pass")
    claim = idle.claim()
    for result, reason in {
        '{"verdict":"GREAT","score":1}': '"verdict" must be one of', '{"verdict":"OK","score":1}': "verdict",
        '{"verdict":"AC","score":1.5}': "from 0 to 1", '{"verdict":"WA","score":-0.1}': "from 0 to 1",
        '{"verdict":"AC","score":"1"}': "from 0 to 1", '{"score":1}': '"verdict" is missing', AC[:-3]: "JSON", "": "",
    }.items():
        with refused(errno.EPERM):
            idle.finish(claim, result)
        assert reason in (claim / "rejected").read_text()
    assert idle.ledger("attempt") == [] and idle.read("runs/1/state") == "running\n"
    idle.finish(claim, '\ufeff{"Verdict": "PA",\r\n "Score": 0.25}\r\n')
    assert idle.wait("sum.py").startswith("PA 0.25")


def test_json_is_capped_by_its_values_whatever_its_texts_hold(mounted):
    g = mounted(runners=0, max_cases=10)
    g.submit("commas.json", request(source='"\\,' * 200_000))
    claim = g.claim()
    for name, text in {"parts/small.json": part("small"), "result.json": AC}.items():
        with refused(errno.EPERM):
            g.publish(claim / name, json.dumps({**json.loads(text), "x": [0] * 101_000}))
        assert "100500 JSON values" in (claim / "rejected").read_text()
    g.finish(claim)


def test_full_queue_refuses_new_runs_but_never_a_retry(mounted):
    g = mounted(runners=0, max_waiting=2)
    g.submit("sum.1.py", "pass")
    claim = g.claim()
    g.submit("sum.2.py", "pass")
    g.submit("sum.3.py", "pass")
    with refused(errno.EAGAIN):
        g.submit("sum.4.py", "pass")
    assert "max_waiting" in g.read("queue/rejected/sum.4.py")
    lose(g, claim)
    assert g.status()["queue"]["levels"] == {"high": 1, "normal": 2, "low": 0, "ephemeral": 0}


def test_ephemeral_run_leaves_no_trace_and_the_oldest_is_evicted(mounted):
    g = mounted(runners=0, ephemeral_cache="32KiB")
    ledger, scores = g.read("ledger"), g.read("scores.csv")
    runs = []
    for i in range(5):
        g.submit(f"{i}.json", request(problem=None, input=INLINE, source="#" * 8000))
        claim = g.claim()
        assert (claim / "input/cases/one.in").read_text() == "1 2\n"
        g.finish(claim)
        runs.append(claim.stem)
        assert g.wait(f"{i}.json").endswith(f"run={claim.stem}") and claim.stem.startswith("e")
    kept = g.list("runs")
    assert kept == runs[-len(kept):] and 0 < len(kept) < 5 and not (g / "verdicts/0.json").exists()
    assert (g.read("ledger"), g.read("scores.csv")) == (ledger, scores)
    with refused(errno.EFBIG):
        g.submit("huge.json", request(problem=None, input=INLINE, source="#" * 40000))
    with refused(errno.EAGAIN):
        for i in range(5):
            g.submit(f"waiting{i}.json", request(problem=None, input=INLINE, source="#" * 8000))


def test_inline_cases_are_capped_and_empty_ones_take_room(mounted):
    g = mounted(runners=0, ephemeral_cache="64KiB")
    for count, limit in {201: "max_inline_cases", 20: "ephemeral_cache"}.items():
        with refused(errno.EFBIG):
            g.submit("x.json", request(problem=None, input={"cases": {str(i): {} for i in range(count)}}))
        assert limit in g.read("queue/rejected/x.json")


def test_inline_problem_stays_until_its_last_run_is_evicted(mounted):
    g = mounted(runners=0, ephemeral_cache="32KiB")
    g.submit("held.json", request(problem=None, input=INLINE))
    held = g.claim()
    for i, problem in enumerate([INLINE, *({"cases": {str(case): {}}} for case in range(5))]):
        g.submit(f"{i}.json", request(problem=None, input=problem))
        g.finish(g.claim())
    assert (held / "input/cases/one.in").read_text() == "1 2\n"
    assert len(g.list("runs")) == len(list((g.state / "tmp/ephemeral").glob("[!.]*"))) == 2
