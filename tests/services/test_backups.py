"""`marathon backup` and `restore`, and the databases that each version wrote."""

import json
import zipfile

import psycopg
import pytest
from django.conf import settings
from psycopg.conninfo import make_conninfo

from tests.scripted import story
from tests.services.write_database import DATABASES

KEPT = sorted(DATABASES.glob("*.zip"))
PAGES = ["", "graph.json", "nodes/", "reading/", "review/", "issues/", "pulls/1/", "timeline/", "charts.json"]


def contents(backup):
    """Without the comments, and the key that pg_dump draws for each dump."""
    with zipfile.ZipFile(backup) as archive:
        lines = archive.read("database.sql").decode().splitlines()
    return [line for line in lines if line and not line.startswith(("--", r"\restrict", r"\unrestrict"))]


@pytest.mark.parametrize("kept", KEPT, ids=lambda path: path.stem)
def test_a_database_of_each_version_is_migrated_and_opens(marathon, up, tmp_path, kept):
    restored = marathon("restore", kept)
    assert restored.returncode == 0, restored.stderr
    browser = up(tmp_path / "home", "--no-workers").sign_in()
    for address in [f"/runs/{run}/{page}" for run in (1, 2) for page in PAGES]:
        assert browser.get(address).status_code == 200, address
    for attempt in range(1, 12):
        assert browser.get(f"/runs/1/attempts/{attempt}/").status_code == 200
    assert browser.get("/runs/1/certificate.json").json()["targets"][0]["name"] == story.THEOREM
    status = marathon("status", 1, "--json", "--out", tmp_path / "export")
    assert json.loads(status.stdout)["state"] == "complete"
    assert f"theorem {story.THEOREM}" in (tmp_path / "export" / "Blueprint.lean").read_text()


def test_a_home_in_use_round_trips_and_its_backup_signs_nobody_in(marathon, up, tmp_path):
    first, second, other = tmp_path / "a backup.zip", tmp_path / "again.zip", tmp_path / "other home"
    marathon("restore", KEPT[-1])
    old = up(tmp_path / "home", "--no-workers").sign_in()
    token = marathon("token", "a script").stdout.strip()
    assert "already running" in marathon("restore", KEPT[-1]).stderr
    assert marathon("backup", first).returncode == 0
    assert first.stat().st_mode & 0o077 == 0
    secrets = [token, (tmp_path / "home" / "secret-key").read_text(), *old.cookies.values()]
    with zipfile.ZipFile(first) as archive:
        assert not any(each.encode() in archive.read(name) for name in archive.namelist() for each in secrets)
    assert "exists" in marathon("backup", first).stderr

    assert marathon("restore", first, MARATHON_HOME=str(other)).returncode == 0
    assert "has 2 runs" in marathon("restore", first, MARATHON_HOME=str(other)).stderr
    assert marathon("backup", second, MARATHON_HOME=str(other)).returncode == 0
    assert contents(second) == contents(first)


@pytest.fixture
def database(django_db_setup):
    """An empty database on the tests' own Postgres."""
    with psycopg.connect(settings.DATABASE_URL, autocommit=True) as server:
        server.execute("CREATE DATABASE restored")
        with psycopg.connect(
            make_conninfo(settings.DATABASE_URL, dbname="restored"), autocommit=True
        ) as made:
            yield made
        server.execute("DROP DATABASE restored WITH (FORCE)")


def test_another_programs_database_gets_none_of_our_tables(marathon, database):
    database.execute("CREATE TABLE invoices (amount int)")
    assert "invoices" in marathon("status", 1, DATABASE_URL=database.info.dsn).stderr
    assert database.execute("SELECT count(*) FROM pg_tables WHERE schemaname = 'public'").fetchone() == (1,)


def test_a_restore_that_cannot_be_done_changes_nothing(marathon, database, tmp_path):
    def refusal(**changes):
        with zipfile.ZipFile(KEPT[-1]) as kept, zipfile.ZipFile(tmp_path / "b.zip", "w") as changed:
            for name in kept.namelist():
                if (ending := changes.get(name.partition(".")[0], "")) is not None:
                    changed.writestr(name, kept.read(name) + ending.encode())
        done = marathon("restore", tmp_path / "b.zip", DATABASE_URL=database.info.dsn)
        assert done.returncode == 2
        assert database.execute("SELECT count(*) FROM marathon_run").fetchone() == (0,)
        return done.stderr

    assert "not a backup" in refusal(database=None)
    assert "later version" in refusal(migrations="\nmarathon.9999_later")
    assert "nothing was changed" in refusal(database="\nSELECT 1 / 0;")
    database.execute("CREATE TABLE invoices (amount int)")
    assert "invoices" in refusal()
