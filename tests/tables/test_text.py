"""Text files as people save them give the clean file's table, or a message that names the cause."""

import bz2
import gzip
import io
import lzma
import zipfile
from compression import zstd
from functools import partial

import ncompress
import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from oddsmith import InputError, read_table


def csv(frame, **how):
    return frame.to_csv(**{"index": False, "lineterminator": "\n"} | how)


def with_line(text, place, line):
    lines = text.splitlines()
    lines.insert(place, line)
    return "\n".join(lines) + "\n"


def spelled(frame, spell, **how):
    return csv(frame.assign(**{name: frame[name].map(spell) for name in frame.columns[:3]}), **how)


def german(number):
    return f"{number:,}".translate(str.maketrans(".,", ",."))


def totals(frame, word):
    return f"{frame.amount.sum():.2f},{frame.ratio.sum():.3f},{frame.visits.sum()},{word}\n"


FORMS = {
    "plain": csv,
    "semicolons": lambda f: csv(f, sep=";"),
    "tabs": lambda f: csv(f, sep="\t"),
    "bars": lambda f: csv(f, sep="|"),
    "aligned with spaces": lambda f: f.to_string(index=False),
    "printed with its index": lambda f: f.to_string(),
    "space after commas": lambda f: csv(f).replace(",", ", "),
    "spaces around commas": lambda f: csv(f).replace(",", " , "),
    "all quoted": lambda f: csv(f, quoting=1),
    "crlf": lambda f: csv(f, lineterminator="\r\n"),
    "cr": lambda f: csv(f, lineterminator="\r"),
    "doubled crlf": lambda f: csv(f, lineterminator="\r\r\n"),
    "trailing separators": lambda f: csv(f).replace("\n", ",\n"),
    "trailing separators but for the header": lambda f: csv(f).replace("\n", ",\n").replace(",\n", "\n", 1),
    "decimal commas": lambda f: csv(f, sep=";", decimal=","),
    "quoted decimal commas": lambda f: csv(f, decimal=","),
    "decimal commas and blanks": lambda f: csv(f, sep=" ", decimal=","),
    "thousands commas": lambda f: spelled(f, "{:,}".format),
    "thousands points": lambda f: spelled(f, german, sep=";"),
    "thousands spaces": lambda f: spelled(f, lambda x: german(x).replace(".", "\u202f"), sep="\t"),
    "thousands apostrophes": lambda f: spelled(f, lambda x: f"{x:,}".replace(",", "’"), sep=";"),
    "dollars": lambda f: spelled(f, lambda x: f"${x:,}" if x >= 0 else f"(${-x:,})"),
    "euros": lambda f: spelled(f, lambda x: f"{german(x)} €", sep=";"),
    "units": lambda f: spelled(f, "{} kg".format),
    "minus signs": lambda f: csv(f).replace("-", "−"),
    "exponents": lambda f: spelled(f, "{:.8E}".format),
    "title": lambda f: "Claims of 2024, all regions\n\n" + csv(f),
    "padded title": lambda f: "Claims,,,\n,,,\n" + csv(f),
    "title as wide as the table": lambda f: "Claims of all regions\n\n" + csv(f, sep=" "),
    "title wider than the table": lambda f: "a, b, c, d, e, f\n" + csv(f),
    "details": lambda f: "Exported,2024-01-01\nRows,60\nLimits,1,2\n" + csv(f),
    "comments": lambda f: '# made by a, b, c, d\n# 1, 2, 3, 4\n# a 5" screen\n' + csv(f),
    "comment with a lone quote": lambda f: '# he said, "so\n' + csv(f),
    "commented header": lambda f: "# " + csv(f, sep=" "),
    "commented header with commas": lambda f: "# " + csv(f),
    "separator hint": lambda f: "sep=;\n" + csv(f, sep=";"),
    "group names": lambda f: "money,money,counts,label\n" + csv(f),
    "units row": lambda f: with_line(csv(f), 1, "EUR,pct,n,text"),
    "empty rows": lambda f: with_line(with_line(csv(f), 9, ",,,"), 3, "  ") + "\n\n",
    "repeated header": lambda f: with_line(csv(f), 30, "amount,ratio,visits,kind"),
    "comment among rows": lambda f: with_line(csv(f), 30, "# second batch"),
    "footer": lambda f: csv(f) + "\nSource: claims office\n",
    "footer of many words": lambda f: csv(f, sep=" ") + "# this is the end of the file\n",
    "code fence": lambda f: (
        "```csv\n" + csv(f.assign(id=range(60)).set_index("id").rename("c{}".format), index=True) + "```\n"
    ),
    "totals": lambda f: csv(f) + totals(f, "Total"),
    "unnamed totals": lambda f: csv(f) + totals(f, "normal"),
    "subtotals": lambda f: with_line(csv(f), 30, "51234.5,1.5,40321,fraud Total") + "5,1,4,Average\n",
    "means": lambda f: csv(f.assign(who="x").set_index("who"), index=True) + "Mean,1.5,0.1,7,\n",
    "pandas index": lambda f: csv(f, index=True),
    "shuffled pandas index": lambda f: csv(f.set_axis(f.visits * 7 % 501).rename_axis(None), index=True),
    "R's row names": lambda f: csv(f.set_axis(f.index + 1), index=True, index_label=False, quoting=2),
    "upper case": lambda f: csv(f.rename(columns=lambda name: f" {name.upper()} ")),
    "numbers as names": lambda f: csv(f.set_axis([0, 1, 2, "kind"], axis=1)),
    "years as names": lambda f: csv(f.set_axis([2019, 2020, 2021, "kind"], axis=1)),
    "name with a line break": lambda f: csv(f.rename(columns={"amount": "amount\n(EUR)"})),
    "long comment below the header": lambda f: with_line(csv(f), 1, "# a, b, c, d, e"),
    "text with line breaks": lambda f: csv(f.assign(remark="one, two, 3\nfour; 5, six")),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_the_clean_table(form, clean, save, assert_clean):
    assert_clean(read_table(save(FORMS[form](clean)), "kind"))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("names", [("Größe", "été", "año"), ("°C", "µm", "Preis €"), ("très", "b", "c")])
def test_encodings(encoding, names, clean, save, assert_clean):
    table = read_table(save(csv(clean.set_axis([*names, "kind"], axis=1)), encoding=encoding), "kind")
    assert_clean(table)
    assert [name.casefold() for name in table.feature_names] == [name.casefold() for name in names]


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_a_euro_sign_alone_is_no_letter(encoding, clean, save):
    path = save(csv(clean.assign(amount=clean.amount.map("€{}".format))), encoding=encoding)
    assert read_table(path, "kind").units == {"amount": "€"}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_other_scripts(encoding, clean, save):
    long = pd.concat([clean] * 100).assign(kind=["种类", "Класс 👩‍🔬"] * 3000)
    assert set(read_table(save(csv(long), encoding=encoding), "kind").target) == set(long.kind)


@pytest.mark.parametrize(("encoding", "name"), [("cp1250", "błąd"), ("cp1251", "Класс"), ("utf-16-le", "é")])
def test_the_encoding_can_be_given(encoding, name, clean, save, assert_clean):
    path = save(csv(clean.rename(columns={"kind": name})), encoding=encoding)
    assert_clean(read_table(path, name, encoding=encoding))
    with pytest.raises(InputError, match="--encoding"):
        read_table(path, name)
    with pytest.raises(InputError, match="--encoding"):
        read_table(path, encoding="nonsense")


def test_an_accent_far_down_the_file(clean, save):
    long = pd.concat([clean] * 100, ignore_index=True)
    long.loc[5990:, "kind"] = "détourné"
    assert read_table(save(csv(long), encoding="cp1252"), "kind").target[-1] == "détourné"


def zipped(content):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("data/claims.csv", content)
        archive.writestr("__MACOSX/data/._claims.csv", "litter")
    return packed.getvalue()


@pytest.mark.parametrize(
    "pack",
    [
        gzip.compress,
        bz2.compress,
        partial(bz2.compress, compresslevel=1),
        bytes,
        lzma.compress,
        zstd.compress,
        ncompress.compress,
        zipped,
    ],
)
def test_compressed(pack, clean, save, assert_clean):
    table = read_table(save(pack(csv(clean).encode()), "claims.csv.gz"), "kind")
    assert_clean(table)
    assert table.name == "claims"


@pytest.mark.parametrize("separator", [",", " ", "\t"])
@pytest.mark.parametrize("target", ["last", "4", "x4", -1])
def test_no_header(separator, target, clean, save, assert_clean):
    assert_clean(read_table(save(csv(clean, header=False, sep=separator)), target))


def test_without_a_header_odd_first_rows_are_still_data(clean, save):
    frame = clean.astype(object).assign(colour="#ff0000").iloc[:, [4, 0, 1, 2, 3]]
    assert len(read_table(save(csv(frame, header=False)), "last").X) == 60
    frame.iloc[0, 1:4], frame.iloc[1, :3] = "?", None
    assert len(read_table(save(csv(frame.iloc[:, 1:], header=False)), "last", impute=True).X) == 60


@pytest.mark.parametrize(("spell", "separator", "mark"), [("{:,}".format, ";", ","), (german, ",", ".")])
def test_a_column_that_groups_thousands_by_the_decimal_mark_of_the_others(
    spell, separator, mark, clean, save
):
    path = save(csv(clean.assign(visits=clean.visits.map(spell)), sep=separator, decimal=mark))
    with pytest.raises(InputError, match=r"'visits'.*thousands"):
        read_table(path, "kind")


def test_a_header_of_numbers_alone(clean, save):
    X = np.column_stack([clean.iloc[:, :3], clean.kind == "fraud"])
    table = read_table(save(pd.DataFrame(X)), "3")
    np.testing.assert_array_equal(table.X, X[:, :3])


def test_the_layout_can_be_given(clean, save, assert_clean):
    assert_clean(read_table(save("9:9:9:9\n" * 300 + csv(clean, sep=":")), "kind", separator=":", header=301))


def test_a_header_that_passes_for_data_is_pointed_out(clean, save, assert_clean):
    path = save(clean.set_axis([50, 7.5, 12, "kind"], axis=1))
    with pytest.raises(InputError, match="--header 1"):
        read_table(path, "kind")
    assert_clean(read_table(path, "kind", header=1))


def test_rows_keep_their_numbers_below_a_long_remark(clean, save):
    text = with_line(csv(pd.concat([clean] * 5)), 250, "See a, b, c, d, e, f") + "1,x,3,fraud"
    with pytest.raises(InputError, match="row 303 holds 'x'"):
        read_table(save(text), "kind")


def test_a_byte_order_mark_before_a_number(clean, save, assert_clean):
    assert_clean(read_table(save(csv(clean, header=False), encoding="utf-8-sig"), "last"))


def test_one_column(clean, save):
    table = read_table(save(clean[["amount"]]))
    assert table.X.ravel().tolist() == clean.amount.tolist()


@pytest.mark.parametrize(
    ("spell", "separator", "mark"), [("{:,}".format, ",", "."), (german, ";", ","), (german, "\t", ",")]
)
def test_a_mark_that_may_group_thousands_is_not_guessed(spell, separator, mark, clean, save):
    path = save(csv(clean[["visits", "kind"]].assign(visits=clean.visits.map(spell)), sep=separator))
    with pytest.raises(InputError, match=r"'visits'.*'\d[.,]\d{3}'.*--decimal"):
        read_table(path, "kind")
    assert read_table(path, "kind", decimal=mark).X.ravel().tolist() == clean.visits.tolist()


@pytest.mark.parametrize(("separator", "late"), [(",", "0.5"), (";", "0,5"), (";", "0.5")])
def test_a_late_fraction_among_whole_numbers(separator, late, save):
    rows = [f"{row * 7 % 13}{separator}{row % 2}" for row in range(5000)] + [f"{late}{separator}1"]
    assert read_table(save("\n".join([f"a{separator}y", *rows])), "y").X[-1, 0] == 0.5


@pytest.mark.parametrize("cell", ["12x", "about 5", '"1,23"', "1.2.3", "<0.5", "5%", "1_000"])
@pytest.mark.parametrize("row", [2, 2900])
def test_a_cell_that_is_no_number_is_refused_by_row(cell, row, clean, save):
    path = save(with_line(csv(pd.concat([clean] * 50)), row - 1, f"1.5,{cell},3,fraud"))
    with pytest.raises(InputError, match=f"claims.csv.*'ratio'.*row {row} holds '{cell.strip(chr(34))}'"):
        read_table(path, "kind")
    assert len(read_table(path, "kind", missing=cell.strip('"'), impute=False)) == 3000


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda text: with_line(text, 5, "1,5,0.2,3,fraud"), "Row 6 has 5 cells"),
        (lambda text: text * 5 + "1,5,0.2,3,fraud\n", "Row 306 has 5 cells"),
        (lambda text: text.replace(".", ","), "Row 2 has 6 cells"),
        (lambda text: with_line(text, 5, '1,2,3,"fraud'), "quotation mark in row 6"),
        (lambda text: with_line(with_line(text, 9, '1,2,3,fraud"'), 5, '1,2,3,"fraud'), "mark in row 6"),
        (lambda text: with_line(text, 5, "1.5 3 0").replace(",", " "), "Row 6 has 3 cells"),
        (lambda text: text.replace(",", " ").replace("amount", "net amount"), "5 names for 4 columns"),
        (lambda text: "", "empty"),
        (lambda text: text.splitlines()[0], "Too few rows: 0"),
        (lambda text: "\n".join(text.splitlines()[:4]), "Too few rows: 3"),
        (lambda text: gzip.compress(text.encode())[:200], "cannot be read"),
        (lambda text: bytes(range(256)) * 40, "neither"),
    ],
)
def test_damaged_files(spoil, message, clean, save):
    with pytest.raises(InputError, match=message):
        read_table(save(spoil(csv(clean))), "kind")


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    seed=st.integers(0, 10**6),
    columns=st.integers(2, 7),
    marks=st.sampled_from([(",", "."), (";", ","), (";", "."), ("\t", ","), (" ", "."), (",", ",")]),
    header=st.booleans(),
    title=st.sampled_from(["", "A title\n", "# one\n# two\n\n"]),
)
def test_any_matrix_comes_back_exactly(save, seed, columns, marks, header, title):
    random = np.random.default_rng(seed)
    X = random.normal(size=(25, columns)) * 10.0 ** random.integers(-9, 9, columns)
    text = csv(pd.DataFrame(X).add_prefix("v"), sep=marks[0], decimal=marks[1], header=header)
    np.testing.assert_array_equal(read_table(save(title * header + text)).X, X)
