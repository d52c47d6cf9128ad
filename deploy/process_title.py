"""Keeping a password that was typed on the command line out of the list of processes."""

import shlex
import sys


def hide_passwords() -> None:
    if not any("://" in argument for argument in sys.argv):
        return
    from setproctitle import setproctitle

    from pipeline.video.address import redact

    shown = [redact(argument) for argument in sys.argv]
    if shown != sys.argv:
        setproctitle(shlex.join(shown))
