-- in_order: a run's items or rejects after a position. With :unique, only the first of each key.
SELECT id, position, (SELECT data FROM items_content WHERE spider_id = :spider AND digest = item.content_digest),
    url, fetched_at, lost_fields, reason, page_id
FROM items_item item
WHERE run_id = :run AND rejected = :rejected AND position > :after
  AND (NOT :unique OR key IS NULL OR length(key) = 17 OR position = (
    SELECT same.position FROM items_item same WHERE same.run_id = item.run_id AND same.key = item.key
    ORDER BY same.position LIMIT 1))
ORDER BY position LIMIT :limit /*by index*/

-- at_positions(place bytea): some of a run's items.
SELECT id, position, (SELECT data FROM items_content WHERE spider_id = :spider AND digest = item.content_digest),
    url, fetched_at, lost_fields, reason, page_id
FROM items_item item WHERE run_id = :run AND rejected = false AND position :in_batch
