"""Fixtures for the tests of the mount, which run once for each way of mounting a grader."""
import contextlib

import pytest

from grader import Grader


def local(stack, folder, **options):
    return stack.enter_context(Grader(folder, **options))


@pytest.fixture(params=[local], ids=lambda door: door.__name__)
def mounted(request, tmp_path):
    """A function that takes a Grader's keywords, and gives a mounted Tree."""
    with contextlib.ExitStack() as stack:
        yield lambda **options: request.param(stack, tmp_path / "grader", **options)


@pytest.fixture
def idle(mounted):
    """A mount with no runner."""
    return mounted(runners=0)
