"""Rank 1 logs an exception and finishes. Rank 0 waits inside MPI for a task, which
runs in a subprocess until there is a file "resume"."""

import subprocess
import threading
import traceback

from mpi4py import MPI

WORLD = MPI.COMM_WORLD


def task():
    subprocess.run(["sh", "-c", "until [ -e resume ]; do :; done"], check=True)
    WORLD.send("done", dest=0)


if WORLD.rank == 0:
    threading.Thread(target=task).start()
    WORLD.recv(source=0)
else:
    try:
        subprocess.run(["false"], check=True)
    except subprocess.CalledProcessError:
        traceback.print_exc()
