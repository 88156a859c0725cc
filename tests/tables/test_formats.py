"""Workbooks, Parquet, frames, arrays, other suites' files, streaming and limits."""

import gzip
import os
import pickle
import subprocess
import sys
import threading

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from scipy.io import savemat

import oddsmith
from oddsmith import InputError, read_table
from oddsmith.datasets.sources import read_source, stream_frames
from oddsmith.tables.columns import read_numbers
from oddsmith.tables.options import ReadOptions


def test_a_sheet_with_a_title_an_offset_and_totals(clean, tmp_path, assert_clean):
    total = pd.DataFrame([[*clean.iloc[:, :3].sum(), None]], columns=clean.columns)
    with pd.ExcelWriter(path := tmp_path / "claims.xlsx") as book:
        pd.DataFrame({"About": ["Made in", 2024]}).to_excel(book, sheet_name="Notes")
        pd.concat([clean, total]).to_excel(book, sheet_name="Data", startrow=3, startcol=2, index=False)
        book.sheets["Data"]["C1"] = "Claims"
    table = read_table(path, "kind")
    assert_clean(table)
    assert "row 65" in " ".join(table.notes)


def test_several_tables_need_a_choice(clean, tmp_path, assert_clean):
    with pd.ExcelWriter(path := tmp_path / "claims.xlsx") as book:
        clean[:30].to_excel(book, sheet_name="2023", index=False)
        clean.astype(str).to_excel(book, sheet_name="Both", index=False)
    with pytest.raises(InputError, match="--sheet: '2023', 'Both'"):
        read_table(path, "kind")
    assert_clean(read_table(path, "kind", sheet="both"))


def test_a_merged_class_covers_its_rows(clean, tmp_path):
    clean.to_excel(path := tmp_path / "claims.xlsx", index=False)
    book = openpyxl.load_workbook(path)
    book.active.merge_cells("D2:D21")
    book.save(path)
    assert read_table(path, "kind").target.tolist() == [clean.kind[0]] * 20 + clean.kind[20:].tolist()


def test_a_sheet_with_a_cell_in_its_far_corner(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = 1
    book.save(path := tmp_path / "corner.xlsx")
    with pytest.raises(InputError, match="limit"):
        read_table(path)


@pytest.mark.parametrize("name", ["a[1].parquet", "it's.parquet", "year=2024/a.parquet", "parquet.csv"])
def test_parquet_under_any_name(name, clean, save, assert_clean):
    save(clean[:20].to_parquet(), "a1.parquet")
    table = read_table(
        save(clean.assign(tags=[[1, 2]] * 60).set_axis(range(120, 0, -2)).to_parquet(), name), "kind"
    )
    assert_clean(table)
    assert "year" not in " ".join(table.notes)


@pytest.mark.parametrize(
    "convert",
    [
        lambda f: f,
        lambda f: f.convert_dtypes(),
        lambda f: f.convert_dtypes(dtype_backend="pyarrow"),
        lambda f: f.astype(object),
        lambda f: f.astype(str),
        lambda f: f.astype({"kind": "category"}).assign(when=pd.Timestamp(0)),
        lambda f: f.to_dict("list"),
        lambda f: f.to_dict("records"),
        lambda f: f.to_records(index=False),
        lambda f: pl.from_pandas(f).with_columns(nested=pl.struct("amount", "ratio")),
        lambda f: pl.from_pandas(f).lazy().with_columns(pl.col("kind").cast(pl.Categorical)),
    ],
)
def test_frames(convert, clean, assert_clean):
    assert_clean(read_table(convert(clean), "kind"))


@pytest.mark.parametrize("convert", [np.asarray, np.ndarray.tolist, sparse.csr_array])
def test_matrices(convert, clean, assert_clean):
    assert_clean(read_table(convert(clean.iloc[:, :3].to_numpy()), clean.kind))


def test_the_users_frame_is_left_as_it_was(clean):
    frame = clean.assign(ratio=clean.ratio.mask(clean.index < 3))
    before = frame.copy()
    read_table(frame, "kind", impute=True).X[:] = 0
    pd.testing.assert_frame_equal(frame, before)


def test_neither_pyarrow_nor_openpyxl_is_needed(clean, tmp_path):
    clean.to_parquet(tmp_path / "a.parquet")
    clean.to_excel(tmp_path / "a.xlsx", index=False)
    clean.to_csv(tmp_path / "a.csv", index=False)
    script = """
import sys
sys.modules["pyarrow"] = sys.modules["openpyxl"] = None
import oddsmith, polars
for source in "a.parquet", "a.xlsx", "a.csv", polars.read_csv("a.csv"):
    print(oddsmith.read_table(source, "kind").X.shape)
"""
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert done.stdout == "(60, 3)\n" * 4, done.stderr


def test_the_label_of_a_suite_is_kept_even_for_the_larger_class(clean, tmp_path):
    X, y = np.column_stack([clean.iloc[:, :3], np.arange(60)]), (clean.kind == "normal").to_numpy(float)
    np.savez(tmp_path / "a.npz", X=X, y=y)
    savemat(tmp_path / "a.mat", {"X": X, "y": y[:, None]})
    for name in "a.npz", "a.mat":
        table = read_table(tmp_path / name)
        np.testing.assert_array_equal(table.X, X)
        assert (table.target.tolist(), table.task, table.anomaly_classes) == (y.tolist(), "binary", ("1",))


def test_arff(clean, save, assert_clean):
    head = "% a remark\n@relation r\n" + "".join(
        f"@attribute '{name}' numeric\n" for name in clean.columns[:3]
    )
    text = head + "@attribute kind {fraud, normal}\n@data\n" + clean.to_csv(index=False, header=False)
    assert_clean(read_table(save(text + "1,?,3,fraud\n", "a.ARFF", "utf-8-sig"), "kind", impute=False))
    with pytest.raises(InputError, match="line 68"):
        read_table(save(text + "1,x,3,fraud\n", "a.arff"), "kind")


def test_nothing_is_unpickled(tmp_path, save):
    class Marker:
        def __reduce__(self):
            return (tmp_path / "ran").touch, ()

    np.savez(tmp_path / "a.npz", X=np.array([Marker()] * 20), y=np.arange(20) % 2)
    for path in tmp_path / "a.npz", save(pickle.dumps(Marker()), "a.pkl"):
        with pytest.raises(InputError, match="pickle"):
            read_table(path)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("suffix", ["xlsx", "parquet", "npz", "mat"])
@pytest.mark.parametrize("share", [0.05, 0.5])
def test_truncated_files(suffix, share, clean, tmp_path):
    path, arrays = tmp_path / f"a.{suffix}", {"X": clean.iloc[:, :3].to_numpy()}
    writers = {"npz": lambda to: np.savez(to, **arrays), "mat": lambda to: savemat(to, arrays)}
    (writers | {"xlsx": clean.to_excel, "parquet": clean.to_parquet})[suffix](path)
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * share)])
    with pytest.raises(InputError, match=f"a.{suffix}: It cannot be read"):
        read_table(path)


