"""Judgment and cluster files, as people save them, checked and in the contract's columns."""

import re
from difflib import get_close_matches
from typing import Any

import polars as pl

from clustering.core.reading.cells import INVISIBLE, as_numbers, filled, key
from clustering.core.reading.fields.tag_lists import as_lists
from clustering.core.reading.fields.tags import Tags
from clustering.core.reading.options import TableOptions
from clustering.core.reading.problems import FileProblem
from clustering.core.reading.strict import read_whole, refuse
from clustering.core.reading.tables import LINE
from evaluation.design import Design, preset
from evaluation.stats.inputs.scales import PAPER_SCALE, RIVAL, is_papers
from tagstudy.common.words import caseless

# Each column's other usual names, as `key` spells them.
CLUSTER_ID = ("clusterid", "topic", "topicid", "clusternumber", "topicnumber")
MEMBER = ("tag", "word", "term", "token", "keyword", "topword")
TAGS_DIGEST = "tags_digest"
JUDGMENT_NAMES = {
    "arm": ("condition",),
    "question": (),
    "method": ("model", "algorithm"),
    "cluster": CLUSTER_ID,
    "judge": ("judgeid", "worker", "workerid", "rater", "raterid", "annotator", "participant", "participantid"),
    "choice": ("answer", "vote", "response", "judgment", "judgement", "label"),
    "seconds": (),
    TAGS_DIGEST: (),
}
CLUSTER_NAMES = {
    "method": JUDGMENT_NAMES["method"],
    "cluster": CLUSTER_ID,
    "second_moment": ("moment", "2ndmoment"),
    "rank": ("position",),
    "tag": (*MEMBER, *(f"{name}s" for name in MEMBER), "representation", *(name + n for n in "01" for name in MEMBER)),
}
# MALLET writes no header: its topic keys, and its topics' word weights.
WHOLE, NUMBER = r"^-?\d+$", r"^\d[\d.,]*([eE]-?\d+)?$"
MALLET = [
    {"cluster": WHOLE, "alpha": NUMBER, "tag": r"\p{L}|\s"},
    {"cluster": WHOLE, "tag": r"[^\d.,]|^\d+$", "weight": NUMBER},
]
# With the bracket or comma that is left when a printed list is cut into cells.
QUOTED = r"""^[\[(]?u?(?:'+(.*?)'+|"+(.*?)"+|[“„”](.*)[”“]|[‘‚](.*)[’‘]|«(.*)»|`(.*)`|「(.*)」)[\]),]?$"""
YES_OR_NO = {"true": "yes", "y": "yes", "1": "yes", "false": "no", "n": "no", "0": "no"}
METHODS = {key(name): name for name in ("cooccurrence", "mutual_information")}
NUMBERED_MEMBER = f"({'|'.join(MEMBER)})[0-9]+"
UNNAMED_METHOD = "clusters"
WEIGHTS = ("weight", "probability", "prob", "beta")
ROW_NUMBERS = r"column\d+|unnamed\d+|index|x|x1"
NO_CLUSTER = r"(?i)n/?a|nan|null|-?inf(inity)?|#n/a|#[a-z0-9/]+[!?]"
CLUSTER = ["method", "cluster"]


def read_judgments(
    source: Any, options: TableOptions | None = None, design: Design | None = None, *, exported: bool = False
) -> pl.DataFrame:
    """arm, question, method, cluster, judge and choice as text, in file order; then whichever are there of seconds,
    tags_digest and the columns of the design, which is the paper's unless given.

    Votes that a study `exported` may be none, and it has told their judges apart already.
    """
    design = design or preset("paper")
    known = {"arm": design.arm_keys, "question": design.question_keys}
    only = {name: keys[0] for name, keys in known.items() if len(keys) == 1}
    required = [name for name in ("arm", "question", *CLUSTER, "judge", "choice") if name not in only]
    names = JUDGMENT_NAMES | dict.fromkeys(design.columns, ())
    with read_whole(source, options, names, required, may_be_empty=exported) as rows:
        for name, sole in only.items():
            rows = rows.with_columns((pl.col(name).fill_null(sole) if name in rows else pl.lit(sole)).alias(name))
        questions = _keys(rows, "question", design.question_keys, strict=not is_papers(design))
        arms = _keys(rows, "arm", design.arm_keys, strict=not is_papers(design) and "arm" not in only)
        judges = _names(rows["judge"])
        votes = [arms, questions, method_names(rows["method"]), _cluster_names(rows)]
        votes += [judges if exported else _as_first_spelled(judges), _choices(rows, questions, design)]
        votes += [_numbers(rows, "seconds")] if "seconds" in rows.columns else []
        votes += [_words(rows[TAGS_DIGEST])] if TAGS_DIGEST in rows.columns else []
        return _with_details(pl.DataFrame(votes), rows, design)


