"""Whether a folder's file locks reach across the nodes of a cluster."""

import re
from pathlib import Path

MOUNTS_FILE = Path("/proc/self/mounts")
# On these file systems it depends on a setting of the servers, which a client cannot see.
_UNCERTAIN = ("beegfs", "gpfs", "fuse", "afs", "cifs", "smb")


def lock_warning(folder: Path, mounts: str) -> str | None:
    """`mounts` is the kernel's table of mounts."""
    path = folder.resolve()
    entries = [line.split() for line in mounts.splitlines()]
    above = [entry for entry in entries if path.is_relative_to(_unescape(entry[1]))]
    if not above:
        return None
    # Where two file systems have the same mount point, the later one hides the earlier.
    _, _, kind, listed, *_ = max(reversed(above), key=lambda entry: len(entry[1]))
    options = set(listed.split(","))
    if kind.startswith("nfs") and options & {"nolock", "local_lock=all", "local_lock=flock"}:
        return "NFS mounted with local locks, which do not reach across nodes"
    if kind == "lustre" and "flock" not in options:
        return "Lustre mounted without 'flock', so locks do not reach across nodes"
    if kind.startswith(_UNCERTAIN):
        return f"{kind}, whose locks may not reach across nodes"
    return None


def _unescape(mount_point: str) -> str:
    return re.sub(r"\\([0-7]{3})", lambda match: chr(int(match[1], 8)), mount_point)
