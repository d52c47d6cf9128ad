import json
import logging
import socket
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest
import zmq

from pipeline.keys import make_key, read_key
from pipeline.settings import Settings
from pipeline.site import Site
from pipeline.store import Track
from pipeline.transport.local_socket import socket_folder
from pipeline.watches import Event, Publisher, courier, events_address, webhook


def event(number):
    return Event(number, 1, "Zoë", Track(7, "gate", "/private/gate.mp4", 1, 2), 0.1, 0.9, 1e9)


@pytest.fixture
def site(tmp_path_factory):
    return Site.create(tmp_path_factory.mktemp("s"))  # short, for a socket's path


@contextmanager
def publishing(site, on_event=None, **watches):
    settings = Settings.model_validate({"watches": watches})
    with socket_folder(site), Publisher(site, settings, on_event) as publisher:
        yield publisher


@pytest.fixture
def receiver(monkeypatch):
    """A webhook that gives its `answers` in turn, then 204. None is no answer at all."""
    state = SimpleNamespace(answers=[], received=[], release=threading.Event())

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            state.received.append((body["id"], self.path, self.headers["Authorization"]))
            if (status := state.answers.pop(0) if state.answers else 204) is None:
                state.release.wait(60)
                return
            self.send_response(status)
            self.send_header("Location", "/elsewhere")
            self.end_headers()

        def log_message(self, *arguments):
            pass

    monkeypatch.setattr(webhook, "PAUSES", (0, 0, 0))
    monkeypatch.setenv("no_proxy", "*")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        state.url = f"http://127.0.0.1:{server.server_port}/hook/SECRET-PATH"
        yield state
        state.release.set()
        server.shutdown()


@contextmanager
def subscriber(address, key=None):
    with zmq.Context() as context, context.socket(zmq.SUB) as listener:
        listener.linger = 0
        if key:
            key.apply(listener)
        listener.subscribe("")
        listener.connect(address)
        yield listener


def first_heard(publisher, listener):
    for _ in range(3000):  # a subscription takes a moment to arrive
        publisher.publish(event(1))
        if listener.poll(20):
            return listener.recv_json()
    raise AssertionError("The subscriber heard nothing.")


def test_events_are_published_locally_as_json_without_the_source(site):
    with publishing(site) as publisher, subscriber(events_address(site)) as listener:
        heard = first_heard(publisher, listener)
    assert (heard["event"], heard["track"], heard["watch_name"]) == ("match", 7, "Zoë")
    assert "private" not in str(heard)


def test_over_tcp_only_allowed_keys_hear_events(site, tmp_path):
    make_key(site, "desk", tmp_path / "desk.key")
    key = read_key(tmp_path / "desk.key")
    stranger = type(key)("stranger", zmq.curve_keypair()[1].decode(), key.hub)
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"tcp://127.0.0.1:{free.getsockname()[1]}"
    with (
        publishing(site, events=address) as publisher,
        subscriber(address) as plain,
        subscriber(address, stranger) as unknown,
        subscriber(address, key) as allowed,
    ):
        assert first_heard(publisher, allowed)["id"] == 1
        publisher.publish(event(2))
        assert not (plain.poll(200) or unknown.poll(200))


def test_the_webhook_is_retried_within_bounds_and_its_secrets_stay_out_of_the_log(
    site, receiver, monkeypatch, caplog
):
    monkeypatch.setenv(webhook.TOKEN_VARIABLE, "SECRET-TOKEN\n")
    receiver.answers += [503, 429, 200, *[500] * 4, 404, 302]
    with caplog.at_level(logging.DEBUG), publishing(site, webhook=receiver.url) as publisher:
        for number in range(1, 6):
            publisher.publish(event(number))
    assert [number for number, *_ in receiver.received] == [1, 1, 1, 2, 2, 2, 2, 3, 4, 5]
    assert {row[1:] for row in receiver.received} == {("/hook/SECRET-PATH", "Bearer SECRET-TOKEN")}
    assert [message[:7] for message in caplog.messages] == ["Event 2", "Event 3", "Event 4"]
    assert "SECRET" not in caplog.text


def test_a_webhook_that_does_not_answer_times_out(receiver, monkeypatch):
    monkeypatch.setattr(webhook, "TIMEOUT", 0.05)
    receiver.answers += [None] * 4
    with pytest.raises(OSError, match="Timeout"):
        webhook.Webhook(receiver.url).post(event(1))


def test_a_stuck_listener_holds_up_neither_the_hub_nor_the_end(site, monkeypatch, caplog):
    monkeypatch.setattr(courier, "MOST_WAITING", 3)
    monkeypatch.setattr(courier, "LAST_CALL", 0.05)
    stuck, release = threading.Event(), threading.Event()
    with publishing(site, lambda _: (stuck.set(), release.wait(60))) as publisher:
        publisher.publish(event(0))
        assert stuck.wait(60)
        for number in range(1, 10):
            publisher.publish(event(number))
    release.set()
    assert "10 events did not reach" in caplog.text


def test_a_failing_listener_still_gets_the_next_event(site):
    heard = []
    with publishing(site, lambda one: heard.append(one.id) or 1 / 0) as publisher:
        publisher.publish(event(1))
        publisher.publish(event(2))
    assert heard == [1, 2]


@pytest.mark.parametrize("url", ["file:///SECRET", "host/SECRET", "https://me:SECRET@host.invalid"])
def test_a_wrong_webhook_is_refused_without_quoting_it(site, url):
    site.settings_file.write_text(f'[watches]\nwebhook = "{url}"')
    with pytest.raises(ValueError, match=r"watches\.webhook") as refusal:
        _ = site.settings
    assert "SECRET" not in str(refusal.value)
