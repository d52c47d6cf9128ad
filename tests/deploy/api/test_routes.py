"""What the routes do for someone who may use them."""

import base64
import io

import pytest
from PIL import Image

from deploy.api import guard
from pipeline import audit
from pipeline.simulator import Scene, Walker
from pipeline.store import Stored
from pipeline.watches import Watcher
from reid import Matcher


@pytest.fixture
def operator(browser):
    return browser("operator")


def ids(items):
    return [item.get("track", item)["id"] for item in items]


def png(image):
    file = io.BytesIO()
    image.save(file, "PNG")
    return file.getvalue()


def arrive(site, tracks):
    with site.writing() as gallery, gallery.transaction():
        Watcher(Matcher.load(site.matcher_file), site.settings).update(gallery, Stored(tracks, []))


def test_pages_of_tracks_hold_each_one_once(operator, site):
    wanted = [track.id for track in site.tracks(["camera-02"])][::-1]
    seen, query = [], {"camera": "camera-02", "limit": 7}
    while query.get("before", True):
        page = operator.get("/api/tracks", params=query).json()
        seen, query["before"] = seen + ids(page["tracks"]), page["next"]
    assert seen == wanted
    assert ids(operator.get("/api/tracks?after=78").json()["tracks"]) == [80, 79]
    assert operator.get("/api/tracks?until=2001-01-01T00:00Z").json()["tracks"] == []
    track = operator.get("/api/tracks/5").json()
    picture = operator.get(f"/api/crops/{track['crops'][0]}")
    assert (track["person"], picture.headers["content-type"]) == (2, "image/jpeg")
    assert picture.content == operator.get("/api/tracks/5/picture").content


def test_searches_find_the_person_and_are_audited_with_exports(operator, site):
    image = base64.b64encode(operator.get("/api/tracks/5/picture").content).decode()
    for query, expected in [
        ({"track": 5, "top": 3}, {6, 7, 8}),
        ({"track": 5, "top": 2, "confirmed": [6]}, {7, 8}),
        ({"image": image, "pick": 0, "top": 4}, {5, 6, 7, 8}),
    ]:
        assert set(ids(operator.post("/api/search", json=query).json()["matches"])) == expected
    assert not operator.post("/api/search", json={"person": 2}).json()["confident"]
    export = operator.get("/api/people/2/sightings?format=html")
    assert export.headers["content-disposition"] == 'attachment; filename="person-2.html"'
    assert [(entry["account"], entry["action"]) for entry in audit.entries(site, 5)] == [
        *[("operator", "search")] * 4,
        ("operator", "export sightings"),
    ]


def test_the_people_in_a_photo_can_be_picked_and_searched_for(operator):
    scene = Scene(
        [Walker(person, [(0, x, 300), (9, x, 300)]) for person, x in [(1, 150), (2, 480)]]
    )
    upload = png(Image.fromarray(next(iter(scene.frames(1, 1))).rgb()))
    left, right = operator.post("/api/photos", content=upload).json()["people"]
    assert left["box"][0] < 150 < right["box"][0] < 480
    whole = {"image": base64.b64encode(upload).decode()}
    assert "2 people" in operator.post("/api/search", json=whole).json()["detail"]
    for probe in (whole | {"pick": 2}, {"image": right["image"], "pick": 0}):
        assert len(operator.post("/api/search", json=probe).json()["matches"]) == 20


def test_uploads_past_a_limit_are_refused_before_they_are_decoded(operator, browser, monkeypatch):
    header_only = png(Image.new("1", (8000, 8000)))[:100]
    assert "50 megapixels" in operator.post("/api/photos", content=header_only).json()["detail"]
    probe = {"image": base64.b64encode(header_only).decode()}
    assert "4 megapixels" in operator.post("/api/search", json=probe).json()["detail"]
    monkeypatch.setattr(guard, "PHOTO_BYTES", 1000)
    for content in (bytes(1001), iter([bytes(600)] * 2)):
        answer = operator.post("/api/photos", content=content)
        assert (answer.status_code, "limit" in answer.json()["detail"]) == (413, True)
    assert browser().post("/api/login", content=iter([bytes(20_000)])).status_code == 413


