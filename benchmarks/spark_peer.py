"""MLlib's FPGrowth, in a process of its own with Spark's own settings. It prints seconds and itemsets."""

import os
import sys
import time

import numpy as np
from pyspark.ml.fpm import FPGrowth
from pyspark.sql import SparkSession

os.environ |= {"PYSPARK_PYTHON": sys.executable, "SPARK_LOCAL_IP": "127.0.0.1"}
log = np.load(sys.argv[1])
baskets = [(np.unique(codes).tolist(),) for codes in np.split(log["events"], log["offsets"][1:-1])]
settings = {"spark.driver.memory": "6g", "spark.ui.enabled": "false"}
with SparkSession.builder.master("local[2]").config(map=settings).getOrCreate() as session:
    frame = session.createDataFrame(baskets, "items array<int>").cache()
    frame.count()
    start = time.perf_counter()
    itemsets = FPGrowth(minSupport=0.05, numPartitions=8).fit(frame).freqItemsets.count()
    print(time.perf_counter() - start, itemsets)
