"""Runs the pytest and unittest files of one suite, and writes each event to $REPORT as ../events.c specifies.

The working folder holds the submission, with the suite's files laid over it. $ORDER is a JSON file: the suite's
`files`, those that are `tests`, the `wanted` ids (null for all), one test's `cpu` seconds, the exercise's `main`, and
the submission's `entry` point. The last two may be null.
"""
import os
import sys

WORK = os.getcwd()
sys.path[:] = [path for path in sys.path[1:] if path != WORK]  # no file of a student's stands in for a library

import collections  # noqa: E402
import importlib.machinery  # noqa: E402
import signal  # noqa: E402
import traceback  # noqa: E402
import unittest  # noqa: E402
from collections.abc import Iterator  # noqa: E402
from json import dumps, load  # noqa: E402
from os import write  # noqa: E402
from time import process_time  # noqa: E402

import pytest  # noqa: E402

MOST_TEXT = 2000
MOST_FRAMES = 12
SETTINGS_FILES = ("pytest.ini", "pyproject.toml", "tox.ini", "setup.cfg")

with open(os.environ["ORDER"], encoding="utf-8") as order_file:
    ORDER = load(order_file)
REPORT = os.open(os.environ["REPORT"], os.O_WRONLY | os.O_APPEND)


def emit(**event: object) -> None:
    write(REPORT, dumps(event, ensure_ascii=False).encode(errors="replace") + b"\n")


