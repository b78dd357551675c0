"""Each command of the README, on the last commit, in a minimal Debian 12 and 13: so no package is missing.
And the .deb, built in one such root and installed in another, running the example contest with its site.

GRADEFS_DEBIAN_ROOT names a folder that keeps debootstrap's results for the next time; the tests work on copies.
GRADEFS_MESON is passed on to the builds."""
import fcntl
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from harness import ROOT, write_tree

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
bash -e -c "$1"
exit
"""

# As root, with the package in this folder. Then as an ordinary user, who has only what the package depends on and
# recommends, and curl for a browser.
INSTALL = r"""
export DEBIAN_FRONTEND=noninteractive
apt-get update -qq
apt-get install -y -qq ./gradefs_*.deb curl > /dev/null
useradd --create-home organiser
exec setpriv --reuid organiser --regid organiser --clear-groups env HOME=/home/organiser bash -e ./contest
"""
CONTEST = r"""
cd "$HOME"
example=/usr/share/gradefs/contest
gradefs doctor
gradefs mount g --contests $example --site 127.0.0.1:0 --runners 1
trap 'gradefs unmount g' EXIT
site=$(grep -o 'http://[0-9.:]*' .local/state/gradefs/gradefs.log)
owls=$(gradefs accounts make --contest contest --mount g | grep ^owls, | tr , : | tr -d '\r')
echo start > g/contests/contest/control
get() { curl --noproxy '*' --silent --show-error --fail --max-time 120 "$@"; }
get $site/ | grep -i '<title>'
get $site/katex/katex.min.js > /dev/null
get -u "$owls" -T $example/problems/double/submissions/accepted/double.py $site/fs/contests/contest/queue/new/A.py
echo "verdict $(get -u "$owls" $site/fs/contests/contest/wait/A.py)"
get $site/fs/contests/contest/scoreboard.txt
get $site/api/contests/contest/scoreboard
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


def copy_root(release, roots, root):
    roots.mkdir(parents=True, exist_ok=True)
    kept = roots / release
    with open(f"{kept}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (kept / "var/log/bootstrap.log").exists():
            bootstrap(release, kept)
    output("cp", "-a", kept, root)
    configure(root)
    return root


@pytest.fixture(params=["bookworm", "trixie"])
def new_root(request, tmp_path):
    """Makes a root of one release under a name."""
    roots = Path(os.environ.get("GRADEFS_DEBIAN_ROOT", tmp_path / "kept")).resolve()
    made = []

    def make(name):
        made.append(tmp_path / name)
        return copy_root(request.param, roots, made[-1])

    yield make
    assert str(tmp_path) not in Path("/proc/self/mountinfo").read_text()
    output("rm", "-rf", "--one-file-system", *made, tmp_path / "kept")


def add_source(root):
    output("git", "clone", "-q", ROOT.as_uri(), root / "srv/gradefs")
    return root


def run_in(root, command):
    """In its srv/gradefs. Gives what the command printed."""
    passed_on = {key: os.environ[key] for key in ("GRADEFS_MESON", "http_proxy", "https_proxy") if key in os.environ}
    log = root.with_suffix(".txt")
    with log.open("w") as file:
        # With CI set, a test that would skip for lack of a package fails.
        status = subprocess.call(
            [shutil.which("unshare"), "--mount", "--pid", "--kill-child", "bash", "-e", "-c", ENTER, "bash", command],
            cwd=root, stdin=subprocess.DEVNULL, stdout=file, stderr=file,
            env={"PATH": "/usr/sbin:/usr/bin:/sbin:/bin", "HOME": "/root", "CI": "true", **passed_on})
    said = log.read_text(errors="replace")
    assert status == 0, f"The end of {log}:\n{said[-6000:]}"
    return said


@pytest.mark.parametrize("command, success", [("./examples/demo", "\nAC 1 "), ("./tests/run", " passed")],
                         ids=["demo", "suite"])
def test_readme_command_passes(new_root, command, success):
    root = add_source(new_root("root"))
    assert f"    {command} " in (root / "srv/gradefs/README.md").read_text()
    assert success in run_in(root, command)


def build_package(root):
    run_in(root, "examples/deploy/build-deb . $GRADEFS_MESON")
    return next(root.glob("srv/gradefs/gradefs_*.deb"))


def hold_contest(root, package):
    shutil.copy(package, write_tree(root / "srv/gradefs", {"contest": CONTEST}))
    said = run_in(root, INSTALL)
    assert re.search(r"mounting +ok", said) and "\nverdict AC" in said
    assert re.search(r"1 +The Owls +1 ", said) and '"num_solved":1' in said


def test_installed_package_runs_the_example_contest_with_its_site(new_root):
    hold_contest(new_root("clean"), build_package(add_source(new_root("builder"))))
