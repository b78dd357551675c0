"""A grader for a test: a real daemon, with a real mount unless it is asked to only serve."""
import json
import os
import shutil
import signal
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest

from harness import GRADEFS, PROBLEMS, eventually

AC = '{"verdict":"AC","score":1}'
WA = '{"verdict":"WA","score":0}'


def need_fuse():
    if not os.access("/dev/fuse", os.R_OK | os.W_OK):
        pytest.skip("/dev/fuse cannot be opened")


class Exited(AssertionError):
    """A daemon ended before it was ready."""


class Daemon:
    """A gradefs process in the foreground, whose start returns once it has said that it is ready."""

    def __init__(self, folder, arguments, mount=None):
        self.folder, self.arguments, self.mount = Path(folder), [str(a) for a in arguments], mount
        self.folder.mkdir(parents=True, exist_ok=True)
        self.log = self.folder / "daemon.log"
        self.process = None

    def start(self, prefix=(), env=None):
        """`prefix` is a command that ends by running the daemon in its own process, such as `ip netns exec`."""
        if self.mount:
            need_fuse()
        private = tempfile.mkdtemp(prefix="gradefs-ready-")
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as ready, self.log.open("a") as log:
            ready.bind(f"{private}/socket")
            ready.settimeout(0.05)
            self.process = subprocess.Popen(
                [*prefix, GRADEFS, *self.arguments], stdin=subprocess.DEVNULL, stdout=log, stderr=log,
                env={**os.environ, "NOTIFY_SOCKET": f"{private}/socket", **(env or {})})
            try:
                eventually(lambda: self._is_ready(ready), timeout=120)
            finally:
                shutil.rmtree(private)
        return self

    def _is_ready(self, ready):
        if self.process.poll() is not None:
            raise Exited(f"it exited with {self.process.returncode}:\n{self.log.read_text()}")
        try:
            return ready.recv(64) == b"READY=1"
        except TimeoutError:
            return False

    def stop(self):
        """A clean stop, which must succeed."""
        self.process.send_signal(signal.SIGTERM)
        status, self.process = self.process.wait(timeout=60), None
        assert status == 0, f"it exited with {status}:\n{self.log.read_text()}"

    def kill(self):
        self.process.kill()
        self.process.wait()
        self.process = None

    def close(self):
        try:
            if self.process:
                self.stop()
        finally:
            if self.process:
                self.kill()
            if self.mount:
                subprocess.run(["fusermount3", "-uzq", self.mount], check=False, timeout=30)

    def __enter__(self):
        return self.start()

    def __exit__(self, *exception):
        self.close()


class Tree:
    """The usual things to do in a mount."""

    mount = None
    crowd = 2000  # runs, in the heaviest tests

    def __truediv__(self, path):
        return self.mount / path

    def read(self, path):
        return (self / path).read_text()

    def list(self, path):
        return os.listdir(self / path)

    def publish(self, path, content, staged=None):
        """Writes under a dot-name, or at `staged`, and renames."""
        staged = self / staged if staged else (self / path).with_name(".staged")
        staged.write_bytes(content if isinstance(content, bytes) else content.encode())
        staged.rename(self / path)

    def submit(self, name, source):
        """The strict path."""
        self.publish(f"queue/new/{name}", source, staged=f"queue/tmp/{name}")

    def wait(self, name):
        return self.read(f"wait/{name}").rstrip("\n")

    def status(self):
        return json.loads(self.read("status"))

    def ledger(self, event=None):
        lines = [json.loads(line) for line in self.read("ledger").splitlines()]
        return [line for line in lines if event in (None, line["event"])]

    def claim(self, runner="r1"):
        """Claims the next run, and returns the claim's folder."""
        (self / f"runners/{runner}").mkdir(exist_ok=True)
        entry = self / "queue" / self.read(f"runners/{runner}/next").strip()
        return entry.rename(self / f"runners/{runner}/{entry.name}")

    def finish(self, claim, result=AC):
        self.publish(claim / "result.json", result)


class Grader(Daemon, Tree):
    """`with Grader(tmp_path, "--listen", ..., runners=0, max_source="1KiB") as g:`; other keywords are settings."""

    def __init__(self, folder, *arguments, mount=True, problems=PROBLEMS, runners=1, state=None, **settings):
        self.state = Path(state or Path(folder) / "state")
        mount = Path(folder) / "mnt" if mount else None
        command = ["mount", mount] if mount else ["serve"]
        command += ["-f", "--state", self.state, "--runners", runners, *(["--problems", problems] if problems else [])]
        command += [f"--set={key}={value}" for key, value in settings.items()]
        super().__init__(folder, [*command, *arguments], mount)

    def ledger_file(self):
        """The ledger as the state folder has it, which needs no mount."""
        text = (self.state / "ledger.jsonl").read_text()
        return [json.loads(line) for line in text[:text.rfind("\n") + 1].splitlines()]
