import pytest

from tendon_wbc.errors import InputError
from tendon_wbc.table import read_columns, read_table


@pytest.mark.parametrize(
    "text",
    [
        "1.5,-2,3e-1\n4,5,6\n",
        "\ufeff1.5,-2,0.3\r\n4,5,6\r\n\r\n,,\r\n",
        "1.5\t-2\t0.3\n4\t5\t6",
        "1,5;-2;0,3\n4;5;6\n",
        '"1,5","-2","0,3"\n"4","5","6"\n',
        "  1.5   -2 0.3\n  4 5   6\n",
        "My take\n\nx, y, z\n1.5, -2, .3,\n# checked\n4, 5, 6,\n",
        "0,1,2\n1.5,-2,0.3\n4,5,6\n",
    ],
)
def test_tables_as_people_save_them(tmp_path, text):
    (tmp_path / "a.csv").write_text(text, newline="")
    assert read_table(tmp_path / "a.csv").values.tolist() == [[1.5, -2, 0.3], [4, 5, 6]]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "is empty"),
        (b"x,y,z\n", "no rows of numbers"),
        (b"1,2,3\n4,5,6\n7,8", "line 3 has 2 values"),
        (b"1,2,3\n4,nan,6\n", "line 2, column 2: 'nan'"),
        (b"nan,nan,nan\n4,5,6\n", "line 1, column 1: 'nan'"),
        (b"1,2,3\n#REF!,5,6\n", "line 2, column 1: '#REF!'"),
        (b"1,,3\n4,5,6\n", "line 1, column 2"),
        (b"1,2,1e999\n", "too large"),
        ("1,2,3".encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_bad_table_names_its_cause(tmp_path, data, cause):
    (tmp_path / "a.csv").write_bytes(data)
    with pytest.raises(InputError, match=cause):
        read_table(tmp_path / "a.csv")


@pytest.mark.parametrize("above", ["x,y,z", "# x,y,z", "My take\nx,y,z\nm,m,m"])
def test_the_header_is_the_line_that_names_the_columns(tmp_path, above):
    (tmp_path / "a.csv").write_text(f"{above}\n1,2,3\n")
    assert read_table(tmp_path / "a.csv").header == ["x", "y", "z"]


@pytest.mark.parametrize(
    "text",
    [
        "time,note\n0.5,stop; then go\n1.5,stop; then go\n",
        'Bench; run 1\nnote,Time\n"a;\tb",0.5\n"a;\tb",1.5\n',
        "time;note\n0,5;stop, then go\n1,5;stop, then go\n",
        "time\tnote\n0,5\tstop; then go\n1,5\tstop; then go\n",
    ],
)
def test_a_column_of_text_may_hold_another_delimiter(tmp_path, text):
    (tmp_path / "a.csv").write_text(text)
    assert read_columns(tmp_path / "a.csv", "time").numbers("time").tolist() == [0.5, 1.5]
