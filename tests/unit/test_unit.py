"""Runs each C unit test program."""
import subprocess
from pathlib import Path

import pytest

from harness import BUILD


@pytest.mark.parametrize("name", sorted(source.stem for source in Path(__file__).parent.glob("test_*.c")))
def test_program(name):
    done = subprocess.run([BUILD / "tests" / name], capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout + done.stderr
    skips = [line for line in done.stdout.splitlines() if "# SKIP" in line]
    if skips:
        pytest.skip("; ".join(skips))
