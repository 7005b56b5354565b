"""Functions that compute raw feature columns, one module for each kind of input."""
