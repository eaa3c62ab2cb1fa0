"""Where corpus files are: in the user's data folder, in the cache, or still to be downloaded."""

import logging
import os
from dataclasses import dataclass
from pathlib import Path

from platformdirs import user_cache_path

from harness.config.manifest import Download
from harness.errors import UserError
from harness.files import write_text
from harness.text.lines import content_sha256

log = logging.getLogger(__name__)

DOWNLOAD_TIMEOUT_SECONDS = 60


@dataclass(frozen=True)
class Archive:
    data_dir: Path | None
    cache_dir: Path
    offline: bool

    @classmethod
    def open(cls, data_dir: str | Path | None = None, offline: bool = False) -> "Archive":
        """The archive of these arguments, or failing them of the environment."""
        folder = data_dir or os.environ.get("HARNESS_DATA")
        if folder and not Path(folder).is_dir():
            raise UserError(
                f"There is no data folder {folder}. Correct --data-dir or HARNESS_DATA."
            )
        return cls(
            Path(folder).absolute() if folder else None,
            Path(os.environ.get("HARNESS_CACHE") or user_cache_path("harness")).absolute(),
            offline or os.environ.get("HARNESS_OFFLINE", "").lower() not in ("", "0", "false"),
        )

    def find(self, name: str) -> Path | None:
        folders = filter(None, [self.data_dir, self.cache_dir])
        candidates = (folder / (name + end) for folder in folders for end in ("", ".gz"))
        return next(filter(Path.is_file, candidates), None)

    def obtain(self, name: str, download: Download) -> Path:
        """The file, downloaded if need be, and checked: that it exists proves nothing."""
        path = self.find(name) or self._download(name, download)
        expected = download.sha256 or self._recorded_checksum(path)
        if expected and content_sha256(path) != expected:
            raise UserError(
                f"{path} does not have the checksum {expected}. "
                f"Remove it, or replace it with {download.url}."
            )
        return path

    def _download(self, name: str, download: Download) -> Path:
        remedy = f"Save {download.url} as {name} in a folder, and name that with --data-dir"
        if self.offline:
            raise UserError(
                f"{name} is not on this machine, and downloads are off. {remedy}; or run "
                "`harness corpora fetch --for EXPERIMENT` where there is internet."
            )
        import pooch

        path = self.cache_dir / name
        expected = download.sha256 or self._recorded_checksum(path)
        log.info("Downloading %s", download.url)
        pooch.get_logger().setLevel(logging.ERROR)
        try:
            downloader = pooch.HTTPDownloader(timeout=DOWNLOAD_TIMEOUT_SECONDS)
            pooch.retrieve(download.url, expected, path.name, path.parent, downloader=downloader)
        except ValueError:
            raise UserError(
                f"What came from {download.url} does not have the checksum {expected}, and was "
                "thrown away. Try again; if it stays so, the file has changed at its source."
            ) from None
        except OSError as error:
            raise UserError(
                f"Could not download {name} ({type(error).__name__}). Try again later. "
                f"Or: {remedy}."
            ) from None
        if not expected:
            write_text(_checksum_file(path), content_sha256(path))
            log.warning("No checksum is known for %s. This download's is now recorded.", name)
        return path

    def _recorded_checksum(self, path: Path) -> str | None:
        record = _checksum_file(path)
        return record.read_text(encoding="utf-8").strip() if record.is_file() else None


def _checksum_file(path: Path) -> Path:
    return path.with_name(f"{path.name}.sha256")
