"""How many inputs of a test set stood in the pairs that a run was trained on."""

from collections.abc import Collection, Sequence

from harness.controls.measurer import ControlMeasurer
from harness.corpora.examples import training_pairs
from harness.corpora.filters import select_pairs
from harness.corpora.splits import fingerprint
from harness.errors import UserError
from harness.files import read_json
from harness.runs.finding import find_run
from harness.runs.run import Run
from harness.stages.annotate import read_annotated
from harness.stages.corpus import read_columns, read_examples
from harness.store.stage import RECORD_FILE


def training_overlap(run: Run, sources: Sequence[str]) -> float | None:
    """The share of the sources on either side of a training pair, ignoring case and punctuation.

    It is None for a model whose training pairs are not in the store.
    """
    wanted = [key for key in map(fingerprint, sources) if key]
    try:
        seen = _seen_in_training(run, set(wanted))
    except (FileNotFoundError, UserError):
        return None
    return sum(key in seen for key in wanted) / max(len(wanted), 1)


def _seen_in_training(run: Run, wanted: Collection[str]) -> set[str]:
    """Filters the few pairs that match once more, as the prepared text is masked and segmented."""
    prepared, experiment = run.model_folders().prepared, run.experiment
    record = read_json(prepared / RECORD_FILE)
    annotated, *others = (prepared.parent / key for key in record["inputs"])
    columns = read_columns(prepared.parent / read_json(annotated / RECORD_FILE)["inputs"][0])
    held_out = (e for f in others if f.name.startswith("corpus") for e in read_examples(f))
    measurer = ControlMeasurer(run.provenance.language)
    measurer.remember("grade", columns.grades)
    pairs = training_pairs(read_annotated(annotated), swapped=record["settings"]["turned"][0])
    kept = select_pairs(
        (pair for pair in pairs if any(fingerprint(side.text) in wanted for side in pair)),
        # The user's own filters are not imported for this.
        experiment.data.filters.model_copy(update={"keep_if": ()}),
        measurer,
        columns.alignments,
        (text for source, references in held_out for text in (source, *references)),
    )
    seen = {fingerprint(side.text) for pair in kept.pairs for side in pair}
    if parent := experiment.train.start_from:
        seen |= _seen_in_training(find_run(parent, run.folder.parent), wanted)
    return seen
