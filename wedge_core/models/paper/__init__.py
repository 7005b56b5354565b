"""The model of Zhou et al. (CIKM 2023), on PyTorch Geometric encoders."""
