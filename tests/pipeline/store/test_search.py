"""Searching made-up vectors, against rankings worked out the plain way."""

from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import numpy as np
import pytest

from deploy.measure.large_site import make_large_site
from pipeline import Recording, audit, search
from pipeline.forgetting import forget
from pipeline.people import label_false_detection, label_identity
from pipeline.searching.searcher import Searcher
from pipeline.store import TrackFilter
from pipeline.store.index import TrackIndex
from pipeline.transport.messages import Batch
from reid import Matcher


def exact(gallery, matcher, probe, count, wanted=None):
    ids = np.array([track.id for track in gallery.tracks(wanted)])
    distances = matcher.compare(probe[None], gallery.centred_vectors(ids.tolist()))[0]
    return ids[np.argsort(distances)[:count]].tolist()


def ids(matches):
    return [match.track.id for match in matches]


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    return make_large_site(tmp_path_factory.mktemp("large"), 5000, cameras=5)


def test_saved_and_unsaved_blocks_give_the_exact_ranking_under_every_filter(large):
    searcher, middle = Searcher(large), datetime.fromtimestamp(large.tracks()[2500].started_at)
    for query in [
        {},
        {"cameras": ["camera-02", "camera-05"]},
        {"since": middle},
        {"until": middle, "direction": "left"},
    ]:
        for probe in (7, 2048, 4999):
            with large.reading() as gallery:
                vector = gallery.centred_vector(probe)
                best = exact(gallery, searcher.matcher, vector, 21, TrackFilter(**query))
            found = searcher.search(track=probe, top=20, **query)
            assert ids(found) == [track for track in best if track != probe][:20]
    with large.reading() as gallery:
        saved = gallery.database.execute("SELECT rows IS NOT NULL FROM blocks ORDER BY id")
        assert saved.fetchall() == [(1,), (1,), (0,)]


@pytest.mark.parametrize("cores", [1, 2, 64])
def test_the_shortlist_is_the_same_on_any_number_of_cores(large, monkeypatch, cores):
    matcher = Searcher(large).matcher
    index = TrackIndex(matcher)
    with large.reading() as gallery:
        index.refresh(gallery)
        vector = gallery.centred_vector(2048)
        monkeypatch.setattr("os.process_cpu_count", lambda: 1)
        alone, _ = index.nearest(vector, 30)
        monkeypatch.setattr("os.process_cpu_count", lambda: cores)
        nearest, compared = index.nearest(vector, 30)
        assert nearest == alone
        assert (len(nearest), compared) == (30, 5000)
        assert set(exact(gallery, matcher, vector, 20)) <= set(nearest)


def test_threads_share_a_searcher(large):
    searcher = Searcher(large)
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda probe: ids(searcher.search(track=probe, top=3)), range(1, 9)))
    assert [set(tracks) | {probe} for probe, tracks in enumerate(found, 1)] == (
        [{1, 2, 3, 4}] * 4 + [{5, 6, 7, 8}] * 4
    )


def test_half_of_the_probes_are_not_in_the_gallery(large):
    searcher, tracks = Searcher(large), large.tracks()
    answers = {True: [], False: []}
    for probe in range(1, 800, 8):
        there = probe % 16 == 1
        since = datetime.fromtimestamp(tracks[0 if there else 1000].started_at)
        best, *_ = searcher.search(track=probe, since=since, false_alarm_rate=0.1)
        assert best.confident == (best.confidence >= 0.9)
        answers[there].append(best.confident)
    assert np.mean(answers[True]) > 0.7
    assert np.mean(answers[False]) <= 0.2


@pytest.mark.parametrize("metric", ["cosine", "l2", "xqda", "ranksvm", "svmml"])
def test_the_shortlist_follows_any_metric_and_means_that_move(stock, metric):
    def seen(count, shift):
        return 1000 + shift + stock.random.normal(size=(count, 12)) * np.arange(1, 13)

    people = np.repeat(np.arange(40), 2)
    training = seen(40, -1000)[people] + stock.random.normal(size=(80, 12)) * np.arange(12, 0, -1)
    matcher = Matcher(metric=metric).fit_features(training, people, np.arange(80) % 2)
    index = TrackIndex(matcher)
    with stock.site.writing() as gallery:
        # The light changes, a camera with another cast is added, and the first tracks are erased.
        for camera, shift, start in [("gate", 0, 0), ("gate", 30, 700), ("lobby", -500, 9000)]:
            with gallery.transaction():
                for turn, vector in enumerate(matcher.embed(seen(60, shift))):
                    probe = stock.visit(gallery, vector, camera, start + 20 * turn)
                gallery.delete_tracks(track.id for track in gallery.tracks(limit=15))
            index.refresh(gallery)
            vector = gallery.centred_vector(probe)
            nearest, compared = index.nearest(vector, 12)
            assert compared == len(gallery.tracks())
            assert set(exact(gallery, matcher, vector, 8)) <= set(nearest)


