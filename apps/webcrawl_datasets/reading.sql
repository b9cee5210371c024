-- records: a generation's records in source order, after one.
-- Even from the start it needs that bound, or SQLite reads by birth and sorts the whole dataset.
SELECT id, position, key, data, url, first_seen_at, seen_at, is_incomplete FROM datasets_revision
WHERE dataset_id = :dataset AND (position, id) > (:position, :id)
  AND born <= :generation AND (died IS NULL OR died > :generation)
ORDER BY position, id LIMIT :limit /*by index*/

-- changes: the feed up to a generation, after one entry. Of one kind, or of all.
SELECT born, id, kind, key, (SELECT data FROM datasets_revision WHERE id = revision.previous_id), data, url, run_id
FROM datasets_revision revision
WHERE dataset_id = :dataset AND (born, id) > (:born, :id) AND born <= :generation AND kind <> 'merged'
  AND :kind IN ('', kind)
ORDER BY born, id LIMIT :limit /*by index*/