@pytest.mark.parametrize(
    ("name", "shape", "anomalies"),
    [
        ("other-suites/adbench/6_cardio.npz", (1831, 21), 176),
        ("other-suites/odds/vertebral.mat", (240, 6), 30),
        ("other-suites/dami/Glass_withoutdupl_norm.arff", (214, 7), 9),
        ("other-suites/dami/Stamps_withoutdupl_norm_09.arff", (340, 9), 31),
        ("difficulty-folders/abalone", (4177, 10), 2024),
        ("difficulty-folders/page-blocks", (5473, 10), 560),
        ("parentsets/comm.and.crime.diff.csv", (1994, 101), 993),
    ],
)
def test_published_suites(name, shape, anomalies, reference_data):
    table = read_table(reference_data / "published" / name)
    assert table.X.shape == shape and table.task == "binary"
    assert np.isin(table.target.astype(str), table.anomaly_classes).sum() == anomalies


@pytest.mark.parametrize("target", [None, "original.label"])
def test_emmotts_leading_columns_are_never_features(target, clean, save):
    leading = {"point.id": range(60), "motherset": "m", "origin": "binary", "original.label": clean.visits}
    leading |= {"diff.score": clean.visits / 3000, "ground.truth": ["anomaly", "nominal"] * 30}
    table = read_table(save(pd.DataFrame(leading | {"V": clean.amount, "'=V": clean.ratio})), target)
    assert table.feature_names == ("V", "=V")
    assert table.difficulty.tolist() == (clean.visits / 3000).tolist()
    assert table.anomaly_classes == (() if target else ("anomaly",))


@pytest.mark.parametrize("suffix", ["csv", "parquet", "xlsx"])
def test_streams_keep_ids_as_typed_and_every_row(suffix, clean, tmp_path):
    frame = pd.concat([clean] * (5 if suffix == "xlsx" else 80), ignore_index=True)
    frame["account"] = [f"{row:04d}" for row in range(len(frame) + 9, 9, -1)]
    frame.loc[7, "amount"] = np.nan
    path, options = tmp_path / f"a.{suffix}", ReadOptions()
    {"csv": frame.to_csv, "parquet": frame.to_parquet, "xlsx": frame.to_excel}[suffix](path, index=False)
    parts = list(stream_frames(path, options, rows=100))
    assert len(parts) > 2
    for whole in pd.concat(parts), pd.concat(read_source(path, None, options, as_typed=True).cells):
        assert whole.index.tolist() == (frame.index + (1 if suffix == "parquet" else 2)).tolist()
        assert whole["account"].tolist() == frame["account"].tolist()
        for name in "amount", "visits":
            np.testing.assert_array_equal(read_numbers(whole[name], options).values, frame[name])


def test_each_part_of_a_stream_knows_the_files_decimal_mark(save):
    path = save("a;b\n" + "0,5;1.234\n" * 30)
    assert {
        x
        for part in stream_frames(path, ReadOptions(), 7)
        for x in read_numbers(part["b"], ReadOptions()).values
    } == {1234}


