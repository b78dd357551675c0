"""Each command of the README, on the last commit, in a minimal Debian 12 and 13: so no package is missing.

GRADEFS_DEBIAN_ROOT names a folder that keeps debootstrap's results for the next time; the tests work on copies.
GRADEFS_MESON is passed on to the demo's build."""
import fcntl
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from harness import ROOT

pytestmark = [pytest.mark.opt_in, pytest.mark.timeout(2 * 3600),
              pytest.mark.skipif(os.geteuid() != 0, reason="debootstrap needs root")]

# Run in the root's folder, in private mount and pid namespaces, which take every mount and process with them when they
# end. /dev is its own, so no package can change the machine's. A mere chroot would forbid user namespaces.
ENTER = r"""
mount --bind . "$PWD"
cd "$PWD"
mount -t proc proc proc
mount --rbind /sys sys
mount -t tmpfs -o mode=755 tmpfs dev
cp -a /dev/{null,zero,full,random,urandom,tty,fd,stdin,stdout,stderr} dev
mknod -m 666 dev/fuse c 10 229
mknod dev/loop-control c 10 237
for number in {0..63}; do mknod "dev/loop$number" b 7 "$number"; done
mkdir -m 1777 dev/shm dev/pts
mount -t devpts -o newinstance,ptmxmode=666 devpts dev/pts
ln -s pts/ptmx dev/ptmx
pivot_root . mnt
hash -r
umount --lazy /mnt
cd /srv/gradefs
"$1"
exit
"""


def output(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def bootstrap(release, root):
    """From the mirror that this machine uses."""
    mirrors = output("apt-get", "indextargets", "--format", "$(REPO_URI)", "Label: Debian").split()
    output(ROOT / "tests/setup", "fresh")
    output("unshare", "--mount", "debootstrap", "--variant=minbase", release, root, *mirrors[:1])


def configure(root):
    """The machine's way to its mirror, and no starting of services."""
    for name in ("hosts", "resolv.conf"):
        (root / "etc" / name).write_text(Path("/etc", name).read_text())
    (root / "etc/apt/apt.conf.d/99machine").write_text(
        output("apt-config", "dump", "--no-empty", "Acquire::http", "Acquire::https", "Acquire::Check-Date",
               "Acquire::Check-Valid-Until"))
    (root / "usr/sbin/policy-rc.d").write_text("#!/bin/sh\nexit 101\n")
    (root / "usr/sbin/policy-rc.d").chmod(0o755)


@pytest.fixture(params=["bookworm", "trixie"])
def fresh(request, tmp_path):
    roots = Path(os.environ.get("GRADEFS_DEBIAN_ROOT", tmp_path / "kept")).resolve()
    roots.mkdir(parents=True, exist_ok=True)
    kept, root = roots / request.param, tmp_path / "root"
    with open(f"{kept}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (kept / "var/log/bootstrap.log").exists():
            bootstrap(request.param, kept)
    output("cp", "-a", kept, root)
    configure(root)
    output("git", "clone", "-q", ROOT.as_uri(), root / "srv/gradefs")
    yield root
    assert str(root) not in Path("/proc/self/mountinfo").read_text()
    for folder in (root, tmp_path / "kept"):
        output("rm", "-rf", "--one-file-system", folder)


@pytest.mark.parametrize("command, success", [("./examples/demo", "\nAC 1 "), ("./tests/run", " passed")],
                         ids=["demo", "suite"])
def test_readme_command_passes(fresh, command, success):
    assert f"    {command} " in (fresh / "srv/gradefs/README.md").read_text()
    passed_on = {key: os.environ[key] for key in ("GRADEFS_MESON", "http_proxy", "https_proxy") if key in os.environ}
    log = fresh.with_name("output.txt")
    with log.open("w") as file:
        # With CI set, a test that would skip for lack of a package fails.
        status = subprocess.call(
            [shutil.which("unshare"), "--mount", "--pid", "--kill-child", "bash", "-e", "-c", ENTER, "bash", command],
            cwd=fresh, stdin=subprocess.DEVNULL, stdout=file, stderr=file,
            env={"PATH": "/usr/sbin:/usr/bin:/sbin:/bin", "HOME": "/root", "CI": "true", **passed_on})
    said = log.read_text(errors="replace")
    assert status == 0 and success in said, f"The end of {log}:\n{said[-6000:]}"
