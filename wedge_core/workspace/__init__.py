"""Stored datasets as a team uses them: permissions, commands, snapshots and background jobs."""
