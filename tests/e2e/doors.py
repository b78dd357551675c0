"""Fixtures for the tests of the mount, which run once for each way of mounting a grader."""
import contextlib

import pytest

from grader import Daemon, Grader, Tree
from https import Server, certificates_fixture  # noqa: F401


class RemoteMount(Daemon, Tree):
    """`gradefs mount --url` with the certificate of that name. Keywords are settings."""

    crowd = 100

    def __init__(self, server, name, **settings):
        folder = server.folder / f"mount-of-{name}"
        command = ["mount", folder / "mnt", "-f", "--url", server.url, "--certs", server.certificates.of(name)]
        super().__init__(folder, command + [f"--set={key}={value}" for key, value in settings.items()], folder / "mnt")
        self.state = server.state


def local(stack, folder, certificates, **options):
    return stack.enter_context(Grader(folder, **options))


def remote(stack, folder, certificates, runners=1, **options):
    server = stack.enter_context(Server(folder, certificates, runners=runners, **options))
    own = {key: value for key, value in options.items() if key == "max_drops"}
    return stack.enter_context(RemoteMount(server, "admin", **own))


@pytest.fixture(params=[local, remote], ids=lambda door: door.__name__)
def mounted(request, tmp_path, certificates):
    """A function that takes a Grader's keywords, and gives a mounted Tree."""
    with contextlib.ExitStack() as stack:
        yield lambda **options: request.param(stack, tmp_path / "grader", certificates, **options)


@pytest.fixture
def idle(mounted):
    """A mount with no runner."""
    return mounted(runners=0)
