"""Objects and buffers between two ranks. It writes what expect.h does."""

import pickle
import sys
from array import array
from pathlib import Path

from mpi4py import MPI

assert sys.argv[1] in MPI.Get_library_version()
world = MPI.COMM_WORLD
rank, other = world.rank, 1 - world.rank
thing = {"from": rank, "text": "x" * 100 * rank}
request = world.isend(thing, dest=other, tag=5)
assert world.recv()["from"] == other
request.wait()
numbers = array("i", [rank + 1] * 6)
world.Allreduce(MPI.IN_PLACE, numbers)
assert numbers[0] == 3
size = len(pickle.dumps(thing, pickle.HIGHEST_PROTOCOL))
Path(f"expected-{rank}").write_text(
    f"message {rank} {other} 5 {size}\ncollective {rank} MPI_Allreduce -1 24 24\n"
)
