"""The catalogue and its prices. Used from one thread."""
