"""Runs the sandbox's tests on cgroup v2, whatever this machine has."""
import shlex
import sys

import guest

pytestmark = guest.MARKS

TESTS = f"""echo +memory +pids >/sys/fs/cgroup/cgroup.subtree_control
export CI=1 GRADEFS_EMULATED=1
cd "$SOURCES" && {shlex.quote(sys.executable)} -B -m pytest -v --color=no --timeout=1200 tests/e2e/test_sandbox.py
echo "guest: status $?"
echo o >/proc/sysrq-trigger
read -r until_the_power_is_off
"""


def test_sandbox_holds_on_cgroup_v2(tmp_path):
    assert "guest: status 0\n" in guest.boot(tmp_path, TESTS)
