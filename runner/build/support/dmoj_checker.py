"""Calls a checker that was written to run inside DMOJ, and answers as a CMS checker does.

The arguments are the files of the input, the answer and the output, the case's points, and any file of the source."""
import contextlib
import importlib
import sys
from pathlib import Path
from types import ModuleType

NOT_GIVEN = ("batch", "binary_data", "case", "case_position", "execution_time", "problem_id", "result",
             "submission_language", "submission_source")


class CheckerResult:
    def __init__(self, passed: bool, points: float, feedback: str = "", extended_feedback: str = "") -> None:
        self.passed, self.points, self.feedback = passed, points, feedback


class NotGiven:
    """Stands for an argument that only DMOJ has. To use it ends the checker, where a made-up value would mislead it."""

    def __init__(self, name: str) -> None:
        self.argument = name

    def refuse(self, *unused: object) -> None:
        sys.exit(f'gradefs cannot give a checker the argument "{self.argument}".')

    __getattr__ = __eq__ = __hash__ = __bool__ = __len__ = __str__ = __repr__ = refuse


def as_text(text: bytes | str, errors: str = "strict") -> str:
    return text.decode("utf-8", errors) if isinstance(text, bytes) else text


def as_bytes(text: bytes | str) -> bytes:
    return text.encode() if isinstance(text, str) else text


def stand_in_for_dmoj() -> None:
    """An import of any other part of it fails, which is the checker's failure."""
    parts = {"dmoj": {}, "dmoj.result": {"CheckerResult": CheckerResult}, "dmoj.utils": {},
             "dmoj.utils.unicode": {"utf8text": as_text, "utf8bytes": as_bytes}}
    for name, members in parts.items():
        sys.modules[name] = ModuleType(name)
        vars(sys.modules[name]).update(members)


def check(module: str, points: float) -> CheckerResult:
    given, answer, output = (Path(name).read_bytes() for name in sys.argv[1:4])
    extras = {name: NotGiven(name) for name in NOT_GIVEN}
    extras.update(judge_input=given, point_value=int(points) if points.is_integer() else points)
    if sys.argv[5:]:
        extras["submission_source"] = Path(sys.argv[5]).read_bytes()
    function = importlib.import_module(module).check
    if getattr(function, "run_on_error", False):
        sys.exit("gradefs does not run a checker on a program that failed, as run_on_error asks.")
    try:
        said = function(output, answer, **extras)
    except UnicodeDecodeError:
        return CheckerResult(False, 0, "The output is not UTF-8.")
    return said if isinstance(said, CheckerResult) else CheckerResult(bool(said), points if said else 0)


def run(module: str) -> None:
    stand_in_for_dmoj()
    points = float(sys.argv[4])
    with contextlib.redirect_stdout(sys.stderr):
        result = check(module, points)
    if not 0 <= result.points <= points:
        sys.exit(f"It gave {result.points} points, but this case allows 0 to {points:g}.")
    if result.feedback:
        print(as_text(result.feedback, "replace"), file=sys.stderr)
    print(result.points / points if points else int(result.passed))
