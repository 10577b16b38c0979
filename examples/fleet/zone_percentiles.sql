-- Each zone's 99th percentile, by the label `version`. It is exact, and needs no function that
-- the engines spell differently.
WITH ranked AS (
    SELECT zones.name, labels.value AS version, dur_ns,
           cume_dist() OVER (PARTITION BY zones.name, labels.value ORDER BY dur_ns) AS share
    FROM zones
    JOIN threads ON threads.trace = zones.trace AND threads.thread = zones.thread
    JOIN labels ON labels.trace = zones.trace
               AND coalesce(labels.process, threads.process) = threads.process
    WHERE labels.key = 'version' AND ended = 1
)
SELECT name, version, count(*) AS zones, min(CASE WHEN share >= 0.99 THEN dur_ns END) AS p99_ns
FROM ranked
GROUP BY name, version
ORDER BY name, version
