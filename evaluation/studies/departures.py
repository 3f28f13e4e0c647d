"""Where the running of a study has left its analysis plan. The analysis adds its own departures to these."""

from collections.abc import Mapping

from evaluation.judging.tally.places import unfinished_items
from evaluation.models import Judge, Study
from evaluation.stats.inputs.facts import JudgeFacts
from tagstudy.common.words import how_many


def changes_of_size(study: Study) -> list[str]:
    return [
        (
            "During the study the panel was raised from {before} to {after}."
            if event.kind == "add_judges"
            else "The raise to {before} was undone, and each item kept its first {after} votes at most."
        ).format(**event.details)
        for event in study.events.filter(kind__in=["add_judges", "undo_raise"])
    ]


def departures(study: Study, told: Mapping[str, JudgeFacts]) -> list[str]:
    if not study.analysis_plan:
        return []
    found = changes_of_size(study)
    if study.state == Study.State.CLOSED:
        short = _unfinished_at_the_end(study)
        found += [f"The study has ended with {how_many(short, 'item')} neither full nor stopped."] * bool(short)
    if study.events.filter(kind="import", details__votes__has_key="counted").exists():
        found.append("Votes that were collected elsewhere were imported.")
    return found + _exclusions(study, told)


def _unfinished_at_the_end(study: Study) -> int:
    """The fewest since closing: a service may still confirm votes, and a later loss is no fault of the closing."""
    noted = study.events.filter(details__has_key="unfinished").values_list("details", flat=True)
    return min([unfinished_items(study.pk), *(details["unfinished"] for details in noted)])


def answered_out(study: Study, judge: Judge) -> bool:
    """Whether an answer after the task leaves the judge out, by the study's own design."""
    return any(judge.survey_answers.get(each.key) in each.screen_out for each in study.protocol.design.after)


def _exclusions(study: Study, told: Mapping[str, JudgeFacts]) -> list[str]:
    protocol = study.protocol

    def is_ruled_out(judge: Judge) -> bool:
        facts = told.get(judge.pseudonym, JudgeFacts())
        failed = protocol.failed_checks and facts.checks - facts.checks_passed >= protocol.failed_checks
        return bool(failed) or answered_out(study, judge)

    present = study.judges.filter(erased=False, withdrawn=False).only("study", "pseudonym", "left_out", "survey")
    fates = [(judge.left_out, is_ruled_out(judge)) for judge in present]
    reason = "by hand; check that the plan's own rule covers them" if protocol.exclusions else "by no rule of the plan"
    counts = {
        f"The researchers left out {{}} {reason}.": fates.count((True, False)),
        "The analysis counts {} whom the plan leaves out.": fates.count((False, True)),
        "The researchers erased the answers of {}.": study.judges.filter(erased=True, withdrawn=False).count(),
    }
    return [sentence.format(how_many(count, "judge")) for sentence, count in counts.items() if count]
