"""Limits on guessing passwords."""

import ipaddress
import math
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

from fastapi import HTTPException

from pipeline.accounts.passwords import plain_name

WINDOW = 15 * 60  # seconds
# One address reaches its own limits long before the account's, so it locks nobody else out.
PER_NAME_AND_ADDRESS, PER_ADDRESS, PER_NAME, IN_ALL = 5, 20, 50, 2000


class _Attempt(NamedTuple):
    name: str
    address: str
    time: float


class LoginThrottle:
    def __init__(self) -> None:
        self._failures: list[_Attempt] = []
        self._lock = threading.Lock()

    @contextmanager
    def attempt(self, name: str, address: str) -> Iterator[None]:
        """Refuse with 429, or run the block. It counts as a failure until it ends without error.

        So guesses that are sent at the same moment cannot all pass the limit.
        """
        attempt = _Attempt(plain_name(name), _network(address), time.monotonic())
        with self._lock:
            self._failures = [one for one in self._failures if one.time > attempt.time - WINDOW]
            if (wait := self._wait(attempt)) > 0:
                raise HTTPException(
                    429,
                    f"Too many failed logins. Try again in {math.ceil(wait / 60)} min, or ask an "
                    "admin for a one-time link.",
                    {"Retry-After": str(math.ceil(wait))},
                )
            self._failures.append(attempt)
        yield
        with self._lock:
            self._failures = [one for one in self._failures if one[:2] != attempt[:2]]

    def forgive(self, name: str) -> None:
        """For an account whose user has come in by a link."""
        with self._lock:
            self._failures = [one for one in self._failures if one.name != name]

    def _wait(self, attempt: _Attempt) -> float:
        by_name = [one for one in self._failures if one.name == attempt.name]
        groups = [
            (PER_NAME_AND_ADDRESS, [one for one in by_name if one.address == attempt.address]),
            (PER_ADDRESS, [one for one in self._failures if one.address == attempt.address]),
            (PER_NAME, by_name),
            (IN_ALL, self._failures),
        ]
        full = [group[-limit].time for limit, group in groups if len(group) >= limit]
        return max(full, default=-math.inf) + WINDOW - attempt.time


def _network(address: str) -> str:
    """One IPv6 subscriber has a whole /64 to guess from."""
    with suppress(ValueError):
        parsed = ipaddress.IPv6Address(address)
        return str(parsed.ipv4_mapped or ipaddress.IPv6Network((int(parsed), 64), strict=False))
    return address
