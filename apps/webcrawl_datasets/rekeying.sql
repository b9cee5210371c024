-- records: a dataset's records in the order in which they were written, after one.
SELECT born, id, key, digest, url, data FROM datasets_revision
WHERE dataset_id = :dataset AND (born, id) > (:born, :id) AND died IS NULL ORDER BY born, id LIMIT :limit /*by index*/

-- rekey(revision bigint, identity bytea): gives a record its new key, and its history with it.
WITH RECURSIVE line(id, identity) AS (
    SELECT revision, identity FROM :batch
    UNION ALL
    SELECT (SELECT previous_id FROM datasets_revision WHERE id = line.id), identity FROM line WHERE id IS NOT NULL)
UPDATE datasets_revision SET key = line.identity FROM line WHERE datasets_revision.id = line.id
