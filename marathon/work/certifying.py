"""The last step: a fresh check of the whole file. Only this makes a run complete."""

from agents import records
from ci import final_check
from ci.certificate import Approval, Certificate
from ci.changes import Edits, Put, with_body
from ci.facts import Checked
from ci.repair import placeholder_body
from ci.scope import Scope
from marathon import environments
from marathon.control import standing
from marathon.database import briefly, storable
from marathon.models import Attempt, Issue, Outcome, Run, State
from marathon.record import attempts, citations, issues, pulls, revisions
from marathon.record.attempts import Lease
from marathon.record.events import HARNESS

Terms = tuple[int, dict[str, Approval], dict[str, str]]


def certify(lease: Lease) -> records.Outcome | None:
    terms = briefly(lambda: _terms(Run.objects.get(pk=lease.run)))()
    revision, approved, assumed = terms
    checked = briefly(revisions.load)(lease.run, revision)
    for _ in range(environments.CRASH_RETRIES):
        certificate = final_check.certify(environments.local(lease.run), checked, approved, assumed)
        if certificate.failure != "crash":
            break
    if certificate.failure:
        return records.Outcome("failed", f"Lean gave no verdict on the whole file ({certificate.failure}).")
    _record(lease, terms, checked, certificate)
    return None


def _terms(run: Run) -> Terms:
    """What a certificate is about: a revision, the approvals that stand, and what is assumed."""
    standing = run.approvals.filter(voided=None).exclude(fingerprint="").select_related("node")
    approved = {
        each.node.name: Approval(each.fingerprint, each.author, each.created, each.waived)
        for each in standing
    }
    return run.revision, approved, citations.assumed(run)


@briefly
def _record(lease: Lease, terms: Terms, checked: Checked, certificate: Certificate) -> None:
    with attempts.holding(lease) as (run, attempt):
        in_question = run.nodes.filter(awaits_approval=True).exists() or run.issues.filter(
            state=Issue.State.OPEN
        )
        if in_question or _terms(run) != terms:
            attempts.end(run, attempt, Outcome.STOPPED, "The run changed while it was being certified.")
        elif not certificate.ok:
            _reopen(run, attempt, checked, certificate)
        else:
            run.certificates.create(revision=run.revision, document=storable(certificate))
            attempts.end(run, attempt, Outcome.CERTIFIED, "A fresh Lean has checked the whole file.")
            if assumed := ", ".join(terms[2]):
                standing.end(run, State.CONDITIONAL, f"Every target is proved, assuming {assumed}.")
            else:
                standing.end(run, State.COMPLETE, "Every target is proved and certified.")


def _reopen(run: Run, attempt: Attempt, checked: Checked, certificate: Certificate) -> None:
    """The cold check disagrees with the incremental one, and is the one to believe."""
    names = tuple(dict.fromkeys(p.node for p in certificate.problems if p.node in checked.blueprint.nodes))
    body = "\n\n".join(f"{problem.node or 'The file'}: {problem.message}" for problem in certificate.problems)
    issue = issues.file(run, records.Issue("The final check rejects the file", body, names), attempt)
    proved = [name for name in names if checked.item(name).is_proof_node and not checked.is_open(name)]
    if not proved:
        issues.set_aside(run, issue, "The final check failed, and no proof is at fault.")
        attempts.end(run, attempt, Outcome.ISSUE, issue.title)
        return
    edits = Edits(tuple(Put(_reopened(checked, name)) for name in proved))
    pulls.record(run, attempt, edits, Scope("person"), f"Reopen {', '.join(proved)}", HARNESS)
    attempts.pass_to_gate(run, attempt)


def _reopened(checked: Checked, name: str) -> str:
    return with_body(checked, name, placeholder_body(list(checked.uses(name)))).text
