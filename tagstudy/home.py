"""The home: the folder that holds one installation's database, files and secret."""

import os
import secrets
import tempfile
from pathlib import Path

from platformdirs import user_data_path


def home_path() -> Path:
    return Path(os.environ.get("TAGSTUDY_HOME") or user_data_path("tagstudy")).expanduser().resolve()


def secret_of(home: Path) -> str:
    """The home's secret key, made on first use. Processes that start together all get the same one."""
    path = home / "secret"
    if not path.exists():
        with tempfile.NamedTemporaryFile("w", dir=home) as draft:
            draft.write(secrets.token_urlsafe(50))
            draft.flush()
            os.fsync(draft.fileno())
            try:
                os.link(draft.name, path)
            except FileExistsError:
                return path.read_text()
    return path.read_text()
