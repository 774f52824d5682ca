#!/usr/bin/python3
"""Lib.call. Each of four ranks runs this file."""

import shutil
import tempfile
import unittest
from pathlib import Path

import numpy as np
import xmp
from libraries import FUNCTIONS, ROOT, XMPCC, build
from mpi4py import MPI

WORLD = MPI.COMM_WORLD


class Call(unittest.TestCase):
    @classmethod
    def setUpClass(cls) -> None:
        folder = None
        if WORLD.rank == 0:
            folder = Path(tempfile.mkdtemp(prefix="Zoë's files "))
            cls.addClassCleanup(shutil.rmtree, folder)
            build(FUNCTIONS, folder / "functions.so")
        cls.folder = WORLD.bcast(folder)
        cls.lib = xmp.Lib(cls.folder / "functions.so")

    def copy_of_library(self, name: str) -> xmp.Lib:
        if WORLD.rank == 0:
            shutil.copy(self.lib.path, self.folder / name)
        WORLD.barrier()
        return xmp.Lib(self.folder / name)

    def check_on(self, comm: MPI.Intracomm, lib: xmp.Lib) -> None:
        (place,) = lib.call(comm, "place", [0, 0]).arguments
        self.assertEqual(place.tolist(), [comm.rank, comm.size])
        values = np.arange(12) ** 2
        expected = np.roll(values, 1) + np.roll(values, -1)
        lib.call(comm, "add_neighbours", values)
        np.testing.assert_array_equal(values, expected)
        (received,) = lib.call(comm, "pass_right", 10 * comm.rank).arguments
        self.assertEqual(received, 10 * ((comm.rank - 1) % comm.size))

    def test_communicators_in_turn(self) -> None:
        self.check_on(WORLD, self.lib)
        for colour in (WORLD.rank % 2, WORLD.rank // 3, WORLD.rank):
            comm = WORLD.Split(colour, -WORLD.rank)
            self.check_on(comm, self.lib)
            comm.Free()
        self.check_on(WORLD, self.lib)

    def test_ranks_outside_the_communicator_take_no_part(self) -> None:
        comm = WORLD.Split(0 if WORLD.rank > 0 else MPI.UNDEFINED)
        if WORLD.rank > 0:
            self.check_on(comm, self.lib)
        else:
            self.assertRaisesRegex(xmp.Error, "COMM_NULL", self.lib.call, comm, "greet")

    def test_two_libraries(self) -> None:
        other = self.copy_of_library("other.so")
        for lib in (other, self.lib, other):
            self.check_on(WORLD, lib)

    def test_a_library_that_only_some_ranks_have_loaded(self) -> None:
        if WORLD.rank == 1:
            heat = xmp.Lib(build(ROOT / "examples/python/heat.c", self.folder / "heat.so"))
            plate = np.arange(9.0).reshape(3, 3) ** 2
            heat.call(MPI.COMM_SELF, "diffuse", (3, 1, plate))
            self.assertEqual(plate[1, 1], (1 + 9 + 25 + 49) / 4)
        self.check_on(WORLD, self.lib)

    def test_file_scope_arrays_last_between_calls(self) -> None:
        counts = [int(self.lib.call(WORLD, "count_calls", 0).arguments[0]) for _ in range(20)]
        self.assertEqual(counts, list(range(counts[0], counts[0] + 20)))

    def test_an_aligned_parameter_is_the_local_block(self) -> None:
        block = np.full(3, 0.5)
        job = self.lib.call(WORLD, "add_index", block)
        np.testing.assert_array_equal(block, 0.5 + 3 * WORLD.rank + np.arange(3))
        self.assertTrue(np.shares_memory(job.arguments[0], block))
        self.assertGreater(job.elapsed_time(), 0)

    def test_types(self) -> None:
        out = np.zeros(100, np.uint8)
        scalars = (2**40, 0.1, np.int32(-3), np.float32(1.5), True, 1 - 2j)
        self.lib.call(WORLD, "describe", (out, *scalars, [7, 8], "café"))
        text = out.tobytes().rstrip(b"\0").decode()
        self.assertEqual(text, "1099511627776 0.1 -3 1.5 1 1-2i 7,8 café")

    def test_arrays_that_are_not_laid_out_as_in_c(self) -> None:
        whole = np.zeros((2, 6))
        for rows in (whole[:, ::2], np.zeros((2, 3), order="F"), np.zeros((2, 3), ">f8")):
            rows += [1, 2, 3]
            self.lib.call(WORLD, "add_row_number", rows)
            self.assertEqual(rows.tolist(), [[1, 2, 3], [2, 3, 4]])
        self.assertFalse(whole[:, 1::2].any())

    def test_a_read_only_array_is_not_written(self) -> None:
        rows = np.zeros((2, 3))
        rows.flags.writeable = False
        job = self.lib.call(WORLD, "add_row_number", rows)
        self.assertEqual((rows.sum(), job.arguments[0].sum()), (0, 3))

    def test_one_ranks_mistake_is_raised_on_all(self) -> None:
        for wrong in (None, {}, ["a"], [[1], [2, 3]], 2**70):
            with self.assertRaisesRegex(xmp.Error, "on rank 2: argument 2 of 'place' cannot be"):
                self.lib.call(WORLD, "place", ([0, 0], wrong if WORLD.rank == 2 else 0))
        self.check_on(WORLD, self.lib)

    def test_names_that_are_not_the_librarys_functions(self) -> None:
        for name in ("missing", "variable", "abort", "time", "xmp_finalize"):
            with self.assertRaisesRegex(xmp.Error, f"functions.so has no function '{name}'"):
                self.lib.call(WORLD, name)

    def test_what_is_no_communicator(self) -> None:
        self.assertRaisesRegex(xmp.Error, "but got int", self.lib.call, 4, "greet")

    def test_files_that_are_no_xmp_libraries(self) -> None:
        self.assertRaisesRegex(xmp.Error, "no library .*absent.so", xmp.Lib, "absent.so")
        with self.assertRaisesRegex(xmp.Error, "cannot load .*functions.c"):
            xmp.Lib(FUNCTIONS).call(WORLD, "greet")
        source = self.folder / f"plain{WORLD.rank}.c"
        source.write_text("void f(void) {}\n")
        with self.assertRaisesRegex(xmp.Error, "plain0.so has no XMP runtime"):
            xmp.Lib(build(source, source.with_suffix(".so"), "cc")).call(WORLD, "f")

    def test_names_that_the_c_library_has_too(self) -> None:
        source = self.folder / f"names{WORLD.rank}.c"
        source.write_text(
            "double timezone[2] = {1, 2}, *second = &timezone[1]; __thread double unit = 1;\n"
            "void step(double *x) { *x += *second * unit; }\n"
            "void run(double *x) { step(x); }\n"
        )
        with self.assertRaisesRegex(xmp.Error, "another library's 'step', 'timezone' in place"):
            xmp.Lib(build(source, source.with_suffix(".so"))).call(WORLD, "run", 1.0)
        cured = xmp.Lib(build(source, source.with_suffix(".own.so"), XMPCC, "-Wl,-Bsymbolic"))
        self.assertEqual(cured.call(WORLD, "run", 1.0).arguments[0], 3)

    def test_a_library_of_another_mpi(self) -> None:
        source = self.folder / f"foreign{WORLD.rank}.c"
        source.write_text("void xmp_init_py() {} void MPI_Initialized(int *flag) { *flag = 0; }\n")
        with self.assertRaisesRegex(xmp.Error, "another MPI than mpi4py"):
            xmp.Lib(build(source, source.with_suffix(".so"), "cc")).call(WORLD, "f")

    def test_a_rebuilt_library_is_not_run_from_its_old_code(self) -> None:
        lib = self.copy_of_library("rebuilt.so")
        self.check_on(WORLD, lib)
        lib.path.touch()
        WORLD.barrier()
        self.assertRaisesRegex(xmp.Error, "has changed since", lib.call, WORLD, "greet")


if __name__ == "__main__":
    if not unittest.main(exit=False, failfast=True).result.wasSuccessful():
        WORLD.Abort(1)
