"""Measurements behind the figures in the docs. They are not part of the package."""
