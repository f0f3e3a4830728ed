"""From a command line to checked settings, one set per job."""
