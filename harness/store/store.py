"""The folder in which finished stages are cached, and its file locks."""

import errno
import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from harness.errors import UserError

log = logging.getLogger(__name__)

KEY_LENGTH = 16
PARTIAL = ".partial"
# Held while a run records which stages it needs, and while `gc` reads those records.
CLAIMS_LOCK = "claims"

_KEY = rf"[a-z]+-[0-9a-f]{{{KEY_LENGTH}}}"


class Store:
    FOLDER = "store"

    def __init__(self, runs_dir: Path) -> None:
        self.root = runs_dir / self.FOLDER

    def workspace(self, key: str) -> Path:
        """The folder in which a stage is built, before it is renamed to its key."""
        return self.root / (key + PARTIAL)

    def contents(self) -> list[tuple[str, Path]]:
        """The key and folder of each stage, finished or not. Other files here are not ours."""
        keys = ((path.name.removesuffix(PARTIAL), path) for path in sorted(self.root.iterdir()))
        return [(key, path) for key, path in keys if re.fullmatch(_KEY, key)]

    def lock(self, name: str) -> FileLock:
        """The system frees such a lock when its holder dies, so a held one means live work."""
        (self.root / "locks").mkdir(parents=True, exist_ok=True)
        return FileLock(self.root / "locks" / f"{name}.lock", fallback_to_soft=False)

    @contextmanager
    def locked(self, name: str) -> Iterator[None]:
        lock = self.lock(name)
        try:
            lock.acquire(blocking=False)
        except Timeout:
            log.info("Waiting for another process, which is working on %s", name)
            lock.acquire()
        except OSError as error:
            if error.errno not in (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP):
                raise
            raise UserError(f"{self.root} has no file locks. Choose another --runs-dir.") from None
        try:
            yield
        finally:
            lock.release()
