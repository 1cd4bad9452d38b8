"""A Raspberry Pi's Camera Module 2, through picamera2. It has not been run on hardware."""

from picamera2 import Picamera2

import roadseg

model = roadseg.Model("calibration/rover.toml")
with Picamera2() as camera:
    # picamera2's RGB888 is blue first. The raw size picks a sensor mode that does not crop the view.
    main, raw = {"size": (640, 480), "format": "RGB888"}, {"size": (1640, 1232)}
    camera.configure(camera.create_video_configuration(main=main, raw=raw))
    camera.start()
    while True:
        (picture,), metadata = camera.capture_arrays(["main"])
        road = model.segment(picture, time_s=metadata["SensorTimestamp"] / 1e9, order="bgr")
        print(road.state, road.speed_limit_mps, road.steer_curvature_per_m)
