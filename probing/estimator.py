"""`LayerProbe`, which finds the layers at which an encoder keeps some tasks."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import batched
from pathlib import Path
from typing import Any, Self

from ..common.encoder.encoder import Encoder
from ..common.encoder.language import MOST_UNREAD, unread_share
from ..common.errors import InputError
from ..common.runs.estimator import Estimator, Stored
from ..common.runs.record import Stopwatch
from ..common.runs.store import SavedModel
from ..common.training.checkpoints import Checkpoints
from ..common.training.progress import note, progress
from .config import ProbingConfig
from .examples import ambiguous_sentences, dev_predictions, repairs
from .labeller import Labeller
from .loading import Tasks, choose_tasks, make_task
from .preparing import encoder_for, loss_notes, prepare
from .proposer import MAX_WORDS, proposal_f1, train_proposer
from .sources.edges import from_records
from .states import fresh_states
from .study import study_task
from .targets import SENTENCES_AT_ONCE
from .tasks import Sentence, Task
from .traces import Trace, answer, parse_sentence, split_words

type Records = Iterable[Mapping[str, Any]]


class LayerProbe(Estimator[ProbingConfig]):
    """Edge probes for every layer cap of a frozen encoder (Tenney, Das and Pavlick 2019).

    `fit` sets `metrics_` and `baselines_`, by task, and `encoder_name_`. It also sets `data_`,
    `by_label_`, `ambiguous_`, `repairs_` and `notes_`, which a saved model does not hold.
    """

    SYSTEM = "probing"
    CONFIG = ProbingConfig

    def fit(
        self,
        data: Tasks | Records | Mapping[str, Records],
        dev: Records | Mapping[str, Records] | None = None,
        *,
        checkpoints: Checkpoints | None = None,
        watch: Stopwatch | None = None,
    ) -> Self:
        """Take what `load_tasks` gives, or records in the edge format, alone or by task name.

        Records are scored on `dev`, which has the same form, or else on a held-out fifth.
        """
        config, watch = self.resolved_config(), watch or Stopwatch()
        notes: list[str] = []
        tasks = _as_tasks(data, dev, config.seed, notes)
        with watch.stage("prepare"):
            encoder = encoder_for(tasks, config)
            prepared = prepare(tasks, encoder, config, checkpoints or Checkpoints())
        notes += [text for probing, _ in prepared for text in loss_notes(probing.data)]
        for text in notes:
            note(text)
        studies, labellers = {}, {}
        for number, (probing, others) in enumerate(prepared, start=1):
            task, states = probing.data.task, probing.states
            note(f"[{number}/{len(tasks)}] {task.name}: at most {probing.plan().steps:,} steps")
            study = studies[task.name] = study_task(probing, others, watch)
            with watch.stage("proposals"):
                proposer = train_proposer(task, states, config.seed)
                study.metrics["proposal_f1"] = proposal_f1(proposer, task, states, config.seed)
            labellers[task.name] = Labeller(
                task.name, task.labels, task.multi_label, study.probes, proposer
            )
        self._studies = list(studies.values())
        with watch.stage("evaluate"):
            self.ambiguous_ = ambiguous_sentences(self._studies)
            self.repairs_ = repairs(self._studies, config.seed)
        self.metrics_ = {name: study.metrics for name, study in studies.items()}
        self.baselines_ = {name: study.baselines for name, study in studies.items()}
        self.by_label_ = {name: study.by_label() for name, study in studies.items()}
        self.data_ = {name: study.probing.data.sizes() for name, study in studies.items()}
        self._encoder, self._labellers, self.notes_ = encoder, labellers, notes
        self.encoder_name_, self.config_ = Path(encoder.name).name, config
        return self

    def trace(self, sentence: str, tasks: Sequence[str] | str = ()) -> Trace:
        """Propose each task's spans, add those in [[double brackets]], and run every cap."""
        labellers = self._chosen(tasks)
        parsed, marked = parse_sentence(sentence)
        self._encoder.check_reads([parsed.text])
        states = fresh_states(self._encoder, [parsed.words], self.config_.max_length)
        if n_cut := int((states.pieces.of_words[parsed.words][:, 0] < 0).sum()):
            note(f"The sentence is too long for the encoder: its last {n_cut} words are not read.")
        proposed = ((each, each.propose(parsed, states, marked)) for each in labellers)
        return Trace(parsed.words, [d for each, own in proposed for d in each.decide(own, states)])

    def predict(
        self, sentences: Iterable[str | Mapping[str, Any]], tasks: Sequence[str] | str = ()
    ) -> list[dict[str, Any]]:
        """Label each sentence with the all-layer probes.

        A record's targets go to the tasks with as many spans. A plain text gets proposed ones.
        """
        if isinstance(sentences, str | Mapping):
            raise InputError("predict takes a list of sentences. Put this one in a list.")
        records = ({"text": each} if isinstance(each, str) else each for each in sentences)
        return self.predict_sentences(from_records(records, "sentences", labelled=False), tasks)

    def predict_sentences(
        self, sentences: Sequence[Sentence], tasks: Sequence[str] | str = ()
    ) -> list[dict[str, Any]]:
        labellers, answers = self._chosen(tasks), []
        sentences = [each if each.targets else _split_again(each) for each in sentences]
        share, word = unread_share(self._encoder.tokenizer, [each.text for each in sentences])
        if share > MOST_UNREAD:
            note(f"The encoder cannot read {share:.0%} of these texts, such as {word[:30]!r}.")
        with progress("Labelling (sentences)", len(sentences)) as bar:
            for chunk in batched(sentences, SENTENCES_AT_ONCE, strict=False):
                answers += self._answers(chunk, labellers)
                bar.advance(len(chunk))
        if n_lost := sum(map(_n_unanswered, sentences, answers, strict=True)):
            note(
                f"Targets left without a label: {n_lost:,}. They are cut off by the encoder's "
                "limit, have no pieces, or have a number of spans that no chosen task takes."
            )
        return answers

    def dev_predictions(self) -> Iterator[dict[str, Any]]:
        """Yield the answers that were scored. A saved model does not hold them."""
        for study in self._studies:
            yield from dev_predictions(study)

    def _answers(
        self, sentences: Sequence[Sentence], labellers: Sequence[Labeller]
    ) -> Iterator[dict[str, Any]]:
        states = fresh_states(self._encoder, (s.words for s in sentences), self.config_.max_length)
        for sentence in sentences:
            proposes = sentence.words and not sentence.targets
            targets = [
                answer(found.task, found.target, found.labels, found.probabilities[-1])
                for each in labellers
                for found in each.decide(
                    each.propose(sentence, states) if proposes else sentence, states
                )
            ]
            yield {"text": sentence.text, "targets": targets}

    def _chosen(self, tasks: Sequence[str] | str) -> list[Labeller]:
        self.check_fitted()
        names = choose_tasks(list(self._labellers), tasks, "This model")
        return [self._labellers[name] for name in names]

    def _to_stored(self) -> Stored:
        stored = [each.to_stored(f"{n}.") for n, each in enumerate(self._labellers.values())]
        description = {
            "encoder": self.encoder_name_,
            "tasks": [own for own, _ in stored],
            "metrics": self.metrics_,
            "baselines": self.baselines_,
        }
        return description, {name: array for _, own in stored for name, array in own.items()}

    def _write_extras(self, folder: Path) -> None:
        self._encoder.save(folder / "encoder")

    def _from_stored(self, saved: SavedModel) -> None:
        description, config = saved.description, self.config_
        encoder = self._encoder = Encoder.configured(saved.folder / "encoder", config)
        encoder.name = self.encoder_name_ = description["encoder"]
        self.metrics_, self.baselines_ = description["metrics"], description["baselines"]
        self._labellers = {}
        for number, own in enumerate(description["tasks"]):
            labeller = Labeller.from_stored(own, saved.arrays, f"{number}.", encoder.width, config)
            labeller.probes.to(encoder.device)
            self._labellers[labeller.task] = labeller


