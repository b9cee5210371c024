-- add_totals(name text, label text, value float8): callers sort the rows, so that two runs of a spider cannot deadlock.
INSERT INTO monitoring_total (spider_id, spider, name, label, value, touched_at)
SELECT :spider_id, :spider, name, label, value, :now FROM :batch WHERE true
ON CONFLICT (name, spider_id, spider, label) DO UPDATE
SET value = monitoring_total.value + excluded.value, touched_at = excluded.touched_at
