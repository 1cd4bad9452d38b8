#!/usr/bin/env bash
# The ROS 2 tests, against Cyclone DDS, Fast DDS and rosbags. Arguments go to pytest.
set -euo pipefail
cd "$(dirname "$0")/../.."

launch/setup.sh --test iproute2 libfaketime libfastrtps-dev libfastcdr-dev
cargo build --release --locked
tests/python.sh pytest -p no:cacheprovider --quiet tests/ros "$@"
