"""The stages that need the engine: vocab, train and decode."""

from collections import Counter
from pathlib import Path

from harness.config.schema import Evaluation, Experiment
from harness.corpora.examples import evaluation_examples
from harness.engines.protocol import Engine, Folders
from harness.files import write_json, write_lines
from harness.pipeline.data_stages import read_annotated
from harness.pipeline.model import INCIDENTS, LINES_AT_ONCE, Rewriter, Rewritten, report_incidents
from harness.pipeline.store import Stage, Store
from harness.progress import progress_bar

INPUT_FILE = "input.txt"
OUTPUT_FILE = "output.txt"
INCIDENTS_FILE = "incidents.json"


def training_stages(store: Store, engine: Engine, prepare: Stage) -> tuple[Stage, Stage, Folders]:
    vocab = Stage("vocab", 1, {}, [prepare], lambda here: engine.build_vocabulary(folders, here))
    train = Stage(
        "train",
        1,
        engine.training_settings(),
        [prepare, vocab],
        lambda here: engine.train(folders, here),
        resumes=True,
    )
    folders: Folders = Folders(*map(store.folder, (prepare, vocab, train)))
    return vocab, train, folders


def decode_stage(
    store: Store,
    experiment: Experiment,
    engine: Engine,
    trained: tuple[Stage, Folders],
    evaluation: Evaluation,
    test: tuple[Stage, bool],
) -> Stage:
    """`test` is an annotate stage, with whether it is to be turned round."""
    (train, folders), (annotate, turned) = trained, test

    def build(workspace: Path) -> None:
        rewriter = Rewriter(experiment, engine, folders, evaluation)
        examples = evaluation_examples(read_annotated(store.folder(annotate)), turned)
        lines = [example.source for example in examples]
        results: list[Rewritten] = []
        with progress_bar("decode", len(lines)) as advance:
            while len(results) < len(lines):
                results += rewriter(lines[len(results) : len(results) + LINES_AT_ONCE])
                advance(len(results))
        write_lines(workspace / INPUT_FILE, (" ".join(rewriter.chain.encode(*s)[0]) for s in lines))
        write_lines(workspace / OUTPUT_FILE, (result.text for result in results))
        incidents = Counter(result.incident for result in results)
        write_json(workspace / INCIDENTS_FILE, {name: incidents[name] for name in INCIDENTS})
        report_incidents(incidents)

    settings = {"checkpoint": evaluation.checkpoint, "turned": turned, **evaluation.decode.plain()}
    return Stage("decode", 1, settings, [train, annotate], build, evaluation.name or "")
