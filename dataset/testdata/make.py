"""Writes the fixtures of this folder with Python's libraries, so that the readers face files they did not write.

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


def runs():
    times = np.datetime64("2024-01-31T22:00:00.5") + np.array([0, 1, 2, 6, 7, 8], "m8[h]")
    days = np.array(["1969-12-31", "2024-02-29", "NaT", "2024-03-02", "2024-03-03", "2024-03-04"], "M8[D]")
    np.savez(
        "runs.npz", arr_10=X[4:], arr_2=X[1:4], arr_1=X[:1], each=[7, 8, 9], times=times.astype("M8[ns]"), days=days
    )


def hdf5():
    import h5py

    with h5py.File("plain.h5", "w") as f:
        f["X"], f["y"] = X, [1, 2, 1, 3, 2, 1]
        f["text"], f["bytes"], f["flags"] = LABELS, np.array([s.encode() for s in LABELS]), X[:, 0] > 15
        f["big"] = np.arange(6) + 2**60
        for code in "u1 >i2 f2 >f4".split():
            f[f"types/{code.strip('>')}"] = X.astype(code)
        f.create_dataset("packed/gzip", data=X, chunks=(4, 2), compression="gzip", shuffle=True, fletcher32=True)
        f.create_dataset("packed/lzf", data=X, compression="lzf")
        f.create_dataset("trials", data=X.reshape(2, 3, 3).transpose(0, 2, 1), chunks=(2, 1, 2))
        f["run2/X"], f["run2/y"], f["run10/X"], f["run10/y"] = X[:2], [4, 4], X[2:], [5, 5, 5, 5]
        f["records"], f["empty"] = np.zeros(2, [("a", "f8"), ("b", "i4")]), np.zeros((0, 3))
        f["nowhere"], f["run2/up"] = h5py.SoftLink("/absent"), f["/"]


def mat73():
    import hdf5storage  # version 0.1 needs NumPy 1

    cells = np.empty((1, 2), dtype=object)
    cells[0, 0], cells[0, 1] = X[:2], X[2:]
    trials = np.array([(X[:2], 4.0), (X[2:], 5.0)], dtype=[("data", object), ("label", object)])
    variables = dict(
        X=X,
        y=np.array([[1.0, 2, 1, 3, 2, 1]]),
        cellstr=np.array(LABELS, dtype=object),
        cells=cells,
        s=dict(inner=dict(m=X.astype("i2"), y=np.array([6, 5, 4, 3, 2, 1]))),
        trials=trials,
        pictures=X.T.reshape(1, 3, 6),
        film=np.arange(120.0).reshape(2, 3, 20),
    )
    hdf5storage.savemat("v73.mat", variables, store_python_metadata=False, truncate_existing=True)


def data_frames():
    import shutil

    import pandas as pd
    import pyarrow as pa
    import pyarrow.parquet as pq

    frame = pd.DataFrame(X, columns=["a", "b", "c"])
    # Summer time begins between the second row and the third.
    when = pd.date_range("2024-03-31 00:00", periods=6, freq="h", tz="Europe/Berlin")
    indexed = frame.assign(when=when, fixed=when.tz_convert("-03:30"), patient=[31, 5, 77, 2, 64, 18])
    indexed.set_index("patient").to_parquet("indexed.parquet", write_statistics=False)

    lists = dict(
        first=X[:, 0],
        rest=pa.array(X[:, 1:].tolist(), pa.list_(pa.float32(), 2)),
        nested=X.reshape(6, 3, 1).tolist(),
        gaps=[[1.0, 2.0], None, [3.0, None], [], [5.0, 6.0], [7.0, 8.0]],
        ragged=[[1.0] * n for n in (2, 2, 3, 2, 2, 2)],
        kind=LABELS,
    )
    pq.write_table(pa.table(lists), "lists.parquet", row_group_size=4, store_schema=False, write_statistics=False)

    shutil.rmtree("partitioned", ignore_errors=True)
    parted = pa.table({**frame, "run": [2, 2, 2, 10, 10, 10], "kind": ["a/b", "a/b", "cat dog", "x", "x", "x"]})
    pq.write_to_dataset(parted, "partitioned", ["run", "kind"], basename_template="{i}.parquet")


def workbooks():
    import openpyxl
    import xlsxwriter

    start = datetime.datetime(2024, 1, 31, 22)
    times = [start + datetime.timedelta(hours=h) for h in (0, 1, 2, 6, 7, 8)]
    rows = [["when", "a", "b", "c", "kind", "ok"]]
    rows += [[t, *x.tolist(), kind, bool(x[0] > 15)] for t, x, kind in zip(times, X, LABELS, strict=True)]

    book = openpyxl.Workbook()
    book.active.title = "Read me"
    book.active.append(["Exported by hand"])
    sheet = book.create_sheet("Data")
    for row in [["A title"], [], *rows]:
        sheet.append(row)
    for cell in sheet["B"]:
        cell.number_format = '0.0% "days"'
    book.create_sheet("Formulas").append(["a", "b"])
    book["Formulas"].append([1, "=A2+1"])
    book.save("openpyxl.xlsx")

    with xlsxwriter.Workbook("xlsxwriter.xlsx", dict(date_1904=True, default_date_format="d/m/yy")) as book:
        for name in "First", "Second":
            sheet = book.add_worksheet(name)
            for i, row in enumerate(rows):
                sheet.write_row(i, 0, row)
        sheet.write(3, 2, start)  # a number that a spreadsheet has taken for a date


for part in sys.argv[1:] or ["numpy_and_matlab", "parquet", "runs", "hdf5", "mat73", "data_frames", "workbooks"]:
    globals()[part]()