def trace_of(error: BaseException) -> str:
    """The frames of the tests and of the submission, without those of libraries."""
    frames = collections.deque(maxlen=MOST_FRAMES)
    for frame, line in traceback.walk_tb(error.__traceback__):
        if frame.f_code.co_filename.startswith(WORK):
            frames.append((frame.f_code.co_filename, line, frame.f_code.co_name, None))
    lines = ["Traceback (most recent call last):\n", *traceback.format_list(frames)]
    text = "".join(lines + [part[:MOST_TEXT // 4] for part in traceback.format_exception_only(type(error), error)])
    return text.replace(WORK + "/", "")[-MOST_TEXT:]


def name_clashes() -> str:
    for name in sorted(os.listdir(WORK)):
        module = sys.modules.get(name[:-3]) if name.endswith(".py") and name not in ORDER["files"] else None
        if module and not str(getattr(module, "__file__", "")).startswith(WORK):
            return f"\nYour {name} is named like a library, which is imported in its place. Rename it if you use it."
    return ""


def describe(error: BaseException) -> dict[str, str]:
    if isinstance(error, (pytest.skip.Exception, pytest.xfail.Exception, unittest.SkipTest)):
        return {"status": "skipped", "message": str(error)[:MOST_TEXT]}
    if isinstance(error, MemoryError):
        return {"status": "memory"}
    if isinstance(error, (AssertionError, pytest.fail.Exception)):
        message = str(error)[:MOST_TEXT] or "An assertion failed."
        return {"status": "failed", "message": message + name_clashes(), "trace": trace_of(error)}
    hint = ""
    if isinstance(error, SystemExit):
        hint = "The program ended itself in the middle of the test."
    if isinstance(error, pytest.FixtureLookupError):
        hint = f"The test asks for a fixture, {error.argname}, that does not exist."
    return {"status": "error", "message": (hint + name_clashes()).strip(), "trace": trace_of(error)}


def describe_import(error: BaseException) -> dict[str, str]:
    if isinstance(error, pytest.Collector.CollectError) or type(error).__name__ == "ConftestImportFailure":
        error = error.__cause__ or error.__context__ or error
    event = describe(error)
    if event["status"] in ("skipped", "memory"):
        return event
    message = "The test could not start, as its file or the program could not be imported."
    if isinstance(error, (EOFError, SystemExit)):
        message += ' Put the code that reads input or exits under `if __name__ == "__main__":`.'
    if isinstance(error, ModuleNotFoundError):
        event["missing"] = error.name
    return {**event, "status": "error", "message": message + name_clashes()}


class MainFinder:
    """The exercise's own module is the student's even where a library has its name, as with statistics.py."""

    def __init__(self, main: str, folder: str) -> None:
        self.folder = folder
        self.name = os.path.splitext(os.path.basename(main))[0]

    def find_spec(self, name: str, path: object, target: object = None) -> "importlib.machinery.ModuleSpec | None":
        return importlib.machinery.PathFinder.find_spec(name, [self.folder]) if name == self.name else None


class Reporter:
    def __init__(self) -> None:
        self.ids: dict[pytest.Item, str] = {}
        self.counts: collections.Counter[str] = collections.Counter()
        self.unexplained: set[str] = set()  # files that have given neither a test nor an error
        self.outcome: dict[str, str] = {}
        self.failure: dict[str, str] = {}

    @pytest.hookimpl(tryfirst=True)
    def pytest_load_initial_conftests(self) -> None:
        folders = [os.path.dirname(os.path.join(WORK, name)) for name in [*ORDER["tests"], ORDER["entry"] or ""]]
        sys.path.extend(dict.fromkeys([*folders, WORK, WORK + "/src"]))
        if ORDER["main"]:
            finder = MainFinder(ORDER["main"], folders[-1])
            sys.modules.pop(finder.name, None)
            sys.meta_path.insert(0, finder)
        emit(group="")

    def pytest_sessionstart(self) -> None:
        sys.stdout = sys.__stdout__

    @pytest.hookimpl(tryfirst=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> "pytest.CollectReport | None":
        """Imports a test file here, where even SystemExit costs only that file."""
        if not isinstance(collector, pytest.Module) or collector.path.name == "__init__.py":
            return None
        emit(group=collector.nodeid + "::")
        try:
            collector.obj
        except BaseException as error:
            emit(group=collector.nodeid + "::", **describe_import(error))
            return pytest.CollectReport(collector.nodeid, "passed", None, [])
        self.unexplained.add(collector.nodeid)
        return None

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            emit(group=report.nodeid + "::", status="error", trace=report.longreprtext[-MOST_TEXT:])

    def pytest_itemcollected(self, item: pytest.Item) -> None:
        """A test's parameters may be random or very long, so its id counts them instead."""
        self.unexplained.discard(item.nodeid.partition("::")[0])
        function = item.nodeid.partition("[")[0]
        self.counts[function] += 1
        self.ids[item] = f"{function}[{self.counts[function]}]"

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        for file in sorted(self.unexplained):
            emit(group=file + "::", status="skipped", message="pytest finds no test in it.")
        if ORDER["wanted"] is not None:
            wanted = set(ORDER["wanted"])
            items[:] = [item for item in items if self.ids.get(item) in wanted]

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Iterator[None]:
        emit(test=self.ids[item])
        self.outcome = {}
        started = process_time()
        signal.setitimer(signal.ITIMER_PROF, ORDER["cpu"])  # its signal ends the process, even inside a C function
        yield
        signal.setitimer(signal.ITIMER_PROF, 0)
        file, _, rest = item.nodeid.partition("::")
        name = file.removesuffix(".py").replace("/", ".") + "." + rest.replace("::", ".")
        if self.outcome:
            emit(test=self.ids[item], name=name[:MOST_TEXT], cpu=process_time() - started, **self.outcome)

    def pytest_runtest_makereport(self, item: pytest.Item, call: pytest.CallInfo) -> "pytest.TestReport | None":
        """pytest's own account of a failure takes longer than most tests do, and minutes after endless recursion."""
        self.failure = describe(call.excinfo.value) if call.excinfo else {}
        if not self.failure:
            return None
        return pytest.TestReport(item.nodeid, item.location, {}, "failed", self.failure["status"], call.when)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if self.outcome.get("status", "passed") != "passed":
            return
        if report.skipped:
            self.outcome = {"status": "skipped", "message": "It is marked as expected to fail."}
        elif report.failed:
            self.outcome = self.failure or {"status": "failed", "message": report.longreprtext[:MOST_TEXT]}
        elif report.when == "call":
            self.outcome = {"status": "passed"}

    @pytest.hookimpl(hookwrapper=True, tryfirst=True, specname="pytest_load_initial_conftests")
    def pytest_explain_conftest(self) -> Iterator[None]:
        outcome = yield
        if outcome.excinfo:
            emit(group="", **describe_import(outcome.excinfo[1]))


def test_files() -> list[str]:
    if ORDER["wanted"] is None:
        return ORDER["tests"]
    return list(dict.fromkeys(test.partition("::")[0] for test in ORDER["wanted"]))


def main() -> None:
    os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"  # marks must not depend on what a machine happens to have
    settings = next((name for name in SETTINGS_FILES if name in ORDER["files"]), os.devnull)
    options = ["-c", settings, "--rootdir", WORK, "--confcutdir", WORK, "--import-mode=importlib", "--capture=no",
               "--continue-on-collection-errors", "--maxfail=0", "--tb=no", "--no-header", "--no-summary",
               "-p", "no:cacheprovider", "-p", "no:faulthandler"]
    sys.stdout = open(os.devnull, "w")  # pytest keeps this for its own progress, and the tests get the real one
    status = pytest.main(options + [os.path.join(WORK, name) for name in test_files()], plugins=[Reporter()])
    # Threads and exit handlers that the submission left are not waited for.
    os._exit(0 if status in (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED, pytest.ExitCode.NO_TESTS_COLLECTED)
             else status)


main()
