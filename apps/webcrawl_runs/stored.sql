-- answers(digest bytea): for each request, a page of the run that kept a body, or else one that says why it has none.
-- A large body is left for `read`, so that a batch of them cannot fill the memory.
SELECT page.request_digest, page.url, page.response, page.status, page.fetched_at, page.state, page.cause, page.reason,
    page.body_digest, body.dictionary_id, body.memo, CASE WHEN length(body.data) <= :largest THEN body.data END
FROM (
    SELECT coalesce(
        (SELECT id FROM runs_page
         WHERE run_id = :run AND request_digest = batch.digest AND body_digest IS NOT NULL LIMIT 1),
        (SELECT id FROM runs_page WHERE run_id = :run AND request_digest = batch.digest AND cause <> '' LIMIT 1)
    ) AS id FROM :batch LIMIT :count
) found
JOIN runs_page page ON page.id = found.id
LEFT JOIN runs_body body ON body.id = (SELECT id FROM runs_body WHERE spider_id = :spider AND digest = page.body_digest)

-- coverage: of the run's first pages that kept a body, how many there are and how many of the bodies are still there.
SELECT count(*), count((SELECT id FROM runs_body WHERE spider_id = :spider AND digest = page.body_digest))
FROM (
    SELECT body_digest FROM runs_page WHERE state = 'done' AND run_id = :run AND body_digest IS NOT NULL
    ORDER BY id LIMIT :limit
) page
