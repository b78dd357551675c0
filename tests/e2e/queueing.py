"""What the tests of the queue, of crashes and of fsck share."""
import contextlib
import errno
import json
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from grader import AC
from harness import gradefs

GONE = (errno.ENOENT, errno.ESTALE)


def request(**members):
    return json.dumps({"problem": "sum", "language": "py3", "source": "pass", **members})


def part(name, verdict="AC"):
    return json.dumps({"name": name, "verdict": verdict, "score": int(verdict == "AC")})


def grade(g, name, result=AC, source="pass"):
    """Submits a run, and gives it this result."""
    g.submit(name, source)
    g.finish(g.claim(), result)


def rejudge(g, lines):
    (g / "queue/rejudge").write_text(f"{lines}\n")


def drop_all(g, drops):
    """Many (name, content) at once, so that they share their commits."""
    before = g.status()["runs"]
    for name, content in drops:
        (g / "queue/new" / name).write_text(content)
    g.submit("sum.last.py", f"# {before}")
    assert g.status()["runs"] == before + len(drops) + 1


def finish_all(g, runners=4):
    """Gives AC to every waiting run."""
    entries = [f"{level}/{entry}" for level in ("high", "normal", "low") for entry in g.list(f"queue/{level}")]

    def work(runner):
        home = g / f"runners/helper-{runner}"
        home.mkdir(exist_ok=True)
        g.publish(home / "features", "project\n")
        for entry in entries[runner::runners]:
            g.finish((g / "queue" / entry).rename(home / entry.split("/")[1]))

    with ThreadPoolExecutor(runners) as pool:
        list(pool.map(work, range(runners)))


def attempts(g, name):
    return [line for line in g.ledger("attempt") if line["name"] == name]


def is_final(line):
    """Whether a ledger line gives its run a result."""
    return "verdict" in line


def assert_clean(state):
    assert gradefs("fsck", state).stdout.startswith("clean:")


@contextlib.contextmanager
def refused(*numbers):
    with pytest.raises(OSError) as raised:
        yield
    assert raised.value.errno in numbers


@contextlib.contextmanager
def running(*command, **options):
    """A process that is killed, if need be, at the end."""
    with subprocess.Popen(list(map(str, command)), **options) as process:
        try:
            yield process
        finally:
            process.kill()
