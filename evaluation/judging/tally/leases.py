"""Places that come back when a batch is not sent."""

from datetime import datetime, timedelta

from django.db.models import QuerySet
from django.utils import timezone

from evaluation.judging.locking import changing_study
from evaluation.judging.tally.bulk import shift_places
from evaluation.judging.tally.places import idle_leases, load_panels, spoilt_items
from evaluation.models import Assignment, Judge, Study
from tagstudy.database import change, writing

# Until someone has sent a batch, nothing shows that they ever will. If they go this long without a first answer, or
# without a further one, their places go to a judge who would otherwise have no work.
TIME_TO_BEGIN, TIME_TO_GO_ON = timedelta(minutes=2), timedelta(minutes=5)


def lease_end(study: Study) -> datetime:
    return timezone.now() + timedelta(minutes=study.protocol.lease_minutes)


def idle_time(judge: Judge, allowed: timedelta = TIME_TO_BEGIN) -> datetime | None:
    return None if judge.batches_sent else timezone.now() + allowed


def note_activity(assignment: Assignment) -> None:
    """The judge has answered, so they are not idle. The caller saves the batch."""
    assignment.idle_at = idle_time(assignment.judge, TIME_TO_GO_ON)


def hold_in_full(judge: Judge, number: int) -> None:
    """This judge's browser cannot report their answers as they come, so its silence is no sign of idleness."""
    with writing():
        judge.assignments.filter(number=number).update(idle_at=None)


def batch_in_hand(judge: Judge, *, lock: bool = False) -> Assignment | None:
    """The judge's unsent batch. They have one at most, and get no other until it is sent."""
    unsent = judge.assignments.filter(submitted_at__isnull=True)
    return next(iter(unsent.select_for_update() if lock else unsent), None)


def seconds_held(assignment: Assignment) -> float:
    """For how much longer every item of the batch is held. 0 if any is not."""
    if len(assignment.held) < len(assignment.vote_ids):
        return 0
    return max((assignment.expires_at - timezone.now()).total_seconds(), 0)


def end_lease(assignment: Assignment, state: str) -> None:
    """Give the batch's places back. Its answers stay, and it can still be sent. The caller holds the study."""
    judge = assignment.judge
    shift_places(judge.arm, assignment.held, -1)
    change(assignment, state=state, held=[])
    if not judge.batches_sent:
        change(judge, dropped_out=True)


def return_batch(judge: Judge) -> None:
    """End the judge's lease, if they have one. The caller holds the study."""
    assignment = batch_in_hand(judge)
    if assignment and assignment.state == Assignment.State.LEASED:
        end_lease(assignment, Assignment.State.RETURNED)


def renew_lease(assignment: Assignment) -> None:
    """Lease again whichever of the batch's items still have a place. The caller holds the study."""
    judge = assignment.judge
    held = [item_id for item_id, each in load_panels(judge.arm, assignment.vote_ids).items() if each.wants_votes]
    shift_places(judge.arm, held, +1)
    until = {"expires_at": lease_end(judge.study), "idle_at": idle_time(judge)}
    change(assignment, state=Assignment.State.LEASED, held=held, **until)


def lease_with_work_for(judge: Judge, leases: QuerySet[Assignment]) -> Assignment | None:
    """The oldest of these leases that holds a place which the judge could fill."""
    answered = set(judge.judgments.filter(showing=0).values_list("item", flat=True)) if leases.exists() else set()
    spoilt: dict[str, set[int]] = {}
    for lease in leases.select_related("judge").order_by("pk"):
        if lease.question not in spoilt:
            spoilt[lease.question] = spoilt_items(judge, lease.question)
        free = set(lease.held) - answered - spoilt[lease.question]
        if any(panel.relevant is None for panel in load_panels(judge.arm, free).values()):
            return lease
    return None


def take_back_idle(judge: Judge) -> bool:
    """End one idle lease, so that this judge has work. Returns whether there was one. The caller holds the study."""
    lease = lease_with_work_for(judge, idle_leases(judge.study_id, judge.arm))
    if lease:
        end_lease(lease, Assignment.State.EXPIRED)
    return lease is not None


def expire_leases(study: Study | None = None) -> int:
    """End the leases that have run out, in one study or in all. Returns how many."""
    overdue = Assignment.objects.filter(state=Assignment.State.LEASED, expires_at__lte=timezone.now())
    study_ids = set(overdue.values_list("study_id", flat=True))
    studies = [study] if study else Study.objects.filter(pk__in=study_ids)
    ended = 0
    for each in (each for each in studies if each.pk in study_ids):
        with changing_study(each):
            for assignment in overdue.filter(study=each).select_related("judge"):
                end_lease(assignment, Assignment.State.EXPIRED)
                ended += 1
    return ended


def notice_no_shows(study: Study) -> None:
    """Count as drop-outs those who consented a lease ago and never began, so that their arm gets the next person."""
    long_ago = timezone.now() - timedelta(minutes=study.protocol.lease_minutes)
    absent = study.judges.filter(dropped_out=False, batches_sent=0, joined_at__lte=long_ago, assignments__isnull=True)
    if absent.exists():
        with changing_study(study):
            absent.update(dropped_out=True)
