"""The Hydra driver: many jobs, on one cache, that survive faults."""
