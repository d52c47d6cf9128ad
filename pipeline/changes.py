"""Edits to a site, applied by its one writer: the running hub if there is one, else the caller."""

import os
import time
from contextlib import ExitStack, suppress
from importlib import import_module
from typing import TYPE_CHECKING, Any

from msgspec import Struct, msgpack

from pipeline.transport.control import NoHub, ask, full_name, subclass_named

if TYPE_CHECKING:
    from pipeline.site import Site
    from pipeline.store import GalleryWriter

PATIENCE = 60.0  # seconds, for a writer that takes no changes, such as a run that is starting


class Change(Struct):
    """One edit. Its fields say what to do, and are all that reaches the writer."""

    def apply(self, gallery: GalleryWriter, site: Site) -> Any:
        """Make the edit, inside a transaction, and return anything that MessagePack can hold."""
        raise NotImplementedError

    def after_commit(self, gallery: GalleryWriter, site: Site) -> None:
        """Whatever cannot be done inside a transaction, such as emptying the write-ahead log."""


def submit(site: str | os.PathLike[str], change: Change, reply: Any = Any) -> Any:
    """Apply a change, whole or not at all, and return its result. Any thread or process may.

    The result is the same whoever applied it: plain lists and dicts, or else the type `reply`.
    """
    from pipeline.site import Site

    opened, deadline = Site(site), time.monotonic() + PATIENCE
    kind, fields = full_name(type(change)), msgpack.encode(change)
    while True:
        with suppress(NoHub):
            return ask(opened, "change", kind, fields, reply=reply)
        with ExitStack() as stack:
            try:
                gallery = stack.enter_context(opened.writing())
            except BlockingIOError:
                if time.monotonic() > deadline:
                    raise
            else:
                result = apply_change(gallery, opened, kind, fields)
                return msgpack.decode(msgpack.encode(result), type=reply)
        time.sleep(0.02)


def apply_change(gallery: GalleryWriter, site: Site, kind: str, fields: bytes) -> Any:
    """The writer's half of `submit`."""
    if kind.startswith("pipeline."):
        import_module(kind.partition(":")[0])
    known = subclass_named(Change, kind)
    if known is None:
        raise ValueError(f"The running hub does not know the change {kind}. Restart the run.")
    change = msgpack.decode(fields, type=known)
    with gallery.transaction():
        result = change.apply(gallery, site)
    change.after_commit(gallery, site)
    return result
