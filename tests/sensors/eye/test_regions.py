import numpy as np
from pytest import approx
from scipy.spatial import Delaunay

from monitor.contract.markers import REGIONS, Clip, ClipFrame
from monitor.contract.scenes import Scene, Scenes
from monitor.sensors.eye.regions import SceneLookup, screen_hulls

MOUTH, OUTSIDE = REGIONS.index("mouth"), REGIONS.index("outside")


def square(left):
    return [(left, 0.4), (left + 0.2, 0.4), (left + 0.2, 0.6), (left, 0.6)]


MOVING = Clip(
    name="moving",
    rate_hz=1,
    width_px=4,
    height_px=3,
    frames=[
        ClipFrame(brightness=0.2, regions={"mouth": square(0.0)}),
        ClipFrame(brightness=0.4),
        ClipFrame(brightness=0.8, regions={"mouth": square(0.6)}),
    ],
)
SCENE = Scene(start_s=10, clip=MOVING, rect=(0.5, 0.0, 0.5, 1.0), background=1.0)
T = np.array([10.5, 11.5, 12.5, 99.0])


def test_points_in_any_order_count_as_their_convex_hull():
    rng = np.random.default_rng(0)
    corners, points = rng.uniform(0.2, 0.8, (12, 2)), rng.uniform(0, 1, (2000, 2))
    scene = Scene(regions={"mouth": [tuple(corner) for corner in corners]})
    found = SceneLookup(Scenes(scene)).regions(np.arange(2000.0), *points.T)
    assert (found == np.where(Delaunay(corners).find_simplex(points) >= 0, MOUTH, OUTSIDE)).all()


def test_hulls_move_with_the_clip_and_a_frame_without_a_face_has_none():
    found = SceneLookup(Scenes(SCENE)).regions(T, np.full(4, 0.85), np.full(4, 0.5))
    np.testing.assert_array_equal(found, [OUTSIDE, np.nan, MOUTH, MOUTH])
    assert screen_hulls(SCENE, 12.5)["mouth"][0] == approx((0.8, 0.4))
    assert screen_hulls(SCENE, 11.5) == screen_hulls(Scene(), 0) == {}


def test_eyes_win_where_hulls_overlap():
    shown = SceneLookup(Scenes(Scene(regions={"nose": square(0.4), "eyes": square(0.5)})))
    found = shown.regions(T[:3], np.array([0.45, 0.55, np.nan]), np.full(3, 0.5))
    np.testing.assert_array_equal(found, [REGIONS.index("nose"), REGIONS.index("eyes"), np.nan])


def test_brightness_weighs_the_clip_and_its_background_by_area():
    assert SceneLookup(Scenes(SCENE)).brightness(T) == approx([0.6, 0.7, 0.9, 0.9])
    assert np.isnan(SceneLookup(Scenes()).brightness(T)).all()
