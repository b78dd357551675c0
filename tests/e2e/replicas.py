"""The real Litestream, for tests of a grader with a replica."""
import os
import re
import shutil

import pytest

from harness import BUILD, children, eventually, gradefs


@pytest.fixture
def litestream(monkeypatch):
    """Puts it on the PATH, from where tests/setup installs it."""
    monkeypatch.setenv("PATH", f"{BUILD}/tools/litestream/bin:{os.environ['PATH']}")
    if not shutil.which("litestream"):
        pytest.skip("litestream is not installed")


def caught_up(g):
    """Waits until the replica has the whole ledger, and gives its last line's number."""
    def seq():
        replica = g.status()["replica"]
        return not replica["error"] and not replica["lag_seconds"] and not replica["lag_lines"] and replica["seq"]
    return eventually(seq)


def trouble(g):
    return eventually(lambda: g.status()["replica"]["error"])


def litestream_of(g):
    """Its process id."""
    tasks = f"/proc/{g.process.pid}/task"
    for task in os.listdir(tasks):
        try:
            with open(f"{tasks}/{task}/comm") as name:
                if name.read() == "replica\n":
                    return children(g.process.pid, task)[0]
        except FileNotFoundError:
            pass


def restore(source, state, *options):
    """The members of its last line."""
    last = gradefs("restore", source, state, *options).stdout.splitlines()[-1]
    assert last.startswith("restored: ")
    return {key: int(value) if value.isdigit() else value for key, value in re.findall(r"(\w+)=(\S+)", last)}
