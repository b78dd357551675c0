"""Python imports this before a program. It fits Python's own limits to the problem's memory."""
import _thread
import os
import sys

# Two calls to a KiB leave room for the traceback, so endless recursion still ends in a RecursionError.
sys.setrecursionlimit(2048 * min(int(os.environ["MEMORY_MIB"]), 1024))
_thread.stack_size(1024 * int(os.environ["THREAD_STACK_KIB"]))
