"""Persistence: the workspace database, each dataset's files, backups and erasure."""
