"""The main table, the tuned method, P@N, and the comfort zone."""

from collections.abc import Iterator, Mapping
from typing import Any

from ....common.runs.record import Record
from ....common.runs.report import Block, Plot, Table, percent
from ....snowball import SnowballConfig
from ....snowball.figures import against_random, comfort_zone
from ....snowball.names import BASELINE_NAMES, MEASURES
from ....snowball.published import F1, PRECISION_AT, README_F1, SHOTS
from ...cells import NOT_RUN
from ...experiment import Claim, Experiment, Records, ResultTable
lazy from . import runs

OTHER_RELATIONS = "ours are the validation relations, since the test relations are withheld"

_LAPTOP = {"corpus": "docred", "counts": {"5": 208, "10": 96, "15": 96}}
_FULL = {"corpus": "docred", "counts": dict.fromkeys(map(str, SHOTS), 1000)}
_CNN: dict[str, Any] = {"encoder": "cnn", "vectors": "glove"}
_SMOKE = {"corpus": "sample", "counts": {"5": 4}, "pretrain_steps": 4}


def _run(dataset: str, seed: int, **settings: Any) -> Record:
    return runs.episodes(dataset, seed, **settings)  # imported only now: drawing needs no torch


def _experiment(
    name: str, recipe: str, minutes: float | None = None, **settings: Any
) -> Experiment:
    is_paper = recipe == "paper"
    return Experiment(
        f"snowball/episodes/{name}",
        _run,
        "fewrel",
        {"recipe": recipe, **(_FULL if is_paper else _LAPTOP), **settings},
        seeds=0 if is_paper else 1,
        paper_seeds=1,
        smoke=_SMOKE if name in ("short", "tuned") else None,
        config=SnowballConfig if name == "short" else None,
        minutes=minutes,
    )


SHORT, TUNED = _experiment("short", "short", 25), _experiment("tuned", "tuned", 25)
_PAPER_METHOD = {
    "MiniLM, `short`": SHORT,
    "CNN, `short`": _experiment("short-cnn", "short", 5, **_CNN),
    "BERT, `paper`": _experiment("paper", "paper"),
    "CNN, `paper`": _experiment("paper-cnn", "paper", **_CNN),
}
_FIVE = {"counts": {"5": 208}}
_TUNED_METHOD = {
    "`tuned`": TUNED,
    "`tuned`, frozen encoder": _experiment("frozen", "tuned", 15, pretraining="frozen", **_FIVE),
    "`tuned`, names masked": _experiment("masked", "tuned", 25, mask_names=True, **_FIVE),
}
_NAMES = {**BASELINE_NAMES, "snowball": "Snowball"}


def _systems(record: Record, shots: int, mix: str) -> Mapping[str, Mapping[str, float]]:
    mixes = record.details["by_shots"].get(str(shots), {}).get("mixes", {})
    return mixes.get(mix, {}).get("systems", {})


def _cells(scores: Mapping[str, float] | None) -> list[str | None]:
    if not scores:
        return [None] * 2
    f1 = f"{percent(scores['f1'], 1)} ± {percent(scores.get('f1_interval', 0), 1)}"
    return [f"{percent(scores['precision'], 1)} / {percent(scores['recall'], 1)}", f1]


def _main(records: Records) -> Iterator[Block]:
    mixes = {
        "all": "The 1.25% mix: 50 true queries, and 50 of each other relation, old or new.",
        "new": "The 6.25% mix: the same episodes, without the old relations' queries.",
    }
    header = ["Encoder", "Model", *(f"{k}: {what}" for k in SHOTS for what in ("P / R", "F1"))]
    for mix, caption in mixes.items():
        rows, strong = [], []
        for title, experiment in (_PAPER_METHOD | {"MiniLM, `tuned`": TUNED}).items():
            if not (found := records.of(experiment)):
                rows.append([title, NOT_RUN, *[None] * 6])
                continue
            by_shots = [_systems(found[0], shots, mix) for shots in SHOTS]
            for key in filter(by_shots[0].__contains__, _NAMES):
                strong += [len(rows)] * (key == "snowball")
                cells = (cell for systems in by_shots for cell in _cells(systems.get(key)))
                rows.append([title, _NAMES[key], *cells])
        yield Table(header, rows, caption, range(2, 8), strong)
    counts = ", ".join(map(str, _LAPTOP["counts"].values()))
    yield (
        f"Means in percent over {counts} episodes of the 16 validation relations, with 5, 10 and "
        "15 examples; `paper` has 1,000 each. F1 is the mean of the episodes' own, with a 95% "
        "interval. The authors' README has "
        + " and ".join(f"{value} for {name}" for name, value in README_F1.items())
        + " under the 1.25% mix, and names neither encoder nor examples."
    )
    yield from _label_guided(records)


