"""Prints how much of each frame of a video is road: `python3 examples/video_cv2.py drive.mp4 [settings.toml]`."""

import sys

import cv2

import roadseg

video = cv2.VideoCapture(sys.argv[1])
model = roadseg.Model(sys.argv[2] if len(sys.argv) > 2 else None)
while (picture := video.read()[1]) is not None:
    road = model.segment(picture, time_s=video.get(cv2.CAP_PROP_POS_MSEC) / 1000, order="bgr")
    print(road.frame, road.state, f"{road.road_fraction:.0%}", road.clear_range_m)
