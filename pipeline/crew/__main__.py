"""A worker process."""

import gc

# Libraries make many objects that last. Looking among them for garbage would slow the start.
gc.disable()

from pipeline.crew.worker import main  # noqa: E402

gc.freeze()
gc.enable()
main()
