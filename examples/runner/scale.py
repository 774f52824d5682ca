"""All the messages that each rank of a run sends, as Open MPI's own monitoring counts them."""

import re
import tempfile
from collections import Counter
from pathlib import Path

from .applications import node_grid
from .bench import Bench, NotRunError
from .results import Row

STEPS = 500
SIDE_PER_RANK = 64

# MPI sees nothing of what goes through shared memory.
THROUGH_MPI = {"XMP_REFLECT_METHOD": "pack", "XMP_COLLECTIVES": "mpi", "XMP_DIVIDE": "always"}
# The program's own messages, and those inside MPI's collective calls.
SENT = re.compile(r"^[EI]\t\d+\t(\d+)\t\d+ bytes\t(\d+) msgs sent", re.M)


def sent_by_peer(profile: Path) -> Counter[int]:
    sent: Counter[int] = Counter()
    for peer, count in SENT.findall(profile.read_text()):
        sent[int(peer)] += int(count)
    return +sent


def messages_a_step(bench: Bench, case: str, program: str, ranks: int, target: float) -> Row:
    """Of the rank that sends most, against one message for each side that has a neighbour."""
    bench.make([program])
    rows, columns = node_grid(ranks)
    with tempfile.TemporaryDirectory() as scratch:
        monitoring = {
            "OMPI_MCA_pml_monitoring_enable": "2",
            "OMPI_MCA_pml_monitoring_enable_output": "3",
            "OMPI_MCA_pml_monitoring_filename": f"{scratch}/rank",
        }
        bench.launcher.run(
            bench.build / "examples/benchmarks" / program,
            [str(SIDE_PER_RANK * columns), str(SIDE_PER_RANK * rows), str(STEPS)],
            ranks=ranks,
            settings=THROUGH_MPI | monitoring,
        )
        by_rank = [sent_by_peer(profile) for profile in Path(scratch).glob("rank.*.prof")]
    if len(by_rank) != ranks:
        raise NotRunError("it needs Open MPI's monitoring, with all ranks on this host")
    most = max(sent.total() for sent in by_rank)
    sides = min(rows - 1, 2) + min(columns - 1, 2)
    figures = {"Most peers of a rank": str(max(map(len, by_rank)))}
    case = f"{case}, {ranks} ranks"
    return Row(case, most / STEPS, "one a side", sides, target, "messages", figures=figures)
