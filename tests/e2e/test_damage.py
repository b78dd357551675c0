"""Damaged programs and problem data are mended, or give JE; they never change a verdict."""
import contextlib
import hashlib
import io
import json
import os
import tarfile
from pathlib import Path

import pytest

from grader import Grader
from harness import GRADEFS, SUM_C, SUM_PY, eventually, gradefs, write_tree
from https import Server
from judging import judge, verdicts, zipped
from queueing import running

PACKAGE = {"cases/a.in": "1 2\n", "cases/a.out": "3\n", "cases/b.in": "3 4\n", "cases/b.out": "7\n"}
CHECKED = {**PACKAGE, "settings.json": '{"Validator": {"Name": "custom", "Lang": "py3"}}',
           "validator.py": "print(int(input() == open('data.out').read().strip()))\n"}


def spoil(path, old=None, new=None):
    """Changes one byte, or `old` to `new`, and keeps the file's size and time."""
    before, content = path.stat(), path.read_bytes()
    spoilt = content.replace(old, new) if old else bytes([content[0] ^ 1]) + content[1:]
    assert spoilt != content and len(spoilt) == len(content)
    path.write_bytes(spoilt)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def only(folder, pattern):
    [path] = folder.glob(pattern)
    return path


def remove_files(folder):
    for path in folder.rglob("*"):
        if path.is_file():
            path.unlink()


HARMS = {
    "program cut short": lambda cache: os.truncate(only(cache, "programs/*/files/program"), 5000),
    "program made private": lambda cache: only(cache, "programs/*/files/program").chmod(0o600),
    "validator": lambda cache: spoil(only(cache, "programs/*/files/validator.py"), b"==", b"!="),
    "input": lambda cache: spoil(only(cache, "problems/*/cases/a.in")),
    "answer": lambda cache: spoil(only(cache, "problems/*/cases/a.out")),
    "settings": lambda cache: spoil(only(cache, "problems/*/settings.json"), b'"custom"', b'"token" '),
    "all files removed": remove_files,
}


def test_judge_mends_its_cache(tmp_path):
    cache = tmp_path / "cache"

    def grade():
        return verdicts(judge(tmp_path, {"sum.c": SUM_C}, "--set", f"cache={cache}", problem=CHECKED))

    assert grade() == {"sum.c": "AC"}
    for what, harm in HARMS.items():
        harm(cache)
        assert grade() == {"sum.c": "AC"}, what
    assert '"custom"' in only(cache, "problems/*/settings.json").read_text()


def test_batch_mends_its_cache(tmp_path):
    cache = tmp_path / "cache"
    line = json.dumps({"id": "ana", "problem": "sum", "language": "py3", "source": SUM_PY}) + "\n"
    for name in ("first", "second"):
        work = write_tree(tmp_path / name, {"in/a.jsonl": line})
        write_tree(work / "problems/sum", PACKAGE)
        gradefs("batch", "run", work, "--run-id=r", "--set", f"cache={cache}")
        assert ",AC," in gradefs("batch", "export", work, "--set", f"cache={cache}").stdout
        spoil(only(cache, "problems/*/cases/a.out"))


@pytest.fixture(name="site", params=["embedded", "mounted", "url"])
def site_with_one_runner(request, tmp_path, certificates):
    """A mounted grader with the problems `sum` and `checked`. Its runner's cache is in tmp_path/cache."""
    write_tree(tmp_path / "problems/sum", PACKAGE)
    write_tree(tmp_path / "problems/checked", CHECKED)
    cache = tmp_path / "cache"
    with contextlib.ExitStack() as stack:
        g = stack.enter_context(Server(tmp_path, certificates, mount=True, problems=tmp_path / "problems", cache=cache,
                                       runners=int(request.param == "embedded")))
        if request.param == "url":
            g.worker("runner-1", f"--set=cache={cache}")
        elif request.param == "mounted":
            runner = stack.enter_context(
                running(GRADEFS, "runner", "--mount", g.mount, "--slots", 1, f"--set=cache={cache}"))
            stack.callback(runner.wait, timeout=60)
            stack.callback(runner.terminate)
        yield g


