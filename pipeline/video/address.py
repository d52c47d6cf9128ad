"""Addresses of live cameras, and the passwords in them."""

import os
import re
from pathlib import Path
from urllib.parse import quote, unquote

SCHEMES = ("rtsp", "rtsps", "http", "https")

_WEBCAM = re.compile(r"webcam(:(?P<number>\d+))?|/dev/(video\d+|v4l/.+)", re.IGNORECASE)
# People paste passwords unescaped, so the last @ ends them, not the first / or #.
_URL = re.compile(
    r"(?P<scheme>[a-z][a-z0-9+.-]*)://((?P<user>[^:/]*)(:(?P<password>.*))?@)?(?P<rest>.*)",
    re.IGNORECASE | re.DOTALL,
)
# As in //host:554/a@b, or //user:password@10.0.0.5/a@b.
_MAY_HOLD_THE_HOST = re.compile(r"^\d+/|@[\w-]+(\.[\w-]+|:\d+)+/")
_HOST = re.compile(r"([\w.${}-]+|\[[^]]+\])(:(\d+|\$\{\w+\}))?([/?]|$)")
# What was meant for a URL, as in admin:secret@10.0.0.5/stream or rtsp:/admin:secret@10.0.0.5.
_STRAY_LOGIN = re.compile(r"(?<![^/=])[^/=:]*:.*@", re.DOTALL)
_ESCAPED = re.compile(r"([^@#/%]|%[0-9a-fA-F]{2})*")
_VARIABLE = re.compile(r"\$\{(\w+)\}")
_SECRET_PARAMETER = re.compile(
    r"((?:pass[a-z]*|pwd?|pas|psw|token|key|secret|auth[a-z]*|sig[a-z]*)=)[^&]*", re.IGNORECASE
)


def is_live(source: str) -> bool:
    """Whether a source is a URL or a webcam, rather than a path."""
    source = source.strip()
    return bool(_URL.match(source) or (_WEBCAM.fullmatch(source) and not _is_footage(source)))


def webcam_device(source: str) -> str | None:
    """The device of `webcam`, `webcam:1` or `/dev/video1`, and None for anything else."""
    if not (found := _WEBCAM.fullmatch(source.strip())):
        return None
    return found[0] if found[0].startswith("/") else f"/dev/video{found['number'] or 0}"


def redact(source: str) -> str:
    """A source as it may be shown or stored: without credentials.

    >>> redact("rtsp://admin:p@ss/word@10.0.0.5/live?channel=2&token=abc")
    'rtsp://10.0.0.5/live?channel=2&token=***'
    """
    if not (url := _URL.search(source)):
        return source if _is_footage(source) else _STRAY_LOGIN.sub("***@", source)
    # In a malformed URL, any part might be the password.
    rest = "***" if _fault(url) else _SECRET_PARAMETER.sub(r"\1***", url["rest"].strip())
    return f"{source[: url.start()].lstrip()}{url['scheme']}://{rest}"


def stream_name(source: str) -> str:
    """A name for a camera that was given none.

    >>> stream_name("rtsp://admin:secret@10.0.0.5:554/gate"), stream_name("webcam:1")
    ('10.0.0.5-554-gate', 'video1')
    """
    device = webcam_device(source)
    place = Path(device).name if device else redact(source).partition("://")[2]
    return re.sub(r"[^\w.]+", "-", place).strip("-.")[:100] or "camera"


def signed_url(source: str, password_file: str | None = None) -> str:
    """The URL to hand to FFmpeg and to nobody else, with its credentials fetched and escaped.

    `${NAME}` stands for that environment variable.
    """
    url, shown = _URL.match(source.strip()), redact(source)
    if not url or url["scheme"].lower() not in SCHEMES:
        raise ValueError(
            f"{shown} is not a camera's address. It must start with one of "
            f"{', '.join(f'{scheme}://' for scheme in SCHEMES)}."
        )
    if fault := _fault(url):
        raise ValueError(fault)
    login = [_as_typed(part, shown) for part in url.group("user", "password") if part is not None]
    if password_file:
        if len(login) != 1:
            raise ValueError(
                f"With password_file, the URL {shown} needs a user and no password, "
                "as in rtsp://admin@10.0.0.5/stream."
            )
        login.append(_read_password(password_file))
    prefix = ":".join(quote(part, safe="") for part in login) + "@" if login else ""
    rest = _VARIABLE.sub(lambda name: quote(_variable(name[1], shown), safe=":"), url["rest"])
    return f"{url['scheme'].lower()}://{prefix}{rest}"


def _fault(url: re.Match[str]) -> str | None:
    if _MAY_HOLD_THE_HOST.search(url["password"] or ""):
        return (
            "It is unclear where the password in the URL ends. "
            "Write @ as %40 and / as %2F in a password, and @ as %40 in a path."
        )
    if not _HOST.match(url["rest"].strip()):
        return (
            "The URL names no host, or a port that is no number. "
            "Write it as in rtsp://user:password@10.0.0.5:554/stream."
        )
    return None


def _is_footage(source: str) -> bool:
    return os.path.isfile(source) or os.path.isdir(source)  # noqa: PTH112, PTH113 (any text may come)


def _as_typed(part: str, shown: str) -> str:
    if name := _VARIABLE.fullmatch(part):
        return _variable(name[1], shown)
    # Text that is a valid part of a URL is read as one; any other is meant literally.
    try:
        return unquote(part, errors="strict") if _ESCAPED.fullmatch(part) else part
    except UnicodeDecodeError:
        return part


def _variable(name: str, shown: str) -> str:
    if not os.environ.get(name):
        raise ValueError(f"{shown} needs the environment variable {name}. Set it.")
    return os.environ[name]


def _read_password(file: str) -> str:
    try:
        with Path(file).open(encoding="utf-8-sig") as text:
            password = text.readline(1024).rstrip("\n")
    except OSError as error:
        raise OSError(f"Cannot read the password_file {file}: {error.strerror}.") from None
    except UnicodeError:
        raise ValueError(f"The password_file {file} is not text. Save it as UTF-8.") from None
    if not password:
        raise ValueError(f"The password_file {file} has no password on its first line.")
    return password
