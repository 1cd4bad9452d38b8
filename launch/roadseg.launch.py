"""Starts roadseg as a ROS 2 node: ros2 launch launch/roadseg.launch.py source:=/dev/video0 config:=car.toml"""

from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch_ros.actions import Node

from launch import LaunchContext, LaunchDescription

ARGUMENTS = {
    "source": ("ros2:/camera/image_raw", "A camera, or ros2: and an image topic"),
    "config": ("", "A roadseg settings file"),
    "params_file": ("", "A ROS parameter file, whose keys are those of the settings"),
    "namespace": ("", "The node's namespace"),
    "use_sim_time": ("false", "Take the time from /clock"),
    "executable": ("roadseg", "The program, if it is not on PATH"),
}


def start(context: LaunchContext) -> list[Node]:
    given: dict[str, str] = context.launch_configurations
    config = ["--config", given["config"]] if given["config"] else []
    files: list[object] = [given["params_file"]] if given["params_file"] else []
    node = Node(
        executable=given["executable"],
        name="roadseg",
        namespace=given["namespace"],
        arguments=["run", given["source"], "--ros2", *config],
        parameters=[*files, {"use_sim_time": given["use_sim_time"].lower() == "true"}],
        output="screen",
        respawn=True,
        respawn_delay=1.0,
    )
    return [node]


def generate_launch_description() -> LaunchDescription:
    declared = [
        DeclareLaunchArgument(name, default_value=default, description=description)
        for name, (default, description) in ARGUMENTS.items()
    ]
    return LaunchDescription([*declared, OpaqueFunction(function=start)])
