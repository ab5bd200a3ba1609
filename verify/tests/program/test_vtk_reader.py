"""VTK's own reader finds every value of vtkhdf_samples.c at its place."""
import json
import unittest

import numpy as np
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkCommonCore import vtkOutputWindow, vtkStringOutputWindow
from vtkmodules.vtkCommonDataModel import VTK_VERTEX
from vtkmodules.vtkIOHDF import vtkHDFReader

from support import BACKEND, ProgramTest, require_backend

LOW, SPACING = np.array([-1, 2, 0.5]), np.array([0.25, 0.5, 2])
SHOWN_TYPES = {"f32": "f4", "f64": "f8", "i8": "i1", "i16": "i2", "i32": "i4", "i64": "i8",
               "m%2Fs": "u1", "u16": "u2", "u32": "u4", "u64": "u8", "f16": "f4", "bf16": "f4"}


def pieces_of(data):
    if not data.IsA("vtkPartitionedDataSet"):
        return [data]
    return [data.GetPartition(k) for k in range(data.GetNumberOfPartitions())]


class VtkReader(ProgramTest):
    def read(self, path):
        messages = vtkStringOutputWindow()
        vtkOutputWindow.SetInstance(messages)
        reader = vtkHDFReader()
        self.assertTrue(reader.CanReadFile(str(path)))
        reader.SetFileName(str(path))
        reader.Update()
        self.assertEqual(messages.GetOutput(), "")
        return reader.GetOutputDataObject(0)

    def check_vertices(self, piece):
        self.assertEqual(piece.GetNumberOfCells(), piece.GetNumberOfPoints())
        for k in range(piece.GetNumberOfCells()):
            cell = piece.GetCell(k)
            self.assertEqual((cell.GetCellType(), cell.GetNumberOfPoints(), cell.GetPointId(0)),
                             (VTK_VERTEX, 1, k))

    def check_piece(self, kind, piece, ndim):
        """Returns the indices of the cells at which VTK has put the points."""
        count, arrays = piece.GetNumberOfPoints(), piece.GetPointData()
        points = np.array([piece.GetPoint(k) for k in range(count)])
        self.assertFalse(points[:, ndim:].any())
        indices = (points[:, :ndim] - LOW[:ndim]) / SPACING[:ndim]
        self.assertEqual(arrays.GetNumberOfArrays(), len(SHOWN_TYPES) + (kind == "particles"))
        for k, (name, dtype) in enumerate(SHOWN_TYPES.items()):
            values = vtk_to_numpy(arrays.GetArray(name)).reshape(count, -1)
            components = np.arange((1 + k % 3) * (1 + k % 2))
            expected = ((indices @ [1, 7, 31][:ndim])[:, None] + 13 * components) % 101
            self.assertEqual(values.dtype, dtype)
            np.testing.assert_array_equal(values, expected, name)
        if kind == "particles":
            positions = vtk_to_numpy(arrays.GetArray("position")).reshape(count, -1)
            np.testing.assert_array_equal(positions, points[:, :ndim])
        if kind != "dense":
            self.check_vertices(piece)
        return list(map(tuple, indices))

    def check_file(self, path):
        kind, shape, step = path.stem.split("-")
        shape, step = tuple(map(int, shape.split("x"))), int(step)
        pieces = pieces_of(self.read(path))
        self.assertTrue(pieces[0].IsA("vtkImageData" if kind == "dense" else "vtkUnstructuredGrid"))
        found = [index for piece in pieces if piece.GetNumberOfPoints()
                 for index in self.check_piece(kind, piece, len(shape))]
        self.assertEqual(sorted(found), list(np.ndindex(shape))[::step] if step else [])

    def check_samples(self, ranks):
        self.call(BACKEND, program="fieldmark_vtkhdf_samples", ranks=ranks, on_gpu=True)
        paths = sorted(self.dir.glob("*.vtkhdf"))
        self.assertEqual(len(paths), 17)
        for path in paths:
            with self.subTest(file=path.name, ranks=ranks):
                self.check_file(path)
        return {path.name: path.read_bytes() for path in paths if "particles" not in path.name}

    def test_every_value_is_at_its_place_and_a_grids_file_does_not_depend_on_the_ranks(self):
        self.assertTrue(self.check_samples(ranks=0) == self.check_samples(ranks=3))
        files = json.loads((self.dir / "dense.vtkhdf.series").read_text())["files"]
        self.assertEqual([file["time"] for file in files], [k / 10 for k in range(7)])
        self.assertTrue(all((self.dir / file["name"]).exists() for file in files))


if __name__ == "__main__":
    require_backend()
    unittest.main()
