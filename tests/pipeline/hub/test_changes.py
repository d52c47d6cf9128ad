import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext

import pytest

from pipeline import run
from pipeline.changes import Change, submit
from pipeline.store import NotFound
from pipeline.transport.control import NoHub, ask


class AddCamera(Change):
    name: str
    fail: bool = False

    def apply(self, gallery, site):
        gallery.database.execute("INSERT INTO cameras (name) VALUES (?)", (self.name,))
        if self.fail:
            raise NotFound("Not there.")
        return self.name, len(gallery.cameras())


@pytest.mark.parametrize("with_hub", [False, True])
def test_changes_from_many_threads_are_applied_in_turn_and_whole(site, listening, with_hub):
    with listening() if with_hub else nullcontext(), ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda name: submit(site, AddCamera(name)), "abcdefgh"))
        with pytest.raises(NotFound, match="Not there"):
            submit(site, AddCamera("z", fail=True))
        assert submit(site, AddCamera("i"), reply=tuple[str, int]) == ("i", 9)
    assert sorted(count for _, count in results) == list(range(1, 9))


def test_no_change_is_lost_or_repeated_while_hubs_come_and_go(site, listening):
    with ThreadPoolExecutor(1) as pool:
        changes = [pool.submit(submit, site, AddCamera(str(number))) for number in range(40)]
        for _ in range(3):
            with listening():
                pass
    assert [change.result()[1] for change in changes] == list(range(1, 41))


def test_a_second_run_is_refused(site, listening, walk):
    with listening(), pytest.raises(OSError, match="Another run is writing"):
        run([walk.video], site)


def test_a_site_too_deep_for_a_socket_works_all_the_same(site, walk, tmp_path):
    deep = shutil.copytree(site.folder, tmp_path / ("ü" * 100))
    with pytest.raises(NoHub):
        ask(deep, "monitor", b"")
    with ThreadPoolExecutor(1) as pool:

        def edit(done, total):
            pool.submit(submit, deep, AddCamera(str(done)))

        result = run([walk.video], deep, progress=edit, clips=1, clip_seconds=3)
    assert result.frames == 30
    assert submit(deep, AddCamera("last"))[1] > 2
