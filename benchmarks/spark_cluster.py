"""A real standalone cluster on loopback: a master and two workers, each a process of its own."""

import os
import re
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil


class Daemon:
    def __init__(self, folder, name, role, *arguments):
        import pyspark

        home = Path(pyspark.__file__).parent
        self._log = folder / f"{name}.log"
        settings = {
            "SPARK_HOME": str(home),
            "SPARK_LOCAL_IP": "127.0.0.1",  # A daemon's web page cannot be turned off, but this binds it too.
            "SPARK_LOCAL_DIRS": str(folder / name),
            "SPARK_DAEMON_MEMORY": "256m",
            "SPARK_DAEMON_JAVA_OPTS": "-XX:TieredStopAtLevel=1 -Dspark.master.rest.enabled=false",
        }
        address = ("--host", "127.0.0.1", "--port", "0", "--webui-port", "0")
        with self._log.open("w") as log:
            self._process = subprocess.Popen(
                ["bash", home / "bin/spark-class", f"org.apache.spark.deploy.{role}", *address, *arguments],
                env=os.environ | settings,
                stdout=log,
                stderr=log,
            )

    def wait_for(self, pattern):
        deadline = time.monotonic() + 120
        while not (found := re.search(pattern, self._log.read_text())):
            assert self._process.poll() is None and time.monotonic() < deadline, self._log.read_text()
            time.sleep(0.2)
        return found[0]

    def kill(self):
        """As a power cut would: with its executors, and with no goodbye."""
        if self._process.poll() is None:
            parent = psutil.Process(self._process.pid)
            for process in [parent, *parent.children(recursive=True)]:
                with suppress(psutil.NoSuchProcess):
                    process.kill()
            self._process.wait()


@contextmanager
def standalone_cluster(folder):
    """Gives the master's address and the workers."""
    daemons = [Daemon(folder, "master", "master.Master")]
    try:
        address = daemons[0].wait_for(r"spark://127\.0\.0\.1:\d+")
        for name in ("first", "second"):
            resources = ("--cores", "1", "--memory", "1g", "--work-dir", folder / name)
            daemons.append(Daemon(folder, name, "worker.Worker", *resources, address))
        for worker in daemons[1:]:
            worker.wait_for("Successfully registered")
        yield address, daemons[1:]
    finally:
        for daemon in reversed(daemons):
            daemon.kill()
