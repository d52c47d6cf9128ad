import io
import json
import pickle
import subprocess
import sys
import zipfile

import numpy as np
import pytest

from reid import Matcher, matcher_file, parts
from reid.features import build_feature
from reid.metrics import METRICS, build_metric
from reid.metrics.l2 import L2
from reid.rankers import RANKERS

X = np.random.default_rng(0).random((24, 10), np.float32)
PEOPLE, CAMERAS = np.arange(24) // 2, np.array(["gate", "hall"] * 12, object)

VERSION_1 = {
    "format": "retrace-matcher",
    "version": 1,
    "random_state": 0,
    "feature": {
        "name": "whos",
        "settings": {"overlap": False, "strips": 4, "width": 48},
        "state": {},
    },
    "normaliser": {
        "name": "normaliser",
        "settings": {"pca": 2, "unit_blocks": []},
        "state": {"mean_": {"array": "mean.npy"}, "components_": {"array": "axes.npy"}},
    },
    "metric": {
        "name": "kissme",
        "settings": {"shrinkage": 0.1, "negative_weight": 0.1, "random_state": 0},
        "state": {
            "axes_": {"array": "metric.npy"},
            "gain_": 2.0,
            "extra_gains_": {"array": "gains.npy"},
            "n_features_in_": 2,
        },
    },
    "ranker": {"name": "srid", "settings": {"iterations": 3, "clusters": 10}, "state": {}},
}
VERSION_1_ARRAYS = {
    "mean.npy": np.float32([1, 1, 1]),
    "axes.npy": np.float32([[1, 0], [0, 0], [0, 1]]),
    "metric.npy": np.float64([[1], [0]]),
    "gains.npy": np.float64([8]),
}


def write_by_hand(path, manifest=VERSION_1, arrays=VERSION_1_ARRAYS):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        text = manifest if isinstance(manifest, str) else json.dumps(manifest)
        archive.writestr("matcher.json", text)
        for name, array in arrays.items():
            with archive.open(name, "w") as member:
                np.save(member, array)
    return path


@pytest.fixture
def path(tmp_path):
    return tmp_path / "site.matcher"


def fitted(**settings):
    return Matcher(**{"metric": "xqda"} | settings).fit_features(X, PEOPLE, CAMERAS)


def test_a_version_1_file_opens(path):
    matcher = Matcher.load(write_by_hand(path))
    assert (matcher.feature.strips, matcher.pca, matcher.ranker.iterations) == (4, 2, 3)
    assert matcher.embed(np.array([[2.0, 9.0, 4.0]])).tolist() == [[10, 6]]


@pytest.mark.parametrize("metric", METRICS)
def test_every_metric_comes_back_the_same(path, metric):
    matcher = fitted(feature="histlbp", metric=metric)
    matcher.save(path)
    loaded = Matcher.load(path)
    assert (loaded.names, loaded.fingerprint) == (matcher.names, matcher.fingerprint)
    ours, theirs = loaded.embed(X / 2, CAMERAS), matcher.embed(X / 2, CAMERAS)
    np.testing.assert_allclose(loaded.compare(ours, ours), matcher.compare(theirs, theirs))


@pytest.mark.parametrize("ranker", RANKERS)
def test_every_ranker_comes_back_the_same(path, ranker):
    matcher = fitted(ranker=ranker, pca=6, random_state=3)
    matcher.save(path)
    sets = np.split(matcher.embed(X), 2)
    loaded = Matcher.load(path)
    assert (repr(loaded), loaded.fingerprint) == (repr(matcher), matcher.fingerprint)
    np.testing.assert_array_equal(loaded.compare_sets(sets, sets), matcher.compare_sets(sets, sets))


@pytest.mark.parametrize("feature", ["whos", "gog", "ldfv"])
def test_features_come_back_with_their_settings_and_what_they_learned(path, feature):
    crops = np.random.default_rng(0).integers(0, 256, (4, 40, 20, 3), np.uint8)
    matcher = Matcher(build_feature(feature, strips=3)).fit(crops, [0, 0, 1, 1])
    matcher.save(path)
    np.testing.assert_array_equal(Matcher.load(path).describe(crops), matcher.describe(crops))


def test_the_fingerprint_follows_what_decides_the_result():
    threaded = fitted()
    threaded.n_jobs = 3
    by_estimator = fitted(feature=build_feature("lomo"), metric=build_metric("xqda"))
    assert threaded.fingerprint == by_estimator.fingerprint == fitted().fingerprint
    others = [
        Matcher(),
        fitted(),
        fitted(pca=5),
        fitted(feature=build_feature("lomo", strips=3)),
        Matcher(metric="xqda").fit_features(X[::-1] ** 2, PEOPLE),
    ]
    assert len({matcher.fingerprint for matcher in others}) == len(others)


def test_another_process_finds_the_same_fingerprint(path):
    fitted().save(path)
    code = "import sys, reid; print(reid.Matcher.load(sys.argv[1]).fingerprint)"
    printed = subprocess.check_output([sys.executable, "-c", code, path], text=True)
    assert printed.strip() == fitted().fingerprint


