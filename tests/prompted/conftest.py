import pytest
import yaml

from tests.support import write


@pytest.fixture
def experiment():
    """Writes asked.yaml, with a corpus of twelve validation pairs and six test pairs."""

    def write_experiment(**prompted):
        for split, count in {"valid": 12, "test": 6}.items():
            write(f"{split}.hard", *(f"The {split} vessel {n} departed." for n in range(count)))
            write(f"{split}.easy", *(f"The {split} boat {n} left." for n in range(count)))
        splits = {
            s: {"source": f"{s}.hard", "references": [f"{s}.easy"]} for s in ("valid", "test")
        }
        write("boats.yaml", yaml.safe_dump({"direction": "simplify", "splits": splits}))
        settings = {
            "profile": "cpu",
            "direction": "simplify",
            "data": {"corpus": "boats.yaml"},
            "prompted": {"model": "mock", "prompt": "Say this in easy words:\n{source}"} | prompted,
            "score": {"metrics": ["sari"]},
        }
        return write("asked.yaml", yaml.safe_dump(settings))

    return write_experiment
