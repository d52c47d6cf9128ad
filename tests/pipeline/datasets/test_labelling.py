import time

import pytest

from pipeline.labelling import (
    Proposer,
    candidates,
    join_tracks,
    label_from_truth,
    proposals,
    split_track,
)
from pipeline.people import label_false_detection, label_pair, read_labels, undo
from pipeline.searching.searcher import Searcher
from pipeline.watches import add_watch

TRUE = {1: 1, 2: 2, 3: 3, 4: 4, 6: 1, 7: 2, 8: 3, 9: 4, 10: 5}


def labels(site):
    with site.reading() as gallery:
        return read_labels(gallery)


def state(site):
    """Everything that an undo must put back."""
    queries = [
        "SELECT id, first_seen, last_seen, crop_count, person, hidden FROM tracks",
        "SELECT id, track FROM crops",
        "SELECT edit, a, b, same, source FROM pair_labels",
        *(
            f"SELECT * FROM {table}"
            for table in ("track_labels", "edited_tracks", "edits", "watch_probes", "cuts")
        ),
    ]
    with site.reading() as gallery:
        return [set(gallery.database.execute(query)) for query in queries]


def answer_everything(site):
    proposer, asked = Proposer(Searcher(site)), []
    while found := proposer.propose(1)[0]:
        a, b = found[0].a.id, found[0].b.id
        assert labels(site).same(a, b) is None
        asked.append({a, b})
        if a in TRUE and b in TRUE:
            label_pair(site, a, b, TRUE[a] == TRUE[b])
        else:
            label_false_detection(site, b if a in TRUE else a)
    return asked, proposer.propose(0)[1]


def test_proposals_start_with_the_matches_and_run_out(staged):
    asked, progress = answer_everything(staged.site)
    assert sorted(map(sorted, asked[:5])) == [[1, 6], [2, 7], [3, 8], [4, 9], [5, 11]]
    assert (progress.tracks, progress.labelled, progress.remaining) == (11, 11, 0)
    assert (progress.same, progress.different, progress.false_detections) == (4, 10, 2)
    assert progress.people == 4


def test_a_large_site_is_worked_through_in_rounds(staged, monkeypatch):
    for module in (candidates, proposals):
        monkeypatch.setattr(module, "BLOCK", 2)
    monkeypatch.setattr(proposals, "ROUND", 4)
    asked, progress = answer_everything(staged.site)
    assert (progress.people, progress.remaining) == (4, 0)
    assert {1, 10} not in asked  # too far apart in time


def test_skipping_and_tracks_that_are_in_view_together(stage):
    site = stage([("gate", 0, 1), ("gate", 1, 2), ("gate", 9, 1), ("hall", 20, 1)]).site
    proposer = Proposer(Searcher(site))
    found = {frozenset((one.a.id, one.b.id)): one.joinable for one in proposer.propose(50)[0]}
    assert list(found.values()) == [False, False, False, True, True]  # across cameras first
    assert frozenset((1, 2)) not in found
    (left,), progress = proposer.propose(50, [tuple(pair) for pair in list(found)[1:]])
    assert frozenset((left.a.id, left.b.id)) == next(iter(found)) and progress.remaining == 5


def test_joins_and_splits_keep_the_answers_and_undo_exactly(stage):
    site = stage(
        [("gate", 0, 1), ("gate", 3, 1), ("gate", 6, 1, 2), ("hall", 20, 1), ("hall", 30, 3)]
    ).site
    add_watch(site, track=2)
    steps = [
        lambda: label_pair(site, 2, 4, True),
        lambda: label_pair(site, 3, 4, False),
        lambda: split_track(site, 3, 8)[0],
        lambda: label_pair(site, 3, 5, False),
        lambda: join_tracks(site, 3, 2)[0],
        lambda: join_tracks(site, 1, 2)[0],
    ]
    history = [(state(site), step()) for step in steps]
    spans = {
        track.id: (track.start, track.end, len(site.crops(track.id)))
        for track in site.tracks("gate")
    }
    assert spans == {1: (0, 7.9, 6), 6: (8, 9.9, 2)}
    assert [labels(site).same(1, other) for other in (4, 5, 6)] == [True, False, False]
    assert [row[1] for row in state(site)[6]] == [1]
    with pytest.raises(ValueError, match="builds on"):
        undo(site, history[4][1])
    for before, edit in reversed(history):
        undo(site, edit)
        assert state(site) == before


@pytest.mark.parametrize(
    ("cut", "arguments", "message"),
    [
        (join_tracks, (1, 6), "cannot be one visit"),
        (join_tracks, (1, 1), "itself"),
        (join_tracks, (1, 99), "no track 99"),
        (split_track, (1, 0), "without a crop"),
        (split_track, (1, 1.5), "without a crop"),
        (split_track, (1, float("nan")), "without a crop"),
    ],
)
def test_a_refused_cut_changes_nothing(staged, cut, arguments, message):
    before = state(staged.site)
    with pytest.raises(ValueError, match=message):
        cut(staged.site, *arguments)
    assert state(staged.site) == before


def test_truth_can_be_kept_as_labels(staged):
    labelled = label_from_truth(staged.site, staged.truth)
    assert (labelled.tracks, labelled.people) == (9, 5)
    assert labels(staged.site).identities == TRUE
    assert set(labels(staged.site).sources.values()) == {"truth"}
    undo(staged.site, labelled.edit)
    assert labels(staged.site).identities == {}


def test_a_large_site_catches_up_with_a_split_in_the_background(stage, monkeypatch):
    for module in (candidates, proposals):
        monkeypatch.setattr(module, "BLOCK", 2)
    monkeypatch.setattr(proposals, "REFRESH_SHARE", 1)
    site = stage([("gate", 0, 1, 2), ("hall", 10, 1), ("hall", 20, 2)]).site
    proposer, deadline = Proposer(Searcher(site)), time.monotonic() + 120
    assert proposer.propose()[1].tracks == 3
    split_track(site, 1, 2)
    assert proposer.propose()[1].tracks == 3
    while proposer.propose()[1].tracks == 3 and time.monotonic() < deadline:
        time.sleep(0.01)
    assert {3, 4} in [{one.a.id, one.b.id} for one in proposer.propose()[0]]
