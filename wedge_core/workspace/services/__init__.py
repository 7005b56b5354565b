"""The commands. Each checks the role of its user and holds its own logic."""
