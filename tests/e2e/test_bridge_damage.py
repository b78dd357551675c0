"""The versions that the bridge has fetched are checked too, although their names are not hashes of ours."""
from harness import SUM_PY
from omegaup_site import site_fixture  # noqa: F401


def verdict(php):
    return php.reaches(php.submit(SUM_PY.encode()))["verdict"]


def test_damaged_version_is_fetched_again(site):
    php = site.start(runners=1)
    assert verdict(php) == "AC"
    (site.grader.state / "fetched" / site.versions["sum"] / "cases/easy.1.out").write_text("4\n")
    assert verdict(php) == "AC"
    assert len(site.gitserver.requests) == 2


def test_version_that_was_fetched_without_a_seal_is_used_as_it_is(site):
    assert verdict(site.start(runners=1)) == "AC"
    site.grader.stop()
    (site.grader.state / "fetched" / site.versions["sum"] / ".seal").unlink()
    assert verdict(site.start(runners=1)) == "AC"
    assert len(site.gitserver.requests) == 1
