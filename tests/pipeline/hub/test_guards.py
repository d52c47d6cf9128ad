"""What a listening hub refuses, and what a worker refuses of its hub. All on loopback."""

import io
import json
import zipfile
from contextlib import contextmanager

import msgspec
import pytest
import zmq
from msgspec.structs import replace

from deploy.measure.kills.truth import Witness
from pipeline import Settings, Site
from pipeline.keys import allowed_workers, make_key, read_key, revoke_key, tcp_address
from pipeline.relay.running import run_worker
from pipeline.transport.briefing import make_briefing, unpack_briefing
from pipeline.transport.line import open_line
from pipeline.transport.protocol import MAX_MESSAGE_BYTES, Parcel, ToWorker


@pytest.fixture
def good_worker(site, address, key, matcher, listening, until):
    """Talks to a hub before and after the test, and must lose nothing."""
    with listening(), open_line(tcp_address(address), read_key(key)) as line:
        line.edition = make_briefing(site, site.settings).edition
        witness = Witness("good", line, matcher)
        until(lambda: witness.speak() or witness.acknowledged >= 3)
        yield line
        until(lambda: witness.speak() or witness.acknowledged >= 30)
    assert witness.score(site.folder) == (set(), 0)
    with site.reading() as gallery:
        assert gallery.cameras() == ["good"]


@contextmanager
def client(address, key=None):
    with zmq.Context() as context, context.socket(zmq.DEALER) as socket:
        socket.linger, socket.rcvtimeo = 0, 60_000
        if key:
            read_key(key).apply(socket)
        with socket.get_monitor_socket(zmq.EVENT_DISCONNECTED) as hang_ups:
            socket.connect(tcp_address(address))
            yield socket, hang_ups
            socket.disable_monitor()


def reply_to(socket, *parts):
    socket.send_multipart(parts)
    return msgspec.msgpack.decode(socket.recv(), type=ToWorker)


def test_only_allowed_keys_get_in(good_worker, site, address, key, walk, tmp_path, caplog):
    forged = replace(read_key(key), secret=zmq.curve_keypair()[1].decode())
    (tmp_path / "forged.key").write_bytes(msgspec.json.encode(forged))
    with pytest.raises(PermissionError, match="does not allow this key"):
        run_worker(address, tmp_path / "forged.key", [walk.video], spool=tmp_path / "spool")
    assert "Refused a connection" in caplog.text
    with client(address) as (unencrypted, hang_ups):
        unencrypted.send(msgspec.msgpack.encode(Parcel([])))
        assert hang_ups.poll(60_000)
        assert not unencrypted.poll(0)


def test_a_key_works_from_when_it_is_made_until_it_is_revoked(good_worker, site, address, tmp_path):
    make_key(site, "late", tmp_path / "late.key")
    empty = msgspec.msgpack.encode(Parcel([], edition=good_worker.edition))
    with client(address, tmp_path / "late.key") as (socket, _):
        assert reply_to(socket, empty).refusals == []
        revoke_key(site, "late")
        assert "no longer" in reply_to(socket, empty).reason
    assert [worker.name for worker in allowed_workers(site)] == ["annex"]


def test_a_worker_keeps_to_its_cameras(good_worker, site, address, walk, tmp_path):
    make_key(site, "yard", tmp_path / "yard.key", cameras=["Yard"])
    with pytest.raises(ValueError, match="camera 'walk'"):
        run_worker(address, tmp_path / "yard.key", [walk.video], spool=tmp_path / "spool")


def test_malformed_and_oversized_messages_disturb_nobody(good_worker, address, key):
    encode = msgspec.msgpack.encode
    deep = b"\x82\xa4type\xa6Parcel\xa1x" + b"\x91" * 100_000 + b"\xc0"
    with client(address, key) as (socket, hang_ups):
        for message in (b"", b"\xc1", encode({"type": "Change"}), encode({"type": "Offer"}), deep):
            assert "malformed" in reply_to(socket, message).reason
        assert "2 parts" in reply_to(socket, b"a", b"b").reason
        parcel = Parcel([msgspec.Raw(encode({"stream": -1}))], edition=good_worker.edition)
        assert "malformed" in reply_to(socket, encode(parcel)).refusals[0]
        socket.send(bytes(MAX_MESSAGE_BYTES + 1))
        assert hang_ups.poll(60_000)
        assert not socket.poll(0)


def test_a_briefing_tells_no_secret_and_names_no_file(site, tmp_path):
    site.settings_file.write_text(
        '[watches]\nwebhook = "https://example.org/SECRET"\n[tracking]\nmax_gap = 7\n'
        '[cameras.gate]\nsource = "rtsp://a:SECRET@gate"\nmin_height = 90\n'
    )
    briefing = make_briefing(site, site.settings)
    assert b"SECRET" not in msgspec.msgpack.encode(briefing)
    briefing.settings["detection"]["model"] = str(tmp_path / "private.npz")
    briefing.settings["cameras"]["gate"]["password_file"] = str(tmp_path / "private.txt")
    own = Settings(cameras={"Gate": {"source": "rtsp://here"}})
    _, settings = unpack_briefing(briefing, tmp_path, own)
    gate = settings.camera("gate")
    assert (settings.detection.model, gate.password_file) == (None, None)
    assert (settings.tracking.max_gap, gate.min_height, gate.source) == (7, 90, "rtsp://here")


@pytest.mark.parametrize(
    ("name", "settings"), [("onnx", {"model": "private.onnx"}), ("timm", {"backbone": "resnet18"})]
)
def test_a_matcher_that_would_read_or_fetch_is_refused(site, tmp_path, name, settings):
    with zipfile.ZipFile(site.matcher_file) as archive:
        manifest = json.loads(archive.read("matcher.json"))
    manifest["feature"] = {"name": name, "settings": settings, "state": {}}
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        archive.writestr("matcher.json", json.dumps(manifest))
    briefing = replace(make_briefing(site, site.settings), matcher=content.getvalue())
    with pytest.raises(ValueError, match="reads or fetches nothing"):
        unpack_briefing(briefing, tmp_path, Settings())


def test_keys_are_private_and_never_overwritten(site, key, tmp_path):
    for file in (key, site.folder / "keys.json"):
        assert file.stat().st_mode & 0o077 == 0
    assert read_key(key).secret not in (site.folder / "keys.json").read_text()
    with pytest.raises(FileExistsError):
        make_key(site, "other", key)
    for name, message in (("annex", "already"), ("../x", "cannot name")):
        with pytest.raises(ValueError, match=message):
            make_key(site, name, tmp_path / "new.key")
    with pytest.raises(ValueError, match="retrace key add"):
        read_key(Site(site).settings_file)


@pytest.mark.parametrize("text", ["hub", "hub:0", "hub:99999", "ipc:///tmp/x", "udp://hub:1"])
def test_an_address_is_a_host_and_a_port(text):
    with pytest.raises(ValueError, match="HOST:PORT"):
        tcp_address(text)
