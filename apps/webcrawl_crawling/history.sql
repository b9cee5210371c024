-- earlier_pages(digest bytea): the pages of an earlier run that made these requests and kept a body, which may be gone.
-- A small body that will have to be parsed comes along. To read each by itself would cost a commit a page.
SELECT request_digest, url, response, body_digest, body.memo, body.dictionary_id,
    CASE WHEN body.memo IS NULL AND length(body.data) <= :largest THEN body.data END
FROM runs_page page
LEFT JOIN runs_body body ON body.id = (SELECT id FROM runs_body WHERE spider_id = :spider AND digest = page.body_digest)
WHERE run_id = :run AND request_digest :in_batch AND body_digest IS NOT NULL AND cause = ''

-- known_keys(identity bytea): which of these the dataset has whole. The + keeps SQLite off the index by birth.
SELECT key FROM datasets_revision
WHERE dataset_id = :dataset AND key :in_batch AND NOT is_incomplete
  AND +born <= :generation AND (died IS NULL OR died > :generation)
