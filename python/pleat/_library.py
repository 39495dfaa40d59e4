"""The C API of runtime/c_api.h, through ctypes."""

import ctypes
import os
import struct
import weakref
from ctypes import POINTER, c_char_p, c_float, c_int, c_int32, c_int64, c_size_t, c_void_p
from enum import IntEnum
from pathlib import Path
from typing import Any

import torch

TYPES = {torch.float32: 0, torch.float16: 1, torch.bfloat16: 2}
FP8_TYPES = {torch.float8_e4m3fn: 4, torch.float8_e5m2: 5, torch.float8_e4m3fnuz: 6, torch.float8_e5m2fnuz: 7}
ACTIVATIONS = "none relu gelu silu relu6 leaky_relu hardswish sigmoid mish tanh_gelu clamp".split()
# The fields of the plan's options that some of them take.
PARAMETERS = {"leaky_relu": ("slope",), "clamp": ("lowest", "highest")}
PADDING_MODES = ["zeros", "reflect", "replicate", "circular"]
NO_LIMIT = c_size_t(-1).value
_OUT_OF_MEMORY = 3


class Direction(IntEnum):
    FORWARD = 0
    DATA_GRADIENT = 1
    WEIGHT_GRADIENT = 2
    BIAS_GRADIENT = 3


class Scale(IntEnum):
    NONE = 0
    TENSOR = 1
    CHANNEL = 2


class Per(IntEnum):
    NONE = 0
    BATCH = 1
    IMAGE = 2


def _fields(kind: Any, names: str) -> list[tuple[str, Any]]:
    return [(name, kind) for name in names.split()]


class Axis(ctypes.Structure):
    _fields_ = _fields(c_int64, "input filter stride dilation pad_left pad_right output_pad")


class _Sized(ctypes.Structure):
    _fields_ = _fields(c_size_t, "size")

    def __init__(self, **fields: object) -> None:
        super().__init__(ctypes.sizeof(self), **fields)


class Convolution(_Sized):
    _fields_ = [
        *_fields(c_int64, "batch in_channels out_channels groups"),
        *_fields(c_int32, "type math transposed rank"),
        *_fields(POINTER(Axis), "axes"),
        *_fields(POINTER(c_int64), "input_strides filter_strides output_strides"),
        *_fields(c_int32, "result_type padding_mode"),
        *_fields(POINTER(c_int64), "upsample"),
    ]


class PlanOptions(_Sized):
    _fields_ = [
        *_fields(c_int32, "direction activation"),
        *_fields(c_float, "alpha beta"),
        *_fields(c_int32, "bias prepared_filter specialize reserved"),
        *_fields(c_size_t, "workspace_limit"),
        *_fields(c_char_p, "kernel db"),
        *_fields(c_int32, "scale_and_shift reserved_too input_scale filter_scale result_scale"),
        *_fields(c_float, "slope lowest highest"),
        *_fields(c_int64, "joined_channels"),
        *_fields(POINTER(c_int64), "joined_strides"),
        *_fields(c_int32, "prologue_scale_and_shift prologue_activation"),
        *_fields(c_float, "prologue_slope"),
        *_fields(c_int32, "moments"),
        *_fields(c_int64, "moment_sets"),
        *_fields(c_int32, "fp32_gradient reserved_last norm_gradient norm_activation"),
        *_fields(c_float, "norm_slope"),
        *_fields(c_int32, "reserved_after_norm"),
    ]


# pleat_operands. Every call fills one, and packing bytes is quicker than making a Structure.
_OPERANDS = struct.Struct("N 7P N 13P")


def _load() -> ctypes.CDLL:
    path = os.environ.get("PLEAT_LIBRARY") or str(Path(__file__).with_name("libpleat.so"))
    try:
        library = ctypes.CDLL(path)
    except OSError as error:
        raise ImportError(f"{error}. Install Pleat with pip, or set PLEAT_LIBRARY to a built libpleat.so.") from None
    signatures: dict[str, list[Any]] = {
        "version": [c_char_p],
        "last_error": [c_char_p],
        "plan_create": [c_int, POINTER(Convolution), c_char_p, POINTER(PlanOptions), POINTER(c_void_p)],
        "plan_destroy": [None, c_void_p],
        "plan_kernel": [c_char_p, c_void_p],
        "plan_workspace_bytes": [c_size_t, c_void_p],
        "plan_specialize_failure": [c_char_p, c_void_p],
        "plan_run": [c_int, c_void_p, c_char_p, c_void_p],
    }
    for name, (result, *arguments) in signatures.items():
        if not hasattr(library, f"pleat_{name}"):
            raise ImportError(f"{path} has no pleat_{name}. It must be from this version of Pleat or a later one.")
        function = getattr(library, f"pleat_{name}")
        function.restype, function.argtypes = result, arguments
    return library


_library = _load()


def version() -> str:
    return str(_library.pleat_version().decode())


def _check(status: int) -> None:
    if status != 0:
        sentence = _library.pleat_last_error().decode(errors="replace")
        raise (torch.OutOfMemoryError if status == _OUT_OF_MEMORY else RuntimeError)(sentence)


class Plan:
    """Owns a pleat_plan."""

    def __init__(self, problem: Convolution, device: str, options: PlanOptions) -> None:
        self._handle = c_void_p()
        _check(_library.pleat_plan_create(problem, device.encode(), options, ctypes.byref(self._handle)))
        # At exit, other threads may still be running it.
        weakref.finalize(self, _library.pleat_plan_destroy, self._handle).atexit = False  # type: ignore[misc]
        self.kernel: str = _library.pleat_plan_kernel(self._handle).decode()
        self.workspace_bytes: int = _library.pleat_plan_workspace_bytes(self._handle)
        self.specialize_failure: str = _library.pleat_plan_specialize_failure(self._handle).decode(errors="replace")

    def run(self, stream: int, *operands: int) -> None:
        """The operands are the fields of pleat_operands after its size."""
        if status := _library.pleat_plan_run(self._handle, _OPERANDS.pack(_OPERANDS.size, *operands), stream):
            _check(status)
