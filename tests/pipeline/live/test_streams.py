"""HTTP cameras, and what a worker makes of their frames."""

import io
import ssl
import subprocess
import time
from contextlib import suppress

import av
import cv2
import numpy as np
import pytest
from msgspec import msgpack

from deploy.measure.rtsp_server import free_port
from pipeline.live import feed, follower, load
from pipeline.settings import CameraSettings
from pipeline.transport.messages import unpack_path
from pipeline.transport.reports import Snapshot
from pipeline.video.connection import Connection
from tracking.tracklets import BOX


@pytest.fixture
def camera(tcp_server, mjpeg):
    return lambda *size_of, **how: f"http://127.0.0.1:{tcp_server(mjpeg(*size_of, **how))}/video"


def boxes(batches):
    paths = [unpack_path(piece.path) for batch in batches for piece in batch.pieces]
    return np.concatenate([np.empty((0, 4)), *(path[:, BOX] for path in paths)])


def test_mjpeg_is_timed_by_arrival_and_stopping_ends_its_tracks(camera, follow, until):
    worker = follow(gate=camera(fps=8))  # FFmpeg would call it 25
    until(lambda: worker["gate"].frames >= 16 and len(boxes(worker.batches[0])))
    worker.stop()
    last, health = worker.batches[0][-1], worker["gate"]
    assert last.final
    assert [piece.ended for piece in last.pieces] == [True]
    assert worker.recordings[0].started_at + last.time == pytest.approx(
        health.last_frame_at, abs=0.1
    )
    assert (health.width, health.height, health.people) == (160, 96, 1)


def test_a_change_of_size_starts_a_recording_and_the_region_follows(camera, follow, until):
    def size_of(number):
        return (320, 192) if started and len(boxes(worker.batches[0])) else (160, 96)

    started = False
    worker = follow({"region": [(0.2, 0.5), (0.6, 1)]}, gate=camera(size_of))
    started = until(lambda: worker.batches)
    until(lambda: len(worker.batches) == 2 and len(boxes(worker.batches[1])))
    assert worker.batches[0][-1].final
    assert [np.median(boxes(sent)[:, 3]) for sent in worker.batches] == pytest.approx(
        [72, 144], 0.1
    )
    assert worker.batches[1][0].time < 1
    assert worker["gate"].reconnects == 0


@pytest.mark.parametrize("table", [{"masks": [[(0, 0), (0.6, 1)]]}, {"region": [(0.6, 0), (1, 1)]}])
def test_nobody_is_seen_where_the_settings_say_not_to_look(table, camera, follow, until):
    worker = follow(table, gate=camera())
    until(lambda: worker["gate"].frames > 20)
    worker.stop()
    assert not len(boxes(worker.batches[0]))


def test_a_batched_detector_gets_several_cameras_at_once(rtsp, small_video, follow, until):
    server, names = rtsp(), "abcdef"
    server.publish(small_video, names)
    worker = follow(**{name: server.url(name) for name in names})
    worker.detector.batched, worker.detector.seconds = True, 0.02
    until(lambda: max(worker.detector.batch_sizes, default=0) > 1)
    until(lambda: len(worker.batches) == 6 and all(len(boxes(sent)) for sent in worker.batches))


def test_setting_the_machines_clock_starts_a_recording(camera, follow, until, monkeypatch):
    worker = follow(gate=camera())
    until(lambda: worker.recordings)
    true_time = time.time
    monkeypatch.setattr(follower.time, "time", lambda: true_time() + 3600)
    until(lambda: len(worker.recordings) == 2)
    assert worker.recordings[1].started_at - worker.recordings[0].started_at > 3600


def test_frames_are_dropped_and_counted_while_there_is_no_room(camera, follow, until):
    worker = follow(gate=camera())
    until(lambda: worker["gate"].frames)
    worker.full = True
    until(lambda: worker["gate"].dropped)
    before = worker["gate"]
    until(lambda: worker["gate"].dropped > before.dropped)
    assert worker["gate"].frames == before.frames
    worker.full = False
    until(lambda: worker["gate"].frames > before.frames)


@pytest.mark.parametrize(
    ("module", "limit", "value"),
    [(feed, "MAX_WAITING_BYTES", 0), (load, "STOP_DECODING_FROM", 0.2)],
)
def test_a_backlog_is_left_out_up_to_a_key_frame(
    module, limit, value, rtsp, small_video, follow, until, monkeypatch
):
    server = rtsp()
    server.publish(small_video, ["gate"])
    monkeypatch.setattr(module, limit, value)
    worker = follow(gate=server.url("gate"))
    until(lambda: worker["gate"].frames)
    worker.detector.seconds = 0.5
    until(lambda: worker["gate"].dropped)
    worker.detector.seconds, frames = 0, worker["gate"].frames
    until(lambda: worker["gate"].frames > frames + 10)
    assert len(worker.recordings) == 1


def test_a_stream_that_cannot_be_decoded_is_named(camera, follow, until, monkeypatch):
    monkeypatch.setattr(follower, "KEY_FRAME_TIMEOUTS", 0.02)
    worker = follow(gate=camera(lambda number: b"\xff\xd8 no picture", fps=50))
    until(lambda: "could be decoded" in (worker["gate"].error or ""))
    assert not worker.recordings


