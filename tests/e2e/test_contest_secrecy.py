"""What people cannot learn of a contest."""
from contest_walk import check_that_a_contest_keeps_its_secrets, walk
from contests import Hall, contest_files
from https import Server, certificates_fixture, server_fixture  # noqa: F401


def test_no_path_tells_a_team_or_a_bystander_a_secret(tmp_path, certificates):
    with Server(tmp_path, certificates, idle_timeout="30m") as server:
        hall = Hall(server)
        check_that_a_contest_keeps_its_secrets(hall, lambda: {name: hall.at_top(name) for name in ("abe", "eve")})


def test_staff_of_every_kind_see_the_same_paths_and_a_runner_none(server):
    hall = Hall(server)
    hall.install(contest_files())
    hall.judy.decide("start\nfreeze")
    hall.fay.submit("A.py")
    hall.judge()
    paths = walk(hall.at_top("admin"), "contests").keys()
    for name, role in [("judy", "submitter"), ("chief", "jury"), ("site", "frontend")]:
        assert walk(hall.at_top(name, role), "contests").keys() == paths
    assert {hall.at_top("r1", "runner").ask("GET", f"{path}?stat").status for path in paths} <= {403, 404}
    assert not hall.at_top("judy").has("ledger")
