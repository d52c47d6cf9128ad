"""A setting that is an HTTP address."""

from typing import Annotated

from pydantic import AfterValidator, HttpUrl


def _normalised(text: str) -> str:
    # The messages do not quote the address, since a webhook's is often a secret.
    try:
        url = HttpUrl(text)
    except ValueError:
        raise ValueError("write it as https://HOST or https://HOST/PATH") from None
    if url.username or url.password:
        raise ValueError("leave the user name and password out of it")
    return str(url)


WebAddress = Annotated[str, AfterValidator(_normalised)]
