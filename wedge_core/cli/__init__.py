"""The `wedge` command. Heavy modules are imported inside functions, so that help is instant."""
