"""Turns Python's garbage collector off for a command's work."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def without_collection() -> Iterator[None]:
    """Nearly all that a command allocates lives until its end, so collecting only costs time."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()  # or the first collection would go through it all
        gc.enable()
