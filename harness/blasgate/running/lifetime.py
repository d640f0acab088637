"""No process of ours outlives the one that started it."""

import os
import threading
import time


def exit_with(parent: int) -> None:
    """From a thread, since the main one may be stuck in a kernel for good."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.25)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
