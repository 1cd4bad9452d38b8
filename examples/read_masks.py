"""roadseg run /dev/video0 --masks - | python3 examples/read_masks.py"""

import json
import sys

stream = sys.stdin.buffer
while stream.readline() == b"P5\n":
    report = json.loads(stream.readline()[1:])
    width, height = map(int, stream.readline().split())
    stream.readline()  # 255
    mask = stream.read(width * height)  # 255 is drivable; all 0 when blind or stale
    print(report["frame"], report["state"], mask.count(255) / len(mask), flush=True)
