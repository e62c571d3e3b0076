"""Runs the queries of docs/tables.md on Spark. Usage: spark.py <folder written by `kimi-asr tables`>"""

import os
import re
import sys
from pathlib import Path

from pyspark.sql import SparkSession

tables = Path(sys.argv[1])
manual = (Path(__file__).parent.parent / "docs" / "tables.md").read_text(encoding="utf-8")
# The first block makes DuckDB's views.
_, *queries = re.findall(r"```sql\n([^`]*)```", manual)

os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
spark = SparkSession.builder.master("local[2]").config("spark.ui.enabled", "false").getOrCreate()
spark.sparkContext.setLogLevel("ERROR")
for table in sorted(path for path in tables.iterdir() if path.is_dir()):
    frame = spark.read.parquet(str(table))
    frame.createOrReplaceTempView(table.name)
    print(f"{table.name}: {len(frame.collect())} rows")
for query in queries:
    print(f"\n{query}")
    spark.sql(query.strip().rstrip(";")).show(truncate=False)
