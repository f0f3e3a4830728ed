"""The reproduced papers: one module each, listed in `published`, and what lays them out."""
