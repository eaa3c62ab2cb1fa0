"""What the rows measure, each in a process of its own: see `processes.measure`."""
