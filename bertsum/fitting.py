"""Training: label the pairs, fit the extractor, choose length and blocking, then fit MatchSum."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np

from ..common.encoder.language import default_encoder
from ..common.errors import InputError
from ..common.runs.record import Stopwatch
from ..common.training.checkpoints import Checkpoints
from ..common.training.device import choose_device
from ..common.training.loop import Outcome, train
from ..common.training.progress import note, progress
from ..common.training.seeding import seeded
from .config import MOST_RERANKED, BertSumConfig
from .cues import cues_of
from .document import Pair
from .encoding import inference, new_encoder, trainable
from .extractor import Extractor
from .inputs import visible
from .judge import BLOCKINGS, Judge, best_settings
from .lessons import Lesson, divide, make_lesson, reasons, usable
from .matchsum import Matcher, candidates_of
from .objectives import Extraction, Matching
from .rouge import Scores
from .summarizer import Summarizer, shortlisted


def fit(
    pairs: Sequence[Pair],
    validation_pairs: Sequence[Pair],
    config: BertSumConfig,
    checkpoints: Checkpoints,
    watch: Stopwatch,
) -> tuple[Summarizer, dict[str, Any]]:
    """Give the model, and what the fit has to report."""
    device = choose_device(config.device)
    with watch.stage("prepare"):
        kept, dropped = usable(pairs, config)
        if not kept:
            raise InputError(
                f"There is no usable pair to train on: {reasons(dropped) or 'none was given'}. "
                "A text needs a few sentences, and a summary that shares words with it."
            )
        kept_validation, dropped_validation = usable(validation_pairs, config)
        train_pairs, held = divide(kept, kept_validation, config)
        texts = [pair.document.text for pair in train_pairs]
        name = default_encoder(texts) if config.encoder == "auto" else config.encoder
        encoder = new_encoder(name, config)
        encoder.check_reads(texts)
        note(f"Encoder: {name}")
        with seeded(config.seed):
            extractor = Extractor(encoder, config).to(device)
        lessons = [make_lesson(pair, extractor) for pair in train_pairs]
        validation = [make_lesson(pair, extractor, whole=True) for pair in held]

    notes = [
        f"Dropped from the {split} rows: {reasons(counts)}."
        for split, counts in (("training", dropped), ("validation", dropped_validation))
        if counts
    ]
    notes += _limits(lessons, len(kept) - (0 if kept_validation else len(held)))
    for text in notes:
        note(text)

    with watch.stage("fit"):
        outcome, scores = _fit_extractor(extractor, lessons, validation, checkpoints)
        judges, stages = list(map(Judge, held)), {"extractor": outcome}
        blockings = BLOCKINGS if config.blocking is None else [config.blocking]
        settings = best_settings(judges, scores, _lengths(lessons, config), blockings)
        model = Summarizer(extractor, *settings)
        found = [j.scores(j.select(own, *settings)) for j, own in zip(judges, scores, strict=True)]
        if config.rerank:
            with seeded(config.seed):
                matcher = Matcher(new_encoder(name, config), config).to(device)
            stages["matchsum"] = _fit_matcher(model, matcher, lessons, judges, scores, checkpoints)
    if config.cues and outcome.epochs and not outcome.best_epoch:
        notes.append("Fine-tuning did not beat the cue model on validation data, which is kept.")
        note(notes[-1])
    return model, {
        "epochs": sum(stage.epochs for stage in stages.values()),
        "data": {"train": len(lessons), "validation": len(validation)},
        "notes": notes,
        "encoder": Path(name).name,
        "dropped": {"train": dict(dropped), "validation": dict(dropped_validation)},
        "chosen": {"sentences": model.length, "blocking": model.blocking, "blend": model.blend},
        "extractor_on_validation": Scores(*np.mean(found, axis=0).tolist())._asdict(),
        "stages": {key: asdict(stage) for key, stage in stages.items()},
    }


def _limits(lessons: Sequence[Lesson], n_usable: int) -> list[str]:
    notes = []
    if len(lessons) < n_usable:
        notes.append(f"Training on {len(lessons):,} of {n_usable:,} pairs; --most-pairs sets that.")
    n_read = sum(len(lesson.targets) for lesson in lessons)
    n_sentences = sum(len(lesson.pair.document) for lesson in lessons)
    if n_read < n_sentences:
        notes.append(
            f"Training reads {n_read:,} of {n_sentences:,} sentences; --truncate, --max-length and "
            "--most-sentences set that. `repro summarize` reads documents whole."
        )
    return notes


def _lengths(lessons: Sequence[Lesson], config: BertSumConfig) -> range:
    if config.sentences:
        return range(config.sentences, config.sentences + 1)
    longest = int(1.5 * median(lesson.n_picks for lesson in lessons)) + 1
    return range(1, (min(longest, MOST_RERANKED) if config.rerank else longest) + 1)


def _fit_extractor(
    extractor: Extractor,
    lessons: Sequence[Lesson],
    validation: Sequence[Lesson],
    checkpoints: Checkpoints,
) -> tuple[Outcome, list[np.ndarray]]:
    """Also give the best epoch's scores of the validation documents."""
    config = extractor.config
    if extractor.cue_model:
        cues = [cues_of(lesson.sentences).of(visible(lesson.reading)) for lesson in lessons]
        targets = [lesson.targets for lesson in lessons]
        extractor.cue_model.fit(cues, targets, is_binary=config.loss == "binary")
    schedule = config.stage(config.extractor_epochs, config.batch_size, start_competes=config.cues)
    objective = Extraction(extractor, lessons, validation)
    if not schedule.epochs:
        return Outcome(best=dict(objective.validate())), objective.validation_scores()
    with trainable(extractor.encoder, (p.ids for each in lessons for p in each.reading), config):
        outcome = train(objective, schedule, checkpoints, "Training the extractor")
    return outcome, objective.validation_scores()


def _fit_matcher(
    model: Summarizer,
    matcher: Matcher,
    lessons: Sequence[Lesson],
    judges: Sequence[Judge],
    scores: Sequence[np.ndarray],
    checkpoints: Checkpoints,
) -> Outcome:
    config, extractor, examples = matcher.config, model.extractor, []
    sizes = config.sizes(model.length)
    lessons = lessons if config.rerank_epochs else []
    with inference(extractor.encoder.device), progress("Making candidates", len(lessons)) as bar:
        for lesson in lessons:
            own = extractor.scores(lesson.reading, extractor.cue_logits(lesson.sentences))
            candidates = candidates_of(shortlisted(lesson.pair.document, own), sizes, config)
            if candidates:
                candidates.sort(key=Judge(lesson.pair).quality, reverse=True)
                reference = lesson.pair.references[0]
                examples.append(
                    matcher.read(
                        lesson.sentences, candidates, truncate=config.truncate, reference=reference
                    )
                )
            bar.advance()
    choices = [
        (judge, candidates_of(shortlisted(judge.pair.document, own), sizes, config), own)
        for judge, own in zip(judges, scores, strict=True)
    ]
    objective = Matching(matcher, examples, choices)
    if examples:
        schedule = config.stage(
            config.rerank_epochs, config.rerank_batch_size, start_competes=config.blend
        )
        ids = (ids for texts in examples for ids in (*texts.windows, *texts.summaries))
        with trainable(matcher.encoder, ids, config):
            outcome = train(objective, schedule, checkpoints, "Training MatchSum")
    else:
        outcome = Outcome(best=dict(objective.validate()))
    model.matcher, model.blend = matcher, float(outcome.best["blend"])
    return outcome
