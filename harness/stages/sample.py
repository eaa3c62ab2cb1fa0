"""A `corpus` stage that keeps only some lines of a split."""

from dataclasses import dataclass
from pathlib import Path

from harness.stages.corpus import COLUMNS_FILE, EXAMPLES_FILE, ReadCorpus
from harness.store.stage import Stage
from harness.support.files import read_json, read_json_lines, write_json, write_json_lines


@dataclass(frozen=True, eq=False)
class SampleCorpus(ReadCorpus):
    """Keeps at most so many lines. They are evenly spaced, since a split is often sorted."""

    lines: int
    # The stage in which a teacher writes the references, if they are not the split's own.
    taught: ReadCorpus | None = None

    def settings(self) -> object:
        return {"lines": self.lines}

    def inputs(self) -> list[Stage]:
        return [self.taught or ReadCorpus(self.workspace, self.split)]

    def build(self, work_dir: Path) -> None:
        (whole,) = self.inputs()
        rows = list(read_json_lines(whole.folder / EXAMPLES_FILE))
        size = min(self.lines, len(rows))
        kept = {number * len(rows) // size: number for number in range(size)}
        write_json_lines(work_dir / EXAMPLES_FILE, (rows[position] for position in kept))
        columns = read_json(whole.folder / COLUMNS_FILE)
        items = [[kept[old], *item] for old, *item in columns.get("items", ()) if old in kept]
        write_json(work_dir / COLUMNS_FILE, columns | {"items": items})