def _as_tasks(data: Any, dev: Any, seed: int, notes: list[str]) -> list[Task]:
    if isinstance(data, str | Path) or isinstance(dev, str | Path):
        raise InputError("fit takes records, not a name or a path. Read it with load_tasks first.")
    if isinstance(data, Tasks):
        if dev is not None:
            raise InputError("Loaded tasks have their own dev split. Give dev to load_tasks.")
        return data.tasks
    if not isinstance(data, Mapping):
        data, dev = {"task": data}, None if dev is None else {"task": dev}
    if not data or not (dev is None or (isinstance(dev, Mapping) and dev.keys() == data.keys())):
        raise InputError("Give at least one task, and name the same tasks in dev.")
    return [
        make_task(
            name,
            from_records(records, name),
            None if dev is None else from_records(dev[name], f"{name} (dev)"),
            seed,
            notes,
        )
        for name, records in data.items()
    ]


def _n_unanswered(sentence: Sentence, found: Mapping[str, Any]) -> int:
    answered = {
        tuple(tuple(each[key]) for key in ("span1", "span2") if key in each)
        for each in found["targets"]
    }
    return sum(target.spans not in answered for target in sentence.targets)


def _split_again(sentence: Sentence) -> Sentence:
    """No span depends on the spaces of a text without targets, so punctuation may be split off."""
    words = tuple(split_words(sentence.text))
    if len(words) > MAX_WORDS:
        raise InputError(
            f"{sentence.file}, row {sentence.row}: spans are proposed for up to {MAX_WORDS} words, "
            f"and this text has {len(words):,}. Put one sentence in each row."
        )
    return sentence._replace(words=words)
