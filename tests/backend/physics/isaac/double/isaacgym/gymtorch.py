import weakref

import torch

from .gymapi import Tensor


def wrap_tensor(descriptor):
    return torch.from_numpy(descriptor.array)


def unwrap_tensor(tensor):
    """The descriptor does not keep the tensor alive."""
    if not tensor.numpy().flags.c_contiguous:
        raise ValueError("the tensor must be contiguous")
    return Tensor(weakref.ref(tensor.numpy()))
