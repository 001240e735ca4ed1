import random

from dulwich.objects import Blob

from marathon.exports import building, folders
from marathon.exports.packs import Repository, Splice
from marathon.record import revisions
from tests.exports.readers import git, unzip


def test_git_accepts_a_long_history_and_reads_any_revision_back(run, tmp_path):
    repository = unzip(building.download(run, "git"), tmp_path)
    assert git(repository, "fsck", "--strict", "--full") == ""
    assert git(repository, "status", "--porcelain") == ""
    commits = git(repository, "rev-list", "--reverse", "main").split()
    assert len(commits) == run.revision > 110
    for number in (1, 2, 51, 52, 53, 103, run.revision):
        text = revisions.load(run.pk, number).blueprint.render()
        assert git(repository, "show", f"{commits[number - 1]}:Blueprint.lean") == text


def test_any_splices_are_stored_exactly(tmp_path):
    rng, text, texts = random.Random(0), b"", []
    repository = Repository({"deep/er/same": b"x", "deep/same": b"x"}, "file")
    for step in range(120):
        cuts = sorted(rng.randint(0, len(text)) for _ in range(2 * rng.randrange(4)))
        sizes = (0, 1, 127, 128, 70_000)
        splices = [
            Splice(a, b, rng.randbytes(rng.choice(sizes)).hex().encode())
            for a, b in zip(cuts[::2], cuts[1::2], strict=True)
        ]
        if step % 17 == 16:  # back to an earlier text
            splices = [Splice(0, len(text), rng.choice(texts))]
        for start, end, data in reversed(splices):
            text = text[:start] + data + text[end:]
        texts.append(text)
        repository.splice(splices)
        repository.commit("A <a@marathon.invalid>", step, "Change\n")
    folders.write({tmp_path / path: data for path, data in repository.checked_out().items()})
    assert git(tmp_path, "fsck", "--strict", "--full") == ""
    files = [f"{commit}:file" for commit in git(tmp_path, "rev-list", "--reverse", "main").split()]
    assert git(tmp_path, "show", *files[-1:]).encode() == text
    assert git(tmp_path, "rev-parse", *files).split() == [
        Blob.from_string(each).id.decode() for each in texts
    ]


def test_a_title_or_an_author_cannot_forge_anything_in_a_commit(run, tmp_path):
    forged = {
        "title": "Prove\n\nSigned-off-by: X\x1b[2J",
        "author": "Eve <eve@example.org> 0 +0000\nparent 0",
    }
    run.pull_requests.filter(number=run.proved).update(**forged)
    repository = unzip(building.download(run, "git"), tmp_path)
    assert git(repository, "fsck", "--strict") == ""
    shown = git(repository, "log", "-1", "--format=%ae|%s|%(trailers)")
    assert shown.strip() == "noreply@marathon.invalid|Prove Signed-off-by: X [2J|"