def _choices(rows: pl.DataFrame, questions: pl.Series, design: Design) -> pl.Series:
    choices = _names(_words(rows["choice"]))
    for name in questions.unique(maintain_order=True):
        offered = design.question(name).choices if name in design.question_keys else PAPER_SCALE.choices
        if offered:
            cure = f"Write {', '.join(offered[:-1])} or {offered[-1]}"
            cure += ", or name the votes' design with --design" * (name not in design.question_keys)
            refuse(rows, (questions == name) & ~choices.is_in(offered), f"the choice is {{choice}}. {cure}.")
        else:
            choices = tidy(rows["choice"]).zip_with(questions == name, choices)
    return choices


def _with_details(votes: pl.DataFrame, rows: pl.DataFrame, design: Design) -> pl.DataFrame:
    """A follow-up's column may be missing, or a cell of it empty. A pair must name its other cluster."""
    votes = votes.with_columns(rows[name] for name in design.columns if name in rows)
    for question in design.questions:
        asked, follow_up = votes["question"] == question.key, question.follow_up
        if follow_up and follow_up.key in rows and rows[follow_up.key].count():
            said = _names(_words(rows[follow_up.key])).replace({} if follow_up.options else YES_OR_NO)
            wrong = asked & ~said.is_in(follow_up.choices).fill_null(True)
            cure = f"Write {' or '.join(follow_up.choices)}, or leave it empty"
            refuse(rows, wrong, f"{{{follow_up.key}}} under {follow_up.key} is no answer. {cure}.")
            votes = votes.with_columns(said.zip_with(asked, votes[follow_up.key]))
        if RIVAL[0] in question.columns and asked.any():
            votes = _with_rivals(votes, rows, asked)
    return votes


def _with_rivals(votes: pl.DataFrame, rows: pl.DataFrame, asked: pl.Series) -> pl.DataFrame:
    for name in RIVAL:
        missing = asked & rows[name].is_null() if name in rows else asked
        refuse(rows, missing, f"this vote on a pair has no {name}. Give it the columns {' and '.join(RIVAL)}.")
    votes = votes.with_columns(method_names(rows[RIVAL[0]]), _names(rows[RIVAL[1]]))
    rival = pl.struct(RIVAL)
    refuse(
        rows,
        asked & votes.select(rival != rival.first().over("question", *CLUSTER)).to_series(),
        "cluster {cluster} was paired with another one in an earlier row. List a cluster's further pairs under "
        "their other cluster, or as another question.",
    )
    refuse(rows, asked & (votes["method"] == votes[RIVAL[0]]), "both clusters are of {method}. Pair two methods.")
    return votes


def read_clusters(source: Any, options: TableOptions | None = None, *, keep_empty: bool = False) -> pl.DataFrame:
    """method, cluster, second_moment, rank and tag, a row per member, then any further statistics of the clusters.

    With `keep_empty`, a cluster with no members has one row, with no tag.
    """
    with read_whole(
        source, options, CLUSTER_NAMES, ["cluster", "tag"], may_be_blank=["tag"], headerless=MALLET
    ) as rows:
        if "method" in rows.columns:
            refuse(rows, rows["method"].is_null(), "the method is empty. Fill it in, or remove the row.")
        absent = {"method": UNNAMED_METHOD, "second_moment": None, "rank": None}
        rows = rows.with_columns(pl.lit(absent[name], pl.String).alias(name) for name in absent if name not in rows)
        further = [name for name in rows.columns if re.fullmatch(NUMBERED_MEMBER, key(name))]
        others = [name for name in rows.columns if name not in (LINE, *CLUSTER_NAMES, *further)]
        others = [name for name in others if _is_statistic(rows[name])]
        numbers = [_numbers(rows, name) for name in ("second_moment", "rank", *others)]
        rows = rows.with_columns(method_names(rows["method"]), _cluster_names(rows), tidy(rows["tag"]), *numbers)
        is_gap = pl.col("tag").is_null() & pl.col("tag").is_not_null().any().over(CLUSTER)
        refuse(rows, rows.select(is_gap).to_series(), "the tag is empty. Fill it in, or remove the row.")
        refuse(
            rows,
            rows.select(
                pl.col("second_moment") != pl.col("second_moment").first(ignore_nulls=True).over(CLUSTER)
            ).to_series(),
            "cluster {cluster} has another second moment here than in its first row. Give each cluster one, "
            "and tell clusters of different methods apart with a method column.",
        )
        # A number that differs between a cluster's members describes them, not the cluster.
        varies = rows.group_by(CLUSTER).agg(pl.col(others).drop_nulls().n_unique() > 1)
        statistics = [name for name in others if not varies[name].any()]
        weight = next((name for name in others if key(name) in WEIGHTS), None)
        rows = rows.with_columns(pl.col("second_moment", *statistics).first(ignore_nulls=True).over(CLUSTER))
        rows = _row_per_member(rows, further)
        rows = rows.with_columns(bare_tags(rows["tag"]).replace("", None))
        is_empty = pl.col("tag").is_null().all().over(CLUSTER)
        rows = rows.filter(pl.col("tag").is_not_null() | (is_empty & keep_empty))
        return _ranked(rows, weight).select(*CLUSTER_NAMES, *statistics)


