"""Where the child process starts. What must not wait for torch to load comes first."""

import signal
import sys

from harness import signals

signals.exit_with_parent()
stop = signals.StopRequest()
for number in signals.STOPPING:
    signal.signal(number, stop)

from harness.engines.onmt.launcher import main  # noqa: E402

main(stop.is_made, *sys.argv[1:])
