"""Where the program is, and the plain ways to drive it."""
import os
import subprocess
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("GRADEFS_BUILD", ROOT / "build")).resolve()
GRADEFS = BUILD / "gradefs"
PROBLEMS = ROOT / "examples" / "problems"

SUM_C = '#include <stdio.h>\nint main(void) { long long a, b; scanf("%lld %lld", &a, &b); printf("%lld\\n", a + b); }\n'
SUM_PY = "print(sum(map(int, input().split())))\n"
WRONG_PY = "print('no')\n"


def gradefs(*arguments, status=0, timeout=120, **options):
    """Runs a command, checks its exit status (None for any), and returns the finished process."""
    done = subprocess.run([GRADEFS, *map(str, arguments)], capture_output=True, text=True, timeout=timeout, **options)
    assert status is None or done.returncode == status, f"exit {done.returncode}\n{done.stdout}{done.stderr}"
    return done


def write_tree(folder, files):
    """Writes {relative path: text or bytes} below a folder, and returns the folder."""
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def eventually(condition, timeout=30):
    """Polls until the condition gives something true, and returns that."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.01)
    return value


def is_running(pid):
    try:
        with open(f"/proc/{pid}/stat") as stat:
            return stat.read().rsplit(")")[-1].split()[0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


def children(pid, thread=None):
    with open(f"/proc/{pid}/task/{thread or pid}/children") as file:
        return [int(child) for child in file.read().split()]
