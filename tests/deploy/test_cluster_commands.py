import json
from datetime import datetime

import pytest
from typer.testing import CliRunner

from deploy.cli import app
from deploy.commands.sources import read_start
from pipeline import Site


def retrace(*arguments):
    return CliRunner().invoke(app, [str(one) for one in arguments], catch_exceptions=False).stdout


def test_keys_are_added_listed_and_revoked(tmp_path):
    site = ["--site", Site.create(tmp_path / "site").folder]
    for name in ("annex", "dock"):
        retrace("key", "add", name, "--camera", "yard", "--out", tmp_path / name, *site)
    retrace("key", "revoke", "dock", *site)
    (listed,) = json.loads(retrace("key", "list", "--json", *site))
    assert (listed["name"], listed["cameras"]) == ("annex", ["yard"])


def test_start_is_one_time_or_one_for_each_camera():
    moment = datetime(2027, 1, 4, 9, 30)
    assert read_start(["2027-01-04 09:30"]) == moment
    assert read_start(["gate=4 Jan 2027 9:30"]) == {"gate": moment}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--start", "9:30"], "has no date"),
        (["--start", "2027-01-04", "--start", "a=2027-01-05"], "once for all"),
        (["--clip-seconds", 5], "needs --clips"),
        (["--port", 8000], "--serve"),
        (["--listen", "7447"], "HOST:PORT"),
    ],
)
def test_a_run_with_faulty_options_makes_no_site(tmp_path, options, message):
    with pytest.raises(ValueError, match=message):
        retrace("run", "--site", tmp_path / "site", *options)
    assert not (tmp_path / "site").exists()
