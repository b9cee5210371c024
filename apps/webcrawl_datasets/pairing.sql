-- items: a run's items by key, after one.
SELECT key, position, id, content_digest, lost_fields FROM items_item
WHERE run_id = :run AND key IS NOT NULL AND (key, position) > (:key, :position) ORDER BY key, position LIMIT :limit /*by index*/

-- standing: a generation's records by key, after one.
SELECT key, id, digest, is_incomplete FROM datasets_revision
WHERE dataset_id = :dataset AND (key, id) > (:key, :id) AND born <= :generation AND (died IS NULL OR died > :generation)
ORDER BY key, id LIMIT :limit /*by index*/

-- item_data(id bigint): the records of some items.
SELECT id, (SELECT data FROM items_content WHERE spider_id = :spider AND digest = item.content_digest)
FROM items_item item WHERE id :in_batch

-- revision_data(id bigint): the records of some revisions.
SELECT id, data FROM datasets_revision WHERE id :in_batch
