"""The ways a machine may start gradefs: as root or as an ordinary user, in cgroups of its own or with none."""
import json
import os
import shutil
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

import pytest

from harness import GRADEFS, eventually, write_tree

NOBODY = 65534
CGROUPS = Path("/sys/fs/cgroup")
LEAF = "gradefs-processes"  # under v2, where gradefs moves to


def own_cgroups():
    """The folders of this process's groups: three under v1, one under v2."""
    paths = {}
    for line in Path("/proc/self/cgroup").read_text().splitlines():
        _, controllers, path = line.split(":", 2)
        paths.update(dict.fromkeys(controllers.split(","), path.lstrip("/")))
    if "memory" in paths:
        return [CGROUPS / name / paths[name] for name in ("memory", "pids", "cpuacct")]
    own = CGROUPS / paths[""]
    if not {"memory", "pids"} <= set((own / "cgroup.subtree_control").read_text().split()):
        pytest.skip("this cgroup hands no controllers down; test_sandbox_qemu.py covers cgroup v2")
    return [own]


class Host:
    """A folder, a user and maybe cgroups, for gradefs alone."""

    def __init__(self, as_root, with_cgroups):
        if os.geteuid() != 0 and (as_root or with_cgroups):
            pytest.skip("needs root")
        parents = own_cgroups() if with_cgroups else []
        self.uid = NOBODY if os.geteuid() == 0 and not as_root else os.geteuid()
        self.folder = Path(tempfile.mkdtemp(prefix="gradefs-host-"))
        self.folder.chmod(0o755)
        self.program = shutil.copy(GRADEFS, self.folder)  # the build may be in a private home
        self.work, self.cache = self.folder / "work", self.folder / "cache"
        self.groups = [parent / self.folder.name for parent in parents]
        for folder in (self.work, self.cache, *self.groups):
            folder.mkdir()
            for path in (folder, *folder.iterdir()):
                os.chown(path, self.uid, -1)
        self.settings = {"cache": self.cache, "compile_time": "10m", "compile_memory": "256MiB",
                         "max_total_output": "1GiB"}
        self.configure(cgroups="required" if with_cgroups else "off" if as_root else "auto")

    def configure(self, **changes):
        self.settings |= changes
        write_tree(self.folder, {"config": "".join(f"{key} = {value}\n" for key, value in self.settings.items())})

    def close(self):
        # The fusermount3 of `doctor` ends a moment after it, and a group cannot be removed before that.
        eventually(lambda: not self.members())
        for group in self.groups:
            for folder, _, _ in os.walk(group, topdown=False):
                os.rmdir(folder)
        shutil.rmtree(self.folder)

    def enter(self):
        for group in self.groups:
            ((group / LEAF if (group / LEAF).exists() else group) / "cgroup.procs").write_text("0")
        if self.uid != os.geteuid():
            os.setgroups([])
            os.setgid(self.uid)
            os.setuid(self.uid)

    def start(self, *arguments, wrapper=(), program=None):
        command = [program] if program else [self.program, *arguments, "--config", self.folder / "config"]
        return subprocess.Popen([*wrapper, *command], preexec_fn=self.enter, cwd=self.work, text=True,
                                env={**os.environ, "TMPDIR": str(self.work)},
                                stdout=subprocess.PIPE, stderr=subprocess.PIPE)

    def start_judging(self, problem, sources, **options):
        write_tree(self.folder, sources)
        return self.start("judge", "--json", problem, *(self.folder / name for name in sources), **options)

    def judge(self, problem, sources):
        """{name: details.json} for {name: source}. Nothing may be left behind."""
        judging = self.start_judging(problem, sources)
        output, errors = judging.communicate()
        assert judging.returncode == 0, output + errors
        assert self.leftovers() == []
        return dict(zip(sources, map(json.loads, output.splitlines()), strict=True))

    def processes(self):
        """{pid: name} of whatever names this host's folder, or has a part of it mounted."""
        found = {}
        for process in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                if any(self.folder.name.encode() in (process / file).read_bytes() for file in ("cmdline", "mountinfo")):
                    found[int(process.name)] = (process / "comm").read_text().strip()
        return found

    def members(self):
        """The threads in its cgroups. One that is exiting is still among them when `processes` has lost it."""
        lists = [path for group in self.groups for name in ("tasks", "cgroup.threads") for path in group.rglob(name)]
        return [thread for path in lists for thread in path.read_text().split()]

    def subgroups(self):
        return [path for group in self.groups for path in group.iterdir() if path.is_dir()]

    def leftovers(self):
        files = [Path(folder, "left-by-a-submission") for folder in ("/tmp", "/usr")]
        return [*self.processes().items(), *self.subgroups(), *self.work.iterdir(), *filter(Path.exists, files)]
