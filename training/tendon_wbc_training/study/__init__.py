"""The whole study behind docs/results.md, and the paper's claims beside it."""
