"""A simulated GPU, which catches a tensor on the wrong device, and counts transfers and waits.

A tensor on it holds real CPU values. To torch's C++ it is on the device `meta`, and to Python on
`cuda:0`, so the harness and its libraries take their GPU branches. No CUDA kernel runs.
"""

from contextlib import contextmanager
from dataclasses import dataclass, field
from types import SimpleNamespace

import pytest
import torch
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map, tree_map_only

from harness.support import gpus

NAME = "simulated GPU"
CUDA, META, CPU = map(torch.device, ("cuda:0", "meta", "cpu"))
aten, COMPOSITE = torch.ops.aten, torch._C.DispatchKey.CompositeImplicitAutograd
# As on a real GPU, these take their indices, or their whole source, from the CPU.
MAY_MIX = {aten.copy_, aten.index, aten.index_put_, aten.index_put, aten._index_put_impl_}
# Lengths and batch sizes, which torch keeps on the CPU.
LENGTHS = {aten._pack_padded_sequence, aten._pad_packed_sequence}
# The result of these is a Python value, or has a shape that depends on the values.
READ_VALUES = {
    *(aten._local_scalar_dense, aten.equal, aten.nonzero, aten.masked_select, aten.bincount),
    *(aten._unique2, aten.unique_dim, aten.unique_consecutive),
}
INDEXING = MAY_MIX - {aten.copy_}


@dataclass
class Traffic:
    """Names each operation that copied between the devices, or for which Python had to wait."""

    transfers: list[str] = field(default_factory=list)
    waits: list[str] = field(default_factory=list)

    def clear(self):
        self.transfers.clear()
        self.waits.clear()

    def transfer(self, name, is_queued=False):
        """torch lets the GPU finish its work before a copy, unless that is `non_blocking`."""
        self.transfers.append(name)
        if not is_queued:
            self.waits.append(name)

    def record(self, operation, args, kwargs):
        packet, name = operation.overloadpacket, str(operation)
        from_the_gpu = bool(args) and isinstance(args[0], OnGpu)
        if packet is aten._to_copy and (goes_to := kwargs.get("device")):
            if from_the_gpu != (goes_to == META):
                self.transfer(name, kwargs.get("non_blocking"))
        elif packet is aten.copy_:
            if from_the_gpu != isinstance(args[1], OnGpu):
                self.transfer(name, any(args[2:]) or kwargs.get("non_blocking"))
        elif from_the_gpu and packet in READ_VALUES:
            self.waits.append(name)
        elif from_the_gpu and packet in INDEXING:
            for index in (index for index in args[1] if index is not None):
                if not isinstance(index, OnGpu):
                    self.transfer(name)
                elif index.dtype == torch.bool:
                    self.waits.append(name)


traffic = Traffic()


class OnGpu(torch.Tensor):
    @staticmethod
    def __new__(cls, values):
        with torch.inference_mode(values.is_inference()):
            layout = {"strides": values.stride(), "storage_offset": values.storage_offset()}
            wrapper = torch.Tensor._make_wrapper_subclass(
                cls, values.shape, **layout, dtype=values.dtype, device=META
            )
        wrapper.values_on_cpu = values
        return wrapper

    __torch_function__ = torch._C._disabled_torch_function_impl
    device, is_cuda, is_meta = CUDA, True, False

    @classmethod
    def __torch_dispatch__(cls, operation, _types, args=(), kwargs=None):
        return _compute(operation, args, kwargs or {})

    @property
    def data(self):
        return self.detach()

    @data.setter
    def data(self, values):
        self.detach().copy_(values)

    def tolist(self):
        traffic.transfer("tolist")
        return self.values_on_cpu.tolist()

    def numpy(self):
        raise TypeError("can't convert cuda:0 device type tensor to numpy.")

    def untyped_storage(self):
        return self.values_on_cpu.untyped_storage()

    def data_ptr(self):
        return self.values_on_cpu.data_ptr()

    def __deepcopy__(self, _memo):
        return OnGpu(self.values_on_cpu.clone())

    def __reduce_ex__(self, protocol):
        return self.values_on_cpu.__reduce_ex__(protocol)

    def __repr__(self):
        return f"OnGpu({self.values_on_cpu})"


