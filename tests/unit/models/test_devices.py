import pytest
import torch

from wedge_core import WedgeError
from wedge_core.models.devices import choose_device


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("tpu", "Unknown device 'tpu'"),
        ("cuda:first", "Unknown device 'cuda:first'"),
        ("cuda:1", "device='cuda:1' is unavailable: 1 CUDA device found"),
    ],
)
def test_unusable_device_is_named(name, message, monkeypatch):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    with pytest.raises(WedgeError, match=message):
        choose_device(name)