def _label_guided(records: Records) -> Iterator[Block]:
    rows = []
    for title, experiment in _PAPER_METHOD.items():
        for record in records.of(experiment)[:1]:
            counts = record.details["counts"]
            added = (f"{counts[f'added_in_phase_{phase}']:.1f}" for phase in (1, 2))
            shared = f"{counts['true_queries_with_an_accepted_pair']:.2f}"
            f1s = (_cells(scores)[1] for scores in (record.metrics, record.details["label_guided"]))
            rows.append([title, f"{record.data['corpus']:,}", *added, shared, *f1s])
    header = [
        "Encoder",
        "Corpus rows",
        "Added in phase 1",
        "In phase 2",
        "True queries with an accepted pair",
    ]
    caption = (
        "With 5 examples. The label-guided pool is the authors' phase 2: it draws candidates by "
        "the corpus's labels, the target's among them, which no user with a new relation can do."
    )
    if rows:
        yield Table([*header, "F1", "F1, label-guided pool"], rows, caption, range(1, 7))


def _tuned(records: Records) -> Iterator[Block]:
    rows, by_relation = [], {}
    for title, experiment in ({"`short`": SHORT} | _TUNED_METHOD).items():
        if not (found := records.of(experiment)):
            rows.append([title, NOT_RUN, *[None] * 6])
            continue
        record, systems = found[0], _systems(found[0], 5, "all")
        by_relation[title] = record.details["by_relation"]
        for key in filter(systems.__contains__, ("snowball", "prototype", "finetune_tuned")):
            figures = [percent(systems[key].get(m), 1) for m in (*MEASURES, "f1_of_means")]
            rows.append([title, _NAMES[key], f"{record.data['corpus']:,}", *figures])
    caption = "The same episodes: 5 examples, the 1.25% mix, in percent."
    header = ["Recipe", "Model", "Corpus rows", *MEASURES.values(), "F1 of the means"]
    yield Table(header, rows, caption, range(2, 8))
    if by_relation:
        names = sorted(next(iter(by_relation.values())))
        rows = [[n, *(percent(each[n]["f1"], 1) for each in by_relation.values())] for n in names]
        yield Table(["Relation", *by_relation], rows, "F1.", range(1, len(by_relation) + 1))


def _precision_at(records: Records) -> Iterator[Block]:
    sizes, rows = list(PRECISION_AT["new"]), []
    for title, experiment in _PAPER_METHOD.items():
        found = records.of(experiment)
        for kind, ours in found[0].details["precision_at"].items() if found else ():
            rows.append([title, kind, *(percent(ours[str(size)]) for size in sizes)])
        rows += [[title, NOT_RUN, *[None] * len(sizes)]] * (not found)
    for kind, cited in PRECISION_AT.items():
        marked = (f"{v:.2f}" + " †" * ((kind, size) != ("new", 5)) for size, v in cited.items())
        rows.append(["Cited", kind, *marked])
    caption = (
        "The share of the Siamese network's top N that have the relation of 5 examples. Old "
        "relations are ranked within part B, with 100 sentences each; new ones have 700 each. "
        "† Not confirmed against the paper."
    )
    yield Table(["Encoder", "Relations", *(f"P@{n}" for n in sizes)], rows, caption, range(2, 6))


def _comfort_zone(records: Records) -> Iterator[Block]:
    found = {
        e.settings["recipe"]: r.details["by_round"] for e in (SHORT, TUNED) for r in records.of(e)
    }
    if not found:
        yield NOT_RUN
        return
    caption = (
        "Means over three episodes of each validation relation. Purity goes by the corpus's "
        "distant labels, which miss many true sentences. Diversity is the mean Jaccard distance "
        "between the accepted sentences' words, between and beside the names."
    )
    yield Plot(comfort_zone(found), caption)
    for recipe, by_round in found.items():
        yield Plot(against_random(by_round), f"`{recipe}` against as many random true examples.")


def _f1_claim(title: str, place: int) -> Claim:
    model, _, encoder = title.partition(", ")
    key = next((key for key, name in BASELINE_NAMES.items() if name == model), "snowball")

    def read(record: Record) -> float | None:
        scores = _systems(record, SHOTS[place], "all").get(key)
        return 100 * scores["f1"] if scores else None

    experiment = _PAPER_METHOD[f"{encoder or 'CNN'}, `paper`"]
    name = f"{title}, {SHOTS[place]} examples"
    return Claim(name, F1[title][place], experiment, read, OTHER_RELATIONS, confirmed=False)


_P_AT_5 = Claim(
    "P@5 on new relations",
    PRECISION_AT["new"][5],
    SHORT,
    lambda record: 100 * record.details["precision_at"]["new"]["5"],
    f"{OTHER_RELATIONS}; the encoder is MiniLM",
)
_F1_CLAIMS = [_f1_claim(title, place) for title in F1 for place in range(len(SHOTS))]
_PAPERS = list(_PAPER_METHOD.values())

TABLES = (
    ResultTable(
        "snowball-main",
        "Neural Snowball: new relations",
        [*_PAPERS, TUNED],
        lambda r: list(_main(r)),
        _F1_CLAIMS,
    ),
    ResultTable(
        "snowball-tuned",
        "Neural Snowball: the tuned method",
        [SHORT, *_TUNED_METHOD.values()],
        lambda r: list(_tuned(r)),
    ),
    ResultTable(
        "snowball-precision",
        "Neural Snowball: P@N",
        _PAPERS,
        lambda r: list(_precision_at(r)),
        [_P_AT_5],
    ),
    ResultTable(
        "snowball-comfort-zone",
        "Neural Snowball: the comfort zone",
        [SHORT, TUNED],
        lambda r: list(_comfort_zone(r)),
    ),
)
