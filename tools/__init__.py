"""Scripts that write generated files of this repository. They are not installed."""
