"""From tasks to what their probes read: the encoder, aligned targets and cached states."""

from collections.abc import Sequence

from ..common.encoder.encoder import Encoder
from ..common.encoder.language import default_encoder
from ..common.training.checkpoints import Checkpoints
from .config import ProbingConfig
from .fitting import AlignedTask, Probing
from .states import Pieces, States, cached_states, corpora_of, lexical_states, random_twin
from .targets import Losses
from .tasks import Task

type Prepared = tuple[Probing, dict[str, States]]  # with the states of the baselines


def encoder_for(tasks: Sequence[Task], config: ProbingConfig) -> Encoder:
    """Load the encoder that is named, or one for the language, and check that it can read."""
    texts = [[sentence.text for sentence in task.train] for task in tasks]
    name = config.encoder
    if name == "auto":
        name = default_encoder([text for own in texts for text in own])
    encoder = Encoder.configured(name, config)
    for own in texts:
        encoder.check_reads(own)
    return encoder


def prepare(
    tasks: Sequence[Task], encoder: Encoder, config: ProbingConfig, checkpoints: Checkpoints
) -> list[Prepared]:
    """Align every task first, so that nothing is encoded for a run that cannot go on."""
    corpora = corpora_of(tasks)
    pieces = {each: Pieces.of(encoder, each, config.max_length) for each in dict.fromkeys(corpora)}
    aligned = [AlignedTask.of(t, pieces[corpus]) for t, corpus in zip(tasks, corpora, strict=True)]

    def states_of(chosen: Encoder) -> list[States]:
        by_corpus = dict(zip(pieces, cached_states(chosen, list(pieces.values())), strict=True))
        return [by_corpus[corpus] for corpus in corpora]

    states, baselines = states_of(encoder), {}
    if config.lexical:
        baselines["lexical"] = [lexical_states(encoder, each) for each in states]
    if config.random_encoder:
        twin = random_twin(encoder, config.seed, keep_embeddings=config.keep_embeddings)
        baselines["random_encoder"] = states_of(twin)
    return [
        (
            Probing(data, states[number], config, checkpoints),
            {name: each[number] for name, each in baselines.items()},
        )
        for number, data in enumerate(aligned)
    ]


def loss_notes(data: AlignedTask) -> list[str]:
    """Say what the tokenizer left unreadable, in both splits together."""
    words, empty, cut = map(data.sizes().get, Losses._fields)
    notes = []
    if words:
        notes.append(f"words with no pieces: {words:,}; targets left out for that: {empty:,}.")
    if cut:
        notes.append(f"targets left out, as their sentences are too long for the encoder: {cut:,}.")
    return [f"{data.task.name}: {text}" for text in notes]
