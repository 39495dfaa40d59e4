import pytest
import torch

NEEDS_GPU = pytest.mark.skipif(not torch.cuda.is_available(), reason="There is no GPU.")


@pytest.fixture(params=["cpu", pytest.param("cuda", marks=NEEDS_GPU)])
def device(request):
    return request.param


@pytest.fixture(autouse=True)
def seeded_and_without_tf32():
    torch.manual_seed(0)
    torch.backends.cudnn.allow_tf32 = False
