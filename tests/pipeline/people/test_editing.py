import numpy as np
import pytest

from pipeline import audit, search
from pipeline.forgetting import forget
from pipeline.people import (
    label_false_detection,
    label_identity,
    label_pair,
    labelled_identities,
    link_people,
    list_people,
    merge_people,
    person,
    read_labels,
    rename_person,
    split_person,
    undo,
)
from pipeline.store import NotFound
from pipeline.store.people import set_people


@pytest.fixture
def four(building):
    """Four people, with the tracks 1-3, 4-6, 7-9 and 10-12. Only 3 and 12 are in view together."""
    starts = [*range(0, 110, 10), 20]
    site = building().see(*((n // 3, "ab"[n % 2], at, at + 5) for n, at in enumerate(starts)))
    assert grouping(site) == [{1, 2, 3}, {4, 5, 6}, {7, 8, 9}, {10, 11, 12}]
    return site


def grouping(site):
    return sorted(site.people().values(), key=min)


def labels_of(site, *sources):
    with site.site.reading() as gallery:
        return read_labels(gallery, *sources)


def names_in_files(site, *names):
    stored = b"".join(file.read_bytes() for file in site.folder.iterdir() if file.is_file())
    return [name for name in names if name.encode() in stored]


def state(site):
    return list_people(site.site), labels_of(site).identities, labels_of(site).false_detections


EDITS = {
    "merge": lambda s: merge_people(s.site, s.person_of(1), s.person_of(4)),
    "split": lambda s: split_person(s.site, s.person_of(4), [5, 6]),
    "rename": lambda s: rename_person(s.site, s.person_of(4), "Red coat", "left a bag"),
    "same": lambda s: label_pair(s.site, 1, 4, True),
    "different": lambda s: label_pair(s.site, 4, 5, False),
    "false": lambda s: label_false_detection(s.site, 4),
    "truth": lambda s: label_identity(s.site, {1: 7, 2: 8, 4: 7}),
}


@pytest.mark.parametrize("name", EDITS)
def test_undo_puts_everything_back(four, name):
    rename_person(four.site, four.person_of(4), "Courier")
    before = state(four)
    edit = EDITS[name](four)
    assert state(four) != before
    undo(four.site, edit)
    assert state(four) == before
    with pytest.raises(NotFound, match="undone already"):
        undo(four.site, edit)


@pytest.mark.parametrize(
    ("name", "together", "apart"),
    [
        ("merge", [1, 2, 3, 4, 5, 6], 7),
        ("split", [5, 6], 4),
        ("same", [1, 4], 7),
        ("different", [4], 5),
        ("false", [5, 6], 4),
        ("truth", [1, 4], 2),
    ],
)
def test_the_linker_never_overrides_an_edit(four, name, together, apart):
    EDITS[name](four)
    (id,) = set(map(four.person_of, together))
    four.see((1, "a", 300, 305), (0, "b", 400, 405))
    link_people(four.site)
    assert set(map(four.person_of, together)) == {id}
    assert four.person_of(apart) != id


def test_a_named_person_keeps_their_id_and_gains_new_tracks(four):
    id = four.person_of(4)
    rename_person(four.site, id, " Zoë <b>", "=1+1")
    four.see((1, "a", 300, 305))
    found = person(four.site, id)
    assert (found.name, found.note) == ("Zoë <b>", "=1+1")
    assert [track.id for track in found.tracks] == [4, 5, 6, 13]
    assert list_people(four.site, name="ZOË") == list_people(four.site, name="") == [found]


def test_people_are_paged(four):
    first = list_people(four.site, limit=3)
    rest = list_people(four.site, limit=3, before=first[-1].id)
    assert [one.id for one in first + rest] == sorted(four.people(), reverse=True)


def test_a_confirmed_match_brings_its_person_along_except_who_was_elsewhere(four):
    id = four.person_of(1)
    label_pair(four.site, 1, 10, True)
    assert four.people()[id] == {1, 2, 3, 10, 11}
    assert {12} in grouping(four)


def test_a_confirmed_match_does_not_merge_two_named_people(four):
    for track, name in (1, "Ann"), (4, "Bo"):
        rename_person(four.site, four.person_of(track), name)
    label_pair(four.site, 1, 4, True)
    named = {one.name: {t.id for t in one.tracks} for one in list_people(four.site, name="")}
    assert named == {"Ann": {1, 2, 3, 4}, "Bo": {5, 6}}


def test_labels_imply_others_and_hold_none_of_the_linkers_guesses(four):
    label_pair(four.site, 1, 2, True)
    label_pair(four.site, 2, 4, True, source="model")
    label_pair(four.site, 4, 7, False)
    labels = labels_of(four)
    assert [labels.same(1, other) for other in (4, 7, 3)] == [True, False, None]
    assert labels.identities[1] == labels.identities[4] != labels.identities[7]
    assert labels.sources == {1: "user", 2: "model", 4: "user", 7: "user"}
    with four.site.reading() as gallery:
        identities = labelled_identities(gallery, ["user"])
    assert identities.keys() == {1, 2, 4, 7}
    assert identities[1] == identities[2] != identities[4]


def test_the_newest_answer_wins_and_every_answer_is_kept(four):
    label_pair(four.site, 1, 2, True)
    label_pair(four.site, 2, 3, True)
    edit = label_pair(four.site, 1, 3, False)
    assert grouping(four)[:2] == [{1}, {2, 3}]
    assert [pair.same for pair in labels_of(four).pairs] == [True, True, False]
    undo(four.site, edit)
    assert grouping(four)[0] == {1, 2, 3}
    assert labels_of(four).same(1, 3)


def test_merging_and_splitting_overrule_earlier_labels(four):
    label_identity(four.site, {1: 5, 2: 5, 3: 5, 4: 6})
    split_person(four.site, four.person_of(1), [2, 3])
    assert [labels_of(four).same(2, other) for other in (1, 3)] == [False, True]
    label_pair(four.site, 7, 10, False)
    merge_people(four.site, four.person_of(7), four.person_of(10))
    assert labels_of(four).same(7, 10)


def test_people_agree_with_the_labels_after_any_edits(four):
    random, edits = np.random.default_rng(0), []
    for _ in range(60):
        a, b = random.choice(np.arange(1, 13), 2, replace=False)
        ours, theirs = four.person_of(a), four.person_of(b)
        if (choice := random.random()) < 0.6:
            edits.append(label_pair(four.site, a, b, choice < 0.3))
        elif choice < 0.8 or not edits:
            edits.append(
                split_person(four.site, ours, [a])
                if ours == theirs
                else merge_people(four.site, ours, theirs)
            )
        else:
            undo(four.site, edits.pop())
        labels, people = labels_of(four), {t.id: t.person for t in four.site.tracks()}
        for x in people:
            assert all(labels.same(x, y) in (None, people[x] == people[y]) for y in people)


def test_an_edit_that_a_later_one_builds_on_waits_its_turn(four):
    merge = EDITS["merge"](four)
    harmless = label_pair(four.site, 1, 7, False)
    split = split_person(four.site, four.person_of(1), [5])
    undo(four.site, harmless)
    with pytest.raises(ValueError, match=f"Edit {split} builds on edit {merge}"):
        undo(four.site, merge)


def test_a_false_detection_leaves_searches(four):
    label_false_detection(four.site, 2)
    assert 2 not in [match.track.id for match in search(four.site, track=1, top=20)]
    with pytest.raises(ValueError, match="false detection"):
        label_pair(four.site, 1, 2, True)


def test_forgetting_a_person_erases_every_name_they_had(four):
    rename_person(four.site, four.person_of(4), "Quixote")
    rename_person(four.site, four.person_of(1), "Zanzibar")
    merge_people(four.site, four.person_of(1), four.person_of(4))
    forget(four.site, person=four.person_of(1))
    assert not names_in_files(four.site, "Quixote", "Zanzibar")


def test_a_name_goes_when_an_undo_leaves_its_person_without_tracks(four):
    rename_person(four.site, four.person_of(1), "Ann")
    merge = EDITS["merge"](four)
    with four.site.writing() as gallery:
        gallery.delete_tracks([1, 2, 3])
    undo(four.site, merge)
    assert list_people(four.site, name="") == []


def test_a_name_outlives_the_tracks_that_were_named(four):
    rename_person(four.site, four.person_of(1), "Her twin")
    split_person(four.site, four.person_of(1), [3])
    rename_person(four.site, named := four.person_of(3), "Ann")
    four.see((0, "a", 300, 305))
    with four.site.writing() as gallery, gallery.transaction():
        set_people(gallery, {13: named})
        gallery.delete_tracks([3])  # as when it expires
    link_people(four.site)
    assert person(four.site, four.person_of(13)).name == "Ann"


def test_an_earlier_name_goes_with_the_last_of_a_merged_persons_tracks(four):
    rename_person(four.site, four.person_of(1), "Zanzibar")
    rename_person(four.site, four.person_of(4), "Quixote")
    merge_people(four.site, four.person_of(1), four.person_of(4))
    for track in (4, 5):
        forget(four.site, track=track)
    assert names_in_files(four.site, "Quixote")  # an undo would give it back to track 6
    forget(four.site, track=6)
    assert names_in_files(four.site, "Quixote", "Zanzibar") == ["Zanzibar"]


def test_an_earlier_name_goes_though_its_edit_has_other_tracks(four):
    for name in ("Quixote", "Zanzibar"):
        rename_person(four.site, four.person_of(1), name)
    split_person(four.site, four.person_of(1), [3])
    for track in (1, 2):
        forget(four.site, track=track)
    assert not names_in_files(four.site, "Quixote", "Zanzibar")


def test_edits_are_in_the_audit_log(four):
    undo(four.site, label_pair(four.site, 1, 4, True, account="ann"), account="bo")
    entries = [(entry["action"], entry["account"]) for entry in audit.entries(four.site)]
    assert entries == [("label", "ann"), ("undo", "bo")]


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda s: merge_people(s.site, s.person_of(1), s.person_of(2)), "with itself"),
        (lambda s: merge_people(s.site, s.person_of(1), 999), "no person 999"),
        (lambda s: split_person(s.site, s.person_of(1), [1, 2, 3]), "not all"),
        (lambda s: split_person(s.site, s.person_of(1), [1, 4]), "Track 4 is not"),
        (lambda s: rename_person(s.site, s.person_of(1), "x" * 201), "Shorten"),
        (lambda s: label_pair(s.site, 1, 1, True), "with itself"),
        (lambda s: label_pair(s.site, 1, 99, True), "no track 99"),
        (lambda s: label_pair(s.site, 1, 2**70, True), "not an id"),
        (lambda s: label_pair(s.site, 1, 2, True, source="me"), "user, truth, model"),
        (lambda s: label_identity(s.site, {1: 1, 99: 1}), "no track 99"),
    ],
)
def test_a_bad_edit_is_refused_and_changes_nothing(four, edit, message):
    before = state(four)
    with pytest.raises(ValueError, match=message):
        edit(four)
    assert state(four) == before
