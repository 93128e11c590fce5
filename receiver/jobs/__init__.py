"""Background jobs, one file each. Every receiver runs them all; row locks see that work is done once."""
