-- any_due: whether a server's run is queued or running.
SELECT 1 FROM runs_run WHERE state IN ('queued', 'running') AND NOT foreground LIMIT 1
