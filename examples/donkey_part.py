"""A pilot for Donkeycar. It has not been run on a car. In manage.py:

V.add(RoadPilot("rover.toml"), inputs=["cam/image_array"], outputs=["pilot/angle", "pilot/throttle"])
"""

from __future__ import annotations

import time

import numpy as np
from numpy.typing import NDArray

import roadseg

# Measure your own: the radius at full lock, and the speed at full throttle.
TURNING_RADIUS_M = 0.8
FULL_THROTTLE_MPS = 4.0


class RoadPilot:
    def __init__(self, settings: str) -> None:
        self.model = roadseg.Model(settings)

    def run(self, picture: NDArray[np.uint8] | None) -> tuple[float, float]:
        """The angle, from -1 for left to 1 for right, and the throttle."""
        road = None if picture is None else self.model.segment(picture, time_s=time.monotonic())
        if road is None or road.steer_curvature_per_m is None or road.speed_limit_mps is None:
            return 0.0, 0.0
        angle = -road.steer_curvature_per_m * TURNING_RADIUS_M
        return max(-1.0, min(1.0, angle)), min(1.0, road.speed_limit_mps / FULL_THROTTLE_MPS)
