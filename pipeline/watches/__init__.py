"""Standing searches: each ranks the tracks that arrive, and fires when one is a likely match."""

from pipeline.watches.editing import add_watch, remove_watch
from pipeline.watches.events import Event, list_events
from pipeline.watches.listing import Candidate, Watch, find_watch, list_watches, watch_picture
from pipeline.watches.publisher import Publisher, events_address
from pipeline.watches.watcher import Watcher

__all__ = [
    "Candidate",
    "Event",
    "Publisher",
    "Watch",
    "Watcher",
    "add_watch",
    "events_address",
    "find_watch",
    "list_events",
    "list_watches",
    "remove_watch",
    "watch_picture",
]
