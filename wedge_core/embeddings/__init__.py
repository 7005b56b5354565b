"""Account embeddings, and their two-dimensional layout for the map."""
