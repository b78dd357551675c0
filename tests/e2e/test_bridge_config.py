"""Reading the old grader's config.json."""
import codecs
import json

import pytest

from harness import eventually, gradefs
from mariadb import lasting_port
from omegaup_site import PASSWORD, Peer, site_fixture  # noqa: F401


def config_text(dsn="grader:hunter2@tcp(127.0.0.1:1)/omegaup", driver="mysql", **grader):
    return json.dumps({"Db": {"Driver": driver, "DataSourceName": dsn},
                       "Grader": {"GitserverURL": "http://127.0.0.1:1", **grader}}, indent=1)


@pytest.mark.parametrize("text, complaint", [
    (config_text(dsn=""), "Db.DataSourceName is not set"),
    (config_text(dsn="grader:hunter2@localhost/omegaup"), "must look like USER:PASSWORD@tcp(HOST:PORT)/DATABASE"),
    (config_text(dsn="grader:hunter2@tcp(127.0.0.1:70000)/omegaup"), "must be from 1 to 65535"),
    (config_text(dsn="grader:hunter2@/omegaup?tls=custom"), "must be true, skip-verify or false"),
    (config_text(driver="sqlite3"), 'Db.Driver must be "mysql"'),
    (config_text(GitserverURL=None), "Grader.GitserverURL is not set"),
    (config_text(BroadcasterURL="ftp://me:hunter2@127.0.0.1/"), "Grader.BroadcasterURL must be a string that starts"),
    (config_text(GitserverAuthorization="hunter2\r\nHost: x"), "must be a string of one line"),
    (config_text(V1={"Port": "21680"}), "Grader.V1.Port must be a number"),
    (config_text(V1=[]), "V1 must be an object"),
    (config_text(V1={"RuntimePath": "/dev/null"}), "Grader.V1.RuntimePath must be a folder that this user can write"),
    ('{"Db":\n{"DataSourceName" "a:hunter2@/b"}}', "line 2"),
], ids=lambda value: "" if "{" in value else value)
def test_bad_config_is_refused_by_name_without_quoting_a_secret(tmp_path, text, complaint):
    (tmp_path / "config.json").write_text(text)
    said = gradefs("serve", "--state", tmp_path / "state", "--runners", 0, "--omegaup-config", tmp_path / "config.json",
                   "--listen", "127.0.0.1:0", status=3).stderr
    assert complaint in said and "hunter2" not in said


def test_config_as_windows_saves_it_with_a_unix_socket_and_no_broadcaster(site):
    def lower(value):
        return {key.lower(): lower(member) for key, member in value.items()} if isinstance(value, dict) else value

    site.config["Db"]["DataSourceName"] = f"grader:{PASSWORD}@unix({site.mariadb.socket})/omegaup"
    del site.config["Grader"]["BroadcasterURL"]
    saved = site.folder / "saved.json"
    saved.write_bytes(codecs.BOM_UTF8 + json.dumps(lower(site.config), indent=2).replace("\n", "\r\n").encode())
    php = site.start(omegaup_config=saved)
    run_id = php.submit()
    site.runner().grade()
    php.reaches(run_id)
    php.settled()
    assert "nothing is broadcast" in site.grader.log.read_text() and php.bridge()["broadcasts_dropped"] == 0


def test_old_graders_ports_are_opened_unless_listen_is_given(site):
    site.config["Grader"]["V1"]["Port"] = site.port
    site.config["Grader"]["Port"] = runners_port = lasting_port()
    php = site.start(listen="")
    php.submit(b"by the old ports")
    assert b"by the old ports" in Peer(site.certificates.context("runner"), runners_port).ok("/run/request/")
    site.grader.stop()
    assert site.start().status()["listen"] == [f"127.0.0.1:{site.port}"]


def test_database_without_tls_is_not_used_when_the_config_asks_for_it(site):
    site.config["Db"]["DataSourceName"] += "&tls=skip-verify"
    php = site.start()
    assert php.send(php.insert()) == 503
    assert "TLS" in eventually(lambda: php.bridge()["troubles"].get("loader"))
