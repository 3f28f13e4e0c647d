"""What the statistics need to know of a study besides its votes."""

from collections import Counter, defaultdict

import polars as pl
from django.db.models import Count, Exists, OuterRef, Q

from evaluation.design import preset
from evaluation.judging.steering.signals import describing
from evaluation.languages import is_english, is_shipped, language_name
from evaluation.models import Item, Judgment, Study
from evaluation.protocol import Protocol
from evaluation.stats.inputs.facts import ArmFlow, JudgeFacts, StoppedItem, StudyFacts
from evaluation.studies.clusters import judged_clusters
from evaluation.studies.departures import answered_out, changes_of_size, departures
from evaluation.studies.origin import Addition, origin_of
from evaluation.studies.sampling import sample_notes
from tagstudy.common.words import how_many

Status = Judgment.Status
ROUTES = {"link": "a link", "local": "a local account", "mturk": "Mechanical Turk", "prolific": "Prolific"}


def study_facts(study: Study, answers: pl.DataFrame) -> StudyFacts:
    """`answers` holds every stored answer, with its `judge`, `item`, `choice` and `status`."""
    protocol = study.protocol
    stopped = study.panels.filter(stopped=True).order_by("item__cluster", "question", "arm")
    asked = methods_asked(study)
    judges = _judges(study, answers)
    return StudyFacts(
        name=study.name,
        panel=protocol.judges,
        agreement=protocol.agreement,
        stop=None if protocol.stop == "none" else protocol.stop,
        closed=study.state == Study.State.CLOSED,
        generated=study.generated,
        simulated=study.simulated,
        arms=list(protocol.arms),
        questions=asked,
        unasked=_unasked(study, asked),
        stopped=[
            StoppedItem(**dict(zip(StoppedItem.model_fields, row, strict=True)))
            for row in stopped.values_list(
                "arm", "question", "item__cluster__method", "item__cluster__name", "relevant"
            )
        ],
        judges=judges,
        survey=_survey_choices(study),
        analysis_plan=study.analysis_plan,
        departures=departures(study, judges),
        flow=_flow(study),
        main_comparisons=protocol.main_comparisons,
        protocol=protocol.model_dump(mode="json"),
        run_settings=origin_of(study).run_settings,
        run_sizes=origin_of(study).run_sizes,
        protocol_notes=[*_protocol_notes(protocol), *_history_notes(study)],
    )


def methods_asked(study: Study) -> dict[str, list[str]]:
    """By question."""
    methods = defaultdict(list)
    rows = study.items.filter(kind=Item.Kind.REAL).values_list("question", "cluster__method", "other_cluster__method")
    for question, method in sorted({(key, method) for key, *shown in rows.distinct() for method in shown if method}):
        methods[question].append(method)
    return dict(methods)


def _unasked(study: Study, asked: dict[str, list[str]]) -> dict[str, list[tuple[str, str]]]:
    found = {}
    for question, methods in asked.items():
        with_item = study.items.filter(kind=Item.Kind.REAL, question=question).values("cluster")
        without = judged_clusters(study).filter(method__in=methods).exclude(pk__in=with_item)
        found[question] = list(without.values_list("method", "name"))
    return {question: clusters for question, clusters in found.items() if clusters}


def drop_outs(study: Study) -> Q:
    """The judges who consented and will send no batch, unless they were screened out or left out."""
    imported = Judgment.objects.filter(judge=OuterRef("pk"), assignment=None).exclude(status=Status.PRACTICE)
    gone = Q() if study.state == Study.State.CLOSED else Q(dropped_out=True)
    return Q(left_out=False, ineligible=False, batches_sent=0) & gone & ~Q(Exists(imported))


def _flow(study: Study) -> dict[str, ArmFlow]:
    kinds = {
        "joined": Q(),
        "randomised": Q(randomised=True),
        "only_open_arm": Q(randomised=False),
        "ineligible": Q(ineligible=True),
        "withdrew": Q(ineligible=False, withdrawn=True),
        "dropped_out": drop_outs(study),
        "left_out": Q(left_out=True, ineligible=False, withdrawn=False),
    }
    counts = {f"{name}_count": Count("pk", filter=kind) for name, kind in kinds.items()}
    found = {
        arm: ArmFlow(**dict(zip(kinds, numbers, strict=True)))
        for arm, *numbers in study.judges.values_list("arm").annotate(**counts).order_by()
    }
    return {arm: found.get(arm, ArmFlow()) for arm in study.protocol.arms}