def test_a_searcher_keeps_up_with_arrivals_labels_and_erasures(stock):
    vectors = stock.random.normal(size=(20, 16))
    stock.visits(vectors)
    searcher = Searcher(stock.site)
    before = ids(searcher.search(track=1, top=99))
    twin, other = stock.visits([vectors[0] + 0.01, vectors[0] + 0.2])
    assert ids(searcher.search(track=1, top=2)) == [twin, other]
    label_false_detection(stock.site, twin)
    forget(stock.site, track=other)
    assert ids(searcher.search(track=1, top=99)) == before


def test_confirming_and_rejecting_refine_a_search(stock):
    front, side, back, stranger, *rest = np.eye(12)
    looks = [front, front + side, side, front + 1.2 * stranger, front + 1.3 * stranger]
    looks += [front + 1.6 * back, *rest]
    probe, turning, turned, wrong, wrong_again, right, *_ = stock.visits(
        [*looks, *(-look for look in looks)], apart=1
    )
    searcher = Searcher(stock.site)
    assert ids(searcher.search(track=probe, top=4)) == [turning, wrong, wrong_again, right]
    assert ids(searcher.search(track=probe, top=2, rejected=[wrong])) == [turning, right]
    (nearer,) = (
        one for one in searcher.search(track=probe, confirmed=[turning]) if one.track.id == turned
    )
    assert nearer.distance == pytest.approx(1 - 5**-0.5, abs=1e-5)


def test_a_person_is_searched_for_with_all_their_tracks_which_are_left_out(stock):
    a, b, c = np.eye(3)
    first, second, between, *_ = stock.visits([a, b, a + b, a + c / 9, -2 * a, -2 * b, -c])
    label_identity(stock.site, {first: 1, second: 1})
    found = search(stock.site, person=stock.site.tracks()[0].person, account="ada", top=1)
    assert ids(found) == [between]
    entry = audit.entries(stock.site)[-1]
    assert (entry["action"], entry["account"], entry["found"]) == ("search", "ada", [between])


def test_dates_choose_among_dated_recordings_and_seconds_among_files(stock, tmp_path):
    stock.visits(np.eye(4), apart=60)
    minute = datetime(2027, 1, 1, 0, 1, 1, tzinfo=UTC)
    with pytest.raises(ValueError, match="today 14:30"):
        search(stock.site, track=1, since=870)
    (tmp_path / "old.mp4").touch()
    with stock.site.writing() as gallery:
        key = gallery.begin_recording(Recording("old", str(tmp_path / "old.mp4")))
        gallery.add(key, Batch(1, 9, [stock.piece(1, np.ones((1, 4)), 70)], True), {1: 1}, 8)
    for query, wanted in [
        ({"since": minute}, [2, 3, 4]),
        ({"since": minute, "until": minute}, [2]),
        ({"since": 65, "until": 130}, [3, 5]),
    ]:
        assert sorted(ids(search(stock.site, track=1, **query))) == wanted
        assert [track.id for track in stock.site.tracks(**query)] == wanted
    with pytest.raises(ValueError, match="not known when"):
        search(stock.site, track=1, cameras=["old"], since=minute)


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ({"track": 9999}, "no track 9999"),
        ({"track": 10**30}, "no track"),
        ({"person": 9999}, "no person 9999"),
        ({"track": 1, "confirmed": [9999]}, "no track 9999"),
        ({"track": 1, "confirmed": [2], "rejected": [2]}, "both"),
        ({"track": 1, "cameras": ["x' OR 1 --"]}, "only camera-01, "),
        ({"track": 1, "since": 5, "until": 2}, "empty"),
        ({"track": 1, "direction": "up"}, "left, right"),
        ({"track": 1, "top": 0}, "at least 1"),
        ({"track": 1, "false_alarm_rate": 5}, "between 0 and 1"),
        ({"image": np.zeros((9, 9))}, "RGB uint8"),
        ({"track": 1, "person": 1}, "either"),
        ({}, "either"),
    ],
)
def test_a_bad_search_names_its_cause(large, query, message):
    with pytest.raises(ValueError, match=message):
        search(large, **query)