def bare_tags(cells: pl.Series) -> pl.Series:
    """Quote marks round a word are the writing program's, and would tell judges the method."""
    return tidy(cells).str.replace(QUOTED, "${1}${2}${3}${4}${5}${6}${7}").str.strip_chars()


def _row_per_member(rows: pl.DataFrame, further: list[str]) -> pl.DataFrame:
    """Topic models often write one row per cluster, with all its words in a cell or in `further` columns."""
    if rows.is_empty() or rows["tag"].null_count() == rows.height:
        return rows
    row_each = not rows.select(CLUSTER).is_duplicated().any()
    if row_each and further:
        members = _members_in_columns(rows, sorted(further, key=lambda name: int(re.sub(r"\D", "", key(name)))))
    else:
        is_ranked = (rows["rank"] == 1).fill_null(False).all() and rows.height > 1
        several = row_each and not is_ranked and rows["tag"].str.contains("[,;| ].*[,;| ]").any()
        if not (several or rows["tag"].str.contains(r"""^\[(['"].*)?\]$""").all()):
            return rows
        members = _split(rows, ["tag"], "auto")
    return rows.with_columns(tag=members, rank=None).explode("tag", empty_as_null=True)


def _members_in_columns(rows: pl.DataFrame, numbered: list[str]) -> pl.Series:
    """The tag column is the first of the numbered ones, or else it holds their words once more, and perhaps others."""
    whole, first = rows["tag"].str.to_lowercase(), bare_tags(rows[numbered[0]]).str.to_lowercase()
    has_first = pl.select(pl.lit(whole).str.contains(pl.lit(first), literal=True)).to_series()
    is_list = has_first & (whole != first) | whole.str.contains("[,;|]")
    if 2 * is_list.sum() <= whole.count() or not whole.str.contains("[,;| ]").any():
        return _split(rows, ["tag", *numbered], "whole")
    apart, joined = _split(rows, numbered, "whole"), _split(rows, ["tag"], "auto")
    both = pl.DataFrame({"joined": joined, "apart": apart})
    leading = both.select(pl.col("joined").list.head(pl.col("apart").list.len())).to_series()
    listed_first, in_columns = (bare_tags(each.explode(empty_as_null=True)) for each in (leading, apart))
    return joined if listed_first.str.to_lowercase().equals(in_columns.str.to_lowercase()) else apart


def _split(rows: pl.DataFrame, columns: list[str], separator: str) -> pl.Series:
    tags = Tags(["tags" if name == "tag" else name for name in columns], separator)
    cells = rows.select(LINE, *columns).rename({"tag": "tags"}, strict=False)
    tags.observe(cells)
    try:
        tags.settle()
    except FileProblem as problem:
        raise FileProblem(
            "it is not clear how this row's tags are separated. Give a row for each tag.", problem.line
        ) from None
    return as_lists(tags.read(cells, plain=False).columns[0])


def _ranked(rows: pl.DataFrame, weight: str | None) -> pl.DataFrame:
    """Members by rank, failing that by weight, and then as they come. A repeated member counts once."""
    order = [pl.col("rank"), *([-pl.col(weight)] if weight else [])]
    rows = rows.with_columns(pl.col(LINE).min().over(CLUSTER).alias("\0first"))
    rows = rows.sort("\0first", *order, nulls_last=True, maintain_order=True)
    rows = rows.unique([*CLUSTER, "tag"], keep="first", maintain_order=True)
    position = pl.int_range(1, pl.len() + 1).over(CLUSTER)
    clashes = rows.select(
        (pl.col("rank") == pl.col("rank").min()).sum().over(CLUSTER).is_between(2, pl.len().over(CLUSTER) / 2)
    )
    refuse(
        rows,
        clashes.to_series() & rows.select(position == 2).to_series() & (rows["method"] == UNNAMED_METHOD),
        "cluster {cluster} has two tags of the first rank. If they belong to different methods, add a method column.",
    )
    return rows.with_columns(rank=position)


