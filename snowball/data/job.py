"""From a command's options to what a run works on. The target is taken out of the old data here."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from ...common.data.choosing import check_limit
from ...common.data.read import files_under
from ...common.data.table import listing, name_key
from ...common.errors import InputError
from ..config import SnowballConfig
from .corpus import NameSource, read_corpus
from .dataset import (
    CHAIRPERSON,
    Dataset,
    chairperson_examples,
    chairperson_queries,
    load_dataset,
)
from .episodes import Episode, Pool
from .labelled import Labelled
from .old import OldRelations
from .raw_text import read_names
from .reading import Reader

EPISODES = 208  # 13 for each of FewRel's 16 new relations
UNNAMED = "the relation"
SHOTS = 5

_YES = ("1", "true", "yes", "y")


@dataclass(frozen=True, kw_only=True)
class Request:
    """The data options of `repro snowball`."""

    dataset: str | None = None
    relation: str | None = None
    examples: str | None = None
    negatives: str | None = None
    rejected: Sequence[str] = ()
    corpus: str | None = None
    test: str | None = None
    names: str | None = None
    ner: str | None = None
    shots: int | None = None
    episodes: int | None = None
    limit: int | None = None

    def __post_init__(self) -> None:
        check_limit(self.limit)
        if self.names and self.ner:
            raise InputError("Names come from --names or from --ner. Give only one of them.")
        if self.test and not self.examples:
            raise InputError("--test scores your own relation, so it needs --examples too.")
        if self.examples and (self.shots or self.episodes):
            raise InputError("Every row of --examples is used. Leave out --shots and --episodes.")
        if (self.negatives or self.rejected) and not (self.relation or self.examples):
            raise InputError("Negatives belong to one relation. Give --relation or --examples.")


@dataclass(frozen=True, kw_only=True)
class Job:
    """`names` has the words for a relation's label, if there are any."""

    name: str
    kind: str
    old: OldRelations
    corpus: Labelled
    corpus_name: str
    pool: Pool
    episodes: list[Episode]
    negatives: Labelled
    rejected: Labelled  # those of the negatives that later corrections inherit
    names: Mapping[str, str] = field(default_factory=dict)
    inputs: list[Path] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def name_of(self, relation: str) -> str:
        return self.names.get(relation, relation)

    def hint(self, relation: str) -> str | None:
        name = self.name_of(relation)
        return None if name == UNNAMED or name[1:].isdigit() else name.replace("_", " ")


def load_job(request: Request, reader: Reader, config: SnowballConfig) -> Job:
    """Read the small files first, so that a fault in them is named at once."""
    examples = reader.labelled(request.examples) if request.examples else Labelled()
    rejected = sum(map(reader.rejected, request.rejected), Labelled())
    negatives = _negatives(request, reader, examples, rejected)
    test = reader.labelled(request.test) if request.test else None
    names = NameSource(
        read_names(Path(request.names), reader.encoding) if request.names else (),
        [name for each in examples.instances for name in (each.head, each.tail)],
        request.ner,
        config.device,
    )
    notes: list[str] = []
    dataset, relation = _dataset_and_target(request, reader, examples, notes)
    corpus, corpus_path, new = _corpus(request, dataset, reader, names, notes)
    seed = config.seed
    if config.corpus_size and len(corpus) > config.corpus_size:
        notes.append(
            f"Only the first {config.corpus_size:,} of the corpus's {len(corpus):,} rows are "
            "used (--corpus-size)."
        )
        corpus = corpus.take(range(config.corpus_size))
    corpus = corpus.sample(request.limit, seed)
    new = new.sample(request.limit, seed)
    old = OldRelations.divide(dataset.old.sample(request.limit, seed))

    borrows = relation == CHAIRPERSON and dataset.withholds_chairperson and test is None
    if borrows:
        new += chairperson_queries()
        source = "" if examples else "the examples are the sample's model-written ones, and "
        notes.append(f"FewRel withholds chairperson: {source}its queries are Re-DocRED's.")
    if test is not None:
        pool = Pool(_judged(test, str(relation), request, examples, notes), Labelled())
    elif examples and relation not in new.relations:
        pool = Pool(Labelled(), Labelled())
    else:
        pool = Pool(new, old.part_b)
    if relation and (examples or borrows):
        pool.add_examples(relation, examples or chairperson_examples())
    if borrows:
        pool.add_spare(CHAIRPERSON, _never_asked(corpus.only(CHAIRPERSON), pool))

    if relation and examples and (test is not None or not pool.n_queries):
        episodes = [pool.everything(relation)]
    else:
        count = request.episodes or (1 if relation else EPISODES)
        relations = [relation] if relation else sorted(set(new.relations))
        episodes = pool.draw(relations, len(examples) or request.shots or SHOTS, count, seed)
    given = (request.examples, request.negatives, request.test, request.names, *request.rejected)
    inputs = [*dataset.inputs, *(Path(path) for path in given if path)]
    if corpus_path:
        inputs += files_under(corpus_path) if corpus_path.is_dir() else [corpus_path]
    return Job(
        name=dataset.name,
        kind=dataset.kind,
        old=old,
        corpus=corpus,
        corpus_name=corpus_path.resolve().name if corpus_path else "half of the test split",
        pool=pool,
        episodes=episodes,
        negatives=negatives,
        rejected=rejected,
        names=dataset.names,
        inputs=inputs,
        notes=notes,
    )


