"""A whole home in one zip file: its rows, its files and its secret."""

import contextlib
import io
import json
import os
import shutil
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from django.apps import apps
from django.conf import settings
from django.core.files import File
from django.core.files.storage import default_storage
from django.core.management import call_command
from django.db import connection, transaction

from tagstudy import forgotten
from tagstudy.accounts.models import Owned, User
from tagstudy.common.errors import InputError
from tagstudy.common.outputs import replacing
from tagstudy.database import snapshot
from tagstudy.operations import dumps, schema

FORMAT = 1
MANIFEST = "tagstudy-backup.json"
LIST_NOT_FOUND = (
    f"The list of later withdrawals, {forgotten.FILE}, was not found in the home that this backup came from. If any "
    "judge withdrew or was erased after the backup was made, their answers are back: erase that judge again."
)


def back_up(path: Path) -> None:
    """Safe while judges work. `path` appears only once it is whole, readable by its owner alone."""
    forgotten.start_list()
    with replacing(path, "backup", _is_backup) as draft:
        draft.touch(0o600)
        with zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            _write(archive)


def _is_backup(path: Path) -> bool:
    with contextlib.suppress(zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
        return MANIFEST in archive.namelist()
    return False


def _write(archive: zipfile.ZipFile) -> None:
    migrations = schema.latest_migrations()
    manifest = {
        "format": FORMAT,
        "migrations": migrations,
        "secret": settings.SECRET_KEY,
        "home": str(settings.HOME.resolve()),
    }
    archive.writestr(MANIFEST, json.dumps(manifest))
    with snapshot():
        for name, table in schema.tables_at(migrations).items():
            with io.TextIOWrapper(archive.open(f"tables/{name}.jsonl", "w", force_zip64=True), "utf-8") as entry:
                entry.writelines(dumps.dump(table))
    # After the rows: a file is stored before the row that names it, so none that they name is missed.
    for name in stored_files():
        with (
            contextlib.suppress(FileNotFoundError),
            default_storage.open(name) as source,
            archive.open(f"files/{name}", "w", force_zip64=True) as target,
        ):
            shutil.copyfileobj(source, target, 2**20)


def stored_files(folder: str = "") -> Iterator[str]:
    try:
        folders, files = default_storage.listdir(folder)
    except FileNotFoundError:  # nothing stored yet, or a run has just cleared its scratch files
        return
    yield from (folder + name for name in files)
    for name in folders:
        yield from stored_files(f"{folder}{name}/")


def restore(path: Path) -> list[str]:
    """Into an empty home. The rows go in last and in one transaction, so a failed restore can be repeated.

    Returns what there is to tell of withdrawals and erasures since the backup.
    """
    if _holds_anything():
        raise InputError(
            f"The home at {settings.HOME} is not empty. Restore into a new TAGSTUDY_HOME, and a new database if you "
            "use DATABASE_URL."
        )
    try:
        with zipfile.ZipFile(path) as archive:
            if entry := archive.testzip():
                raise zipfile.BadZipFile(f"{entry} fails its checksum")
            _read(archive, manifest := _manifest(archive, path))
    except (zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"{path} is damaged or is not a backup ({error}). Use another copy.") from error
    call_command("migrate", verbosity=0, skip_checks=True)
    earlier_home = Path(manifest.get("home", settings.HOME))
    is_known = forgotten.has_list(earlier_home) or forgotten.has_list(settings.HOME)
    return forgotten.forget_again(earlier_home) + ([] if is_known else [LIST_NOT_FOUND])


def _holds_anything() -> bool:
    present = connection.introspection.table_names()
    kept = [model for model in apps.get_models() if issubclass(model, Owned | User)]
    return any(model._base_manager.exists() for model in kept if model._meta.db_table in present)


def _manifest(archive: zipfile.ZipFile, path: Path) -> dict[str, Any]:
    if MANIFEST not in archive.namelist():
        raise InputError(f"{path} is not a backup. Give a file that `tagstudy backup` wrote.")
    manifest = json.loads(archive.read(MANIFEST))
    manifest["migrations"] = [tuple(migration) for migration in manifest["migrations"]]
    if manifest["format"] > FORMAT or not schema.knows(manifest["migrations"]):
        raise InputError(f"{path} was written by a newer tagstudy. Upgrade this one, then restore.")
    if os.environ.get("TAGSTUDY_SECRET_KEY") not in (None, "", manifest["secret"]):
        raise InputError(
            f"{path} was written under another secret key, and its judges' links need that key. "
            "Unset TAGSTUDY_SECRET_KEY: the backup brings its own."
        )
    return manifest


def _read(archive: zipfile.ZipFile, manifest: dict[str, Any]) -> None:
    for name in archive.namelist():
        if name.startswith("files/"):
            with archive.open(name) as source:
                default_storage.save(name.removeprefix("files/"), File(source))
    secret = settings.HOME / "secret"
    secret.touch(0o600)
    secret.write_text(manifest["secret"])
    schema.migrate_to(manifest["migrations"])
    models = schema.tables_at(manifest["migrations"])
    with transaction.atomic():
        dumps.clear(models.values())
        for name, table in models.items():
            with archive.open(f"tables/{name}.jsonl") as lines:
                dumps.load(table, io.BufferedReader(lines))  # type: ignore[type-var]
