"""What a paper says of its judges' pay, and of who could take part."""

from evaluation.models import Study
from evaluation.recruitment.models import Posting
from evaluation.services.money import written
from tagstudy.common.words import how_many


def offers_made(study: Study) -> list[str]:
    """A sentence for each different offer of pay that brought a judge."""
    taken = study.postings.filter(reward__gt=0, entrance__judges__isnull=False).distinct()
    return list(dict.fromkeys(map(_offer, taken)))


def _offer(posting: Posting) -> str:
    reward = written(posting.reward, posting.currency)
    if posting.by_hand:
        return f"A posting offered {reward} a batch."
    countries, rate = posting.terms["countries"], posting.terms["approval_rate"]
    whom = f" in {countries}" * bool(countries) + f" with an approval rate of at least {rate}%" * bool(rate)
    return (
        f"A posting on {posting.recruiter.title} offered {reward} for {how_many(posting.batches, 'batch', 'batches')}, "
        f"estimated at {how_many(posting.minutes, 'minute')}" + f", to people{whom}" * bool(whom) + "."
    )
