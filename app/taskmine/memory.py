"""How Taskmine's own processes get memory. The library leaves its caller's process alone."""

import ctypes
import os
import sys

# glibc gives large blocks back at once, and the next batch then pays for every page again.
SETTINGS = {"MALLOC_TRIM_THRESHOLD_": str(2**27), "MALLOC_MMAP_THRESHOLD_": str(2**25)}
_OPTIONS = {"MALLOC_TRIM_THRESHOLD_": -1, "MALLOC_MMAP_THRESHOLD_": -3}  # As malloc.h numbers them.


def keep_freed_memory() -> None:
    """In this process, and in those that it starts."""
    if sys.platform == "linux" and (set_option := getattr(ctypes.CDLL(None), "mallopt", None)):
        for name in SETTINGS.keys() - os.environ.keys():
            os.environ[name] = SETTINGS[name]
            set_option(_OPTIONS[name], int(SETTINGS[name]))
