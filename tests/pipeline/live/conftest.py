import socket
import threading
import time
from contextlib import ExitStack, contextmanager, suppress

import cv2
import numpy as np
import pytest
from msgspec import msgpack

from deploy.measure.rtsp_server import RtspServer
from detection import Detections
from pipeline.hub.monitor import Monitor
from pipeline.live import run_cameras
from pipeline.runs.recordings import Recording
from pipeline.settings import Settings
from pipeline.settings.vision import DetectionSettings
from pipeline.transport.reports import Report


def _until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return result


@pytest.fixture(scope="session")
def until():
    return _until


def picture(size):
    """A white figure on grey, a quarter of the way across."""
    width, height = size
    pixels = np.full((height, width, 3), 90, np.uint8)
    pixels[height // 8 : -height // 8, width // 4 : width // 4 + height // 4] = 255
    return pixels


@pytest.fixture(scope="session")
def small_video(tmp_path_factory):
    """Two seconds of H.264 at 15 frames a second, with three key frames in each."""
    import av

    path = tmp_path_factory.mktemp("live") / "small.mp4"
    with av.open(path, "w") as container:
        stream = container.add_stream("libx264", 15, {"g": "5", "bf": "0"})
        stream.codec_context.width, stream.codec_context.height = 160, 96
        for number in range(30):
            pixels = np.roll(picture((160, 96)), 2 * min(number, 30 - number), axis=1)
            container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels)))
        container.mux(stream.encode())
    return path


@pytest.fixture
def rtsp(program):
    """Starts RTSP servers."""
    with ExitStack() as stack:
        programs = program("mediamtx"), program("ffmpeg")
        yield lambda **settings: stack.enter_context(RtspServer(*programs, **settings))


@pytest.fixture
def tcp_server():
    """Starts loopback servers that hand each connection to a function, and gives their ports."""
    done, listeners = threading.Event(), []

    def serve(connection, handle):
        with suppress(OSError), connection:
            handle(connection, done)

    def accept(listener, handle):
        with suppress(OSError):
            while True:
                arguments = listener.accept()[0], handle
                threading.Thread(target=serve, args=arguments, daemon=True).start()

    def start(handle):
        listeners.append(listener := socket.create_server(("127.0.0.1", 0)))
        threading.Thread(target=accept, args=(listener, handle), daemon=True).start()
        return listener.getsockname()[1]

    yield start
    done.set()
    for listener in listeners:
        with suppress(OSError):
            listener.shutdown(socket.SHUT_RDWR)
        listener.close()


@pytest.fixture
def mjpeg():
    """Makes the handler of an MJPEG camera, from a function of the frame's number to its size."""

    def handler(size_of=lambda number: (160, 96), fps=20, requests=None):
        def handle(connection, done):
            request = connection.recv(4096)
            if requests is not None:
                requests.append(request)
            connection.sendall(
                b"HTTP/1.0 200 OK\r\nContent-Type: multipart/x-mixed-replace; boundary=next\r\n\r\n"
            )
            number = 0
            while not done.wait(1 / fps) and (size := size_of(number := number + 1)):
                jpeg = size
                if not isinstance(size, bytes):
                    pixels = np.roll(picture(size), abs(number % 20 - 10), axis=1)
                    jpeg = cv2.imencode(".jpg", pixels)[1].tobytes()
                head = b"--next\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n"
                connection.sendall(head % len(jpeg) + jpeg + b"\r\n")
            done.wait()

        return handle

    return handler


class WhiteFigures:
    """A detector of the figure in `picture`."""

    def __init__(self):
        self.seconds, self.batched, self.batch_sizes = 0, False, []

    def detect(self, rgb):
        time.sleep(self.seconds)
        box = cv2.boundingRect((rgb[..., 1] > 200).astype(np.uint8))
        return Detections(np.array([box], float), np.array([0.9]))

    def detect_all(self, images):
        self.batch_sizes.append(len(images))
        return [self.detect(rgb) for rgb in images]


class MeanColour:
    def describe(self, crops):
        return np.array([crop.mean((0, 1)) for crop in crops], np.float32)


class Worker:
    """Live cameras in a thread, with lists and a Monitor where the hub would be."""

    def __init__(self, sources, settings):
        self.full = False
        self.recordings, self.batches, self.reports, self._answers = [], [], [], []
        self.monitor = Monitor(settings)
        self._stop = threading.Event()
        cameras = [Recording(name, source) for name, source in sources.items()]
        arguments = cameras, MeanColour(), settings, self, self._stop
        self._thread = threading.Thread(target=run_cameras, args=arguments)
        self._thread.start()
        _until(lambda: self.reports)

    def begin(self, recording):
        self.batches.append([])
        self.recordings.append(recording)
        return len(self.recordings) - 1

    def send(self, key, batch):
        self.batches[key].append(batch)

    def report(self, payload):
        self._answers.append(self.monitor.receive(payload))
        self.reports.append(msgpack.decode(payload, type=Report))

    def pump(self):
        answers, self._answers = self._answers, []
        return answers

    def __getitem__(self, camera):
        return next(health for health in self.monitor.health() if health.camera == camera)

    def stop(self):
        self._stop.set()
        self._thread.join()


@pytest.fixture
def follow(monkeypatch):
    """Starts a Worker on `camera=source`. `each` is every camera's table of settings."""
    detector = WhiteFigures()
    monkeypatch.setattr(DetectionSettings, "build_detector", lambda settings: detector)
    monkeypatch.setattr("pipeline.live.feed.FIRST_PAUSE", 0.05)
    monkeypatch.setattr("pipeline.live.reporter.REPORT_EVERY", 0.05)

    @contextmanager
    def running(sources, settings):
        worker = Worker(sources, settings)
        worker.detector = detector
        yield worker
        worker.stop()

    def start(each=None, **sources):
        tables = {name: {"source": source, **(each or {})} for name, source in sources.items()}
        return stack.enter_context(running(sources, Settings(cameras=tables)))

    with ExitStack() as stack:
        yield start
