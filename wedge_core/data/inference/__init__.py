"""Score the candidates for each column role, from names and cells together."""
