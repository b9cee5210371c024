-- has_shift: the token check. A worker that was given up on finds no row, and writes nothing.
SELECT 1 FROM runs_shift WHERE id = :shift

-- next_pages: the head of a host's queue, each page with an earlier one of the run that can answer for it.
-- The run's lock is held, so no other shift can be choosing at the same time.
SELECT due_at, id, url, request, request_digest, incomplete, attempts, crashes, (
    SELECT twin.id FROM runs_page twin
    WHERE twin.run_id = page.run_id AND twin.request_digest = page.request_digest AND twin.body_digest IS NOT NULL
    LIMIT 1)
FROM runs_page page WHERE run_id = :run AND state = 'queued' AND host = :host
ORDER BY page.due_at, page.id LIMIT :limit /*by index*/

-- lease_pages(id bigint): they go back to the queue when the shift ends, however it ends.
UPDATE runs_page SET state = 'leased', leased_by = :shift WHERE id :in_batch

-- due_times: when each host's first page is due.
SELECT host, min(due_at) FROM runs_page WHERE run_id = :run AND state = 'queued' GROUP BY host

-- count_leased: the pages that the run's shifts have under way.
SELECT count(*) FROM runs_page WHERE run_id = :run AND state = 'leased'
