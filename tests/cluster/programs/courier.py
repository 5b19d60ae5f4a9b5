"""Only a second thread calls MPI. It pauses between two exchanges, until there is
a file "resume"."""

import os
import threading
import time

from mpi4py import MPI


def exchange():
    MPI.COMM_WORLD.allreduce(1)
    print("PAUSED 1", flush=True)
    while not os.path.exists("resume"):
        time.sleep(0.05)
    MPI.COMM_WORLD.allreduce(1)


courier = threading.Thread(target=exchange)
courier.start()
courier.join()
