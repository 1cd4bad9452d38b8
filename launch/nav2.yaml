# Merge these into your Nav2 parameters, for Jazzy and later. They keep the robot on the road, and stop it when it must.
# The files that the comments name are Nav2's, and are what each setting rests on.

# It is the last to see every command, those of Spin and BackUp too, which check neither a speed limit nor a costmap's age.
# The base must take its output, and nothing else. Keep your own sources and polygons in the two lists.
collision_monitor:
  ros__parameters:
    observation_sources: ["road_edge", "road_range"]
    # A source that has timed out stops all motion (nav2_collision_monitor/src/collision_monitor_node.cpp, process).
    # Its age is that of its stamp (nav2_collision_monitor/src/source.cpp). A blind, late or stale node sends no scans.
    road_edge:
      type: scan
      topic: /roadseg/scan_marking
      source_timeout: 0.5
    # It becomes an arc of points at the clear range; at 0, under the camera (nav2_collision_monitor/src/range.cpp).
    road_range:
      type: range
      topic: /roadseg/clear_range
      source_timeout: 0.5
    # These suit a robot that is 0.5 m wide and brakes at 1 m/s2, with its front and its camera up to 0.3 m ahead of its
    # origin. Each must hold the camera's foot, and reach past the front by the way to stop from the next one's limit.
    polygons: ["road_stop", "road_creep", "road_walk"]
    # The first zone whose speeds hold the command's is used (nav2_collision_monitor/src/velocity_polygon.cpp).
    road_stop:
      type: velocity_polygon
      action_type: stop
      min_points: 1
      holonomic: false
      velocity_polygons: ["leaving", "forward"]
      # Turning on the spot and reversing leave what is ahead, so a robot that faces a verge can get away. This zone is
      # behind the camera, where roadseg reports nothing.
      leaving:
        points: "[[-0.3, 0.25], [-0.3, -0.25], [-0.6, -0.25], [-0.6, 0.25]]"
        linear_min: -100.0
        linear_max: 0.0
        theta_min: -100.0
        theta_max: 100.0
      forward:
        points: "[[0.7, 0.25], [0.7, -0.25], [-0.1, -0.25], [-0.1, 0.25]]"
        linear_min: 0.0
        linear_max: 100.0
        theta_min: -100.0
        theta_max: 100.0
    # A limit leaves turning on the spot alone (nav2_collision_monitor/src/collision_monitor_node.cpp).
    road_creep:
      type: polygon
      action_type: limit
      min_points: 1
      points: "[[2.2, 0.25], [2.2, -0.25], [-0.1, -0.25], [-0.1, 0.25]]"
      linear_limit: 0.5
      angular_limit: 100.0
    road_walk:
      type: polygon
      action_type: limit
      min_points: 1
      points: "[[6.3, 0.25], [6.3, -0.25], [-0.1, -0.25], [-0.1, 0.25]]"
      linear_limit: 1.5
      angular_limit: 100.0

# speed_limit_topic is left alone. The controller has one, which SpeedFilter zones need
# (nav2_controller/src/controller_server.cpp), and a limit of 1% would scale the turning away too
# (nav2_mppi_controller/src/optimizer.cpp, setSpeedLimit).
controller_server:
  ros__parameters:
    # It gives up the goal once the costmap has been out of date for this long.
    costmap_update_timeout: 0.3

# The default tree recovers by clearing the costmaps, which loses every edge too near for the camera to mark again.
# This one has no recoveries. nav2_bringup's launch files fill in the path; with others, write it out.
bt_navigator:
  ros__parameters:
    default_nav_to_pose_bt_xml: $(find-pkg-share nav2_bt_navigator)/behavior_trees/navigate_w_replanning_time.xml

local_costmap:
  local_costmap:
    ros__parameters:
      # It must reach as far as the scans. The usual 3 m ends before the nearest ground that a camera sees.
      rolling_window: true
      width: 24
      height: 24
      resolution: 0.1
      # The age of the scans is checked at each update.
      update_frequency: 10.0
      # Keep your own layers too. The road has its own, because a lidar would clear a verge that it looks over.
      plugins: ["road_layer", "inflation_layer"]
      road_layer:
        plugin: "nav2_costmap_2d::ObstacleLayer"
        enabled: true
        # The scans lie on the ground, which a slope takes far from the odometry frame's zero.
        min_obstacle_height: -100.0
        max_obstacle_height: 100.0
        observation_sources: road_edge road_surface
        road_edge:
          topic: /roadseg/scan_marking
          data_type: LaserScan
          marking: true
          clearing: false
          inf_is_valid: false
          # A period in seconds. The default of 0 never expires, and the robot would drive on blind.
          expected_update_rate: 0.3
          obstacle_max_range: 10.0
          min_obstacle_height: -100.0
          max_obstacle_height: 100.0
        road_surface:
          topic: /roadseg/scan_clearing
          data_type: LaserScan
          marking: false
          clearing: true
          inf_is_valid: false
          expected_update_rate: 0.3
          # Set this to blind_zone_m of /diagnostics, or more: an edge that has passed out of view must stay marked.
          # This value suits a level camera of 70 degrees, up to 1.5 m high. Too large leaves old marks standing.
          raytrace_min_range: 5.0
          raytrace_max_range: 12.0
          min_obstacle_height: -100.0
          max_obstacle_height: 100.0
      inflation_layer:
        plugin: "nav2_costmap_2d::InflationLayer"
        inflation_radius: 0.7
        cost_scaling_factor: 3.0

# The planner knows only this costmap (nav2_planner/src/planner_server.cpp), and without the layer plans across verges.
# ROS's parameter files allow no aliases, so the layer is written out again.
global_costmap:
  global_costmap:
    ros__parameters:
      update_frequency: 5.0
      plugins: ["static_layer", "road_layer", "inflation_layer"]
      road_layer:
        plugin: "nav2_costmap_2d::ObstacleLayer"
        enabled: true
        min_obstacle_height: -100.0
        max_obstacle_height: 100.0
        observation_sources: road_edge road_surface
        road_edge:
          topic: /roadseg/scan_marking
          data_type: LaserScan
          marking: true
          clearing: false
          inf_is_valid: false
          obstacle_max_range: 10.0
          min_obstacle_height: -100.0
          max_obstacle_height: 100.0
        road_surface:
          topic: /roadseg/scan_clearing
          data_type: LaserScan
          marking: false
          clearing: true
          inf_is_valid: false
          raytrace_min_range: 5.0
          raytrace_max_range: 12.0
          min_obstacle_height: -100.0
          max_obstacle_height: 100.0
