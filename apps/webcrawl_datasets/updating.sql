-- add(item bigint, identity bytea, kind text, previous bigint, first_seen float8, merged text, merged_digest bytea, incomplete boolean): revisions from items. `merged` stands in for an incomplete item's data.
INSERT INTO datasets_revision (dataset_id, key, born, kind, previous_id, position, digest, is_incomplete,
    first_seen_at, seen_at, run_id, page_id, url, data)
SELECT :dataset, batch.identity, :born, batch.kind, batch.previous, item.position,
    coalesce(batch.merged_digest, item.content_digest), batch.incomplete,
    coalesce(batch.first_seen, item.fetched_at),
    item.fetched_at, item.run_id, item.page_id, item.url,
    coalesce(batch.merged, (SELECT data FROM items_content WHERE spider_id = :spider AND digest = item.content_digest))
FROM :batch CROSS JOIN /*pg LATERAL (SELECT * FROM */ items_item /*pg WHERE id = batch.item OFFSET 0) */ item
WHERE item.id = batch.item

-- first_seen(id bigint): if `add` read this itself, SQLite would copy all of its rows to a scratch table first.
SELECT id, first_seen_at FROM datasets_revision WHERE id :in_batch

-- remove(id bigint): a revision without data for each of these.
INSERT INTO datasets_revision (dataset_id, key, born, died, kind, previous_id, position, digest, is_incomplete,
    first_seen_at, seen_at, run_id, url)
SELECT dataset_id, key, :born, :born, :kind, id, position, digest, false, first_seen_at, seen_at, :run, url
FROM datasets_revision WHERE id :in_batch

-- retire(id bigint): they stay visible until the generation is published.
UPDATE datasets_revision SET died = :born WHERE id :in_batch

-- see(id bigint): records that a run met unchanged.
UPDATE datasets_revision SET seen_at = :now WHERE id :in_batch

-- restate(revision bigint, digest bytea, incomplete boolean): the same record, written another way or now whole.
UPDATE datasets_revision SET digest = batch.digest, is_incomplete = batch.incomplete FROM :batch WHERE id = batch.revision