def encoded(form, codec, size):
    """Sixty frames of video with B-frames, as a camera would send it."""
    sent = io.BytesIO()
    options = {"mp4": {"movflags": "frag_every_frame+empty_moov"}, "matroska": {"live": "1"}}
    with av.open(sent, "w", form, container_options=options.get(form)) as container:
        stream = container.add_stream(
            codec, 25, {"x265-params": "log-level=none"} if "5" in codec else {}
        )
        stream.codec_context.width, stream.codec_context.height = size
        for shade in range(60):
            pixels = np.full((*size[::-1], 3), 4 * shade, np.uint8)
            container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels)))
        container.mux(stream.encode())
    return sent.getvalue()


@pytest.mark.parametrize(
    ("form", "codec", "sizes"),
    [
        ("mpegts", "libx264", [(160, 96), (320, 192)]),
        ("mpegts", "libx265", [(160, 96)]),
        ("flv", "libx264", [(160, 96)]),
        ("matroska", "libx264", [(160, 96)]),
        ("mp4", "libx264", [(160, 96)]),
    ],
)
def test_compressed_video_comes_over_http(form, codec, sizes, tcp_server, follow, until):
    video = b"".join(encoded(form, codec, size) for size in sizes)

    def handle(connection, done):
        connection.recv(4096)
        connection.sendall(b"HTTP/1.0 200 OK\r\n\r\n" + video)
        done.wait()

    worker = follow(gate=f"http://127.0.0.1:{tcp_server(handle)}/live")
    until(lambda: worker["gate"].frames > 60 * len(sizes) - 10)
    assert (worker["gate"].width, worker["gate"].height) == sizes[-1]
    assert (len(worker.recordings), worker["gate"].error) == (len(sizes), None)


def test_a_file_on_a_web_server_is_refused_rather_than_read_for_ever(tcp_server):
    jpeg = cv2.imencode(".jpg", np.zeros((48, 64, 3), np.uint8))[1].tobytes()

    def handle(connection, done):
        connection.recv(4096)
        connection.sendall(b"HTTP/1.0 200 OK\r\nContent-Length: %d\r\n\r\n" % len(jpeg) + jpeg)

    with pytest.raises(ConnectionError, match="file or a snapshot"):
        Connection(f"http://127.0.0.1:{tcp_server(handle)}/snapshot", CameraSettings())


def test_a_webcams_raw_frames_are_followed(tcp_server, follow, until, monkeypatch):
    # Machines that run tests have no webcam, so a socket gives what its driver would.
    def driver(connection, done):
        while not done.wait(0.02):
            connection.sendall(bytes([90, 128]) * 160 * 96)

    def open_device(device, format, **options):
        opened.append((device, format))
        layout = {"video_size": "160x96", "pixel_format": "yuyv422"}
        return real_open(f"tcp://127.0.0.1:{port}", format="rawvideo", container_options=layout)

    port, opened, real_open = tcp_server(driver), [], av.open
    monkeypatch.setattr(av, "open", open_device)
    worker = follow(desk="webcam:1")
    until(lambda: worker["desk"].frames > 5)
    assert opened == [("/dev/video1", "v4l2")]


def test_a_missing_webcam_is_named(follow, until):
    worker = follow(desk="webcam:987")
    assert "plugged in" in until(lambda: worker["desk"].error)


@pytest.mark.parametrize("scheme", ["https", "rtsps"])
def test_certificates_are_checked(
    scheme, program, rtsp, small_video, tcp_server, mjpeg, tmp_path, until
):
    certificate, key = str(tmp_path / "camera.pem"), str(tmp_path / "key.pem")
    request = (
        "req -x509 -newkey rsa:2048 -nodes -subj /CN=camera -addext subjectAltName=IP:127.0.0.1"
    )
    command = [program("openssl"), *request.split(), "-out", certificate, "-keyout", key]
    subprocess.run(command, check=True, capture_output=True)
    if scheme == "https":
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(certificate, key)
        port = tcp_server(lambda plain, done: mjpeg()(context.wrap_socket(plain, True), done))
    else:
        port = free_port()
        secure = {"rtspsAddress": f"127.0.0.1:{port}", "rtspEncryption": "optional"}
        rtsp(rtspServerCert=certificate, rtspServerKey=key, **secure).publish(small_video, ["gate"])

    def connects(**table):
        url = f"{scheme}://127.0.0.1:{port}/gate"
        with suppress(ConnectionError), Connection(url, CameraSettings(**table)) as camera:
            return next(iter(camera)).size > 0

    until(lambda: connects(verify_certificate=False))
    assert connects(ca_file=certificate)
    assert not connects()


def test_pictures_are_made_only_while_someone_asks(camera, follow, until, monkeypatch):
    def ask():
        return msgpack.decode(worker.monitor.answer(msgpack.encode("gate")), type=Snapshot | None)

    worker = follow(gate=camera(lambda number: (1280, 720), fps=10), lobby=camera())
    until(lambda: worker["gate"].people)
    assert not any(report.snapshots for report in worker.reports)
    snapshot = until(ask)
    assert cv2.imdecode(np.frombuffer(snapshot.jpeg, np.uint8), 1).shape == (360, 640, 3)
    assert list(snapshot.boxes.values()) == [pytest.approx((162, 45, 90, 270), abs=8)]
    assert {one.camera for report in worker.reports for one in report.snapshots} == {"gate"}
    monkeypatch.setattr("pipeline.hub.monitor.WATCHED_FOR", 0.1)
    until(lambda: not worker.reports[-1].snapshots)
    assert ask() is None
