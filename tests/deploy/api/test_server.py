"""A real server on loopback: links, streams, TLS and proxies."""

import json
import socket
import ssl
import subprocess
from types import SimpleNamespace

import httpx2
import pytest
from typer.testing import CliRunner

from deploy.api import listening, server, serving
from deploy.cli import app
from pipeline import RunResult, audit
from pipeline.accounts import Accounts
from pipeline.site import Site
from pipeline.store import Stored
from pipeline.watches import Watcher, add_watch
from reid import Matcher

LOGIN = {"name": "viewer", "password": "correct horse battery"}


def connect(url, **options):
    headers = {"X-Requested-With": "retrace"}
    return httpx2.Client(base_url=url, headers=headers, trust_env=False, timeout=60, **options)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def test_it_listens_on_loopback_and_gives_a_link_only_until_there_is_an_admin(tmp_path):
    site, links = Site.create(tmp_path / "new"), []
    with serving(site, port=0, on_link=links.append) as url, connect(url) as client:
        assert url.startswith("http://127.0.0.1:")
        use = {"secret": links[0].removeprefix(f"{url}/#link="), "password": LOGIN["password"]}
        assert client.post("/api/login/link", json=use).json()["role"] == "admin"
    with serving(site, port=0, on_link=links.append) as url:
        assert httpx2.get(f"{url}/api/me", cookies=client.cookies, trust_env=False).is_success
    assert len(links) == 1


def test_alerts_stream_resume_and_end_with_the_login(site):
    def arrive(track):
        with site.writing() as gallery, gallery.transaction():
            watcher.update(gallery, Stored([track], []))

    def next_track(lines):
        data = next(line for line in lines if line.startswith("data: "))
        return json.loads(data.removeprefix("data: "))["track"]["id"]

    watcher = Watcher(Matcher.load(site.matcher_file), site.settings)
    add_watch(site, track=5)
    arrive(6)
    with serving(site, port=0) as url, connect(url) as client:
        client.post("/api/login", json=LOGIN)
        with client.stream("GET", "/api/alerts/stream") as stream:
            arrive(7)
            assert next_track(stream.iter_lines()) == 7
        with client.stream("GET", "/api/alerts/stream", headers={"Last-Event-ID": "1"}) as stream:
            lines = stream.iter_lines()
            assert next_track(lines) == 7
            Accounts(site).remove("viewer")
            arrive(8)
            assert not [line for line in lines if line.startswith("data")]


def test_it_serves_tls_from_the_settings(site, program):
    names = ["-subj", "/CN=retrace", "-addext", "subjectAltName=IP:127.0.0.1"]
    files = ["-nodes", "-keyout", "key.pem", "-out", "chain.pem"]
    make = [program("openssl"), "req", "-x509", "-newkey", "ed25519", *names, *files]
    subprocess.run(make, cwd=site.folder, check=True, capture_output=True)
    site.settings_file.write_text('[server]\nport = 0\ncertificate = "chain.pem"\nkey = "key.pem"')
    trust = ssl.create_default_context(cafile=site.folder / "chain.pem")
    with serving(site) as url, connect(url, verify=trust) as client:
        assert url.startswith("https://127.0.0.1:")
        answer = client.post("/api/login", json=LOGIN, headers={"Origin": url})
        assert answer.headers["set-cookie"].endswith("; secure")
        assert client.get("/api/me").is_success


@pytest.mark.parametrize(("proxies", "seen"), [([], "127.0.0.1"), (["127.0.0.0/8"], "192.0.2.7")])
def test_behind_a_proxy_only_a_listed_one_is_believed(site, proxies, seen):
    port, public = free_port(), "https://retrace.invalid"
    headers = {"Origin": public, "X-Forwarded-For": "198.51.100.1, 192.0.2.7"}
    with (
        serving(site, port=port, url=f"{public}/", proxies=proxies) as url,
        connect(f"http://127.0.0.1:{port}") as client,
    ):
        answer = client.post("/api/login", json=LOGIN, headers=headers)
    assert (url, answer.headers["set-cookie"].endswith("; secure")) == (public, True)
    assert audit.entries(site, 1)[0]["address"] == seen


def test_a_taken_port_is_left_alone(site, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        monkeypatch.setattr(listening, "USUAL_PORT", port)
        with pytest.raises(OSError, match=f"port {port}.* in use"), serving(site, port=port):
            pass
        with serving(site) as url:
            assert not url.endswith(f":{port}")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"host": "192.0.2.1"}, "needs the address that users will type"),
        ({"port": 70_000}, "port"),
        ({"url": "retrace.invalid"}, "https://HOST"),
        ({"key": "key.pem"}, "needs its certificate"),
        ({"certificate": "site.toml"}, "Cannot use the certificate"),
    ],
)
def test_unsafe_or_wrong_settings_are_refused(site, options, message):
    with (
        pytest.raises((ValueError, OSError), match=message),
        serving(site, **{"port": 0} | options),
    ):
        pass


@pytest.mark.parametrize("command", [["serve"], ["run", "--serve"]])
def test_a_site_that_is_only_served_still_forgets_on_time(site, monkeypatch, command):
    def interrupt(seconds):
        raise KeyboardInterrupt

    site.settings_file.write_text("[gallery]\nretention_days = 1")
    with site.writing() as gallery:
        gallery.database.execute("UPDATE tracks SET stored_at = 0 WHERE id <= 10")
    monkeypatch.setattr(server, "time", SimpleNamespace(sleep=interrupt))
    monkeypatch.setattr("pipeline.run", lambda *_, **__: RunResult([], 0, 1))
    CliRunner().invoke(app, [*command, "--site", str(site.folder), "--port", "0"])
    assert site.tracks()[0].id == 11


def test_a_refused_second_run_leaves_the_link_of_the_first(tmp_path, two_cameras, monkeypatch):
    monkeypatch.setattr("pipeline.runs.running.LOCK_PATIENCE", 0)
    site = Site.create(tmp_path / "new")
    link = Accounts(site).first_link()
    command = ["run", str(two_cameras.videos[0]), "--site", str(site.folder), "--serve"]
    with site.writing(Matcher("histlbp")):
        refused = CliRunner().invoke(app, [*command, "--port", "0"])
    assert "Another run" in str(refused.exception)
    assert Accounts(site).use_link(link, LOGIN["password"])