@pytest.mark.parametrize(("limit", "value"), [("ROWS", 59), ("COLUMNS", 3), ("CELLS", 239)])
def test_limits(limit, value, clean, save, monkeypatch):
    monkeypatch.setattr(f"oddsmith.tables.options.MAX_{limit}", value)
    for source in clean, save(clean), save(clean.to_parquet(), "a.parquet"):
        with pytest.raises(InputError, match=f"{limit.lower()}, past the limit of {value}"):
            read_table(source, "kind")


def test_the_limit_on_unpacked_size(clean, save, tmp_path, monkeypatch):
    monkeypatch.setattr("oddsmith.tables.options.MAX_UNPACKED_BYTES", 1000)
    clean.to_excel(tmp_path / "a.xlsx")
    np.savez_compressed(tmp_path / "a.npz", X=np.zeros((100, 100)))
    for path in save(gzip.compress(clean.to_csv().encode())), tmp_path / "a.xlsx", tmp_path / "a.npz":
        with pytest.raises(InputError, match="unpacks past the limit"):
            read_table(path)


def test_arff_as_weka_and_keel_write_it(save):
    head = """@relation t\n@attribute a integer [0, 9]\n@attribute 'f g' { 'p', 'q' }
@attribute seen date "yyyy-MM-dd HH:mm"\n@ATTRIBUTE level{1,2}\n@inputs a\n@data\n"""
    rows = [f"{row**2 / 2},{'pq'[row % 2]},'2024-01-{row + 10} 08:00',{row % 2 + 1}" for row in range(12)]
    table = read_table(save(head + "\n".join(rows) + ", {2}", "a.arff"))
    assert list(map(table.kind, table.columns)) == ["number", "category", "time", "category"]
    assert table.values[1, 0] == 0.5 and table.categories["f g"] == ("p", "q") and len(table) == 12


@pytest.mark.parametrize("names", [("PAR1", "PAR2"), ("MATLAB score", "b"), ("ARROW1", "b")])
def test_a_header_that_starts_like_another_format(names, clean, save, assert_clean):
    assert_clean(read_table(save(clean.set_axis([*names, "c", "kind"], axis=1)), "kind"))


def test_macrodata_is_read_with_its_split_and_its_pickles_unopened(tmp_path):
    X, y = np.random.default_rng(0).normal(size=(30, 3)), np.arange(30) // 25
    split = {"train": X[:12], "train_labels": y[:12], "test": X[12:], "test_labels": y[12:]}
    np.savez(tmp_path / "a.npz", **split, meta_info={"a": 1}, feature_names=np.array(list("abc"), object))
    table = read_table(tmp_path / "a.npz")
    np.testing.assert_array_equal(table.X, X)
    assert table.target.tolist() == y.tolist() and table.anomaly_classes == ("1",)
    assert table.in_training.tolist() == [True] * 12 + [False] * 18


@pytest.mark.parametrize("name", ["a.csv.gz", "a.xlsx"])
def test_a_pipe(name, clean, tmp_path, assert_clean):
    os.mkfifo(path := tmp_path / "pipe")
    (clean.to_excel if name == "a.xlsx" else clean.to_csv)(tmp_path / name, index=False)
    content = (tmp_path / name).read_bytes()
    threading.Thread(target=path.write_bytes, args=[content], daemon=True).start()
    assert_clean(read_table(path, "kind"))


def test_the_decompressor_for_z_files_is_loaded_for_them_alone(clean, save):
    script = "import sys, oddsmith; oddsmith.read_table(sys.argv[1]); assert 'ncompress' not in sys.modules"
    subprocess.run([sys.executable, "-c", script, save(clean)], check=True)


def test_a_large_file_is_detected_when_read_whole_but_not_held_for_a_stream(clean, save, monkeypatch):
    monkeypatch.setattr("oddsmith.tables.text._MOST_STREAMED_BYTES_TO_DETECT", 100)
    path = save(clean.rename(columns={"amount": "Größe"}), encoding="cp1252")
    assert read_table(path).columns[0] == "Größe"
    with pytest.raises(InputError, match="--encoding"):
        list(stream_frames(path, ReadOptions()))
    assert next(stream_frames(path, ReadOptions(encoding="cp1252"))).columns[0] == "Größe"


@pytest.mark.parametrize("content", ['{"a": 1}', '[\r\n{"a": 1}]', "<?xml version", "%PDF-1.7"])
def test_other_formats_are_named(content, save):
    with pytest.raises(InputError, match=r"It is (JSON|HTML or XML|a PDF)\. Save the table as CSV"):
        read_table(save(content))


def test_whole_numbers_above_a_total_stay_whole_in_the_scores(tmp_path):
    amounts = np.random.default_rng(0).normal(50, 5, 60).round(2)
    orders = pd.DataFrame({"order": [*range(1001, 1061), "Total"], "amount": [*amounts, amounts.sum()]})
    orders.to_excel(tmp_path / "orders.xlsx", index=False)
    oddsmith.score(tmp_path / "orders.xlsx", out=tmp_path / "scores.csv")
    assert set(pd.read_csv(tmp_path / "scores.csv", dtype=str)["order"]) >= set(map(str, range(1001, 1061)))
