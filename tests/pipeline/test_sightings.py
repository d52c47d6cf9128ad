import csv
import io
from datetime import datetime
from html.parser import HTMLParser

import pytest

from deploy.measure.large_site import make_large_site
from pipeline.people import rename_person
from pipeline.sightings import export_sightings

NAME, NOTE = '=HYPERLINK("x") <script>Zoë</script>', 'red, "long" coat;@SUM(1)\n<img src=x>'


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    made = make_large_site(tmp_path_factory.mktemp("sightings"), 8, cameras=2)
    rename_person(made, 2, NAME, NOTE)
    return made


def test_the_csv_has_a_row_a_track_and_no_formula_whatever_the_separator(site):
    text = export_sightings(site, 2).decode("utf-8-sig")
    rows = list(csv.DictReader(io.StringIO(text)))
    assert [row["track"] for row in rows] == ["5", "6", "7", "8"]
    assert (rows[0]["name"], rows[0]["note"].replace("'", "")) == (f"'{NAME}", NOTE)
    seen = datetime.fromisoformat(rows[0]["time"]).timestamp()
    assert seen == pytest.approx(site.tracks()[4].started_at, abs=1)
    for separator in ",;\t":
        cells = [cell for row in csv.reader(io.StringIO(text), delimiter=separator) for cell in row]
        assert not [cell for cell in cells if cell.startswith(("=", "+", "-", "@"))]


def test_the_page_holds_its_pictures_and_keeps_names_as_text(site):
    page, tags, text = HTMLParser(), [], []
    page.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes).get("src")))
    page.handle_data = text.append
    page.feed(export_sightings(site, 2, "html").decode())
    assert f"Sightings of {NAME}" in text and NOTE in text
    assert [(tag, source[:15]) for tag, source in tags if source or tag == "script"] == [
        ("img", "data:image/jpeg")
    ] * 4
