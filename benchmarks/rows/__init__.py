"""The rows of `python -m benchmarks`, each a comparison of the harness with a peer."""
