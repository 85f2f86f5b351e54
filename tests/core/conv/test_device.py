import pytest
import torch

from hsiclust.core.conv.training import choose_device
from hsiclust.errors import HsiclustError


@pytest.fixture
def card(monkeypatch):
    """A card that torch lists, and on which it can allocate memory."""
    ones = torch.ones
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch, "ones", lambda *shape, device: ones(*shape))


@pytest.fixture
def no_kernels(monkeypatch):
    def fail(*arguments):
        raise RuntimeError("CUDA error: no kernel image is available for execution on the device\nMore advice")

    monkeypatch.setattr(torch.nn.functional, "conv2d", fail)


def test_a_card_that_works_is_chosen(card):
    assert choose_device(None).type == "cuda"


def test_a_card_without_kernels_gives_way_to_the_cpu(card, no_kernels, caplog):
    assert choose_device(None).type == "cpu"
    assert "no kernel image" in caplog.text


def test_a_card_without_kernels_is_refused_by_name(card, no_kernels):
    with pytest.raises(HsiclustError, match=r"no kernel image.*device='cpu'"):
        choose_device("cuda")
