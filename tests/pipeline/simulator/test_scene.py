import cv2
import numpy as np
import pytest

from pipeline.simulator import Lighting, Occluder, Outfit, Scene, Walker, varied_outfits

CLEAN = Lighting(noise=0)


def silhouette(walkers, time, occluders=(), threshold=0):
    """Where the walkers change the picture."""
    peopled, empty = (Scene(each, occluders, CLEAN).render(time) for each in (walkers, []))
    return cv2.absdiff(peopled, empty).max(axis=2) > threshold


def test_boxes_follow_the_script():
    scene = Scene([Walker(5, [(1, 100, 332), (3, 300, 332), (9, 300, 332)], Outfit())])
    for time, x in [(1, 100), (2.5, 250), (7, 300)]:
        ids, boxes, visible = scene.boxes(time)
        assert (ids.tolist(), visible.tolist()) == ([5], [1])
        np.testing.assert_allclose(boxes, [[x - 35, 157, 70, 175]])
    for time in (0.9, 9.1):
        assert [each.shape for each in scene.boxes(time)] == [(0,), (0, 4), (0,)]
    assert not silhouette([Walker(5, [(1, 100, 332), (3, 300, 332)])], 0.9).any()


@pytest.mark.parametrize("end", [(500, 300), (140, 250), (320, 355), (320, 230)])
@pytest.mark.parametrize("time", [0.5, 0.7, 0.9])
def test_the_figure_fills_its_box(end, time):
    walkers = [Walker(1, [(0, 320, 300), (2, *end)], Outfit(hair=(0, 0, 0), shoes=(0, 0, 0)))]
    left, top, width, height = Scene(walkers).boxes(time)[1][0]
    rows, columns = np.nonzero(silhouette(walkers, time, threshold=60))
    assert abs(rows.min() - top) < 0.05 * height
    assert abs(rows.max() - (top + height)) < 0.06 * height
    assert np.mean(abs(columns - left - width / 2) < width / 2) > 0.95


def test_legs_move_when_walking_and_rest_when_standing():
    walkers = [Walker(1, [(0, 100, 332), (2, 370, 332), (6, 370, 332)])]
    spans = [np.ptp(np.nonzero(silhouette(walkers, t / 10)[300:315])[1]) for t in range(5, 15)]
    assert max(spans) > 1.5 * min(spans)
    scene = Scene(walkers, lighting=CLEAN)
    assert np.array_equal(scene.render(3), scene.render(5))


def test_the_nearer_person_hides_the_farther():
    near = Walker(1, [(0, 320, 330)], Outfit(top=(200, 0, 0)))
    far = Walker(2, [(0, 120, 300), (4, 520, 300)], Outfit(top=(0, 0, 200)))
    for scene in (Scene([near, far]), Scene([far, near])):
        assert scene.boxes(0.5)[2].tolist() == [1, 1]
        assert scene.boxes(2)[2] == pytest.approx([1, 0.07], abs=0.02)
        red, _, blue = scene.render(2)[205:215, 315:325].mean(axis=(0, 1))
        assert red > 150 and blue < 30


def test_hidden_for_three_seconds():
    walkers = [Walker(1, [(0, 20, 300), (6, 620, 300)])]
    wall = [Occluder(left=140, right=500)]
    truth = Scene(walkers, wall).truth(seconds=6, fps=10)
    assert 30 <= np.diff(truth[:, 0]).max() <= 33
    assert set(truth[:, 6]) == {0, 1}
    assert not silhouette(walkers, 3, wall).any()
    assert silhouette(walkers, 5.5, wall).any()


def test_a_low_wall_hides_only_those_behind_it():
    walkers = [Walker(1, [(0, 200, 280)], Outfit()), Walker(2, [(0, 400, 340)], Outfit())]
    scene = Scene(walkers, [Occluder(0, 640, top=210, bottom=300)])
    assert scene.boxes(0)[2] == pytest.approx([0.5, 1], abs=0.01)


def test_half_out_of_the_frame():
    scene = Scene([Walker(1, [(0, 0, 300), (1, -200, 300)])])
    assert scene.boxes(0)[2] == pytest.approx([0.5], abs=0.02)
    assert len(scene.boxes(1)[0]) == 0


def test_a_moment_looks_the_same_whatever_came_before():
    first, second = (Scene([Walker(1, [(0, 100, 300), (4, 500, 300)])]) for _ in range(2))
    frames = list(first.frames(seconds=1, fps=4))
    assert (frames[2].number, frames[2].time) == (3, 0.5)
    assert np.array_equal(frames[2].rgb(), second.render(0.5))


def test_lighting_and_noise():
    plain = Scene([], size=(320, 180))
    tinted = Scene([], lighting=Lighting(gain=(1, 0.8, 0.5)), size=(320, 180))
    ratio = tinted.render(0).mean(axis=(0, 1)) / plain.render(0).mean(axis=(0, 1))
    assert ratio == pytest.approx([1, 0.8, 0.5], abs=0.01)
    flicker = plain.render(0).astype(int) - plain.render(1)
    assert flicker.std() == pytest.approx(1.5 * 2**0.5, rel=0.1)


@pytest.mark.parametrize("person", range(1, 9))
def test_corners_on_the_clothes_move_with_the_person(person):
    scene = Scene([Walker(person, [(0, 200, 290), (2, 420, 290)])])
    before, after = (cv2.cvtColor(scene.render(t), cv2.COLOR_RGB2GRAY) for t in (1, 1.04))
    left, top, width, height = scene.boxes(1)[1][0].astype(int)
    trunk = np.zeros_like(before)
    trunk[top : top + height // 2, left + width // 3 : left + 2 * width // 3] = 255
    corners = cv2.KeyPoint_convert(cv2.FastFeatureDetector_create(10).detect(before, trunk))
    assert len(corners) >= 4
    moved, _, _ = cv2.calcOpticalFlowPyrLK(before, after, corners, None, winSize=(11, 11))
    assert np.median(moved - corners, axis=0) == pytest.approx([4.4, 0], abs=1.2)


def test_outfits_differ():
    outfits = varied_outfits(420, seed=3)
    assert len({outfit.top for outfit in outfits[:12]}) == 12
    assert len({(outfit.top, outfit.pattern, outfit.bottom) for outfit in outfits}) == 420
    assert varied_outfits(5, seed=3) == outfits[:5]


def test_impossible_scripts():
    with pytest.raises(ValueError, match="rising times"):
        Walker(1, [(1, 0, 300), (1, 50, 300)])
    with pytest.raises(ValueError, match="above the ground"):
        Scene([Walker(1, [(0, 100, 20)])])
    with pytest.raises(ValueError, match="plaza"):
        Scene([], background="beach")
