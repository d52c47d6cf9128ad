import pytest


@pytest.fixture
def operator(browser):
    client = browser("operator")
    client.call = lambda route, **body: client.post(f"/api/labelling/{route}", json=body)
    client.propose = lambda **query: client.get("/api/labelling/proposals", params=query)
    return client


def pair_of(proposal):
    return {side: proposal[side]["id"] for side in "ab"}


def test_an_answer_settles_its_pair_until_it_is_undone(operator):
    first, second = operator.propose(limit=2).json()["proposals"]
    assert not first["same_camera"] and first["a"]["crop_times"] == [first["a"]["start"]]
    assert (
        operator.propose(skip="{a}-{b}".format(**pair_of(first))).json()["proposals"][0] == second
    )
    answered = operator.call("answer", **pair_of(first), same=True).json()
    assert answered["progress"].items() >= {"same": 1, "labelled": 2, "people": 1}.items()
    assert pair_of(first) not in map(pair_of, operator.propose(limit=50).json()["proposals"])
    assert operator.call("undo", edit=answered["edit"]).json()["same"] == 0
    assert pair_of(operator.propose().json()["proposals"][0]) == pair_of(first)
    progress = operator.call("false-detection", track=1).json()["progress"]
    assert progress == operator.get("/api/labelling/progress").json()
    assert (progress["tracks"], progress["false_detections"]) == (80, 1)


def test_a_join_can_be_split_again(operator, site):
    tracks = site.tracks("camera-01")
    a, b = tracks[0], tracks[-1]
    joined = operator.call("join", a=b.id, b=a.id).json()["track"]
    assert (joined["id"], joined["crop_times"]) == (a.id, [a.start, b.start])
    parts = operator.call("split", track=a.id, time=b.start).json()["tracks"]
    assert [part["crop_times"] for part in parts] == [[a.start], [b.start]]
    assert parts[0]["person"] != parts[1]["person"]


def test_mistakes_are_refused(operator, browser):
    assert operator.propose(skip="1;2").status_code == 400
    assert operator.call("answer", a=1, b=999, same=True).status_code == 404
    assert operator.call("split", track=1, time=0).status_code == 400
    assert operator.call("undo", edit=999).status_code == 404
    assert browser("viewer").get("/api/labelling/proposals").status_code == 403