def tidy(cells: pl.Series) -> pl.Series:
    return cells.str.replace_all(INVISIBLE, "").str.replace_all(r"\s+", " ").str.strip_chars().str.normalize("NFC")


def _words(cells: pl.Series) -> pl.Series:
    distinct = tidy(cells.unique(maintain_order=True)).str.normalize("NFKC")
    return _each_distinct(cells, distinct.str.to_lowercase().str.strip_suffix("."))


def _keys(rows: pl.DataFrame, name: str, known: tuple[str, ...], *, strict: bool) -> pl.Series:
    """Unless `strict`, other arms and questions are welcome; but a slip of the pen would split an item's votes."""
    words = _words(rows[name])
    others = words.filter(~words.is_in(known)).unique().sort().to_list()
    if strict:
        cure = f"Write {' or '.join(known)}, or name the votes' design with --design"
        refuse(rows, words.is_in(others), f"the {name} is {{{name}}}, which the design lacks. {cure}.")
    for usual in (word for word in known if word in words):
        slips = [word for word in get_close_matches(usual, others, cutoff=0.75) if not word.startswith(usual)]
        refuse(
            rows, words.is_in(slips), f"the {name} is {{{name}}}, where other rows have '{usual}'. Spell them alike."
        )
    return words


def method_names(cells: pl.Series) -> pl.Series:
    words = _words(cells)
    return words.replace(
        {word: METHODS.get(key(word), word) for word in words.drop_nulls().unique() if "(" not in word}
    )


def _names(cells: pl.Series) -> pl.Series:
    """A spreadsheet or pandas may have turned 12 into 12.0, and an East Asian keyboard into wide digits."""
    distinct = tidy(cells.unique(maintain_order=True)).str.normalize("NFKC")
    return _each_distinct(cells, distinct.str.replace(r"^(-?[0-9]+)[.,]0$", "${1}"))


def _as_first_spelled(judges: pl.Series) -> pl.Series:
    """stu01 and Stu01 are one person."""
    first: dict[str, str] = {}
    return judges.replace({name: first.setdefault(caseless(name), name) for name in judges.unique(maintain_order=True)})


def _cluster_names(rows: pl.DataFrame) -> pl.Series:
    """A placeholder would make a cluster of its own, and take a vote or a tag from the real one."""
    names = _names(rows["cluster"])
    in_exponent_form = [name for name in names.unique() if re.fullmatch(r"-?\d(\.\d+)?[eE]\+0\d", name)]  # NumPy's way
    names = names.replace({name: f"{float(name):.12g}" for name in in_exponent_form}) if in_exponent_form else names
    placeholders = [name for name in names.unique() if re.fullmatch(NO_CLUSTER, name)]
    refuse(
        rows, names.is_in(placeholders), "the cluster is {cluster}, which names none. Fill it in, or remove the row."
    )
    return names


def _each_distinct(cells: pl.Series, respelled: pl.Series) -> pl.Series:
    return cells.replace(cells.unique(maintain_order=True), respelled)


def _is_statistic(cells: pl.Series) -> bool:
    if re.fullmatch(ROW_NUMBERS, key(cells.name)):
        return False
    return _parse(cells).is_finite().sum() > filled(cells).sum() / 2


def _parse(cells: pl.Series) -> pl.Series:
    percent = cells.str.ends_with("%").cast(pl.Float64)
    return as_numbers(cells.str.strip_suffix("%")) / (1 + 99 * percent)


def _numbers(rows: pl.DataFrame, name: str) -> pl.Series:
    cells, numbers = rows[name], _parse(rows[name])
    shown = rows.with_columns(cells.alias("\0cell"))
    usable = numbers.is_finite().fill_null(False)
    refuse(
        shown, filled(cells) & ~usable, f"{{\0cell}} under {name} is not a number. Write one, or leave the cell empty."
    )
    grouped = cells.str.contains("^-?[1-9][0-9]{0,2},[0-9]{3}$").fill_null(False)
    if name != "seconds" and grouped.sum() == cells.str.contains(",", literal=True).sum():
        refuse(
            shown,
            grouped,
            f"the comma of {{\0cell}} under {name} may mark decimals or thousands. Use a decimal point, and no comma.",
        )
    return numbers.set(~usable, None)
