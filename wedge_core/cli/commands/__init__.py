"""The subcommands. A command's docstring is its help text."""
