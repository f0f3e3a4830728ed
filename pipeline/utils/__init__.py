"""Disk, terminal, progress and processes: what every part needs."""
