import numpy as np
import pytest

from pipeline.mot.text import read_mot, write_mot

ROWS = np.array([[1, -1, 10.5, -20, 30, 40.25, 0.9], [2, 7, 1, 2, 3, 4, -0.5]])
CLEAN = "1,-1,10.5,-20,30,40.25,0.9,-1,-1,-1\n2,7,1,2,3,4,-0.5,-1,-1,-1\n"
HEADER = "Frame,ID,bb_left,bb_top,bb_width,bb_height,conf,x,y,z\n"


@pytest.fixture
def read(tmp_path):
    def read_text(text):
        (tmp_path / "rows.txt").write_bytes(text.encode())
        return read_mot(tmp_path / "rows.txt")

    return read_text


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.strip(),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", ",\n\n,,,\n# a remark\n"),
        CLEAN.replace(",", ", "),
        CLEAN.replace(",", "  "),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", "|"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", " ").replace(".", ","),
        CLEAN.replace("-", "\N{MINUS SIGN}").replace(",7,", ',"7",'),
        CLEAN.replace("2,7", "2.0e+00,7.000"),
        "Gate camera, 4 January 2027\n2027-01-04\n\n" + HEADER + CLEAN,
        "id,score,frame,x,y,w,h\n-1,0.9,1,10.5,-20,30,40.25\n7,-0.5,2,1,2,3,4\n",
        ",frame,id,x,y,w,h,score\n0,1,-1,10.5,-20,30,40.25,0.9\n1,2,7,1,2,3,4,-0.5\n",
    ],
)
def test_files_as_people_save_them(read, text):
    np.testing.assert_array_equal(read(text), ROWS)


@pytest.mark.parametrize("text", ["1,2,3,4,5,6\n", "1,2,3,4,5,6,\n"])
def test_six_columns_mean_score_one(read, text):
    assert read(text).tolist() == [[1, 2, 3, 4, 5, 6, 1]]


@pytest.mark.parametrize("text", ["", "\n\n", HEADER])
def test_no_rows(read, text):
    assert read(text).shape == (0, 7)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN + "\n3,1,2\n" + CLEAN, "Line 4"),
        (CLEAN + "3,1,2,3,wide,5,1\n", "Line 3.*wide"),
        (CLEAN + "3,1,2,3,nan,5,1\n", "Line 3"),
        ("1,1,2,3,wide,5,1\n" + CLEAN, "Line 1"),
        (",1,2,3,4,5,1,-1,-1,-1\n" + CLEAN, "Line 1"),
        ("#REF!,1,2,3,4,5,1\n" + CLEAN, "Line 1"),
        (CLEAN + "#N/A,1,2,3,4,5,1\n", "Line 3"),
        ("0 0.5 0.5 0.1 0.2 0.9\n", "whole frame and id"),
        ("frame,id,x1,y1,x2,y2\n1,1,2,3,4,5\n", "x2"),
        ("Some words.\n", "no rows"),
    ],
)
def test_what_is_unclear_is_refused(read, text, message):
    with pytest.raises(ValueError, match=message):
        read(text)


def test_written_form(tmp_path):
    write_mot(tmp_path / "rows.txt", ROWS)
    assert (tmp_path / "rows.txt").read_bytes() == (
        b"1,-1,10.50,-20.00,30.00,40.25,0.9,-1,-1,-1\n2,7,1.00,2.00,3.00,4.00,-0.5,-1,-1,-1\n"
    )


def test_a_long_stream_round_trips(tmp_path):
    rows = np.random.default_rng(0).integers(0, 3_000_000, (25_000, 7)) / [1, 1, 4, 4, 4, 4, 1]
    rows[:, 6] %= 1000
    write_mot(tmp_path / "rows.txt", iter([rows[:3], rows[:0], rows[3:]]))
    np.testing.assert_array_equal(read_mot(tmp_path / "rows.txt"), rows)


@pytest.mark.parametrize("bad", [np.ones((2, 6)), np.full((1, 7), np.nan)])
def test_a_failure_leaves_the_old_file(tmp_path, bad):
    path = tmp_path / "rows.txt"
    path.write_text("old")
    with pytest.raises(ValueError, match="must"):
        write_mot(path, [ROWS, bad])
    assert list(tmp_path.iterdir()) == [path] and path.read_text() == "old"
