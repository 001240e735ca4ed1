import gzip
import os
import re

import pytest

from agents import sources
from agents.sources import uploads
from agents.sources.pdf import MAX_PAGES
from ci.errors import InputError
from ci.text import MAX_TEXT_BYTES
from tests.sources.papers import PAPER, document, folder, pdf, tarred, upload, zipped

DOUBLING = {f"{n}.tex": rf"\input{{{n + 1}}}" * 2 for n in range(30)} | {"30.tex": "x"}

REFUSED = {
    r"main.tex, line 4: \input{gone} names a file that is missing": lambda: {
        "main.tex": document(r"\input{gone}")
    },
    "circular: a.tex → b.tex → a.tex": lambda: {
        "main.tex": document(r"\input{a}"),
        "a.tex": r"\input{b}",
        "b.tex": r"\input{a}",
    },
    "too deeply or too often": lambda: {"main.tex": document(r"\input{0}"), **DOUBLING},
    r"main.tex, line 2: a brace or bracket after \newcommand is never closed": lambda: {
        "main.tex": document("", r"\newcommand{\a}{{b}")
    },
    "sections/proofs.tex is not UTF-8 text (line 2)": lambda: {
        **PAPER,
        "sections/proofs.tex": "One\nPoincaré".encode("latin-1"),
    },
    "notes.txt is not UTF-8": lambda: {"notes.txt": "Theorem.".encode("utf-16")},
    "notes.md is empty": lambda: {"notes.md": " \n"},
    "holds no .tex, .md, .txt or .pdf file": lambda: {"a.zip": zipped({"a.png": b"", "b.bib": ""})},
    r"\input{../other} leads outside": lambda: {"main.tex": document(r"\input{../other}")},
    r"\input{/home/me/macros} leads outside": lambda: {"main.tex": document(r"\input{/home/me/macros}")},
    "the path ../main.tex leads outside": lambda: {"a.zip": zipped({"../main.tex": "x"})},
    "the link macros.tex leads outside": lambda: {"a.tgz": tarred(PAPER, {"macros.tex": "../macros.tex"})},
    "a.zip cannot be unpacked": lambda: {"a.zip": zipped(PAPER)[:-30]},
    "a.tar.gz cannot be unpacked": lambda: {"a.tar.gz": tarred(PAPER)[:-30]},
    "more than 10,000 files": lambda: {"a.zip": zipped({f"{n}": "" for n in range(uploads.MAX_FILES + 1)})},
    "The upload is larger than 64 MB": lambda: {"a.tex": bytes(uploads.MAX_UPLOAD_BYTES + 1)},
    "a.gz unpacks to more than 256 MB": lambda: {"a.gz": gzip.compress(bytes(2**20)) * 257},
    "a.tex is larger than 8 MB": lambda: {"a.tex": b"x" * (MAX_TEXT_BYTES + 1)},
    "scan.pdf has little or no text: it looks scanned": lambda: {"scan.pdf": pdf(["1"], ["2"])},
    "a.pdf cannot be opened as a PDF": lambda: {"a.pdf": b"<html>Sign in to read this article</html>"},
    "more than 1,000 pages": lambda: {"a.pdf": pdf(*[[]] * (MAX_PAGES + 1))},
}


@pytest.mark.parametrize("cause", REFUSED)
def test_the_message_names_the_cause(cause):
    with pytest.raises(InputError, match=re.escape(cause)):
        upload(REFUSED[cause]())


def test_a_zip_is_refused_by_the_sizes_that_it_declares(monkeypatch):
    monkeypatch.setattr(uploads, "MAX_UNPACKED_BYTES", 2**20)
    with pytest.raises(InputError, match="unpacks to more than 1 MB"):
        upload({"a.zip": zipped({"a.dat": bytes(2**20), **PAPER})})


@pytest.mark.parametrize("given", ["paper", "paper/main.tex"])
def test_a_link_out_of_a_folder_is_not_followed(tmp_path, given):
    folder(tmp_path, {"paper/main.tex": document(r"\input{macros}"), "private.tex": "Private."})
    (tmp_path / "paper" / "macros.tex").symlink_to("../private.tex")
    with pytest.raises(InputError, match=r"macros\.tex is a link that leads outside"):
        sources.read(tmp_path / given)


def test_a_pipe_is_not_waited_for(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(InputError, match="neither a file nor a folder"):
        sources.read(tmp_path / "pipe")


def test_a_root_that_the_source_lacks_is_named():
    with pytest.raises(InputError, match=r"no file other\.tex"):
        upload(PAPER, "other.tex")
