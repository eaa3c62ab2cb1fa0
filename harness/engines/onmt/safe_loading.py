"""Letting torch load OpenNMT-py's checkpoints, with its safe loading left on."""

import argparse

import torch


def allow_options() -> bool:
    """Allows the Namespace of a checkpoint's options, and says if this torch can load safely."""
    if is_safe := hasattr(torch.serialization, "add_safe_globals"):
        torch.serialization.add_safe_globals([argparse.Namespace])
    return is_safe
