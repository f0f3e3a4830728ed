"""From text to tokens, counts and weighted features."""
