"""Making an export, at any time in a run. Pages, the API and the command line all come here."""

import io
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from django.db import connection, transaction
from django.utils.module_loading import import_string

from marathon.errors import Refused
from marathon.exports.formats import FORMATS
from marathon.models import Run

Content = bytes | Mapping[str, bytes]


def build(run: Run, name: str) -> Content:
    """One file, or a folder's files by path."""
    chosen = FORMATS[name]
    if chosen.is_folder and not run.revision:
        raise Refused(f"Run {run.pk} has no blueprint to export yet.")
    write = import_string(chosen.writer)
    if not chosen.needs_snapshot:
        return write(Run.objects.get(pk=run.pk))  # type: ignore[no-any-return]
    with _snapshot():
        return write(Run.objects.get(pk=run.pk))  # type: ignore[no-any-return]


@contextmanager
def _snapshot() -> Iterator[None]:
    """Every query sees the run at one moment, and holds up none of its work."""
    is_outermost = not connection.in_atomic_block
    with transaction.atomic(), connection.cursor() as cursor:
        if is_outermost:
            cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
        yield


def download(run: Run, name: str) -> bytes:
    """A folder comes as a zip."""
    content = build(run, name)
    if isinstance(content, bytes):
        return content
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as zipped:
        for path, data in content.items():
            level = 0 if path.endswith((".pack", ".bundle")) else None  # compressed already
            zipped.writestr(f"{FORMATS[name].stem(run.pk)}/{path}", data, compresslevel=level)
    return buffer.getvalue()
