import json
import re
import signal
import subprocess
import sys

import httpx2
from typer.testing import CliRunner

from deploy.cli import app
from deploy.commands import account
from pipeline.accounts import Accounts, Role
from pipeline.site import Site


def test_the_commands_offer_every_role():
    assert list(account.Role) == list(Role)


def test_a_label_cannot_command_the_terminal(tmp_path):
    accounts = Accounts(site := Site.create(tmp_path / "site"))
    accounts.add("ann", "viewer")
    accounts.add_token("ann", "\x1b[2Jé\x9b")
    assert "?[2Jé?" in CliRunner().invoke(app, ["token", "list", "--site", str(site.folder)]).stdout


def test_from_a_first_start_to_a_token_and_a_lost_password(tmp_path):
    def retrace(*arguments):
        given = [*arguments, "--site", str(site.folder)]
        return CliRunner().invoke(app, given, catch_exceptions=False).stdout.strip()

    def follow(link):
        use = {"secret": link.partition("#link=")[2], "name": "ann", "password": "a long password"}
        return client.post("/api/login/link", json=use, headers={"X-Requested-With": "retrace"})

    site = Site.create(tmp_path / "site")
    command = [sys.executable, "-m", "deploy", "serve", "--site", site.folder, "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            link = next(line.strip() for line in server.stderr if "#link=" in line)
            with httpx2.Client(
                base_url=link.partition("/#")[0], trust_env=False, timeout=60
            ) as client:
                assert follow(link).json()["role"] == "admin"
                assert follow(retrace("account", "link", "ANN")).json()["name"] == "ann"
                retrace("account", "add", "report", "--role", "Operator")
                token = {"Authorization": f"Bearer {retrace('token', 'add', 'report')}"}
                assert client.get("/api/me", headers=token).json()["role"] == "operator"
                retrace("account", "role", "report", "viewer")
                assert client.get("/api/me", headers=token).json()["role"] == "viewer"
                assert re.search(r"report +viewer +none", retrace("account", "list"))
                (listed,) = json.loads(retrace("token", "list", "--json"))
                retrace("token", "remove", str(listed["id"]))
                assert client.get("/api/me", headers=token).status_code == 401
                retrace("account", "remove", "report")
                assert len(json.loads(retrace("account", "list", "--json"))) == 1
        finally:
            server.send_signal(signal.SIGTERM)
        assert "Traceback" not in server.stderr.read()
    assert server.returncode == 0
