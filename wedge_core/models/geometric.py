"""Check that PyTorch Geometric works before an option that depends on it starts."""

import platform
import warnings
from functools import cache

import torch

from wedge_core.errors import WedgeError


@cache
def require_torch_geometric() -> None:
    """Raise `WedgeError` unless a message-passing layer can be imported and constructed."""
    try:
        # Its import calls torch.jit.script, whose deprecation warning users cannot act on.
        with warnings.catch_warnings(action="ignore", category=FutureWarning):
            from torch_geometric.nn import GCNConv

        GCNConv(1, 1)
    except (ImportError, AttributeError, TypeError) as error:
        raise WedgeError(
            "The paper's model and the GCN, GraphSAGE and GAT encoders need torch-geometric, "
            f"which does not work on Python {platform.python_version()} with torch "
            f"{torch.__version__}. Use the default model and encoder, or install Wedge on "
            "Python 3.14, as `make run` does."
        ) from error
