"""Steers by the report: `roadseg run /dev/video0 --config car.toml --report - | python3 examples/steer.py`."""

import json
import math
import sys

WHEELBASE_M = 2.7


def drive(speed_mps: float, wheel_angle_deg: float) -> None:
    """Put your motors here. Have them stop by themselves when no call has come for half a second."""
    print(f"{speed_mps:.2f} m/s {wheel_angle_deg:+.1f} deg", flush=True)


wheel_angle_deg = 0.0
try:
    for line in sys.stdin:
        report = json.loads(line)
        # With no safe path the curvature is null and the limit is 0, so the wheels stay as they are while it brakes.
        if report["steer_curvature_per_m"] is not None:
            wheel_angle_deg = math.degrees(math.atan(WHEELBASE_M * report["steer_curvature_per_m"]))
        drive(report["speed_limit_mps"], wheel_angle_deg)
finally:
    drive(0.0, wheel_angle_deg)
