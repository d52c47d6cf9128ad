"""`retrace run` on live cameras, seen from outside."""

import json
import subprocess
import sys
import time
from contextlib import suppress
from urllib.request import ProxyHandler, build_opener

import cv2
import numpy as np
import psutil
import pytest
from prometheus_client.parser import text_string_to_metric_families
from typer.testing import CliRunner

import pipeline
from deploy.cli import app
from deploy.measure.rtsp_server import free_port
from pipeline import Site
from pipeline.health import camera_health
from pipeline.previews import preview
from pipeline.simulator import Scene, Walker

PASSWORD = "s3@cr#e/t%"
WRONG_PASSWORD = "wr0ng-one"


def status(site, *options):
    return CliRunner().invoke(app, ["status", "--site", str(site.folder), *options])


def metrics(text):
    samples = (one for family in text_string_to_metric_families(text) for one in family.samples)
    return {(one.name, *one.labels.values()): one.value for one in samples}


def test_a_camera_is_away_for_five_seconds_while_another_never_lets_us_in(
    rtsp, write_scene, until, tmp_path
):
    scene = Scene([Walker(1, [(0, 100, 300), (1.5, 350, 300)])])
    video = write_scene(tmp_path / "gate.mp4", scene, 1.5, fps=10)
    server, site, port = rtsp(viewer=("admin", PASSWORD)), Site.create(tmp_path / "s"), free_port()
    server.publish(video, ["gate"])
    site.settings_file.write_text(f"[metrics]\nport = {port}\n")
    sources = [
        f"{name}={server.url('gate').replace('//', f'//admin:{password}@')}"
        for name, password in [("gate", PASSWORD), ("locked", WRONG_PASSWORD)]
    ]
    command = [
        sys.executable,
        "-m",
        "deploy",
        "run",
        *sources,
        "--workers=1",
        "--site",
        site.folder,
    ]

    def health(camera):
        return next((one for one in camera_health(site) if one.camera == camera), None)

    def tracks():
        with suppress(FileNotFoundError):
            return site.tracks()

    run = psutil.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    try:
        until(tracks, seconds=300)
        jpeg = until(lambda: preview(site, "gate"))
        assert cv2.imdecode(np.frombuffer(jpeg, np.uint8), 1).shape[1::-1] == scene.size
        assert preview(site, "locked") is None
        processes = [process.cmdline() for process in [run, *run.children()]]

        server.stop()
        until(lambda: health("gate").state == "down")
        left_at = time.time()
        until(lambda: time.time() > left_at + 5)
        before = site.tracks()
        server.start()
        server.publish(video, ["gate"])
        until(lambda: len(site.tracks()) > len(before))
        until(lambda: health("gate").reconnects and "login" in health("locked").error)

        page = build_opener(ProxyHandler({})).open(f"http://127.0.0.1:{port}/metrics")
        served = page.read().decode()
        shown = [status(site, *options).output for options in ([], ["--json"], ["--prometheus"])]
        assert status(site, "--check").exit_code == 1
        run.terminate()
        output = run.communicate(timeout=90)[0]
    finally:
        with suppress(psutil.NoSuchProcess):
            run.kill()

    assert run.returncode == 0
    old, new = site.tracks()[: len(before)], site.tracks()[len(before) :]
    assert [(one.id, one.start, one.end) for one in old] == [(b.id, b.start, b.end) for b in before]
    assert max(one.started_at for one in old) < left_at < min(one.started_at for one in new) - 5
    for values in metrics(served), metrics(shown[2]):
        assert values["retrace_camera_reconnects_total", "gate"] == 1
        assert (values["retrace_camera_up", "gate"], values["retrace_camera_up", "locked"]) == (
            1,
            0,
        )
    assert [one["source"] for one in json.loads(shown[1])] == [server.url("gate")] * 2
    assert "refused the login" in shown[0]
    assert "Camera gate is up." in output
    stored = [file.read_bytes() for file in site.folder.rglob("*") if file.is_file()]
    for text in [*stored, *(str(one).encode() for one in [output, served, processes, *shown])]:
        for secret in (PASSWORD, "s3%40cr", WRONG_PASSWORD):
            assert secret.encode() not in text
    assert health("gate").state == "stopped"
    assert preview(site, "gate") is None


def test_status_with_no_run_lists_the_cameras_as_stopped(tmp_path):
    site = Site.create(tmp_path)
    assert "no cameras yet" in status(site).output
    site.settings_file.write_text('[cameras.gate]\nsource = "rtsp://a:b@camera.test/1"')
    [gate] = json.loads(status(site, "--json").output)
    assert (gate["state"], gate["source"]) == ("stopped", "rtsp://camera.test/1")
    assert status(site, "--check").exit_code == 1


def test_a_missing_password_is_refused_before_the_site_is_made(tmp_path):

    with pytest.raises(ValueError, match=r"Camera gate: .* environment variable RETRACE_UNSET"):
        pipeline.run(["gate=rtsp://a:${RETRACE_UNSET}@127.0.0.1:1/a"], tmp_path / "site")
    assert not (tmp_path / "site").exists()
