"""A grader with two real runners, of any kind, that a test can signal."""
import os
import signal
from pathlib import Path

from grader import Grader
from harness import GRADEFS
from https import Certificates, Server
from queueing import running


class Embedded:
    """Two of the daemon's own runners, which it replaces."""

    def __init__(self, stack, folder, *arguments, **options):
        self.g = stack.enter_context(Grader(folder, *arguments, runners=2, **options))

    def pid(self, name):
        daemon = self.g.process.pid
        children = Path(f"/proc/{daemon}/task/{daemon}/children").read_text().split()
        return next(int(pid) for pid in children if name.encode() in Path(f"/proc/{pid}/cmdline").read_bytes())

    def kill(self, name):
        os.kill(self.pid(name), signal.SIGKILL)


class Mounted:
    """Two of `gradefs runner --mount`, which the test replaces."""

    def __init__(self, stack, folder, *arguments, **options):
        self.stack, self.arguments = stack, arguments
        self.g = stack.enter_context(self.grader(folder, **options))
        self.log = stack.enter_context((folder / "runners.log").open("a"))
        self.processes = {}
        for name in ("one", "two"):
            self.start(name)

    def grader(self, folder, **options):
        return Grader(folder, runners=0, **options)

    def door(self, name):
        return "--mount", self.g.mount, "--name", name

    def start(self, name):
        self.processes[name] = self.stack.enter_context(
            running(GRADEFS, "runner", *self.door(name), "--slots", 1, *self.arguments, stderr=self.log))
        self.stack.callback(self.stop, self.processes[name])

    @staticmethod
    def stop(process):
        if process.poll() is None:
            process.terminate()
            assert process.wait(timeout=60) == 0

    def pid(self, name):
        return self.processes[name].pid

    def kill(self, name):
        self.processes[name].kill()
        self.processes[name].wait()
        self.start(name)


class Remote(Mounted):
    """Two of `gradefs runner --url`, which the test replaces."""

    def grader(self, folder, **options):
        return Server(folder, Certificates(folder / "certificates"), mount=True, **options)

    def door(self, name):
        return "--url", self.g.url, "--certs", self.g.certificates.of(name, "runner")
