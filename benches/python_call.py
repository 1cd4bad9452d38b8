"""Times a call from Python beside the library's own time within it. It needs the installed module and cv2."""

import sys
import time

import cv2
import numpy as np

import roadseg

video = cv2.VideoCapture(sys.argv[1])
decoded = [picture for _ in range(60) if (picture := video.read()[1]) is not None]
print("| Size | Array | Library, µs | Call, µs | Ratio |\n|---|---|--:|--:|--:|")
for width, height in ((320, 240), (1280, 720), (3840, 2160)):
    scaled = [
        np.asarray(cv2.resize(picture, (width, height)), np.uint8)
        for picture in decoded[: 10**8 // (width * height * 3)]
    ]
    padded = [np.asarray(cv2.cvtColor(picture, cv2.COLOR_BGR2BGRA), np.uint8) for picture in scaled]
    for name, pictures in (("BGR", scaled), ("BGRA", padded)):
        model, times = roadseg.Model(), []
        for number in range(300):
            started = time.perf_counter()
            road = model.segment(pictures[number % len(pictures)], order="bgr")
            mask = road.mask
            times.append((road.segment_us, 1e6 * (time.perf_counter() - started)))
        library_us, call_us = np.median(times, axis=0)
        print(f"| {width}x{height} | {name} | {library_us:.0f} | {call_us:.0f} | {call_us / library_us:.2f} |")
