"""Choosing between OpenNMT-py and transformers for an experiment. This imports neither."""

from harness.config.schema import Experiment
from harness.engines.onmt.loader import OnmtLoader
from harness.engines.onmt.trainer import OnmtTrainer
from harness.engines.pretrained.trainer import PretrainedTrainer
from harness.engines.protocol import Folders, Loader, Parent, Trainer


def trainer_for(experiment: Experiment, language: str, parent: Parent | None = None) -> Trainer:
    if experiment.pretrained:
        return PretrainedTrainer(experiment, experiment.pretrained, language, parent)
    return OnmtTrainer(experiment, parent)


def loader_for(experiment: Experiment, folders: Folders) -> Loader:
    if experiment.pretrained:
        from harness.engines.pretrained.loader import PretrainedLoader

        return PretrainedLoader(folders)
    return OnmtLoader(experiment.onmt, folders)
