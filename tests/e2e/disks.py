"""A small disk of a test's own, which can lose power or fill up."""
import errno
import fcntl
import os
import struct
import subprocess

import pytest

from queueing import refused

EXT4_IOC_SHUTDOWN, WITHOUT_FLUSHING = 0x8004587d, 2


def system(*command):
    subprocess.run(command, check=True, timeout=60)


def can_mount_disks():
    return os.geteuid() == 0 and os.path.exists("/dev/loop-control")


class Disk:
    def __init__(self, folder, kind, mib=None):
        if not can_mount_disks():
            pytest.skip("a disk of the test's own needs root and loop devices")
        self.path, self.image = folder / "disk", folder / "disk.img"
        self.path.mkdir()
        if kind == "tmpfs":
            system("mount", "-t", "tmpfs", "-o", f"size={mib or 16}m", "tmpfs", self.path)
        else:
            system("mkfs.ext4", "-q", "-b", "4096", "-m", "0", self.image, f"{mib or 32}M")
            system("mount", "-o", "loop", self.image, self.path)

    def close(self):
        system("umount", "--lazy", self.path)
        self.image.unlink(missing_ok=True)

    def cut_power(self):
        """All that was not synced is lost."""
        root = os.open(self.path, os.O_RDONLY | os.O_DIRECTORY)
        try:
            device = os.fstat(root).st_dev
            with open(f"/sys/dev/block/{os.major(device)}:{os.minor(device)}/loop/backing_file") as backing:
                assert self.image.samefile(backing.read().strip())
            fcntl.ioctl(root, EXT4_IOC_SHUTDOWN, struct.pack("I", WITHOUT_FLUSHING))
        finally:
            os.close(root)

    def power_on(self):
        """Mounts a copy, because another test's mount namespace may keep the dead file system alive."""
        copy = self.image.with_suffix(".copy")
        system("cp", "--sparse=always", self.image, copy)
        self.close()
        copy.rename(self.image)
        system("mount", "-o", "loop", self.image, self.path)

    def fill(self):
        with (self.path / "ballast").open("ab", buffering=0) as ballast:
            for size in (1 << 20, 4096):
                with refused(errno.ENOSPC):
                    while True:
                        os.posix_fallocate(ballast.fileno(), ballast.seek(0, os.SEEK_END), size)

    def make_room(self):
        (self.path / "ballast").unlink()
