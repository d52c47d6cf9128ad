import threading

import msgspec
import pytest
import zmq

from pipeline.messages import Batch
from pipeline.transport import Receiver, Sender, private_address


@pytest.fixture
def address(tmp_path, monkeypatch):
    too_long_for_a_socket = tmp_path / ("x" * 120)
    too_long_for_a_socket.mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(too_long_for_a_socket))
    with private_address() as address:
        yield address


def send_in_background(address, count):
    def send():
        with Sender(address, resend_after=0.05) as sender:
            for frame in range(count):
                sender.send(frame % 2, Batch(frame, frame, []))
            sender.flush()

    thread = threading.Thread(target=send, daemon=True)
    thread.start()
    return thread


def test_a_batch_that_was_not_stored_comes_again_and_nothing_comes_twice(address):
    stored, failures = {0: [], 1: []}, {3, 40}

    def store(recording, batch):
        if batch.frame in failures:
            failures.remove(batch.frame)
            raise OSError("disk hiccup")
        stored[recording].append(batch.frame)

    with Receiver(address) as receiver:
        thread = send_in_background(address, 100)
        while thread.is_alive():
            try:
                receiver.receive(store, 0.05)
            except OSError:
                continue
    assert stored == {0: list(range(0, 100, 2)), 1: list(range(1, 100, 2))}


def test_a_malformed_message_disturbs_nothing(address, caplog):
    stored = []
    with Receiver(address) as receiver, zmq.Context.instance().socket(zmq.DEALER) as stranger:
        stranger.connect(address)
        for message in (b"\xc1", msgspec.msgpack.encode({"recording": "x"})):
            stranger.send(message)
            assert receiver.receive(stored.append, 5)
        thread = send_in_background(address, 2)
        while thread.is_alive():
            receiver.receive(lambda recording, batch: stored.append(batch.frame), 0.05)
    assert stored == [0, 1]
    assert caplog.text.count("Refused") == 2