def verdict(g, name, source=SUM_PY):
    g.submit(name, source)
    return g.wait(name).split()[0]


def stored(g, alias):
    [version] = [line["version"] for line in g.ledger("problem") if line["problem"] == alias]
    return g.state / "problems" / version


def test_running_runner_mends_its_cache_at_no_cost_to_the_run(site, tmp_path):
    cache = tmp_path / "cache"
    assert verdict(site, "checked.1.py") == "AC"
    spoil(only(cache, "programs/*/files/Main.py"), b"sum", b"max")
    spoil(only(cache, "programs/*/files/validator.py"), b"==", b"!=")
    for answer in cache.glob("inputs/*/cases/a.out"):
        spoil(answer)
    assert verdict(site, "checked.2.py") == "AC"
    assert [attempt["status"] for attempt in site.ledger("attempt")] == ["ok", "ok"]


def test_damaged_stored_problem_is_a_judge_error_until_its_package_is_uploaded_again(site):
    spoil(stored(site, "sum") / "cases/a.out")
    assert verdict(site, "sum.py") == "JE"
    assert "is damaged" in json.loads(site.read("results/sum.py"))["judge_error"]
    site.publish("problems/sum.zip", zipped(PACKAGE))
    site.wait("sum.zip")
    (site / "queue/rejudge").write_text("1\n")
    assert site.wait("sum.py").startswith("AC ")


def test_damage_during_a_run_is_no_verdict(tmp_path):
    problems = write_tree(tmp_path / "problems/sum", {**PACKAGE, "settings.json": '{"Limits": {"TimeLimit": "9s"}}'})
    with Grader(tmp_path, problems=problems) as g:
        g.submit("sum.py", "import time\na, b = map(int, input().split())\ntime.sleep(a - 1)\nprint(a + b)\n")
        eventually(lambda: any(run["cases_done"] for run in g.status()["queue"]["running"]), timeout=120)
        spoil(stored(g, "sum") / "cases/b.out")
        assert g.wait("sum.py").startswith("JE ")


def test_damaged_archive_is_packed_again(tmp_path, certificates):
    with Server(tmp_path, certificates, problems=write_tree(tmp_path / "sum", PACKAGE)) as server:
        runner = server.client("runner-1")
        path = f"/input/{only(server.state, 'problems/[0-9a-f]*').name}/"
        first = runner.get(path).body
        for descriptor in Path(f"/proc/{server.process.pid}/fd").iterdir():
            with contextlib.suppress(FileNotFoundError):
                if ".archive-" in os.readlink(descriptor):
                    spoil(descriptor)
        again = runner.get(path)
        assert again.body == first and again.headers["Content-SHA1"] == hashlib.sha1(first).hexdigest()
        assert tarfile.open(fileobj=io.BytesIO(first)).extractfile("cases/a.out").read() == b"3\n"
        assert "is damaged" in server.log.read_text()


@pytest.mark.opt_in
def test_damaged_precompiled_header_is_not_used(tmp_path):
    cache = tmp_path / "cache"
    source = "#include <bits/stdc++.h>\nint main() { long a, b; std::cin >> a >> b; std::cout << a + b; } // %d\n"

    def grade(numbers):
        sources = {f"{number}.cpp": source % number for number in numbers}
        return set(verdicts(judge(tmp_path, sources, "--set", f"cache={cache}", problem=PACKAGE)).values())

    assert grade(range(12)) == {"AC"}
    only(cache, "headers/*/include/headers.h.gch").unlink()
    only(cache, "headers/*/include/headers.h").write_text("#include <bits/stdc++.h>\n#define cout cerr\n")
    assert grade([12]) == {"AC"}
