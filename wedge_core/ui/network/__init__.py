"""Interactive networks: their history, their pyvis payload and their component."""
