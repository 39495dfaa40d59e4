"""The convolutions of torch.nn.functional, with the same arguments."""

import operator
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.autograd.forward_ad import unpack_dual
from torch.overrides import handle_torch_function

from ._operators import ops
from ._shapes import Settings

Numbers = int | Sequence[int]


def _whole(number: Any, name: str) -> Any:
    if isinstance(number, (int, torch.SymInt)):
        return number
    if not hasattr(number, "__index__"):
        raise TypeError(f"The argument '{name}' must be made of ints, but has a {type(number).__name__}.")
    return operator.index(number)


def _for_each_axis(numbers: Numbers, rank: int, name: str) -> list[int]:
    given = [_whole(number, name) for number in (numbers if isinstance(numbers, (tuple, list)) else [numbers])]
    if len(given) not in (1, rank):
        raise RuntimeError(f"The argument '{name}' is {given}, but must be one number or {rank}.")
    return given * (rank // len(given))


def settings_of(
    taps: Sequence[int],
    stride: Numbers,
    padding: Numbers | str,
    dilation: Numbers,
    groups: int,
    output_padding: Numbers,
    transposed: bool,
    specialize: bool,
) -> Settings:
    rank = len(taps)
    stride = _for_each_axis(stride, rank, "stride")
    dilation = _for_each_axis(dilation, rank, "dilation")
    if transposed or not isinstance(padding, str):
        left = right = _for_each_axis(padding, rank, "padding")  # type: ignore[arg-type]
    elif padding == "valid":
        left = right = [0] * rank
    elif padding == "same":
        if any(step != 1 for step in stride):
            raise RuntimeError(f"The stride is {stride}, but padding='same' needs a stride of 1.")
        totals = [(length - 1) * gap for length, gap in zip(taps, dilation)]
        left, right = [total // 2 for total in totals], [(total + 1) // 2 for total in totals]
    else:
        raise RuntimeError(f"The padding is '{padding}', but must be numbers, 'same' or 'valid'.")
    output_padding = _for_each_axis(output_padding, rank, "output_padding")
    return Settings(stride, dilation, left, right, output_padding, _whole(groups, "groups"), transposed, specialize)


def is_batched(input: Tensor, rank: int) -> bool:
    if input.dim() not in (rank + 1, rank + 2):
        raise RuntimeError(
            f"Expected {rank + 1}D (unbatched) or {rank + 2}D (batched) input, but its size is {list(input.shape)}."
        )
    return input.dim() == rank + 2


def refuse_tangent(tensor: Tensor, name: str) -> None:
    # An operator from torch.library would drop it without a word.
    if not torch.compiler.is_compiling() and unpack_dual(tensor).tangent is not None:
        raise NotImplementedError(f"The {name} has a tangent, but Pleat has no forward-mode derivatives.")


def convolve(rank: int, input: Tensor, weight: Tensor, bias: Tensor | None, *arguments: Any) -> Tensor:
    """The last arguments are those of settings_of()."""
    tensors = (input, weight) if bias is None else (input, weight, bias)
    for name, tensor in zip(("input", "weight", "bias"), tensors):
        if isinstance(tensor, torch.fx.Proxy):
            return handle_torch_function(convolve, tensors, rank, input, weight, bias, *arguments)  # type: ignore[no-any-return]
        if not isinstance(tensor, Tensor):
            raise TypeError(f"The argument '{name}' must be a Tensor, not {type(tensor).__name__}.")
        refuse_tangent(tensor, name)
    batched = is_batched(input, rank)
    if weight.dim() != rank + 2:
        raise RuntimeError(f"The weight has the size {list(weight.shape)}, but must have {rank + 2} dimensions.")
    settings = settings_of(weight.shape[2:], *arguments)
    output: Tensor = ops.convolution(input if batched else input.unsqueeze(0), weight, bias, *settings)
    return output if batched else output.squeeze(0)


def conv1d(
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Numbers = 1,
    padding: Numbers | str = 0,
    dilation: Numbers = 1,
    groups: int = 1,
) -> Tensor:
    """As torch.nn.functional.conv1d."""
    return convolve(1, input, weight, bias, stride, padding, dilation, groups, 0, False, False)


def conv2d(
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Numbers = 1,
    padding: Numbers | str = 0,
    dilation: Numbers = 1,
    groups: int = 1,
) -> Tensor:
    """As torch.nn.functional.conv2d."""
    return convolve(2, input, weight, bias, stride, padding, dilation, groups, 0, False, False)


def conv3d(
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Numbers = 1,
    padding: Numbers | str = 0,
    dilation: Numbers = 1,
    groups: int = 1,
) -> Tensor:
    """As torch.nn.functional.conv3d."""
    return convolve(3, input, weight, bias, stride, padding, dilation, groups, 0, False, False)


def conv_transpose1d(
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Numbers = 1,
    padding: Numbers = 0,
    output_padding: Numbers = 0,
    groups: int = 1,
    dilation: Numbers = 1,
) -> Tensor:
    """As torch.nn.functional.conv_transpose1d."""
    return convolve(1, input, weight, bias, stride, padding, dilation, groups, output_padding, True, False)


def conv_transpose2d(
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Numbers = 1,
    padding: Numbers = 0,
    output_padding: Numbers = 0,
    groups: int = 1,
    dilation: Numbers = 1,
) -> Tensor:
    """As torch.nn.functional.conv_transpose2d."""
    return convolve(2, input, weight, bias, stride, padding, dilation, groups, output_padding, True, False)


def conv_transpose3d(
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Numbers = 1,
    padding: Numbers = 0,
    output_padding: Numbers = 0,
    groups: int = 1,
    dilation: Numbers = 1,
) -> Tensor:
    """As torch.nn.functional.conv_transpose3d."""
    return convolve(3, input, weight, bias, stride, padding, dilation, groups, output_padding, True, False)
