"""What the routes of one server share."""

import threading
from concurrent.futures import ThreadPoolExecutor
from typing import Annotated

from fastapi import Depends, Request

from deploy.api.throttle import LoginThrottle
from pipeline.accounts import Accounts
from pipeline.labelling import Proposer
from pipeline.searching.searcher import Searcher
from pipeline.site import Site


class ServedSite:
    def __init__(self, site: Site) -> None:
        self.site = site
        self.accounts = Accounts(site)
        self.searcher = Searcher(site)
        self.proposer = Proposer(self.searcher)
        self.throttle = LoginThrottle()
        self.photo_thread = ThreadPoolExecutor(1)  # one at a time: a decoded photo is large
        self.stopping = threading.Event()


async def _served(request: Request) -> ServedSite:
    return request.app.state.served


Served = Annotated[ServedSite, Depends(_served)]
