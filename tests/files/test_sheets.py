import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sourcepick import InputError
from sourcepick.files.sheets.sheet import read_sheet
from sourcepick.files.sheets.writing import write_csv

CLEAN = pd.DataFrame(
    {
        "task": ["no", "001", "nan"],
        "mass": [1.25, -0.5, 1234.5],
        "kind": ["é", "a b", "é"],
        "steps": [12000, 3, 40],
    }
)


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        (tmp_path / "sheet.csv").write_bytes(content.encode() if isinstance(content, str) else content)
        return read_sheet(tmp_path / "sheet.csv", **options)

    return read


@pytest.mark.parametrize(
    "text",
    [
        "task,mass,kind,steps\nno,1.25,é,12000\n001,-0.5,a b,3\nnan,1234.5,é,40",
        "\ufefftask;mass;kind;steps\r\nno;1,25;é;12.000\r\n001;-0,5;a b;3\r\nnan;1.234,5;é;40\r\n;;;\r\n",
        "task\tmass\tkind\tsteps\rno\t1,25\té\t12\u00a0000\r001\t−0,5\ta b\t3\rnan\t1 234,5\te\u0301\t40\r",
        'task,mass,kind,steps\nno,125%,é,"12,000"\n001,-5E-1,a b,3\nnan,"1,234.5",é,40\n',
        'task,mass,kind,steps\nno,"1,25",é,12000\n001,"-0,5",a b,3\nnan,"1234,5",é,40\n',
        ",task,mass,kind,steps\n0,no,1.25,é,12000\n1,001,-0.5,a b,3\n2,nan,1234.5,é,40\n",
        ",Unnamed: 0,task,mass,kind,steps\n0,0,no,1.25,é,12000\n1,1,001,-0.5,a b,3\n2,2,nan,1234.5,é,40\n",
        "My tasks\nmade,today\n\ntask,mass,kind,steps,\n"
        "no,1.25,é,12000,\n  \n001,-0.5,a b,3\n\nnan,1234.5,é,40,\n",
        '"Two\nlines"\ntask,mass,kind,steps\nno,1.25,é,12000\n001,-0.5,a b,3\nnan,1234.5,é,40\n',
        "sep=;\ntask; mass; kind; steps\nno; 1.25; é; 12000\n001; -0.5; a b; 3\nnan; 1234.5; é; 40\n",
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(read, text):
    assert read(text).frame().to_dict("list") == CLEAN.to_dict("list")


def test_parquet_and_excel_read_like_csv(tmp_path):
    CLEAN.astype({"kind": "category"}).set_index("task").to_parquet(tmp_path / "a.parquet")
    CLEAN.set_axis([7, 5, 9]).to_parquet(tmp_path / "b.PARQUET")
    CLEAN.to_excel(tmp_path / "c.xlsx", startrow=2, startcol=1)
    for path in tmp_path.iterdir():
        assert read_sheet(path).frame().to_dict("list") == CLEAN.to_dict("list")
    assert list(read_sheet(tmp_path / "c.xlsx").rows) == [4, 5, 6]


def test_a_cell_merged_over_rows_counts_for_each(tmp_path):
    frame = pd.DataFrame({"source": ["a", "a", "b"], "target": ["b", "c", "c"], "benefit": [1, 2, 3]})
    frame.set_index(["source", "target"]).to_excel(tmp_path / "a.xlsx")
    assert read_sheet(tmp_path / "a.xlsx").frame().to_dict("list") == frame.to_dict("list")


def test_rows_keep_the_numbers_that_a_spreadsheet_shows(read):
    sheet = read("Title\n\nTask,Mass\na,1\n\nb,heavy\nc,2\n")
    assert list(sheet.rows) == [4, 6, 7]
    with pytest.raises(InputError, match=r"sheet\.csv, row 6: 'heavy' in column 'Mass' is not a number"):
        sheet.numbers("mass")


def test_each_column_gets_its_type(read):
    frame = read("n,x,gap,on,word\n1,1.0,n/a,TRUE,None\n9007199254740993,2.0,3,false,\n").frame()
    assert [dtype.kind for dtype in frame.dtypes[:4]] == ["i", "f", "f", "b"]
    assert frame["n"].iloc[1] == 9007199254740993
    assert frame.isna().to_numpy().tolist() == [[0, 0, 1, 0, 0], [0, 0, 0, 0, 1]]


def test_text_among_numbers_is_refused_unless_expected(read):
    sheet = read("maze\n1\n2\nmine.txt\n")
    with pytest.raises(InputError, match=r"row 4: 'mine\.txt'"):
        sheet.frame()
    assert list(sheet.frame(mixed=True)["maze"]) == [1, 2, "mine.txt"]


@pytest.mark.parametrize(
    ("text", "point", "comma"), [("a;x\nb;1.234", 1.234, 1234), ('a,x\nb,"1,234"', 1234, 1.234)]
)
def test_a_doubtful_decimal_mark_is_asked_about(read, text, point, comma):
    with pytest.raises(InputError, match=r"row 2.*--decimal"):
        read(text).numbers("x")
    assert read(text, decimal=".").numbers("x") == [point]
    assert read(text, decimal=",").numbers("x") == [comma]


def test_a_list_between_commas_never_turns_points_into_thousands(read):
    with pytest.raises(InputError, match="--decimal"):
        read('layers,x\n"64,64",1.234\n').numbers("x")
    assert read('layers,x\n"64,64",1.234\n', text=["layers"]).numbers("x") == [1.234]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        ("task,mass\n", "is empty"),
        ("task,mass,mass\na,1,2\n", "two columns named 'mass'"),
        ("task,mass\na,1\nb,1,5\n", "row 3: column 3 has a value but no heading"),
        ('task,kind\na,"open\nb,x\nc,y\n', "quote"),
        ("task,mass\nZürich,1\n".encode("cp1252"), "--encoding"),
    ],
)
def test_a_broken_file_is_named_with_the_cause(read, content, cause):
    with pytest.raises(InputError, match=rf"sheet\.csv.*{cause}"):
        read(content, expect=["task"])