def _negatives(
    request: Request, reader: Reader, examples: Labelled, rejected: Labelled
) -> Labelled:
    negatives = reader.labelled(request.negatives) if request.negatives else Labelled()
    negatives += rejected
    positive = {each.statement for each in examples.instances}
    for instance, (file, row) in zip(negatives.instances, negatives.sources, strict=True):
        if instance.statement in positive:
            raise InputError(
                f"{file}, row {row}: this negative is also among the examples. Delete one of them."
            )
    return negatives


def _dataset_and_target(
    request: Request, reader: Reader, examples: Labelled, notes: list[str]
) -> tuple[Dataset, str | None]:
    wanted = (request.relation or "").strip()
    if examples and request.corpus and not request.dataset:
        name = Path(str(request.examples)).name
        return Dataset(name, "own", Labelled(), Labelled()), wanted or UNNAMED
    dataset = load_dataset(request.dataset, reader)
    if not (wanted or examples):
        shows_one = dataset.kind == "sample" and request.episodes is None
        return dataset, "chairperson" if shows_one else None
    found = dataset.find(wanted) if wanted else None
    if not (found or examples):
        raise dataset.unknown(wanted)
    if examples and not request.dataset:
        notes.append("There is no --corpus, so the sample's sentences are searched.")
    # The old data may hold the target under the examples' label, or under yet another name.
    aliases = dataset.old.relations_of(examples.instances)
    aliases |= {found, *examples.relations} & set(dataset.old.relations)
    if aliases:
        notes.append(f"{listing(sorted(aliases))} is the target, so it is no old relation here.")
    relation = found or wanted or UNNAMED
    others = aliases - {relation}
    return replace(dataset, old=dataset.old.without(*others)).with_new(relation), relation


def _corpus(
    request: Request, dataset: Dataset, reader: Reader, names: NameSource, notes: list[str]
) -> tuple[Labelled, Path | None, Labelled]:
    """Give the corpus, its place, and the rows of the new relations that are left for queries."""
    if request.corpus:
        return read_corpus(request.corpus, reader, names), Path(request.corpus), dataset.new
    if path := dataset.corpus_path():
        own = reader if dataset.kind == "own" else Reader()
        return read_corpus(path, own, names), path, dataset.new
    notes.append(
        f"{dataset.name} has no corpus, so half of its test split is searched, without labels. "
        "Phase 1 needs repeated pairs: give --corpus a larger text."
    )
    halves = [dataset.new.take(range(start, len(dataset.new), 2)) for start in (0, 1)]
    return halves[1], None, halves[0]


def _judged(
    test: Labelled, relation: str, request: Request, examples: Labelled, notes: list[str]
) -> Labelled:
    """Give the target's own label to the test rows that have it by any of its names."""
    yes = {name_key(name) for name in (relation, request.relation, *examples.relations, *_YES)}
    labels = [relation if own and name_key(own) in yes else own for own in test.relations]
    if relation not in labels:
        notes.append(
            f"No row of {Path(str(request.test)).name} has the relation {listing([relation])}, or "
            "yes: its rows get predictions, but no score."
        )
    return replace(test, relations=labels)


def _never_asked(rows: Labelled, pool: Pool) -> Labelled:
    asked = {each.sentence for each in pool.queries}
    return rows.take(row for row, each in enumerate(rows.instances) if each.sentence not in asked)
