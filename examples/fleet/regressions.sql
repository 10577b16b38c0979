-- Releases in which a zone's median grew by over 5%. They are in the order in which they were first
-- recorded, as version numbers do not sort as text.
WITH by_version AS (
    SELECT zones.name, labels.value AS version, median(dur_ns) AS median_ns,
           min(zones.wall_time) AS first_seen
    FROM zones
    JOIN threads ON threads.trace = zones.trace AND threads.thread = zones.thread
    JOIN labels ON labels.trace = zones.trace
               AND coalesce(labels.process, threads.process) = threads.process
    WHERE labels.key = 'version' AND ended = 1
    GROUP BY zones.name, labels.value
), compared AS (
    SELECT name, version, median_ns, lag(version) OVER earlier AS previous,
           lag(median_ns) OVER earlier AS previous_ns
    FROM by_version
    WINDOW earlier AS (PARTITION BY name ORDER BY first_seen)
)
SELECT name, version, previous, median_ns, previous_ns, median_ns / previous_ns AS ratio
FROM compared
WHERE median_ns > 1.05 * previous_ns AND previous_ns > 0
ORDER BY ratio DESC
