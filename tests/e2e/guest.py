"""Debian's kernel in an emulator, for what needs cgroup v2 or a whole machine.

The kernel's package is downloaded into the build folder once, and not installed. The guest has no network, and sees
/usr, /etc, the sources and the build, all read-only."""
import re
import shlex
import shutil
import subprocess

import pytest

from harness import BUILD, ROOT, write_tree

MARKS = [pytest.mark.opt_in, pytest.mark.timeout(40 * 60),
         pytest.mark.skipif(not shutil.which("qemu-system-x86_64"), reason="needs the packages of: tests/setup qemu")]

MODULES = ["virtio_pci", "9pnet_virtio", "9p", "fuse"]
SHARES = ["/usr", "/etc", ROOT, BUILD]

# The root is a tmpfs because pivot_root, which the sandbox needs, cannot leave the initial one.
INIT = """#!/busybox sh
set -e
for module in /modules/*; do /busybox insmod $module; done
/busybox mount -t tmpfs -o mode=0755 root /new
cd /new
/busybox mkdir -m 1777 tmp
/busybox mkdir proc sys dev
for link in bin sbin lib lib64; do /busybox ln -s usr/$link $link; done
{mounts}
/busybox cp /start.sh .
exec /busybox switch_root /new /bin/sh /start.sh
"""
MOUNT = ("/busybox mkdir -p .{path}\n"
         "/busybox mount -t 9p -o ro,trans=virtio,version=9p2000.L,cache=loose,msize=512000 share{index} .{path}")

START = f"""export PATH=/usr/bin:/usr/sbin SOURCES={shlex.quote(str(ROOT))} GRADEFS_BUILD={shlex.quote(str(BUILD))}
mount -t proc proc /proc
mount -t sysfs sys /sys
mount -t devtmpfs dev /dev
mount -t cgroup2 cgroup /sys/fs/cgroup
ip link set lo up
echo "guest: Linux $(uname -r), cgroup $(cat /proc/self/cgroup)"
"""


def output_of(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


def unpacked_kernel():
    """The folder that holds boot/ and lib/modules/."""
    folder = BUILD / "guest-kernel"
    if not list(folder.glob("lib/modules/*/modules.dep")):
        folder.mkdir(exist_ok=True)
        package = re.search(r"Depends: (linux-image-\S+)", output_of("apt-cache", "depends", "linux-image-amd64"))[1]
        output_of("apt-get", "download", package, cwd=folder)
        output_of("dpkg-deb", "--extract", next(folder.glob(f"{package}_*.deb")), folder)
        output_of("/sbin/depmod", "--basedir", folder, package.removeprefix("linux-image-"))
    return folder


def make_initrd(folder, kernel, version, script):
    mounts = [MOUNT.format(index=index, path=shlex.quote(str(path))) for index, path in enumerate(SHARES)]
    tree = write_tree(folder / "tree", {"init": INIT.format(mounts="\n".join(mounts)), "start.sh": START + script})
    (tree / "init").chmod(0o755)
    (tree / "new").mkdir()
    (tree / "modules").mkdir()
    shutil.copy("/bin/busybox", tree)
    needed = output_of("/sbin/modprobe", "--dirname", kernel, "-S", version, "--show-depends", "--all", *MODULES)
    for index, module in enumerate(dict.fromkeys(re.findall(r"^insmod (.*?) *$", needed, re.M))):
        shutil.copy(module, tree / "modules" / f"{index:02}.ko")
    output_of("cpio", "--quiet", "-o", "-H", "newc", "-F", folder / "initrd", cwd=tree,
              input=output_of("find", ".", cwd=tree))
    return folder / "initrd"


def boot(folder, script):
    """Runs a shell script as pid 1 until the guest powers off, and returns what its console showed."""
    kernel = unpacked_kernel()
    [image] = kernel.glob("boot/vmlinuz-*")
    command = ["qemu-system-x86_64", "-accel", "tcg", "-m", "2048", "-nodefaults", "-nic", "none", "-display", "none",
               "-serial", "stdio", "-no-reboot", "-kernel", image, "-append", "console=ttyS0 loglevel=1 panic=-1",
               "-initrd", make_initrd(folder, kernel, image.name.removeprefix("vmlinuz-"), script)]
    for index, path in enumerate(SHARES):
        command += ["-virtfs", f"local,path={path},mount_tag=share{index},security_model=none,readonly=on"]
    console = ""
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True,
                          errors="replace") as guest:
        try:
            for line in guest.stdout:
                print(line, end="", flush=True)
                console += line
        finally:
            guest.kill()
    assert "cgroup 0::/\n" in console
    return console
