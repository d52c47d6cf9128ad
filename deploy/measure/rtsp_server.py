"""Stand-ins for network cameras: MediaMTX on loopback, fed by FFmpeg from files."""

import base64
import hashlib
import json
import os
import socket
import subprocess
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Self

_OFF = ("rtmp", "hls", "webrtc", "srt", "api", "metrics", "pprof", "playback")
_START_SECONDS = 60
_STANDARD_ERROR = 2  # for its log, which must not get among the figures


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def _hashed(password: str) -> str:
    """MediaMTX allows few characters in a password that it is given as it is."""
    return "sha256:" + base64.b64encode(hashlib.sha256(password.encode()).digest()).decode()


class RtspServer:
    """RTSP over TCP and nothing else. `viewer` is a user and password that watching then needs.

    The other keyword arguments are settings of MediaMTX.
    """

    def __init__(
        self, mediamtx: str, ffmpeg: str, viewer: tuple[str, str] | None = None, **settings: object
    ) -> None:
        self.port = free_port()
        self._mediamtx, self._ffmpeg = mediamtx, ffmpeg
        self._folder = tempfile.TemporaryDirectory()
        self._server: subprocess.Popen[bytes] | None = None
        self._publishers: list[subprocess.Popen[bytes]] = []
        user, password = (viewer[0], _hashed(viewer[1])) if viewer else ("any", "")
        self._settings = dict.fromkeys(_OFF, False) | {
            "logLevel": "error",
            "rtspAddress": f"127.0.0.1:{self.port}",
            "rtspTransports": ["tcp"],
            "authInternalUsers": [
                {"user": "any", "permissions": [{"action": "publish"}]},
                {"user": user, "pass": password, "permissions": [{"action": "read"}]},
            ],
            "paths": {"all_others": {}},
            **settings,
        }

    def url(self, name: str) -> str:
        return f"rtsp://127.0.0.1:{self.port}/{name}"

    def start(self) -> None:
        settings_file = Path(self._folder.name, "mediamtx.yml")
        settings_file.write_text(json.dumps(self._settings))  # JSON is YAML
        command = [self._mediamtx, str(settings_file)]
        self._server = subprocess.Popen(command, stdout=_STANDARD_ERROR, cwd=self._folder.name)
        deadline = time.monotonic() + _START_SECONDS
        while self._server.poll() is None and time.monotonic() < deadline:
            with suppress(ConnectionError), socket.create_connection(("127.0.0.1", self.port)):
                return
            time.sleep(0.02)
        self.stop()
        raise OSError(f"{self._mediamtx} did not start. Version 1.17 is known to.")

    def publish(
        self, video: str | os.PathLike[str], names: Sequence[str]
    ) -> subprocess.Popen[bytes]:
        """Play a video round and round at its own pace under some names, without encoding it."""
        command = [self._ffmpeg, "-nostdin", "-loglevel", "error", "-re", "-stream_loop", "-1"]
        command += ["-i", str(Path(video).resolve())]
        for name in names:
            command += ["-an", "-c", "copy", "-f", "rtsp", "-rtsp_transport", "tcp", self.url(name)]
        self._publishers.append(subprocess.Popen(command))
        return self._publishers[-1]

    def stop(self) -> None:
        for process in filter(None, [*self._publishers, self._server]):
            process.kill()
            process.wait()
        self._publishers, self._server = [], None

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()
        self._folder.cleanup()
