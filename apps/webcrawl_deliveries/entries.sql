-- records: a generation's records in source order, after one: those born after :since, and with :seen, those that its run met.
-- A later run moves seen_at on. Then the run's items tell, for as long as they are kept.
SELECT id, position, key, data, url FROM datasets_revision revision
WHERE dataset_id = :dataset AND (position, id) > (:position, :id)
  AND born <= :generation AND (died IS NULL OR died > :generation)
  AND (born > :since OR (:seen AND (seen_at = :at OR (seen_at > :at AND (
    NOT EXISTS (SELECT 1 FROM runs_run WHERE id = :run)
    OR EXISTS (SELECT 1 FROM items_item WHERE run_id = :run AND key = substr(revision.key, 1, 17)))))))
ORDER BY position, id LIMIT :limit /*by index*/

-- twins: a run's whole items that the dataset left out, because an earlier one has the same key.
SELECT position, key, (SELECT data FROM items_content WHERE spider_id = :spider AND digest = item.content_digest), url
FROM items_item item
WHERE run_id = :run AND rejected = false AND position > :position AND length(key) = 16 AND lost_fields IS NULL
  AND position > (SELECT same.position FROM items_item same WHERE same.run_id = item.run_id AND same.key = item.key
    ORDER BY same.position LIMIT 1)
  AND EXISTS (SELECT 1 FROM runs_run WHERE id = :run)
ORDER BY position LIMIT :limit /*by index*/
