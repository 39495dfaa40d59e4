import pleat
import pytest
import torch
from support import Run, Written, bottleneck, compiled, trained
from torch import nn


@pytest.mark.parametrize("switch", [lambda model: model, pleat.fuse, compiled])
@torch.no_grad()
def test_it_names_each_convolution_and_its_epilogue(switch):
    report = pleat.explain(switch(trained(bottleneck())), torch.randn(1, 8, 4, 4))
    assert {each.name: each.epilogue for each in report.fused} == {
        "conv1": ("batch norm", "relu"),
        "conv2": ("batch norm", "relu"),
        "conv3": ("batch norm", "residual", "relu"),
        "downsample.0": ("batch norm",),
    }
    assert not report.left and not report.graph_breaks
    assert "conv3: convolution + batch norm + residual + relu." in str(report)


def shared(m, x):
    y = m.a(x)
    return m.norm(y) * y


@pytest.mark.parametrize(
    "function, training, words",
    [
        (shared, False, "several uses"),
        (lambda m, x: m.norm(m.a(x)), True, "statistics from the batch"),
        (lambda m, x: m.norm(m.a(x) + x), False, "after a residual"),
        (lambda m, x: m.norm(m.a(x).tanh()), False, "not the result of a convolution"),
    ],
)
def test_it_says_why_a_norm_is_left(function, training, words):
    ((name, kind, reason),) = pleat.explain(Written(function).train(training), torch.randn(2, 4, 3, 3)).left
    assert (name, kind) == ("norm", "batch norm") and words in reason


def test_it_names_the_statistics_that_a_convolution_gives():
    (fused,) = pleat.explain(Written(lambda m, x: m.norm(m.a(x))).train(), torch.randn(2, 4, 3, 3)).fused
    assert fused.epilogue == ("statistics",)


def test_it_says_why_a_convolution_is_left():
    ((name, kind, reason),) = pleat.explain(
        nn.Sequential(nn.Conv1d(1, 1, 1)).double(), torch.ones(1, 1, 2).double()
    ).left
    assert (name, kind) == ("0", "convolution") and "float64" in reason


@torch.no_grad()
def test_it_sees_past_a_graph_break_and_leaves_nothing_behind():
    def broken(m, x):
        y = torch.compiler.disable(m.b)(m.a(x))
        return m.norm(m.a(y))

    model, x = Written(broken).eval(), torch.randn(1, 4, 3, 3)
    report = pleat.explain(model, x)
    assert [each.epilogue for each in report.fused] == [(), ("batch norm",)]
    assert [(each.kind, "outside any graph" in each.reason) for each in report.left] == [("convolution", True)]
    assert len(report.graph_breaks) == 1 and "test_explain.py" in report.graph_breaks[0]
    with torch._dynamo.config.patch(recompile_limit=1), Run() as run:
        compiled(model)(x)
    assert run.epilogues == ["", "scale"]


def test_it_refuses_what_cannot_be_called():
    with pytest.raises(TypeError, match="Module or a function"):
        pleat.explain("resnet50")
