-- stored(digest bytea): which of these bodies the spider already has.
SELECT digest FROM runs_body WHERE spider_id = :spider AND digest :in_batch

-- store(digest bytea, data bytea): another run of the spider may have stored one meanwhile.
INSERT INTO runs_body (spider_id, digest, dictionary_id, data)
SELECT :spider, digest, :dictionary, data FROM :batch WHERE true
ON CONFLICT DO NOTHING
