"""Does the runs: the shift, the frontier, finishing a run, and the tick. It has no models."""
