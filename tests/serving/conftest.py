import pytest

from tests.serving.process import CONTROLS, experiment, serving


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """A model with levels, strengths and controls."""
    folder = tmp_path_factory.mktemp("served")
    with serving(folder, experiment(folder, controls=CONTROLS)) as running:
        yield running
