"""Garbage collection: removing the cached stages that no run refers to."""

import shutil
from pathlib import Path

from filelock import Timeout

from harness.runs.finding import all_runs
from harness.store.store import CLAIMS_LOCK, Store


def collect_garbage(runs_dir: Path, dry_run: bool = False) -> dict[str, int]:
    """Gives the size in bytes of each removed folder. An unfinished run keeps its stages."""
    store = Store(runs_dir)
    if not store.root.is_dir():
        return {}
    freed = {}
    with store.locked(CLAIMS_LOCK):
        claims = [run.provenance.stages for run in all_runs(runs_dir)]
        needed = {key for stages in claims for keys in stages.values() for key in keys}
        for key, folder in store.contents():
            if key in needed:
                continue
            try:
                with store.lock(key).acquire(blocking=False):
                    files = (path for path in folder.rglob("*") if path.is_file())
                    freed[folder.name] = sum(path.stat().st_size for path in files)
                    if not dry_run:
                        # Half removed, it must not look finished.
                        shutil.rmtree(folder.rename(store.workspace(key)))
            except Timeout:
                continue
    return freed
