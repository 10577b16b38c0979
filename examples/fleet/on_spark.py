"""spark-submit on_spark.py FOLDER QUERY.sql...: prints each query's rows as a line of JSON."""
import json
import re
import sys
from pathlib import Path

from pyspark.sql import SparkSession

folder, *queries = sys.argv[1:]
spark = SparkSession.builder.appName("weft").getOrCreate()
for query in queries:
    text = Path(query).read_text()
    for table in set(re.findall(r"\b(?:FROM|JOIN)\s+(\w+)", text, re.IGNORECASE)):
        is_own = re.search(rf"\b{table}\s+AS\s*\(", text, re.IGNORECASE)
        if not is_own and not spark.catalog.tableExists(table):
            spark.read.parquet(f"{folder}/{table}", mergeSchema=True).createTempView(table)
    print(json.dumps([row.asDict() for row in spark.sql(text).collect()], default=str))