def _compute(operation, args, kwargs):
    # Under inference mode, an operation that is made of others arrives whole.
    if operation.has_kernel_for_dispatch_key(COMPOSITE):
        with _Compute():
            return operation._op_dk(COMPOSITE, *args, **kwargs)
    tensors = [leaf for leaf in tree_leaves((args, kwargs)) if isinstance(leaf, torch.Tensor)]
    wrappers = {id(t.values_on_cpu): t for t in tensors if isinstance(t, OnGpu)}
    packet, goes_to = operation.overloadpacket, kwargs.get("device")
    is_mixed = wrappers and any(t.dim() and not isinstance(t, OnGpu) for t in tensors)
    may_mix = packet is aten.copy_ or (packet in MAY_MIX | LENGTHS and isinstance(args[0], OnGpu))
    if is_mixed and not may_mix:
        raise RuntimeError(f"Expected all tensors to be on the same device, in {operation}.")
    traffic.record(operation, args, kwargs)
    args, kwargs = tree_map_only(OnGpu, lambda t: t.values_on_cpu, (args, kwargs))
    result = operation(*args, **kwargs | ({"device": CPU} if goes_to else {}))
    if packet is aten.copy_:
        return tensors[0]
    if not (goes_to == META if goes_to else wrappers):
        return result
    if packet in LENGTHS:
        return OnGpu(result[0]), result[1]

    def wrap(values):
        changed = wrappers.get(id(values)) if operation._schema.is_mutable else None
        return OnGpu(values) if changed is None else changed

    return tree_map_only(torch.Tensor, wrap, result)


class _Compute(TorchDispatchMode):
    """A new tensor has no wrapper yet to send its operation here."""

    def __torch_dispatch__(self, operation, _types, args=(), kwargs=None):
        return _compute(operation, args, kwargs or {})


def _is_cuda(value):
    return isinstance(value, str | torch.device) and str(value).startswith("cuda")


class _Rename(TorchFunctionMode):
    def __torch_function__(self, function, _types, args=(), kwargs=None):
        kwargs = kwargs or {}
        leaves = tree_leaves((args, kwargs))
        is_for_the_gpu = any(_is_cuda(leaf) or isinstance(leaf, OnGpu) for leaf in leaves)
        if not is_for_the_gpu or function in (torch.device, torch._C._nn._parse_to):
            return function(*args, **kwargs)
        if function in (torch.tensor, torch.as_tensor) and "device" in kwargs:
            # Made on the GPU directly, these would lose their values.
            args, kwargs = (function(*args, **kwargs | {"device": None}), META), {}
            function = torch.Tensor.to
        if function in (torch.Tensor.__getitem__, torch.Tensor.__setitem__):
            # And so would a list of indices.
            index = args[1] if isinstance(args[1], tuple) else (args[1],)
            index = tuple(torch.tensor(i).long() if isinstance(i, list) else i for i in index)
            args = (args[0], index, *args[2:])
        args, kwargs = tree_map(lambda value: META if _is_cuda(value) else value, (args, kwargs))
        with _Compute():
            return function(*args, **kwargs)


@contextmanager
def fake_gpu(capability=(8, 0)):
    """Gives the `Traffic` since the block began."""
    card = gpus.Gpu("0", NAME, capability)
    answers = {
        "get_device_capability": card.capability,
        "get_device_name": NAME,
        "get_device_properties": SimpleNamespace(major=capability[0], minor=capability[1]),
        "get_rng_state": torch.zeros(1, dtype=torch.uint8),
        "max_memory_reserved": 2**30,
        **dict.fromkeys(["set_rng_state", "set_device"]),
    }
    with pytest.MonkeyPatch.context() as patch, _Rename():
        patch.setattr(gpus, "_survey", lambda _: gpus.Survey((card,)))
        for name, answer in answers.items():
            patch.setattr(torch.cuda, name, lambda *_, answer=answer: answer)
        # The stand-in has no cuDNN, which an LSTM would ask to lay out its weights.
        patch.setattr(torch.nn.RNNBase, "flatten_parameters", lambda _: None)
        # So that a weight which two layers share stays shared when the model moves.
        patch.setattr(torch.__future__, "_swap_module_params_on_conversion", True)
        # Only CUDA can pin memory.
        patch.setattr(torch.Tensor, "pin_memory", lambda tensor: tensor)
        # So that the loss is scaled in fp16. Autocast stays off, and all is computed in fp32.
        patch.setattr(torch.cuda.amp.common, "amp_definitely_not_available", lambda: False)
        traffic.clear()
        yield traffic
