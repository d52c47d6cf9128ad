from urllib.parse import quote, unquote, urlsplit

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pipeline.runs.recordings import Recording
from pipeline.video import open_source
from pipeline.video.address import is_live, redact, signed_url, webcam_device


@pytest.mark.parametrize(
    ("source", "shown"),
    [
        ("rtsp://admin:s3cret@camera.test:554/a", "rtsp://camera.test:554/a"),
        (" RTSP://admin:s3@c#r/e%t@camera.test/a ", "RTSP://camera.test/a"),
        ("rtsp://me@site.test:s3cret@camera.test/a", "rtsp://camera.test/a"),
        ("rtsp://:s3cret@[::1]/a", "rtsp://[::1]/a"),
        ("http://camera.test/v?user=a&PWD=s3cret&n=1", "http://camera.test/v?user=a&PWD=***&n=1"),
        ("rtsp://camera.test/user=a_password=s3cret.sdp", "rtsp://camera.test/user=a_password=***"),
        ("http://camera.test/v?password=s3@cret", "http://camera.test/v?password=***"),
        ("a/b=rtmp://admin:s3cret@camera.test/a", "a/b=rtmp://camera.test/a"),
        ("http://camera.test:80/v?password=s3@cret", "http://***"),
        ("rtsp://admin:s3cret/forgot-the-host", "rtsp://***"),
        ("admin:s3@cr/et@camera.test/a", "***@camera.test/a"),
        ("/site/rtsp:/admin:s3cret@camera.test/a", "/site/***@camera.test/a"),
        ("gate=rtsp//admin:s3cret@camera.test/a", "gate=rtsp//***@camera.test/a"),
        ("footage/me@home:1.mp4", "footage/me@home:1.mp4"),
    ],
)
def test_credentials_are_left_out_of_what_is_shown(source, shown):
    assert redact(source) == shown


@settings(max_examples=100, deadline=None, derandomize=True)
@given(st.text("aZ@#/%:?&=+ é$\\41", min_size=1))
def test_any_password_arrives_as_meant_when_escaped(password):
    source = f"rtsp://admin:{quote(password, safe='')}@camera.test/a?b=1"
    url = urlsplit(signed_url(source))
    assert (unquote(url.password), url.hostname, url.query) == (password, "camera.test", "b=1")
    typed = f"rtsp://admin:{password}@camera.test/a"
    assert redact(typed) in ("rtsp://camera.test/a", "rtsp://***")


def test_variables_are_filled_in_and_escaped(monkeypatch):
    monkeypatch.setenv("SECRET", "a&b%41")
    assert signed_url("http://u:${SECRET}@camera.test/v?pwd=${SECRET}") == (
        "http://u:a%26b%2541@camera.test/v?pwd=a%26b%2541"
    )


@pytest.mark.parametrize("content", [b"p w", b"p w\n", b"\xef\xbb\xbfp w\r\n\r\n"])
def test_a_password_file_is_read_as_editors_save_it(content, tmp_path):
    (tmp_path / "password").write_bytes(content)
    assert signed_url("rtsp://u@camera.test", tmp_path / "password") == "rtsp://u:p%20w@camera.test"


@pytest.mark.parametrize(
    ("source", "file", "message"),
    [
        ("rtmp://u:s3cret@camera.test/a", None, "must start with one of rtsp://"),
        ("rtsp://u:s3cret@/a", None, "names no host"),
        ("rtsp://u:s3cret@camera.test:port/a", None, "names no host"),
        ("rtsp://u:${RETRACE_UNSET}@camera.test", None, "environment variable RETRACE_UNSET"),
        ("rtsp://u:s3cret@camera.test/a@b", None, "%40"),
        ("rtsp://u:s3cret@camera.test", "missing", "a user and no password"),
        ("rtsp://u@camera.test", "missing", "Cannot read the password_file missing"),
    ],
)
def test_unusable_addresses_name_their_fault_but_not_the_password(source, file, message):
    with pytest.raises((ValueError, OSError), match=message) as raised:
        signed_url(source, file)
    assert "s3cret" not in str(raised.value)


def test_webcams_are_told_from_footage(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    devices = [webcam_device(one) for one in ("webcam", "Webcam:2", "/dev/video3", "webcam.mp4")]
    assert devices == ["/dev/video0", "/dev/video2", "/dev/video3", None]
    assert is_live("webcam")
    (tmp_path / "webcam").mkdir()
    assert not is_live("webcam")


def test_a_url_names_its_camera_and_shows_no_password():
    source = "rtsp://admin:s3cret@camera.test/live?channel=1"
    bare, named = Recording.parse(source), Recording.parse(f"gate={source}")
    assert (bare.camera, named.camera) == ("camera.test-live-channel-1", "gate")
    assert bare.source == named.source == source
    with pytest.raises(ValueError, match="live source") as raised:
        open_source(source)
    assert "s3cret" not in f"{named!r} {named.location} {raised.value}"
