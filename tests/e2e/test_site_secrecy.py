"""The walk of every path in every state, through the site and through the API."""
from apis import ApiReader
from contest_walk import check_that_a_contest_keeps_its_secrets
from contests import Person
from sites import Site, SiteHall


def test_neither_the_site_nor_the_api_tells_a_team_or_a_visitor_a_secret(tmp_path, certificates):
    with Site(tmp_path, certificates, idle_timeout="30m") as site:
        hall = SiteHall(site)
        check_that_a_contest_keeps_its_secrets(hall, lambda: {
            "team": hall.at_top("abe"), "visitor": Person(site.visitor()),
            "team's program": ApiReader(site.program("abe")), "bystander's program": ApiReader(site.program("eve")),
            "visitor's program": ApiReader(site.visitor())})
        jury = ApiReader(site.program("judy"))
        seen = b"".join(jury.must("GET", str(number)).body for number in range(len(jury.urls)))
        assert b"foxsource" in seen and b"Statement of" in seen
