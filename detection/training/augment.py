"""Make photographs look like what cameras deliver: dim, soft, noisy and compressed."""

import cv2
import numpy as np


def degrade(rgb: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """A random change of colour and quality. People and background get the same treatment."""
    saturation = random.uniform(0, 0.5) if random.random() < 0.15 else random.uniform(0.6, 1.3)
    mix = saturation * np.eye(3) + (1 - saturation) / 3
    rgb = cv2.transform(rgb, mix * np.exp(random.normal(0, 0.04, (3, 1))))
    black, white, gamma = random.uniform([0, 170, -0.35], [25, 280, 0.35])
    curve = black + (white - black) * np.linspace(0, 1, 256) ** np.exp(gamma)
    rgb = cv2.LUT(rgb, curve.clip(0, 255).astype(np.uint8))
    if random.random() < 0.4:
        rgb = cv2.GaussianBlur(rgb, (5, 5), random.uniform(0.4, 0.9))
    if random.random() < 0.3:
        quality = int(random.integers(40, 90))
        _, jpeg = cv2.imencode(".jpg", rgb, [cv2.IMWRITE_JPEG_QUALITY, quality])
        rgb = np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR))
    return rgb


def hide_part(rgb: np.ndarray, person: np.ndarray, random: np.random.Generator) -> None:
    """Sometimes cut the person off at the frame's edge, or put scenery in front of their legs."""
    left, top, width, height = person
    draw = random.random()
    if draw < 0.08:
        edge = int(top + height * random.uniform(0.72, 1))
        rgb[edge:] = rgb[edge]
    elif draw < 0.12:
        edge = int(left + width * random.uniform(0.7, 1))
        rgb[:, edge:] = rgb[:, edge, None]
    elif draw < 0.2:
        edge = int(top + height * random.uniform(0.7, 0.95))
        scenery = np.roll(rgb[::-1], rgb.shape[1] // 2, axis=1)
        rgb[edge:] = scenery[edge:]
