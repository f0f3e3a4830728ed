"""From a comparison to a model in use: `ship` refits and packs it, and `evaluate` checks it."""