@pytest.mark.parametrize("name", ["a.xlsx", "a.parquet", "a.csv"])
def test_a_damaged_or_missing_file_is_named(tmp_path, name):
    with pytest.raises(InputError, match=name):
        read_sheet(tmp_path / name)
    (tmp_path / name).write_bytes(b"PK\x03\x04\xff\xfe")
    with pytest.raises(InputError, match=name):
        read_sheet(tmp_path / name)


def test_written_text_is_never_a_formula(tmp_path):
    write_csv(pd.DataFrame({"=h": ["=1+1", "@a", "-x", "a;=b", "-1"], "x": -1.5}), tmp_path / "out.csv")
    lines = (tmp_path / "out.csv").read_text().splitlines()
    assert lines == ["'=h,x", "'=1+1,-1.5", "'@a,-1.5", "'-x,-1.5", '"a;=b",-1.5', "-1,-1.5"]


@settings(derandomize=True, max_examples=80, deadline=None, database=None)
@given(
    st.lists(st.tuples(st.text("'\"=-+@,;|\t\r\n 01.aé", min_size=1, max_size=5), st.floats()), min_size=1)
)
def test_names_and_numbers_survive_writing_and_reading(tmp_path_factory, rows):
    frame = pd.DataFrame(rows, columns=["task", "x"]).assign(n=1)
    write_csv(frame, path := tmp_path_factory.getbasetemp() / "round.csv")
    sheet = read_sheet(path, expect=["task"])
    assert list(sheet.text("task")) == list(frame["task"])
    np.testing.assert_array_equal(sheet.numbers("x"), frame["x"])


def test_a_compressed_file_is_called_that(tmp_path):
    CLEAN.to_csv(tmp_path / "sheet.csv.gz")
    with pytest.raises(InputError, match="is compressed"):
        read_sheet(tmp_path / "sheet.csv.gz")


def test_a_hidden_worksheet_is_passed_over(tmp_path):
    with pd.ExcelWriter(tmp_path / "book.xlsx") as writer:
        CLEAN[:1].to_excel(writer, sheet_name="old", index=False)
        CLEAN.to_excel(writer, sheet_name="new", index=False)
        writer.book.active, writer.book["old"].sheet_state = 1, "hidden"
    assert len(read_sheet(tmp_path / "book.xlsx").rows) == 3
    assert len(read_sheet(tmp_path / "book.xlsx", worksheet="old").rows) == 1


def test_a_very_long_header(read):
    names = [f"a task with a name that goes on and on, number {n}" for n in range(3000)]
    assert read(";".join(names) + "\n" + ";".join("1" * 3000)).columns == names


def test_parquet_with_string_views_and_an_empty_row(tmp_path):
    table = pa.table({"task": pa.array(["a", None, "b"], pa.string_view()), "x": [1.5, None, 2.5]})
    pyarrow.parquet.write_table(table, tmp_path / "a.parquet")
    assert read_sheet(tmp_path / "a.parquet").frame().to_dict("list") == {"task": ["a", "b"], "x": [1.5, 2.5]}


@pytest.mark.parametrize("blank", ["-", "--", "---", "—", "N.A.", "NULL", "??"])
def test_every_way_of_writing_no_value(read, blank):
    np.testing.assert_array_equal(read(f"n,x\n1,{blank}\n2,-1\n").numbers("x"), [np.nan, -1])


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("task,x\na,1\nb,2\nTotal,3\nMean:,1.5\n", 2),
        ("x,y\n1,1\n2,2\nAverage,1.5\n", 2),
        ("ground,x\nice,1\nsand,2\nGrand total,3\n", 2),
        ("name,x\nice,1\nsand,2\nAverage,1.5\n", 2),
        ("reduction,x\nmax,1\nsum,2\nmean,1\n", 3),
        ("task,x\nsum,1\nsort,2\n", 2),
    ],
)
def test_summaries_at_the_foot_are_left_out_but_categories_stay(read, text, rows):
    assert len(read(text).without_summaries().rows) == rows