def test_an_own_class_is_saved_once_it_has_a_name(path, monkeypatch):
    class Mine(L2):
        pass

    with pytest.raises(ValueError, match=r"unregistered Mine.*register_metric"):
        Matcher(metric=Mine()).save(path)
    with monkeypatch.context() as patch:
        patch.setitem(parts.REGISTRIES, "metric", {"mine": Mine})
        Matcher(metric=Mine()).save(path)
        assert type(Matcher.load(path).metric) is Mine
    with pytest.raises(ValueError, match=r"metric 'mine', which is unknown.*register_metric"):
        Matcher.load(path)


@pytest.mark.parametrize("settings", [{"metric": "xqda"}, {"feature": "gog"}, {"pca": 3}], ids=str)
def test_an_unfitted_matcher_is_not_saved(path, settings):
    with pytest.raises(ValueError, match="call fit first"):
        Matcher(**settings).save(path)


def test_a_failed_write_keeps_the_old_file_and_leaves_no_other(path, monkeypatch):
    def full_disk(*_, **__):
        raise OSError("No space left on device")

    Matcher().save(path)
    monkeypatch.setattr(np.lib.format, "write_array", full_disk)
    with pytest.raises(OSError, match="No space"):
        fitted().save(path)
    assert list(path.parent.iterdir()) == [path]
    assert Matcher.load(path).fingerprint == Matcher().fingerprint


def test_any_damaged_byte_is_noticed_or_harmless(path):
    matcher = fitted(pca=2)
    matcher.save(path)
    intact = path.read_bytes()
    for at in range(0, len(intact), 3):
        for damaged in (intact[:at], intact[:at] + bytes([intact[at] ^ 0x55]) + intact[at + 1 :]):
            path.write_bytes(damaged)
            try:
                outcome = Matcher.load(path).fingerprint
            except ValueError as error:
                outcome = str(error)
            assert outcome == matcher.fingerprint or str(path) in outcome


def test_foreign_files(path):
    arrays = io.BytesIO()
    np.savez(arrays, X=X)
    for content in (b"", b"feature = 'whos'", pickle.dumps(Matcher()), arrays.getvalue()):
        path.write_bytes(content)
        with pytest.raises(ValueError, match=r"not a matcher file.*retrace train matcher"):
            Matcher.load(path)
    with pytest.raises(FileNotFoundError):
        Matcher.load(path.with_name("absent"))


@pytest.mark.parametrize(
    ("manifest", "message"),
    [
        (VERSION_1 | {"version": 2}, "format version 2.*upgrade"),
        (VERSION_1 | {"format": "other"}, "not a matcher file"),
        (VERSION_1 | {"ranker": None}, "damaged"),
        (VERSION_1 | {"ranker": {"name": "os:system"}}, "'os:system', which is unknown"),
        (VERSION_1 | {"ranker": {"name": "rnp", "settings": {"new": 1}}}, "setting 'new'.*upgrade"),
        (VERSION_1 | {"ranker": {"name": "rnp", "settings": {}, "state": {"pool": 1}}}, "damaged"),
        (VERSION_1 | {"metric": {"name": "xqda", "settings": {}, "state": {}}}, "damaged"),
        ("[" * 100_000, "damaged"),
        (" " * 2_000_000, "over the limit"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_unusable_manifests(path, manifest, message):
    with pytest.raises(ValueError, match=message):
        Matcher.load(write_by_hand(path, manifest))


def test_pickled_arrays_are_refused(path):
    arrays = VERSION_1_ARRAYS | {"mean.npy": np.array([{}])}
    with pytest.raises(ValueError, match="damaged"):
        Matcher.load(write_by_hand(path, arrays=arrays))


def test_the_size_limit_counts_unpacked_bytes_and_holds_for_saving_too(path, monkeypatch):
    monkeypatch.setattr(matcher_file, "LARGEST_FILE", 10_000)
    write_by_hand(path, arrays=VERSION_1_ARRAYS | {"mean.npy": np.zeros(100_000)})
    assert path.stat().st_size < 10_000
    with pytest.raises(ValueError, match="over the limit of 10,000"):
        Matcher.load(path)
    with pytest.raises(ValueError, match="over the limit of 10,000"):
        Matcher(pca=5).fit_features(np.tile(X, 100), PEOPLE).save(path)


def test_damage_to_a_long_array_is_named_though_its_checksum_comes_later(path):
    Matcher(pca=2).fit_features(np.tile(X, 3000), PEOPLE).save(path)
    intact = path.read_bytes()
    header, method = intact.index(b"{'descr'"), intact.rindex(b"PK\x01\x02") + 10
    for at, value in [(header, b"("), (header + 11, b","), (method, bytes([zipfile.ZIP_LZMA]))]:
        path.write_bytes(intact[:at] + value + intact[at + 1 :])
        with pytest.raises(ValueError, match="is damaged"):
            Matcher.load(path)
