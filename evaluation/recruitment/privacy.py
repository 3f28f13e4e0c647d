"""Clearing people's ids from these tables. The ledger's amounts stay."""

from django.db.models import CharField, Q, QuerySet
from django.db.models.functions import Cast

from evaluation.judging.steering.mentions import Mentions
from evaluation.models import Judge, Study
from evaluation.recruitment import ledger
from evaluation.recruitment.models import Payment, Posting, Submission
from evaluation.recruitment.postings import check_now
from evaluation.recruitment.submissions import note_work_paid_by_hand
from tagstudy.common.errors import InputError
from tagstudy.database import change


def forget_judge(judge: Judge) -> None:
    """They can still be paid: the service's list supplies their id each time, and it is not stored again."""
    theirs = Q(judge=judge)
    if judge.external_id:
        theirs |= Q(person__iexact=judge.external_id, posting__entrance__recruiter=judge.entrance.recruiter)
        followed = judge.study.postings.filter(entrance__recruiter=judge.entrance.recruiter, budget__isnull=False)
        for posting in followed.exclude(wanted=Posting.Wanted.REMOVED):
            change(posting, erased=[*posting.erased, posting.fingerprint(judge.external_id)])
    _blank(Submission.objects.filter(theirs, posting__study=judge.study_id))
    mentions = Mentions(judge)
    mentions.remove(judge.study.postings.all(), "problem")
    mentions.remove(Submission.objects.filter(posting__study=judge.study_id), "rejection")
    mentions.remove(Payment.objects.filter(submission__posting__study=judge.study_id), "reason", "problem")


def forget_study(study: Study) -> None:
    """Refuses while any pay is open. Postings are cleaned up, since polling them would bring the ids back."""
    postings = list(study.postings.select_related("entrance"))
    if any(not posting.by_hand and not posting.is_over for posting in postings):
        raise InputError("A posting is still recruiting, or has people at work. End it and pay them, then purge.")
    for posting in postings:
        note_work_paid_by_hand(posting)
    if unsettled := Payment.objects.filter(submission__posting__study=study, state__in=ledger.UNSETTLED).count():
        raise InputError(
            f"The ids are needed to pay people, and payments are still open ({unsettled}). "
            "Pay or cancel them on the Recruiting tab first."
        )
    for posting in postings:
        change(posting, wanted=Posting.Wanted.REMOVED, erased=[], problem="")
        if posting.by_hand:
            change(posting, state=Posting.State.REMOVED)
        check_now(posting)
    submissions = Submission.objects.filter(posting__study=study)
    _blank(submissions)
    submissions.exclude(standing=Submission.Standing.UNLISTED).update(key=Cast("pk", CharField()))


def _blank(submissions: QuerySet[Submission]) -> None:
    # Free text may name a person too.
    Payment.objects.filter(submission__in=submissions).update(reason="", problem="")
    submissions.update(person="", rejection="")
