"""Who each track really is, and a quick check of the site's own search against that."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

from pipeline.mot.truth import Truth, match_tracks, read_truth
from pipeline.searching.searcher import Searcher
from pipeline.site import Site


@dataclass(frozen=True)
class SearchScore:
    """Of the `probes` whose person another camera saw, how many found them `first` there."""

    probes: int
    first: int


def true_people(site: Site, truth: Truth) -> dict[int, int]:
    """The true id of each track that lies on one person for over half of its frames.

    Hidden tracks are left out. `evaluate` says which tracks hold a second person too.
    """
    with site.reading() as gallery:
        matched = match_tracks(gallery, read_truth(gallery, truth))
        people = {track.id: matched.get(track.id) for track in gallery.tracks()}
    return {track: one.person for track, one in people.items() if one and one.person is not None}


def score_search(site: Site, people: Mapping[int, int]) -> SearchScore:
    """Search the other cameras with each track of `true_people`. Any other track is a miss."""
    searcher, camera_of = Searcher(site), {track.id: track.camera for track in site.tracks()}
    cameras, seen_by = set(camera_of.values()), defaultdict(set)
    for track, person in people.items():
        seen_by[person].add(camera_of[track])
    probes = first = 0
    for probe, person in people.items():
        if len(seen_by[person]) > 1:
            others = sorted(cameras - {camera_of[probe]})
            (best,) = searcher.search(track=probe, cameras=others, top=1)
            probes, first = probes + 1, first + (people.get(best.track.id) == person)
    return SearchScore(probes, first)
