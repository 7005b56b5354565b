"""Attention pooling and the group losses, shared by the default model and the paper's.

Equation numbers are those of Zhou, Ding, Liu and Tong, CIKM 2023. In every batch, the first
`suspicious_count` groups are suspicious and the rest are background groups.
"""

import torch
import torch.nn.functional as F
from torch import Tensor


def pool_groups(scores: Tensor, logits: Tensor, embeddings: Tensor) -> tuple[Tensor, Tensor]:
    """Return each group's attention-weighted score and embedding (eq. 6 to 8).

    `scores` and `logits` are networks x groups x members; `embeddings` has one more axis.
    """
    attention = logits.softmax(-1)
    return (attention * scores).sum(-1), (attention[..., None] * embeddings).sum(-2)


def compute_deviation_loss(deviations: Tensor, suspicious_count: int, margin: float) -> Tensor:
    """Eq. 9, for `deviations` of shape networks x groups."""
    shortfalls = (margin - deviations[:, :suspicious_count]).relu()
    return torch.cat([shortfalls, deviations[:, suspicious_count:].abs()], dim=1).mean()


def compute_contrastive_loss(
    embeddings: Tensor, suspicious_count: int, temperature: float
) -> Tensor:
    """Eq. 10 and 11, with the positive pair in the denominator, as a mean over ordered pairs.

    `embeddings` is networks x groups x width.
    """
    unit_vectors = F.normalize(embeddings, dim=-1)
    similarities = unit_vectors[:, :suspicious_count] @ unit_vectors.transpose(1, 2) / temperature
    positive_terms = similarities[..., :suspicious_count]
    negative_terms = similarities[..., suspicious_count:].logsumexp(-1, keepdim=True)
    off_diagonal = 1 - torch.eye(suspicious_count, device=embeddings.device)
    losses = F.softplus(negative_terms - positive_terms) * off_diagonal
    pair_count = max(1, suspicious_count * (suspicious_count - 1))
    return losses.sum() / (len(embeddings) * pair_count)
