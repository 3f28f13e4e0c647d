"""A Celery broker that needs no server: kombu's folder of messages, with each message moved in and out whole.

kombu's own channel writes a message in place, so a worker that looks at that moment reads half of it and stops.
"""

import time
import uuid
from pathlib import Path
from queue import Empty
from typing import Any

from kombu.transport import filesystem, virtual
from kombu.utils.json import dumps, loads


class Channel(filesystem.Channel):
    supports_fanout = False  # so that bindings stay in memory, where a full disk cannot spoil them
    get_table = virtual.Channel.get_table

    def _put(self, queue: str, message: Any, **kwargs: Any) -> None:  # type: ignore[override]
        folder = Path(self.data_folder_out)
        folder.mkdir(parents=True, exist_ok=True)
        draft = folder / f"{time.time_ns()}_{uuid.uuid4().hex}.draft"
        try:
            draft.write_text(dumps(message))
            draft.rename(draft.with_suffix(f".{queue}.msg"))
        finally:
            draft.unlink(missing_ok=True)

    def _get(self, queue: str, timeout: Any = None) -> Any:
        for message in self._waiting(queue):
            try:
                text = message.read_bytes()
                message.unlink()  # of several workers, only one succeeds
                return loads(text)
            except (FileNotFoundError, ValueError):  # taken by another, or cut short by a power cut
                continue
        raise Empty

    def _size(self, queue: str) -> int:
        return len(self._waiting(queue))

    def _waiting(self, queue: str) -> list[Path]:
        return sorted(Path(self.data_folder_in).glob(f"*.{queue}.msg"))


class Transport(filesystem.Transport):
    Channel = Channel
    polling_interval = 0.1
