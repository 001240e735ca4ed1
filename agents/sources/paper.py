"""From an upload to a paper: its text, its macros and what it states."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path, PurePosixPath

from msgspec.structs import replace

from agents.records import SourceFile
from agents.sources import plain, plan, roots, statements, uploads
from agents.sources.context import with_contexts
from agents.sources.flatten import Document
from agents.sources.records import Paper, Statement
from agents.sources.uploads import Upload
from ci.errors import InputError
from ci.text import MAX_TEXT_BYTES, decode

_PROBLEM = re.compile(r"problem|statement|theorem", re.IGNORECASE)


def read(path: Path, root: str | None = None) -> Paper:
    """`root` answers `SeveralRoots`."""
    return _paper(uploads.from_path(path), root)


def from_uploads(files: Mapping[str, bytes], root: str | None = None) -> Paper:
    return _paper(uploads.from_files(files), root)


def _paper(upload: Upload, root: str | None) -> Paper:
    parts = [_part(upload, path) for path in roots.documents(upload, root)]
    included = {file.path for part in parts for file in part.files[1:]}
    paper = joined([part for part in parts if part.root not in included])
    if not any(file.text.strip() for file in paper.files):
        raise InputError(f"{paper.root} is empty.")
    return paper


def joined(parts: Sequence[Paper]) -> Paper:
    files = tuple({file.path: file for part in parts for file in part.files}.values())
    if sum(len(file.text) for file in files) > MAX_TEXT_BYTES:
        raise InputError(f"The source has more than {MAX_TEXT_BYTES >> 20} MB of text, which is the limit.")
    found = tuple(statement for part in parts for statement in part.statements)
    macros = {name: body for part in parts for name, body in part.macros.items()}
    return Paper(files, macros, found, plan.write(found))


def _part(upload: Upload, path: str) -> Paper:
    data = upload.read(path) or b""
    if data.startswith(b"%PDF-") or path.lower().endswith(".pdf"):
        from agents.sources import pdf  # PDFium is slow to load.

        text = pdf.text_of(path, data)
        return Paper((SourceFile(path, text),), statements=plain.find(text))
    text = decode(path, data)
    if path.lower().endswith(roots.LATEX) or _is_latex(path, text):
        paper = _latex(Document(upload, path))
    else:
        paper = Paper((SourceFile(path, text),), statements=plain.find(text))
    if not paper.statements and _PROBLEM.fullmatch(PurePosixPath(path).stem) and text.strip():
        return replace(paper, statements=(Statement("problem", "", text.strip(), "Problem"),))
    return paper


def _is_latex(path: str, text: str) -> bool:
    """In other text, `%` begins no comment."""
    signs = r"\\(documentclass|newcommand|newtheorem|begin\{(theorem|lemma|proposition|corollary|proof|thm))"
    return not path.lower().endswith((".md", ".markdown")) and bool(re.search(signs, text))


def _latex(document: Document) -> Paper:
    environments = statements.environments(document.text, document.preamble)
    found = statements.find(document.text, document.preamble, environments)
    return Paper(
        files=tuple(SourceFile(path, text) for path, text in document.files.items()),
        macros=document.preamble.for_katex(),
        statements=with_contexts(document.text, environments, found) or plain.find(document.text),
    )
