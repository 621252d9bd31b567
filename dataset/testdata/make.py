"""Writes the fixtures of this folder with NumPy, SciPy and PyArrow, so that the readers face files they did not write.

Every matrix holds 10 i + j at row i and column j, counted from 0. Run it in this folder.
"""

import datetime
import decimal
import sys

import numpy as np

X = 10.0 * np.arange(6)[:, None] + np.arange(3)
LABELS = ["ant", "bär", "ant", "cat dog", "bär", "ant"]


def numpy_and_matlab():
    import scipy.io
    import scipy.sparse

    types = {
        f"{order}{code}": X.astype({"le": "<", "be": ">"}[order] + code)
        for order in ("le", "be")
        for code in "i1 i2 i4 i8 u1 u2 u4 u8 f2 f4 f8".split()
    }
    np.savez_compressed("types.npz", **types, fortran=np.asfortranarray(X))
    np.savez(
        "labelled.npz",
        X=X,
        y=np.array([1.0, 2, 1, 0.5, 2, 1]),
        text=LABELS,
        row=[[7, 7, 8, 8, 8, 9]],
        bytes=np.array([s.encode() for s in LABELS]),
        flags=X[:, 0] > 15,
        big=np.arange(6) + 2**60,
        single=np.float32([0.1] * 6),
        complex=X * 1j,
        objects=np.array(LABELS, dtype=object),
        values=[0.5, 1.5],
    )
    with open("version3.npy", "wb") as f:
        np.lib.format.write_array(f, X, version=(3, 0))

    cells = np.empty((1, 2), dtype=object)
    cells[0, 0], cells[0, 1] = X[:2], X[2:]
    trials = np.array([(X[:2], 4.0), (X[2:], 5.0)], dtype=[("data", object), ("label", object)])
    variables = dict(
        X=X,
        y=[[1, 2, 1, 3, 2, 1]],
        cellstr=np.array(LABELS, dtype=object),
        chars=LABELS,
        cells=cells,
        each=[4, 5],
        s=dict(inner=dict(m=X.astype("i2"), y=[6, 5, 4, 3, 2, 1])),
        trials=trials,
        sparse=scipy.sparse.csc_matrix(X),
        pictures=X.T.reshape(1, 3, 6),
    )
    scipy.io.savemat("v5.mat", variables)
    scipy.io.savemat("v7.mat", variables, do_compression=True)
    scipy.io.savemat("v4.mat", dict(complex=X * 1j, X=X.astype("f4"), y=[s[:1] * 2 for s in LABELS]), format="4")


def parquet():
    import pyarrow as pa
    import pyarrow.parquet as pq

    start = datetime.datetime(2024, 1, 31, 22)
    table = pa.table(
        {
            "when": [start + datetime.timedelta(hours=h) for h in (0, 1, 2, 6, 7, 8)],
            "a": X[:, 0],
            "b": X[:, 1].astype("u1"),
            "c": X[:, 2].astype("f2"),
            "kind": LABELS,
            "price": [decimal.Decimal(s) for s in "1.25 -2.50 3.00 4.75 0.01 -6.00".split()],
            "gap": [1.5, None, 0.5, 4.5, -1.0, 2.0],
            "huge": np.full(6, 2**32 - 1, "u4"),
            "list": [[1.0, 2.0]] * 6,
        }
    )
    pq.write_table(table, "table.parquet", row_group_size=4, store_schema=False, write_statistics=False)


for part in sys.argv[1:] or ["numpy_and_matlab", "parquet"]:
    globals()[part]()
