"""LoRA adapters, through peft: adding them to a model, saving them and loading them."""

from pathlib import Path
from typing import Any

import torch

from harness.support.errors import UserError, suggest
from harness.support.files import read_json, write_json
from harness.support.huggingface import ModelFiles, import_transformers
from harness.systems.pretrained.settings import ADAPTERS_FILE, Lora
from harness.systems.training.batching import Ids

BASE_FILE = "base.json"
CONTROLS_FILE = "control_embeddings.safetensors"


class Adapters:
    def __init__(self, model: Any, lora: Lora, base: ModelFiles, control_ids: Ids = ()) -> None:
        """Freezes the model, and puts the adapters into it."""
        transformers = import_transformers("pretrained.lora", also="peft")
        import peft

        linear = (torch.nn.Linear, transformers.Conv1D)
        layers = {
            n.rpartition(".")[2]: m for n, m in model.named_modules() if isinstance(m, linear)
        }
        names = [name for name, m in layers.items() if m is not model.get_output_embeddings()]
        for name in sorted(set(lora.modules) - set(names)):
            raise UserError(
                f"pretrained.lora.modules: '{base.name}' has no layer '{name}' to adapt. "
                f"{suggest(name, names)}"
            )
        config = peft.LoraConfig(
            r=lora.rank,
            lora_alpha=lora.alpha or 2 * lora.rank,
            lora_dropout=lora.dropout,
            target_modules=list(lora.modules) or "all-linear",
            # GPT-2 stores its weights transposed.
            fan_in_fan_out=any(isinstance(m, transformers.Conv1D) for m in layers.values()),
        )
        self._peft_model = peft.get_peft_model(model, config)
        self._embeddings = model.get_input_embeddings()
        self._base = base
        self._control_ids = list(control_ids)

    def save(self, folder: Path) -> None:
        from safetensors.torch import save_file

        # Left to decide on the embeddings, peft would ask the hub.
        self._peft_model.save_pretrained(str(folder), save_embedding_layers=False)
        write_json(folder / BASE_FILE, {"version": self._base.version})
        if self._control_ids:
            rows = self._embeddings.weight.data[self._control_ids]
            save_file({"rows": rows.cpu()}, folder / CONTROLS_FILE)

    def load(self, folder: Path) -> None:
        """Loads saved adapters. The model must still be on the CPU."""
        import peft
        from safetensors.torch import load_file

        if read_json(folder / BASE_FILE)["version"] != self._base.version:
            raise UserError(
                f"'{self._base.name}' has changed since the adapters in {folder} were trained on "
                "it. Put that model back, or run the experiment again."
            )
        peft.set_peft_model_state_dict(self._peft_model, load_file(folder / ADAPTERS_FILE))
        if self._control_ids:
            rows = load_file(folder / CONTROLS_FILE)["rows"]
            self._embeddings.weight.data[self._control_ids] = rows

    def merged(self) -> Any:
        """Adds the adapters to the weights, and gives a model that transformers alone can load."""
        return self._peft_model.merge_and_unload()