def test_people_are_named_merged_split_and_restored(operator):
    def tracks_of(person):
        return ids(operator.get(f"/api/people/{person}").json()["tracks"])

    operator.patch("/api/people/1", json={"name": "Zoë", "note": "red coat"})
    operator.patch("/api/people/1", json={"name": "Zoë B"})
    (found,) = operator.get("/api/people?name=ZOË").json()["people"]
    assert (found["note"], found["track_count"], found["track"]["person_name"]) == (
        "red coat",
        4,
        "Zoë B",
    )
    merge = operator.post("/api/people/1/merge", json={"other": 2}).json()
    assert tracks_of(1) == list(range(1, 9))
    split = operator.post("/api/people/1/split", json={"tracks": [2, 7]}).json()
    assert tracks_of(split["person"]) == [2, 7]
    for edit in (split, merge):
        assert operator.post(f"/api/edits/{edit['edit']}/undo").status_code == 204
    assert (tracks_of(1), tracks_of(2)) == ([1, 2, 3, 4], [5, 6, 7, 8])
    operator.post("/api/labels", json={"a": 5, "b": 8, "same": False})
    operator.post("/api/tracks/7/false-detection")
    assert tracks_of(2) == [5, 6]


def test_an_admin_erases_a_person(browser):
    admin = browser("admin")
    assert admin.delete("/api/people/1").status_code == 204
    assert admin.get("/api/crops/1").status_code == 404
    assert admin.get("/api/audit?limit=1").json()[0]["account"] == "admin"


def test_a_watch_lists_its_alerts(operator, site):
    watch = operator.post("/api/watches", json={"track": 5, "name": "<b>", "top": 2}).json()
    arrive(site, [6, 7, 8, 20])
    page = operator.get("/api/alerts?limit=2").json()
    assert (ids(page["alerts"]), page["alerts"][0]["watch_name"]) == ([8, 7], "<b>")
    assert ids(operator.get(f"/api/alerts?before={page['next']}").json()["alerts"]) == [6]
    (shown,) = operator.get("/api/watches").json()
    assert (shown["alerts"], len(shown["shortlist"]), shown["account"]) == (3, 2, "operator")
    assert operator.get(f"/api/watches/{watch['id']}/picture").content[:2] == b"\xff\xd8"
    operator.delete(f"/api/watches/{watch['id']}")
    assert operator.get("/api/watches").json() == operator.get("/api/alerts").json()["alerts"] == []


def test_health_fails_while_a_listed_live_camera_is_not_run(operator, site):
    assert operator.get("/api/health").json()["ok"]
    site.settings_file.write_text('[cameras.door]\nsource = "rtsp://me:SECRET@camera.invalid/1"')
    health = operator.get("/api/health")
    assert (health.status_code, health.json()["cameras"][-1]["state"]) == (503, "stopped")
    assert "SECRET" not in health.text
    assert 'camera="door"' in operator.get("/api/metrics").text
    assert operator.get("/api/cameras/door/preview").status_code == 204


def test_bad_requests_get_one_sentence(operator):
    for request, body, status, message in [
        ("GET tracks/999", None, 404, "no track 999"),
        (f"GET crops/{10**30}", None, 400, "crop"),
        ("GET tracks?limit=0", None, 400, "limit"),
        ("GET tracks?since=soon", None, 400, "not a time"),
        ("GET tracks?camera=gaet", None, 400, "no camera 'gaet'"),
        ("GET people/1/sightings?format=xls", None, 400, "format"),
        ("POST search", "{", 400, "JSON"),
        ("POST search", "[" * 100_000, 400, "body"),
        ("POST search", "[]", 400, "JSON object"),
        ("POST search", "{}", 400, "either"),
        ("POST search", '{"track": 1, "camera": "gate"}', 400, "camera"),
        ("POST search", '{"track": 1, "false_alarm_rate": NaN}', 400, "finite"),
        ("POST search", '{"image": "AAAA"}', 400, "not an image"),
        ("POST search", '{"image": "A"}', 400, "image"),
        ("POST photos", "<svg/>", 400, "not an image"),
        ("POST watches", '{"track": 1, "name": "\\ud800"}', 400, "name"),
        ("PATCH people/1", '{"note": "\\ud800"}', 400, "note"),
        ("POST people/1/split", '{"tracks": []}', 400, "Choose"),
    ]:
        method, path = request.split()
        headers = {"Content-Type": "application/json"}
        answer = operator.request(method, f"/api/{path}", content=body, headers=headers)
        assert (answer.status_code, message in answer.json()["detail"]) == (status, True), request
