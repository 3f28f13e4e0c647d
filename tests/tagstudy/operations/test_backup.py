import shutil
import stat
import threading
import zipfile

import httpx
import pytest

from benchmarks.judging.crowd import Visitor
from tests.support.judging import launch_on
from tests.support.servers import wait_until

EVERYTHING = """
    import hashlib
    from django.core.files.storage import default_storage
    from tagstudy.operations import backup, dumps, schema
    rows = {name: list(dumps.dump(table)) for name, table in schema.tables_at(schema.latest_migrations()).items()}
    rows = {name: [json.loads(line) for line in lines] for name, lines in rows.items() if "heartbeat" not in name}
    files = {name: hashlib.sha256(default_storage.open(name).read()).hexdigest() for name in backup.stored_files()}
    result = {"rows": rows, "files": files}
"""
CHECKED_VOTES = """
    from evaluation.models import Study
    from tests.support.judging import check_books
    study = Study.objects.get()
    check_books(study)
    result = study.judgments.count()
"""


def test_a_home_moves_whole_from_sqlite_and_a_folder_to_postgres_and_s3(site, new_site, postgres_url, s3_env, tmp_path):
    token = site.add_user()
    _, link = launch_on(site, 6, arms=["text", "visual"], batch_size=3, tags=["naïve", "東京", "<b>"])
    judge = Visitor(site.port, link)
    judge.complete_one()
    site.stop()
    before = site.python(EVERYTHING)
    assert before["files"]
    site.tagstudy("backup", tmp_path / "home.zip")
    assert stat.S_IMODE((tmp_path / "home.zip").stat().st_mode) == 0o600

    moved = new_site(DATABASE_URL=postgres_url, **s3_env)
    moved.tagstudy("restore", tmp_path / "home.zip")
    assert moved.python(EVERYTHING) == before

    judge.port = moved.start().port
    judge.complete_one()  # the batch that was open in their browser
    assert moved.python(CHECKED_VOTES) == 6
    assert httpx.get(f"{moved.url}/api/datasets", headers={"Authorization": f"Bearer {token}"}).status_code == 200


@pytest.mark.parametrize("database", ["sqlite", "postgres"])
def test_a_backup_taken_while_judges_work_is_consistent(start_site, new_site, request, tmp_path, database):
    site = start_site(**({"DATABASE_URL": request.getfixturevalue("postgres_url")} if database == "postgres" else {}))
    _, link = launch_on(site, 2000, judges=50)
    judges, done = [Visitor(site.port, link) for _ in range(3)], threading.Event()
    threads = [threading.Thread(target=judge.work, args=[lambda: not done.wait(0.05)]) for judge in judges]
    for thread in threads:
        thread.start()
    try:
        sent_before = wait_until(lambda: sum(len(judge.acknowledged) for judge in judges), "a first batch")
        site.tagstudy("backup", tmp_path / "home.zip")
    finally:
        done.set()
        for thread in threads:
            thread.join()
    assert not [error for judge in judges for error in judge.errors]
    assert sum(len(judge.acknowledged) for judge in judges) > sent_before

    copy = new_site()
    copy.tagstudy("restore", tmp_path / "home.zip")
    assert copy.python(CHECKED_VOTES) >= 25 * sent_before


def test_a_restore_overwrites_nothing_and_a_damaged_backup_leaves_the_home_empty(new_site, tmp_path):
    home, other, whole, damaged = new_site(), new_site(), tmp_path / "whole.zip", tmp_path / "damaged.zip"
    assert "is empty" in home.tagstudy("backup", whole, check=False).stderr
    home.add_user()
    home.tagstudy("backup", whole)
    assert "is not empty" in home.tagstudy("restore", whole, check=False).stderr

    with zipfile.ZipFile(whole) as archive:
        entry = archive.getinfo("tables/auth_permission.jsonl")
    content = bytearray(whole.read_bytes())
    content[entry.header_offset + 200] ^= 0xFF
    damaged.write_bytes(content)
    assert "is damaged" in other.tagstudy("restore", damaged, check=False).stderr
    other.tagstudy("restore", whole)
    assert other.python(EVERYTHING) == home.python(EVERYTHING)


def test_an_earlier_backup_does_not_bring_back_what_was_withdrawn_or_erased(new_site, tmp_path):
    home, other = new_site(), new_site()
    home.python(f"""
        from pathlib import Path
        from evaluation.judging.steering.privacy import erase_judge
        from evaluation.judging.steering.withdrawal import withdraw
        from tagstudy.operations.backup import back_up
        from tests.support.judging import judge_everything, make_study
        study = make_study()
        ada, bo, _ = (judge_everything(study, external_id=name) for name in ("ada", "bo", "cy"))
        back_up(Path({str(tmp_path / "home.zip")!r}))
        withdraw(study, ada.code)
        erase_judge(bo)
    """)
    said = other.tagstudy("restore", tmp_path / "home.zip").stdout
    assert "withdrew are deleted again" in said and "is erased again" in said and "not found" not in said
    ids = "result = result, [*study.judges.order_by('pk').values_list('external_id', flat=True)]"
    assert other.python(f"{CHECKED_VOTES}    {ids}") == [4, ["ada", "", "cy"]]

    # A new home in the place of a lost one knows nothing of them, and must say so.
    shutil.rmtree(home.home)
    assert "their answers are back" in home.tagstudy("restore", tmp_path / "home.zip").stdout
