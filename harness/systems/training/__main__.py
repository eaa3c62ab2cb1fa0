"""The entry point of a child process. It sets its signal handlers before torch is imported."""

import gc
import os
import pickle
import pkgutil
import signal
import sys
import traceback

from harness.support import signals
from harness.support.errors import RunError, UserError, explaining_a_full_disk
from harness.systems.training.children import tell_parent

stop = signals.StopRequest()
for number in signals.STOPPING:
    signal.signal(number, stop)

try:
    # Importing makes a million objects that all stay, and looking for garbage among them is slow.
    gc.disable()
    task, rank, count, meeting_file = pickle.load(sys.stdin.buffer)
    signals.exit_with_parent()
    if task.name == "train":
        import torch._dynamo  # noqa: F401  (Every optimiser imports it.)
    from harness.systems.training import replicas

    function = pkgutil.resolve_name(task.function)
    gc.freeze()
    gc.enable()

    with explaining_a_full_disk():
        replicas.join(rank, count, meeting_file)
        function(stop.is_made, *task.arguments)
        replicas.wait_for_all()
except Exception as error:
    if isinstance(error, RunError | UserError):
        tell_parent({"error": str(error), "is_mistake": isinstance(error, UserError)})
    else:
        traceback.print_exc()
    # The other processes fail once this one is gone, and the parent blames the first that ends.
    os._exit(1)
# Python's own shutdown sometimes aborts, if a thread of gloo is still releasing a tensor.
sys.stdout.flush()
os._exit(0)
