import pytest
from typer.main import get_command

from deploy.cli import app
from deploy.measure.commands import cases, cost, main


def test_every_timed_command_still_parses():
    for _, _, commands in cases(40, 40, 0.1, 0.01):
        for line in commands:
            command, words = get_command(app), line.split()
            while hasattr(command, "commands"):
                command = command.commands[words.pop(0)]
            command.make_context("retrace", words)


def test_each_kind_of_input_is_made_and_timed(capsys):
    main(40, 40, 0.1, 0.01, only=["serve", "export airport", "label"])
    main(40, 40, 0.1, 0.01, only=["detect"], inputs=["144p"])
    _, *on_sites, _, on_video = capsys.readouterr().out.splitlines()
    rows = [line[18:].split() for line in [*on_sites, on_video]]
    assert [row[3] for row in rows] == ["serve", "export", "label", "detect"]
    assert all(float(figure) > 0 for row in rows for figure in row[:3])


def test_a_command_that_fails_is_not_timed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(OSError, match="is not a site"):
        cost("status --site nowhere")
