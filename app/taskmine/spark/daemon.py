"""Starts an executor's Python workers from the installed PySpark, for a master on this machine.

Spark puts zipped sources ahead of it. Python compiles those at every start, and lists them for every task.
"""

import re
import sys
from importlib import import_module

if __name__ == "__main__":
    sys.path[:] = [entry for entry in sys.path if not re.search(r"(pyspark|py4j.*)\.zip$|\.jar$", entry)]
    sys.path_importer_cache.clear()
    import_module("pyspark.daemon").manager()
