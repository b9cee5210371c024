-- has_shift: the token check. A worker that was given up on finds no row, and writes nothing.
SELECT 1 FROM runs_shift WHERE id = :shift

-- lease_pages: a host's next due pages, each with an earlier page of the run that can answer for it.
-- The run's lock is held, so no other shift can be choosing at the same time.
UPDATE runs_page SET state = 'leased'
WHERE id IN (
    SELECT id FROM runs_page WHERE run_id = :run AND state = 'queued' AND host = :host AND due_at <= :now
    ORDER BY due_at, id LIMIT :limit)
RETURNING due_at, id, url, request, request_digest, incomplete, attempts, crashes, (
    SELECT twin.id FROM runs_page twin
    WHERE twin.run_id = runs_page.run_id AND twin.request_digest = runs_page.request_digest
      AND twin.body_digest IS NOT NULL LIMIT 1)

-- next_due: when a host's next page is due.
SELECT due_at FROM runs_page WHERE run_id = :run AND state = 'queued' AND host = :host ORDER BY due_at LIMIT 1

-- due_times: the same for every host.
SELECT host, min(due_at) FROM runs_page WHERE run_id = :run AND state = 'queued' GROUP BY host

-- count_leased: pages that will count towards max_pages.
SELECT count(*) FROM runs_page WHERE run_id = :run AND state = 'leased'
