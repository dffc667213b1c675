"""Each published figure beside ours, with a verdict by one rule."""

import math
from collections.abc import Sequence
from statistics import fmean, stdev

from ..common.runs.record import Record
from ..common.runs.report import Table
from .cells import NOT_RUN, spread
from .experiment import SHIPPED, Claim, Records, ResultTable

MARGIN = 0.5
RULE = (
    f"A figure is reproduced if our mean is within {MARGIN} of it, plus two standard errors where "
    "there are several runs. "
    "In this table, ± is the standard deviation (number of runs)."
)


def judge(published: float, ours: Sequence[float]) -> str:
    error = stdev(ours) / math.sqrt(len(ours)) if len(ours) > 1 else 0
    if abs(difference := fmean(ours) - published) <= MARGIN + 2 * error:
        return "reproduced"
    return "above" if difference > 0 else "below"


def verdict(claim: Claim, found: Sequence[Record]) -> str:
    if not (ours := _values(claim, found)):
        return NOT_RUN
    if reasons := [*stand_ins_of(found), *filter(None, [claim.caveat])]:
        return f"not comparable: {'; '.join(reasons)}"
    return judge(claim.published, ours) if claim.confirmed else "none: unconfirmed"


def stand_ins_of(found: Sequence[Record]) -> list[str]:
    pairs = {pair for each in found for pair in each.details.get("stand_ins", {}).items()}
    return [f"{label} stands in for {dataset}" for dataset, label in sorted(pairs)]


def claims_table(table: ResultTable, records: Records) -> Table:
    """A user's figures have the shipped ones beside them."""
    rows = []
    for claim in table.claims:
        found, shipped = records.of(claim.experiment), Records(SHIPPED).of(claim.experiment)
        commits = ", ".join(sorted({each.details.get("commit") or "?" for each in shipped}))
        beside = [commits or None]
        if not records.is_shipped:
            beside = [spread(_values(claim, shipped)) + f" at {commits}" * bool(shipped)]
        published = f"{claim.published:g}" + " †" * (not claim.confirmed)
        tier = "" if claim.experiment.seeds else " --tier paper"
        command = f"`repro bench {table.name} --dataset {claim.experiment.dataset}{tier}`"
        ours = spread(_values(claim, found))
        rows.append([claim.title, published, ours, verdict(claim, found), *beside, command])
    last = "Commit" if records.is_shipped else "Shipped"
    unconfirmed = not all(claim.confirmed for claim in table.claims)
    caption = RULE + " † Not confirmed against the paper." * unconfirmed
    return Table(["Figure", "Published", "Ours", "Verdict", last, "Command"], rows, caption, [1, 2])


def _values(claim: Claim, found: Sequence[Record]) -> list[float]:
    return [value for value in map(claim.read, found) if value is not None]
