"""Terminals for a test: a bare one that records what is written to it, and tmux, which shows what a user would see."""
import contextlib
import os
import pty
import shlex
import shutil
import signal
import subprocess
import tempfile

from harness import GRADEFS, children, eventually


def plain_environment(**changes):
    return {**{key: value for key, value in os.environ.items() if key not in ("NO_COLOR", "TMUX")}, **changes}


def on_terminal(*arguments, cwd=None, **environment):
    """Runs a command with stdout and stderr on a terminal, and returns all that it wrote."""
    ours, theirs = pty.openpty()
    written = b""
    with open(ours, "rb", buffering=0) as screen, subprocess.Popen(
            [GRADEFS, *map(str, arguments)], stdin=subprocess.DEVNULL, stdout=theirs, stderr=theirs, cwd=cwd,
            env=plain_environment(**{"TERM": "xterm", **environment})):
        os.close(theirs)
        with contextlib.suppress(OSError):
            while piece := screen.read(65536):
                written += piece
    return written.decode()


class Tmux:
    """A shell in a window of 80 by 24, on a server of its own."""

    def __enter__(self):
        self.folder = tempfile.mkdtemp(prefix="gradefs-tmux-")
        self("new-session", "-d", "-x", 80, "-y", 24, "env PS1='$ ' HISTFILE= bash --norc")
        self.shows("$")
        return self

    def __exit__(self, *exception):
        """Ends the shell's jobs first: a hang-up brings SIGCONT, which makes LeakSanitizer spin for ever at exit."""
        try:
            self.signal_jobs(signal.SIGINT)
            eventually(lambda: not self.jobs())
        finally:
            self.signal_jobs(signal.SIGKILL)
            self("kill-server")
            shutil.rmtree(self.folder)

    def __call__(self, *arguments):
        return subprocess.run(
            ["tmux", "-u", "-f", os.devnull, "-S", f"{self.folder}/socket", *map(str, arguments)], check=True,
            capture_output=True, text=True, timeout=60, env=plain_environment(LC_ALL="C.UTF-8")).stdout

    def jobs(self):
        return children(int(self("display-message", "-p", "#{pane_pid}")))

    def signal_jobs(self, number):
        """By id, since a typed Ctrl-C also ends a shell that is still starting, and the server with it."""
        for pid in self.jobs():
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, number)

    def enter(self, line):
        self("send-keys", "-l", line)
        self("send-keys", "Enter")

    def gradefs(self, *arguments, before="", after=""):
        self.enter(f"{before} {shlex.join(map(str, [GRADEFS, *arguments]))} {after}")

    def screen(self, *options):
        return self("capture-pane", "-p", *options)

    def shows(self, *texts, without=None):
        """Waits for a screen like that, and returns it."""
        def look():
            screen = self.screen()
            return all(text in screen for text in texts) and not (without and without in screen) and screen
        try:
            return eventually(look, timeout=60)
        except AssertionError:
            raise AssertionError(f"never {texts} without {without}:\n{self.screen()}") from None

    def modes(self):
        """Whether it is on the alternate screen, shows the cursor, and wraps lines."""
        return self("display-message", "-p", "#{alternate_on}#{cursor_flag}#{wrap_flag}").strip()
