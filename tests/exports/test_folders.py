import json

import pytest

from ci.errors import InputError
from marathon.exports import folders

FIRST = {"Blueprint.lean": b"first", "certificate.json": b"{}", "libraries/a/A.lean": b"a"}


def test_an_untouched_export_is_replaced_and_leaves_no_certificate_behind(tmp_path):
    folders.replace_project(tmp_path, FIRST)
    (tmp_path / "Notes.lean").write_text("mine")
    folders.require_free(tmp_path)
    folders.replace_project(tmp_path, {"Blueprint.lean": b"second"})
    assert (tmp_path / "Blueprint.lean").read_text() == "second"
    assert not (tmp_path / "certificate.json").exists() and (tmp_path / "Notes.lean").read_text() == "mine"


@pytest.mark.parametrize(
    ("name", "why"), [("Blueprint.lean", "has been edited"), ("New.lean", "did not write")]
)
def test_a_persons_file_is_never_replaced_and_nor_is_any_other_then(tmp_path, name, why):
    folders.replace_project(tmp_path, FIRST)
    (tmp_path / name).write_text("mine")
    with pytest.raises(InputError, match=f"{name}, which.*{why}"):
        folders.replace_project(tmp_path, {"Blueprint.lean": b"second", "New.lean": b""})
    assert (tmp_path / name).read_text() == "mine" and (tmp_path / "certificate.json").exists()


def test_a_receipt_cannot_remove_a_file_outside_its_folder(tmp_path):
    folders.replace_project(tmp_path, FIRST)
    receipt = json.loads((tmp_path / ".marathon-export.json").read_text())
    (tmp_path / "inner").mkdir()
    outward = {f"../{name}": digest for name, digest in receipt.items()}
    (tmp_path / "inner" / ".marathon-export.json").write_text(json.dumps(outward))
    folders.replace_project(tmp_path / "inner", {})
    assert (tmp_path / "Blueprint.lean").exists()
