"""Faster training and decoding of OpenNMT-py's models: see docs/performance.md."""
