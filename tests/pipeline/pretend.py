"""A pretended GPU, so that a machine without one still finds tensors that were left on the wrong device."""

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves

DEVICE = torch.device("mps")
INDEXING = (Tensor.__getitem__, Tensor.__setitem__)
MAY_MIX = (Tensor.expand_as, Tensor.view_as, Tensor.copy_, Tensor.__deepcopy__)


def is_there(tensor):
    return not tensor.is_mkldnn and getattr(tensor.untyped_storage(), "there", False)


class PretendedDevice(TorchFunctionMode):
    """Computes on the CPU, marks what would lie on the device, and refuses what a real device would refuse."""

    def __torch_function__(self, func, types, args=(), kwargs=None):
        kwargs = dict(kwargs or {})
        if func == Tensor.device.__get__ and is_there(args[0]):
            return DEVICE
        if func is torch._has_compatible_shallow_copy_type:
            return is_there(args[0]) == is_there(args[1])  # or a module would move its parameters without their marks
        if func in (Tensor.to, Tensor.cpu):
            return self._moved(*args, **kwargs) if func is Tensor.to else self._moved(args[0], "cpu")
        tensors = [leaf for leaf in tree_leaves((args, kwargs)) if isinstance(leaf, Tensor)]
        there = any(map(is_there, tensors))
        if asked := kwargs.get("device"):
            there, kwargs["device"] = torch.device(asked) == DEVICE, "cpu"
        elif there and func not in MAY_MIX:
            # An index may lie in main memory, and so may a single number.
            operands = [args[0], *args[2:]] if func in INDEXING else tensors
            strays = [one for one in operands if isinstance(one, Tensor) and one.ndim and not is_there(one)]
            assert not strays, f"{func.__name__} mixes devices"
            assert func not in (Tensor.numpy, Tensor.__array__), "NumPy cannot read the device's memory"
        assert not (there and kwargs.get("generator")), "a generator in main memory cannot fill the device's"
        result = func(*args, **kwargs)
        return _marked(result) if there else result

    def _moved(self, tensor, *args, **kwargs):
        there, dtype = is_there(tensor), kwargs.pop("dtype", tensor.dtype)
        for target in (*args, kwargs.pop("device", None)):
            if isinstance(target, Tensor):
                there, dtype = is_there(target), target.dtype
            elif isinstance(target, torch.dtype):
                dtype = target
            elif target:
                there = torch.device(target) == DEVICE
        moved = tensor.to(dtype, **kwargs | {"copy": kwargs.get("copy", False) or there != is_there(tensor)})
        return _marked(moved) if there else moved


def _marked(result):
    for leaf in result if isinstance(result, tuple | list) else [result]:
        if isinstance(leaf, Tensor):
            leaf.untyped_storage().there = True
    return result


class OnPretendedDevice:
    """An executor. Only the work runs under the pretence, so an answer that was left on the device is noticed."""

    device = DEVICE.type

    def map(self, work, items, receive):
        for item in items:
            with PretendedDevice():
                answer = work(item)
            receive(item, answer)
