"""torch.compile(model, backend="pleat"): Inductor, with one more pass over each graph of ATen operators."""

import functools
import hashlib
import warnings
from collections.abc import Callable, Container, Sequence
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, fx
from torch._functorch._aot_autograd.utils import make_boxed_func
from torch._inductor import config
from torch._inductor.compile_fx import compile_fx, compile_fx_inner
from torch._inductor.custom_graph_pass import CustomGraphPass
from torch._inductor.virtualized import V
from torch.autograd import forward_ad

from .._convert import LeftAloneWarning
from .._report import Report
from .concatenations import find_joins, fuse_concatenations
from .convolutions import take_convolutions
from .epilogues import fuse_epilogues
from .gradient_sums import fuse_gradient_sums
from .layouts import choose_layouts
from .linears import take_linears
from .norm_gradients import fuse_norm_gradients
from .norms import BACKWARD_OPTIONS, decompositions, mask_by_norms, store_running_sums
from .padding import fuse_padding_modes, fuse_zero_padding
from .pairs import merge_pairs
from .pools import pool_before_widening, simplify_pool_gradients, unroll_small_means
from .prologues import fuse_prologues
from .report import name_of, report_of
from .residuals import overwrite_residuals
from .small_work import has_only_small_results, join_copies, join_updates, leave_small_products
from .statistics import find_statistics, fuse_statistics
from .upsampling import fuse_upsampling
from .widening import fold_widening_norms


@functools.cache
def _digest_of_sources() -> str:
    sources = sorted(Path(__file__).parents[1].rglob("*.py"))
    return hashlib.sha256(b"".join(each.read_bytes() for each in sources)).hexdigest()


class Rewrite(CustomGraphPass):
    """Inductor runs it before it parts the forward and backward passes. A pass of the user's own comes first."""

    def __init__(self, earlier: Any, specialize: bool, listener: Callable[[Report], None]) -> None:
        self.earlier, self.specialize, self.listener = earlier, specialize, listener
        # PyTorch's own key lacks this, so it would give a graph in float16 to a caller who wants bfloat16.
        self.autocast = [(torch.is_autocast_enabled(each), torch.get_autocast_dtype(each)) for each in ("cpu", "cuda")]

    def __call__(self, graph: fx.Graph) -> None:
        if self.earlier is not None:
            self.earlier(graph)
        with V.fake_mode, torch.no_grad(), torch._C._DisableAutocast():
            left = take_convolutions(graph, self.specialize)
            small = [name_of(each) for each in leave_small_products(graph)]
            take_linears(graph, self.specialize)
            fuse_zero_padding(graph)
            fuse_upsampling(graph)
            fold_widening_norms(graph)
            outcomes = fuse_epilogues(graph)
            fuse_padding_modes(graph)
            mapped = fuse_prologues(graph, find_joins(graph))
            outcomes = merge_pairs(outcomes)
            pool_before_widening(graph)
            measured = find_statistics(graph)
            self.listener(report_of(graph, outcomes, mapped, measured, left, small))
            fuse_gradient_sums(graph)
            mask_by_norms(graph)
            choose_layouts(graph)
            simplify_pool_gradients(graph)
            unroll_small_means(graph)
            store_running_sums(graph)
            fuse_statistics(measured)
            fuse_norm_gradients(graph)
            fuse_concatenations(graph)
            overwrite_residuals(graph)
            join_updates(graph)
            join_copies(graph)

    def uuid(self) -> Any:
        """Part of the compile cache's key. None turns the cache off."""
        ours = _digest_of_sources(), self.specialize, str(self.autocast)
        if self.earlier is None:
            return ours
        theirs = self.earlier.uuid() if isinstance(self.earlier, CustomGraphPass) else None
        return theirs and (ours, theirs)


def _warn_of_convolutions_left(report: Report) -> None:
    if reasons := {each.name: each.reason for each in report.left if each.kind == "convolution"}:
        warnings.warn(LeftAloneWarning(reasons))


def _has_tangents(arguments: Sequence[Any]) -> bool:
    return any(isinstance(each, Tensor) and forward_ad.unpack_dual(each).tangent is not None for each in arguments)


def _compile_pass(*arguments: Any, own: Container[str], **keywords: Any) -> Any:
    """`own` are the options that the user has set."""
    patches = {key: each for key, each in BACKWARD_OPTIONS.items() if key not in own}
    with config.patch(patches if keywords.get("is_backward") else {}):
        return compile_fx_inner(*arguments, **keywords)


def _defaults_for(module: fx.GraphModule) -> dict[str, Any]:
    """Inductor's options, where they are not its own defaults."""
    # It would put a shortcut off until its result is added, and keep its larger input until then.
    options = {"reorder_for_locality": False}
    return options | {"shape_padding": False} if has_only_small_results(module) else options


class _Backend:
    """Takes torch.compile's `mode` and `options`. The option "specialize" is Pleat's, and the others are Inductor's."""

    __name__ = "pleat"

    def __call__(
        self, module: fx.GraphModule, inputs: Sequence[Any], mode: str | None = None, options: Any = None
    ) -> Callable[..., Any]:
        options = dict(options or {})
        specialize = options.pop("specialize", False)
        if not isinstance(specialize, bool):
            raise TypeError(f"The option 'specialize' must be a bool, not {type(specialize).__name__}.")
        patches = torch._TorchCompileInductorWrapper(mode, options, None).config
        earlier = patches.get("joint_custom_post_pass", config.joint_custom_post_pass)
        patches["joint_custom_post_pass"] = Rewrite(earlier, specialize, _warn_of_convolutions_left)
        patches = _defaults_for(module) | patches | {"use_joint_graph_passes": True}
        compile_pass = functools.partial(_compile_pass, own=patches)
        compiled: Any = compile_fx(module, inputs, compile_pass, patches, decompositions())

        def run(*arguments: Any) -> Any:
            # Inductor's kernels would drop the tangents of dual tensors without a word.
            return (module if forward_ad._current_level >= 0 and _has_tangents(arguments) else compiled)(*arguments)

        return run

    def reset(self) -> None:
        """For torch.compiler.reset()."""
        torch._TorchCompileInductorWrapper("reduce-overhead", None, None).reset()


compile_graph = _Backend()


def _no_kernels(module: fx.GraphModule, *_: Any, **__: Any) -> Any:
    return make_boxed_func(module.forward)


def rehearse(module: fx.GraphModule, inputs: Sequence[Any]) -> list[Report]:
    """Rewrites a graph as compile_graph would, but makes no kernels. A graph within it has a report of its own."""
    reports: list[Report] = []
    rewrite = Rewrite(config.joint_custom_post_pass, False, reports.append)
    patches = _defaults_for(module) | {"joint_custom_post_pass": rewrite, "use_joint_graph_passes": True}
    with torch._functorch.config.patch(enable_autograd_cache=False, enable_remote_autograd_cache=False):
        compile_fx(module, inputs, _no_kernels, patches, decompositions())
    return reports
