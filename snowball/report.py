"""The report of a run: scores, facts, and what each round did."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ..common.runs.record import Record
from ..common.runs.report import (
    Block,
    Bullets,
    Headline,
    Plot,
    Section,
    Table,
    about_the_run,
    percent,
    write_report,
)
from .facts import Fact
from .figures import against_random, comfort_zone
from .names import BASELINE_NAMES, MEASURES, PHASE_NAMES

MOST_ROWS = 200
LONGEST_TEXT = 400
PURITY_AND_DIVERSITY = (
    "Purity is the share of the additions that the corpus labels with the relation, where it has "
    "labels; the rounds never see them. Diversity is the mean Jaccard distance between the "
    "accepted sentences' words, between and beside the names."
)


def write_snowball_report(path: Path, record: Record, facts: Sequence[Fact]) -> None:
    details = record.details
    figures = {name: f"{record.metrics[k]:.1%}" for k, name in MEASURES.items() if record.metrics}
    summary: list[Block] = [Headline(figures | {"Facts": f"{len(facts):,}"})]
    sections = [
        Section("Result", [*summary, *([Bullets(record.notes)] if record.notes else [])]),
        Section("Baselines", [_systems(record, mix) for mix in details["mixes"]]),
        Section("Relations", _relations(details["by_relation"])),
        Section("Facts", [_facts(facts)]),
        Section("Purity and diversity", _by_round(record)),
        Section("Additions", [_additions(details["rounds"])]),
        about_the_run(record),
    ]
    lead = (
        f"{record.model}, recipe {record.recipe}: {record.data['examples']} examples, and a corpus "
        f"of {record.data['corpus']:,} pairs of names in sentences."
    )
    subject = details["relation"] if len(details["by_relation"]) < 2 else record.dataset
    write_report(path, f"Snowball: {subject}", lead, sections)


def _cells(scores: Mapping[str, float]) -> list[str | None]:
    return [percent(scores[key], 1) for key in MEASURES]


def _systems(record: Record, mix: str) -> Table:
    measured = record.details["mixes"][mix]
    names = {"snowball": record.model, **BASELINE_NAMES}
    systems = measured["systems"]
    rows = [[name, *_cells(systems[key])] for key, name in names.items() if key in systems]
    queries = "All queries" if mix == "all" else "The new relations' queries alone"
    caption = f"{queries}, of which {measured['positive_share']:.2%} are true. In percent."
    return Table(["", *MEASURES.values()], rows, caption, range(1, 5), strong=[0])


def _relations(by_relation: Mapping[str, Mapping[str, float]]) -> list[Block]:
    rows = [[name, *_cells(scores)] for name, scores in by_relation.items()]
    return [Table(["", *MEASURES.values()], rows, "In percent.", range(1, 5))] * (len(rows) > 1)


def _facts(facts: Sequence[Fact]) -> Block:
    if not facts:
        return "No sentence of the corpus passed the threshold."
    rows = [[f.head, f.tail, f"{f.probability:.2f}", _short(f.text)] for f in facts[:MOST_ROWS]]
    caption = f"The likeliest {len(rows):,} of the {len(facts):,} in facts.csv."
    return Table(["Head", "Tail", "Probability", "Evidence"], rows, caption, [2])


def _by_round(record: Record) -> list[Block]:
    by_round = record.details["by_round"]
    keys = "purity", "diversity", "precision", "recall", "f1"
    rows = [
        [each["round"], f"{each['added']:.3g}", *(percent(each.get(key), 1) for key in keys)]
        for each in by_round
    ]
    header = ["Round", "Added so far", "Purity", "Diversity", "Precision", "Recall", "F1"]
    blocks: list[Block] = [Table(header, rows, PURITY_AND_DIVERSITY, range(7))]
    if by_round[-1]["diversity"] is not None:
        blocks.append(Plot(comfort_zone({record.recipe: by_round})))
    if "recall" in by_round[0]:
        caption = "The random setting trains on as many true instances, while there are enough."
        blocks.append(Plot(against_random(by_round), caption))
    return blocks


def _additions(rounds: Sequence[Mapping[str, Any]]) -> Block:
    rows = [
        [entry["round"], PHASE_NAMES[a["phase"] - 1], f"{a['score']:.2f}", *texts]
        for entry in rounds
        for a in entry["added"]
        for texts in [[_short(a[key]) for key in ("head", "tail", "text")]]
    ]
    if not rows:
        return "No round added a sentence."
    caption = "To reject one, mark it in additions.csv and run again with --rejected."
    header = ["Round", "Phase", "Score", "Head", "Tail", "Sentence"]
    return Table(header, rows[:MOST_ROWS], caption, [0, 2])


def _short(text: str) -> str:
    return text if len(text) <= LONGEST_TEXT else text[: LONGEST_TEXT - 1] + "…"