def _judges(study: Study, answers: pl.DataFrame) -> dict[str, JudgeFacts]:
    told: dict[str, Counter[str]] = defaultdict(Counter)
    checks, protocol = study.items.filter(kind=Item.Kind.CHECK).in_bulk(), study.protocol
    for judge, item, choice in answers.filter(status=Status.CHECK.value).select("judge", "item", "choice").iter_rows():
        passed = protocol.question(checks[item].question).is_expected(choice, checks[item].expected)
        told[judge].update(checks=1, checks_passed=passed)
    is_repeat = pl.col("status") == Status.REPEAT.value
    repeats = answers.filter(is_repeat).join(answers.filter(~is_repeat), on=["judge", "item"], suffix="_first")
    for judge, same in repeats.select("judge", pl.col("choice") == pl.col("choice_first")).iter_rows():
        told[judge].update(repeats=1, repeats_same=same)
    # Not the researcher's own words, which may name the person.
    left_out = {
        judge.pseudonym: "a screening answer" if answered_out(study, judge) else "the researcher's decision"
        for judge in study.judges.filter(left_out=True, erased=False, withdrawn=False)
    }
    return {judge: JudgeFacts(**told[judge], left_out=left_out.get(judge)) for judge in sorted({*told, *left_out})}


def _survey_choices(study: Study) -> dict[str, dict[str, str]]:
    """By pseudonym. These facts go into bundles, so they hold nothing typed, and nothing of those not eligible."""
    keys = {question.key for question in study.protocol.design.survey() if question.choices}
    judges = study.judges.filter(ineligible=False).only("study", "pseudonym", "survey") if keys else ()
    return {
        judge.pseudonym: {key: answer for key, answer in judge.survey_answers.items() if key in keys}
        for judge in judges
        if judge.survey
    }


def _protocol_notes(protocol: Protocol) -> list[str]:
    limit = protocol.batches_per_judge
    notes = [
        f"Judges saw up to {how_many(protocol.most_tags, 'top tag')} of a cluster, blind to its method, in shuffled "
        f"batches of up to {protocol.batch_size}"
        + (f", at most {how_many(limit, 'batch', 'batches')} each." if limit else ".")
    ]
    if len(set(map(protocol.tags_in, protocol.arms))) > 1:
        shown = ", ".join(f"{protocol.tags_in(arm)} in {arm}" for arm in protocol.arms)
        notes.append(f"The number of tags shown differed by arm: {shown}.")
    papers = {question.key: question for question in preset("paper").questions}
    if any(papers.get(question.key, question) != question for question in protocol.asked):
        notes.append("The wording of the questions differed from the paper's.")
    if not is_english(protocol.language):
        made = ", in a model-made translation" if is_shipped(protocol.language) else ""
        notes.append(f"The judges' pages were in {language_name(protocol.language)}{made}.")
    if protocol.own_sentences:
        notes.append(f"We worded {how_many(len(protocol.own_sentences), 'sentence')} of the judges' pages ourselves.")
    notes += filter(None, (question.procedure for question in protocol.asked))
    first = [(protocol.worked_examples, "worked example"), (protocol.practice_items, "practice item")]
    if parts := [how_many(*part) for part in first if part[0]]:
        notes.append(f"They first had {' and '.join(parts)} for each question, none from the clusters under study.")
    hidden = [(protocol.checks_per_batch, "attention check"), (protocol.repeats_per_batch, "repeated item")]
    if parts := [how_many(*part) for part in hidden if part[0]]:
        notes.append(f"Each batch also held {' and '.join(parts)}, which gave no label.")
    return notes


def _how(addition: Addition) -> str:
    algorithm = addition.run_settings.get("algorithm", "kmeans")
    return f" (algorithm {algorithm}, seed {addition.run_settings.get('seed', 0)})"


def _history_notes(study: Study) -> list[str]:
    notes = []
    routes = sorted(study.judges.filter(dropped_out=False).values_list("entrance__recruiter", flat=True).distinct())
    if routes and not study.simulated:
        notes.append(f"Judges came by {' and by '.join(ROUTES.get(route, route) for route in routes)}.")
        notes += [sentence for _, said in describing.send(Study, study=study) for sentence in said or ()]
    notes += changes_of_size(study)
    returned = study.events.filter(kind="bring_back").values_list("details__judge", flat=True)
    if back := study.judges.filter(pseudonym__in=set(returned), left_out=False).count():
        notes.append(f"We left out {how_many(back, 'judge')} whom we later brought back.")
    if spare := study.judgments.filter(status=Status.SPARE).count():
        notes.append(f"We did not count {how_many(spare, 'vote')} on items that earlier votes had filled.")
    for addition in origin_of(study).additions:
        if addition.run_settings:
            notes.append(f"The clusters of {', '.join(addition.methods)} came from a further run{_how(addition)}.")
    notes += sample_notes(origin_of(study), study.protocol)
    if skipped := origin_of(study).skipped:
        notes.append(f"We left out {how_many(len(skipped), 'cluster')} for which no picture could be drawn.")
    if erased := study.judges.filter(erased=True, withdrawn=False).count():
        notes.append(f"The answers of {how_many(erased, 'judge')} were erased on request.")
    if among := study.judges.filter(erased=True, withdrawn=False, ineligible=False).count():
        notes.append(f"Those whom we count as left out include {how_many(among, 'erased judge')}.")
    return notes
