-- The functions in which the whole fleet spends most CPU time.
WITH by_stack AS (
    SELECT trace, shown_stack AS stack, sum(weight_ns) AS cpu_ns
    FROM samples GROUP BY trace, shown_stack
)
SELECT function, module, sum(cpu_ns) / 1e9 AS cpu_s, count(DISTINCT trace) AS traces
FROM by_stack JOIN stacks USING (trace, stack)
WHERE depth = 0
GROUP BY function, module
ORDER BY cpu_s DESC
LIMIT 20
