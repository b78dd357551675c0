"""Python imports this before a program. It fits Python's limits to the problem's, and quiets an exercise's prompts."""
import _thread
import os
import site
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
site.ENABLE_USER_SITE = False  # or a submission's usercustomize.py would run before its program


def result_is_dropped() -> bool:
    """Whether the program's present call of input() is a statement of its own, as in a closing input("Press Enter")."""
    import dis

    frame = sys._getframe(2)
    later = (step.opname for step in dis.get_instructions(frame.f_code) if step.offset > frame.f_lasti)
    return next(later, "") == "POP_TOP"


def ignore_prompts() -> None:
    """Makes input() print nothing, and a last "Press Enter" harmless once the input has ended."""
    import builtins

    usual_input, usual_hook = builtins.input, sys.excepthook
    closing_error = None
    has_paused = False

    def input(prompt: object = "", /) -> str:
        nonlocal closing_error, has_paused
        try:
            return usual_input()
        except EOFError as error:
            text = str(prompt).lower()
            dropped = result_is_dropped()
            # Only once, so that a loop around it still ends.
            if text and dropped and not has_paused:
                has_paused = True
                return ""
            if dropped or any(words in text for words in ("press enter", "press return", "hit enter", "any key")):
                closing_error = error
            raise

    def hook(kind: type, error: BaseException, trace: object) -> None:
        if error is closing_error:
            sys.exit(0)
        step = error.__traceback__
        while step and step.tb_next:  # a student's traceback has no line of this file
            if step.tb_next.tb_frame.f_code is input.__code__:
                step.tb_next = None
            step = step.tb_next
        usual_hook(kind, error, trace)

    builtins.input, sys.excepthook = input, hook


is_warm_parent = "WARM_START" in os.environ
if is_warm_parent:
    import warm_start
if "PROJECT_FOLDER" in os.environ:
    import project_imports  # noqa: F401
if "EXERCISE_PROMPTS" in os.environ:
    sys.path.insert(0, os.getcwd())  # a case's own files can be imported
if os.environ.get("EXERCISE_PROMPTS") == "ignore":
    ignore_prompts()
if is_warm_parent:
    warm_start.install()
