"""What an analyst would write with pandas and mlxtend. It reads and mines, and ranks nothing."""

import sys

import pandas as pd
from mlxtend.frequent_patterns import fpgrowth
from mlxtend.preprocessing import TransactionEncoder

rows = pd.concat(map(pd.read_csv, sys.argv[1:]), ignore_index=True)
rows["timestamp"] = pd.to_datetime(rows["timestamp"])
rows = rows.sort_values(["developer_id", "timestamp"], kind="stable")
pause = rows.groupby("developer_id")["timestamp"].diff()
rows["session"] = (pause.isna() | (pause > pd.Timedelta("30min"))).cumsum()
rows = rows[~rows["message"].str.startswith("View.OnChange")]
baskets = rows.groupby("session")["message"].unique().tolist()
encoder = TransactionEncoder()
table = pd.DataFrame(encoder.fit_transform(baskets), columns=encoder.columns_)
print(len(baskets), len(fpgrowth(table, min_support=0.1, max_len=10)))
