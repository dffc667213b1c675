"""A whole run: prepare, roll, evaluate, record, save and report."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..common.data.table import Layout, Table
from ..common.data.write import write_table
from ..common.files import write_json_lines
from ..common.runs.options import RunOptions
from ..common.runs.record import SAMPLE_NOTE, Record, Stopwatch
from ..common.training.checkpoints import Checkpoints
from ..common.training.progress import note
from .audit import rounds_of
from .data.job import Job
from .data.reading import REJECT_COLUMN, REJECTED
from .estimator import Snowball
from .evaluation import SNOWBALL, encode_pool, evaluate
from .ground import Encoded, Lesson
from .instances import digest
from .learner import Learner
lazy from .report import write_snowball_report

FACTS, ADDITIONS = "facts.csv", "additions.csv"


@dataclass(frozen=True)
class Outcome:
    record: Record
    learner: Learner
    pool: Encoded


def run_snowball(
    model: Snowball, job: Job, options: RunOptions, watch: Stopwatch
) -> tuple[Record, Path]:
    """Give the record, and the folder that holds it with the model, the facts and the report."""
    with options.folder(model, job.name, _content(job), job.inputs) as run:
        outcome = run_episodes(model, job, Checkpoints(run.checkpoints), watch)
        record = outcome.record
        with watch.stage("save"):
            model.save(run.staging / "model")
            _write_tables(run.staging, model, job, record)
            predictions = _predictions(model, job, outcome.pool)
            write_json_lines(run.staging / "predictions.jsonl", predictions)
        options.finish(
            run, record, watch, lambda path: write_snowball_report(path, record, model.facts_)
        )
    return record, run.path


def prepare(model: Snowball, job: Job, checkpoints: Checkpoints | None = None) -> Learner:
    examples = job.pool.instances(job.episodes[0].examples)
    corpus, queries = job.corpus.instances, job.pool.queries
    return model.prepare(corpus, job.old, examples, queries, hints_of(job), checkpoints)


def hints_of(job: Job) -> dict[str, str]:
    return {relation: hint for relation in job.old.relations if (hint := job.hint(relation))}


def lessons_of(learner: Learner, job: Job, pool: Encoded) -> list[Lesson]:
    return learner.lessons(
        [pool.take(episode.examples) for episode in job.episodes],
        [job.hint(episode.relation) for episode in job.episodes],
        job.negatives.instances,
    )


def run_episodes(
    model: Snowball, job: Job, checkpoints: Checkpoints | None, watch: Stopwatch
) -> Outcome:
    """Learn and score every episode. The model becomes the first one's classifier."""
    with watch.stage("prepare"):
        learner = prepare(model, job, checkpoints)
        pool = encode_pool(learner, job)
        lessons = lessons_of(learner, job, pool)
    relation, config, ground = job.episodes[0].relation, learner.config, learner.ground
    with watch.stage("fit"):
        balls = learner.learn(lessons)
        model.adopt(learner, lessons[0], balls[0], job.name_of(relation))
    with watch.stage("evaluate"):
        scored = evaluate(learner, job, pool, lessons, balls)
    stages = ground.pretrained.stages if ground.pretrained else {}
    record = model.record(
        job.name,
        watch,
        model=model.name,
        data=sizes(job) | {"kept_out_of_corpus": int((~ground.open).sum())},
        metrics=scored.systems.get(SNOWBALL, {}),
        baselines={name: own for name, own in scored.systems.items() if name != SNOWBALL},
        epochs=0 if learner.is_tuned else config.bounded(config.finetune_epochs),
        notes=job.notes + _notes(job),
        details={
            "relation": job.name_of(relation),
            "corpus": job.corpus_name,
            "target_share_of_corpus": _target_share(job),
            "facts": len(model.facts_),
            "pretraining": stages,
            **vars(scored),
            "rounds": rounds_of(balls[0], job.corpus),
        },
    )
    return Outcome(record, learner, pool)


def sizes(job: Job) -> dict[str, int]:
    first = job.episodes[0]
    return {
        "examples": len(first.examples),
        "negatives": len(job.negatives),
        "corpus": len(job.corpus),
        "old_relations": len(job.old.relations),
        "train": len(job.old.part_a),
        "test": len(first.queries),
        "true_queries": int(job.pool.gold(first).sum()),
        "episodes": len(job.episodes),
    }


def _notes(job: Job) -> list[str]:
    notes = []
    if job.kind == "sample":
        notes.append(SAMPLE_NOTE)
    if len(job.episodes) > 1:
        notes.append("The scores are means. The model, facts and rounds are the first episode's.")
        note(notes[-1])
    return notes


def _target_share(job: Job) -> float | None:
    """Give the mean share of the corpus that is labelled with a target, if it has labels."""
    targets = {episode.relation for episode in job.episodes}
    n_labelled = sum(relation in targets for relation in job.corpus.relations)
    return n_labelled / len(targets) / len(job.corpus) if n_labelled else None


def _content(job: Job) -> list[object]:
    parts = job.old.part_a, job.old.part_b, job.corpus, job.pool.rows, job.negatives
    drawn = [[each.relation, each.examples.tolist()] for each in job.episodes]
    return [[digest(part.instances) for part in parts], job.old.part_a.relations, drawn]


def _write_tables(folder: Path, model: Snowball, job: Job, record: Record) -> None:
    """Facts and additions have a blank column in which to reject rows, for `--rejected`."""
    header = ["head", "tail", "probability", "text", "sentences", "file", "row"]
    facts = [
        [f.head, f.tail, round(f.probability, 4), f.text, f.n_sentences, *job.corpus.sources[f.row]]
        for f in model.facts_
    ]
    _write(folder / FACTS, header, facts)
    header = ["phase", "score", "head", "tail", "text", "file", "row"]
    additions = [
        [entry["round"], *(added[key] for key in header)]
        for entry in record.details["rounds"]
        for added in entry["added"]
    ]
    _write(folder / ADDITIONS, ["round", *header], additions)
    if rejected := dict.fromkeys((r.head, r.tail, r.text) for r in job.rejected.instances):
        _write(folder / REJECTED, ["head", "tail", "text"], list(map(list, rejected)), mark="x")


def _write(path: Path, header: list[str], rows: Sequence[list[Any]], mark: str = "") -> None:
    table = Table(path.name, header, list(rows), [], {}, Layout(".csv"))
    write_table(path, table, {REJECT_COLUMN: [mark] * len(rows)})


def _predictions(model: Snowball, job: Job, pool: Encoded) -> Iterator[dict[str, Any]]:
    """Yield the first episode's examples and queries."""
    episode = job.episodes[0]
    for split, rows in (("examples", episode.examples), ("test", episode.queries)):
        encoded = pool.take(rows)
        probabilities = model.probabilities_of(encoded.instances, encoded.vectors).tolist()
        for row, each, probability in zip(rows, encoded.instances, probabilities, strict=True):
            source = dict(zip(("file", "row"), job.pool.rows.sources[row], strict=True))
            gold = job.pool.rows.relations[row] or None
            answer = {"head": each.head, "tail": each.tail, "probability": probability}
            yield source | {"split": split, "gold": gold} | answer
