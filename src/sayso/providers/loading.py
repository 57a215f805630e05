"""Loading a model at its first use."""

import logging
import threading
import time
from collections.abc import Callable
from typing import Generic, TypeVar

from sayso.core.errors import Unavailable

T = TypeVar("T")

# A model that would not load is not tried again at every call, since a download can be slow.
_RETRY_SECONDS = 60

_log = logging.getLogger(__name__)


class Lazy(Generic[T]):
    """Calling it returns the model, or raises `Unavailable`. `role` names it in that message."""

    def __init__(self, load: Callable[[], T], role: str) -> None:
        self._load, self._role = load, role
        self._loaded: T | None = None
        self._failure: tuple[float, str] | None = None
        self._loading = threading.Lock()

    def __call__(self) -> T:
        with self._loading:
            if self._loaded is not None:
                return self._loaded
            if self._failure and time.monotonic() < self._failure[0]:
                raise Unavailable(self._failure[1])
            try:
                self._loaded = self._load()
            except Exception as error:  # A download, ONNX Runtime or the user's own code.
                _log.debug("The %s did not load", self._role, exc_info=True)
                message = f"No {self._role} is available: {str(error).strip().rstrip('.')}."
                self._failure = time.monotonic() + _RETRY_SECONDS, message
                raise Unavailable(message) from error
            return self._loaded
