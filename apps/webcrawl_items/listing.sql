-- in_order: a run's items or rejects after a position. With :unique, only the first of each key.
SELECT item.id, item.position, content.data, item.url, item.fetched_at, item.lost_fields, item.reason, item.page_id
FROM (
    SELECT * FROM items_item item
    WHERE run_id = :run AND rejected = :rejected AND position > :after
      AND (NOT :unique OR key IS NULL OR position = (
        SELECT min(first.position) FROM items_item first WHERE first.run_id = item.run_id AND first.key = item.key))
    ORDER BY position LIMIT :limit
) item CROSS JOIN items_content content
WHERE content.spider_id = :spider AND content.digest = item.content_digest
ORDER BY item.position

-- at_positions(place bytea): some of a run's items.
SELECT item.id, item.position, content.data, item.url, item.fetched_at, item.lost_fields, item.reason, item.page_id
FROM :batch CROSS JOIN items_item item CROSS JOIN items_content content
WHERE item.run_id = :run AND item.rejected = false AND item.position = batch.place
  AND content.spider_id = :spider AND content.digest = item.content_digest
