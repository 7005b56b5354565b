"""The parts of the Map and Embeddings pages: drawing accounts, selecting them, saving a group."""
