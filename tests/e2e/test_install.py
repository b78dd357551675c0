"""The three installations of the last commit, each used by an ordinary user once its source is gone.

GRADEFS_MESON holds further options for the builds, such as -Doptimization=0."""
import os
import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from grader import need_fuse
from harness import ROOT

pytestmark = [pytest.mark.opt_in, pytest.mark.timeout(1800)]

OPTIONS = shlex.split(os.environ.get("GRADEFS_MESON", ""))

# What a user does with the installation whose prefix is $1.
USE = r"""
PATH=$1/bin:/usr/bin:/bin
problems=$1/share/gradefs/problems
cd "$HOME"
echo "user $(id -u)"
ls "$1"/share/man/man1/gradefs.1* "$1"/share/man/man5/gradefs.5* "$1"/share/doc/gradefs/start.md \
   "$1"/share/gradefs/{gradefs.conf,runners.sbatch} "$1"/lib/systemd/system/gradefs{,-runner}.service
source "$1/share/bash-completion/completions/gradefs"
COMP_WORDS=(gradefs jud) COMP_CWORD=1
_gradefs
echo "completed ${COMPREPLY[*]}"
gradefs judge "$problems/sum" "$problems/sum/tests/ac.c" --csv
gradefs mount g --problems "$problems" --runners 1
trap 'gradefs unmount g' EXIT
cp "$problems/sum/tests/pa.c" g/queue/new/sum.c
echo "mounted $(timeout 120 cat g/wait/sum.c)"
"""

# For root, in a private mount namespace: a /dev/fuse that everyone may open, and changes to the system that go with it.
PRIVATE = r"""
mount -t tmpfs tmpfs private
mknod -m 666 private/fuse c 10 229
mount --bind private/fuse /dev/fuse
overlay() {
    mkdir "private/$1" "private/$1-work"
    mount -t overlay overlay -o "lowerdir=/$1,upperdir=private/$1,workdir=private/$1-work" "/$1"
}
chown 65534:65534 home
as_user() { setpriv --reuid 65534 --regid 65534 --clear-groups "$@"; }
"""


def run(*command, cwd):
    done = subprocess.run([str(word) for word in command], cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-4000:] + done.stderr[-4000:]
    return done.stdout


@pytest.fixture
def folder():
    """One that any user can enter, with a clone in source/."""
    need_fuse()
    with tempfile.TemporaryDirectory(prefix="gradefs-install-") as name:
        os.chmod(name, 0o755)
        for inner in ("home", "private"):
            os.mkdir(f"{name}/{inner}")
        run("git", "clone", ROOT.as_uri(), "source", cwd=name)
        yield Path(name)


def install(source, prefix):
    run("meson", "setup", "build", f"--prefix={prefix}", *OPTIONS, cwd=source)
    run("meson", "install", "-C", "build", cwd=source)
    shutil.rmtree(source)


def use(folder, prefix, before="", after=""):
    command = shlex.join(["env", "-i", f"HOME={folder}/home", "bash", "-e", "-c", USE, "bash", str(prefix)])
    if os.geteuid() == 0:
        script = f"{PRIVATE}{before}\nas_user {command}\n{after}"
        said = run("unshare", "--mount", "bash", "-e", "-c", script, cwd=folder)
    else:
        said = run("bash", "-c", command, cwd=folder)
    assert "user 0\n" not in said and "completed judge" in said and ",AC,1," in said and "mounted PA 0.5" in said
    return said


def test_installation_from_a_tarball_grades(folder):
    run("meson", "setup", "build", cwd=folder / "source")
    run("meson", "dist", "-C", "build", "--no-tests", "--formats=gztar", cwd=folder / "source")
    run("tar", "-xf", *folder.glob("source/build/meson-dist/*.tar.gz"), cwd=folder)
    shutil.rmtree(folder / "source")
    install(*folder.glob("gradefs-*"), folder / "prefix")
    use(folder, folder / "prefix")


def test_installation_from_a_clone_grades(folder):
    install(folder / "source", folder / "prefix")
    use(folder, folder / "prefix")


@pytest.mark.skipif(os.geteuid() != 0, reason="installing a package needs root")
def test_debian_package_grades_and_can_be_purged(folder):
    package = run("source/examples/deploy/build-deb", ".", *OPTIONS, cwd=folder).strip()
    shutil.rmtree(folder / "source")
    # With /run hidden, the package's scripts leave the machine's own systemd alone.
    before = f"overlay usr; overlay etc; overlay var; mount -t tmpfs tmpfs /run; dpkg -i {shlex.quote(package)}"
    after = "getent passwd gradefs; ls /etc/gradefs/*; dpkg --purge gradefs; [ ! -e /usr/bin/gradefs ]"
    said = use(folder, "/usr", before, after)
    assert "gradefs grader:/var/lib/gradefs" in said and "/etc/gradefs/gradefs.conf" in said
