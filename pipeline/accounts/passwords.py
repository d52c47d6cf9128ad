"""What a name and a password may be, and hashing with Argon2id."""

import re
import threading
import unicodedata

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError

SHORTEST, LONGEST = 10, 256
_NAME = re.compile(r"\w[\w.@+-]{0,63}")
# Above OWASP's minimum of 19 MiB and two passes. One lane, since the cameras need the other cores.
_HASHER = PasswordHasher(time_cost=2, memory_cost=32 * 1024, parallelism=1)
_HASHING = threading.Semaphore(2)


def plain_name(name: str) -> str:
    """A name as it is stored, so that `Ann` and `ann ` are one account."""
    return unicodedata.normalize("NFKC", name).strip().lower()


def checked_name(name: str) -> str:
    if not _NAME.fullmatch(plain_name(name)):
        raise ValueError(
            f"{name[:80]!r} cannot name an account. Use up to 64 letters, digits and . _ @ + -"
        )
    return plain_name(name)


def check_password(password: str) -> None:
    if not SHORTEST <= len(password) <= LONGEST:
        raise ValueError(
            f"A password needs {SHORTEST} to {LONGEST} characters, not {len(password)}."
        )


def hash_password(password: str) -> str:
    check_password(password)
    with _HASHING:
        return _HASHER.hash(_typed(password))


def is_password(password: str, hashed: str | None) -> bool:
    """It takes as long without a hash, so that timing does not tell which accounts exist."""
    with _HASHING:
        if hashed is None:
            _HASHER.hash(_typed(password))
            return False
        try:
            return _HASHER.verify(hashed, _typed(password))
        except VerificationError:
            return False


def _typed(password: str) -> str:
    return unicodedata.normalize("NFKC", password)  # keyboards differ in how they compose an é
