import json

from oddsmith.report.folder import LEDGER, replace_report


def held(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and path.name != LEDGER)
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def test_stale_files_go_and_the_users_stay(tmp_path):
    replace_report(tmp_path, {"report.html": b"1", "tables/a.csv": b"1", "figures/b.pdf": b"1"})
    (tmp_path / "tables/mine.csv").write_bytes(b"mine")
    replace_report(tmp_path, {"report.html": b"2", "tables/c.csv": b"2"})
    assert held(tmp_path) == {"report.html": b"2", "tables/c.csv": b"2", "tables/mine.csv": b"mine"}
    assert not (tmp_path / "figures").exists()


def test_an_edited_or_foreign_file_is_set_aside(tmp_path):
    (tmp_path / "report.html").write_bytes(b"foreign")
    replace_report(tmp_path, {"report.html": b"1", "tables/a.tex": b"1"})
    (tmp_path / "report.html").write_bytes(b"edited")
    (tmp_path / "tables/a.tex").write_bytes(b"edited")
    replace_report(tmp_path, {"report.html": b"2"})
    assert held(tmp_path) == {
        "report.html": b"2",
        "report.kept-1.html": b"foreign",
        "report.kept-2.html": b"edited",
        "tables/a.tex": b"edited",
    }


def test_a_ledger_cannot_remove_other_files(tmp_path):
    folder = tmp_path / "study"
    replace_report(folder, {"report.html": b"same"})
    checksum = json.loads((folder / LEDGER).read_text())["files"]["report.html"]
    for path in (tmp_path / "outside", folder / "study.db"):
        path.write_bytes(b"same")
    (folder / LEDGER).write_text(json.dumps({"files": dict.fromkeys(["../outside", "study.db"], checksum)}))
    replace_report(folder, {"report.html": b"same"})
    assert set(held(tmp_path)) == {"outside", "study/study.db", "study/report.html"}


def test_a_damaged_ledger_loses_nothing(tmp_path):
    replace_report(tmp_path, {"report.html": b"1"})
    (tmp_path / LEDGER).write_bytes(b"{")
    replace_report(tmp_path, {"report.html": b"2"})
    assert sorted(held(tmp_path).values()) == [b"1", b"2"]
