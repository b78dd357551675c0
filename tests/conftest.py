"""Rules for the whole suite: opt-in tests, no skips in CI, and no sanitizer report goes unnoticed."""
import os
import shutil
import tempfile
from pathlib import Path

import pytest

pytest.register_assert_rewrite("harness", "grader")
pytest_plugins = ["doors"]


def pytest_addoption(parser):
    parser.addoption("--opt-in", action="store_true", help="run the opt-in tests instead of the usual ones")


def pytest_collection_modifyitems(config, items):
    wanted = config.getoption("--opt-in")
    config.hook.pytest_deselected(items=[i for i in items if bool(i.get_closest_marker("opt_in")) != wanted])
    items[:] = [i for i in items if bool(i.get_closest_marker("opt_in")) == wanted]


def may_skip(report):
    """Litestream comes from conda-forge, which not every machine can reach."""
    return "litestream is not installed" in str(report.longrepr) and not shutil.which("micromamba")


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item, call):
    report = (yield).get_result()
    if report.skipped and os.environ.get("CI") and not may_skip(report):
        report.outcome = "failed"
        report.longrepr = f"a test may not skip in CI: {report.longrepr}"


@pytest.fixture(scope="session", autouse=True)
def private_home():
    """Keeps the user's own state, cache and configuration out of the tests, and collects sanitizer reports."""
    home = Path(tempfile.mkdtemp(prefix="gradefs-home-"))
    home.chmod(0o755)
    reports = home / "reports"
    reports.mkdir()
    reports.chmod(0o1777)
    for kind in ("STATE", "CACHE", "CONFIG"):
        os.environ[f"XDG_{kind}_HOME"] = str(home / kind.lower())
    os.environ["ASAN_OPTIONS"] = f"log_path={reports}/asan"
    os.environ["UBSAN_OPTIONS"] = f"log_path={reports}/ubsan:print_stacktrace=1:halt_on_error=1"
    os.environ["G_SLICE"] = "always-malloc"
    yield home
    shutil.rmtree(home)


@pytest.fixture(autouse=True)
def no_sanitizer_report(private_home):
    """Reports are printed, because pytest shows only the first error of a teardown, such as a daemon's exit status."""
    yield
    texts = []
    for report in (private_home / "reports").iterdir():
        texts.append(report.read_text(errors="replace"))
        report.unlink()
    print(*texts, sep="\n", end="")
    assert not any("ERROR:" in text or "runtime error" in text for text in texts), "a sanitizer found a fault"
