"""Read sources into a `Dataset`; merge, filter and export datasets; generate samples."""
