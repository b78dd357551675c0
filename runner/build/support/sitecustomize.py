"""Python imports this before a program. It fits Python's own limits to the problem's memory."""
import _thread
import os
import sys

CALLS_SHOWN = 1000


def show_last_calls(kind: type, error: BaseException, first: "types.TracebackType") -> None:  # noqa: F821
    """Python shows only the last calls too, but from 3.13 on it takes seconds to step over the others."""
    calls = []
    while first:
        calls.append(first)
        first = first.tb_next
    shown = calls[-CALLS_SHOWN:][0] if calls else None
    sys.__excepthook__(kind, error.with_traceback(shown), shown)


# A call for each KiB leaves room for the traceback, so endless recursion still ends in a RecursionError.
sys.setrecursionlimit(1024 * min(int(os.environ["MEMORY_MIB"]), 1024))
sys.excepthook = show_last_calls
_thread.stack_size(1024 * int(os.environ["THREAD_STACK_KIB"]))
