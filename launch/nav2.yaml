# Merge these into your Nav2 parameters. They keep the robot on the road, and stop it when roadseg's scans stop.

controller_server:
  ros__parameters:
    speed_limit_topic: /roadseg/speed_limit
    # Jazzy and later give up the goal once the costmap has been out of date for this long.
    costmap_update_timeout: 0.3

# Humble's controller only falls silent while its costmap is out of date. This turns that silence into a stop.
velocity_smoother:
  ros__parameters:
    velocity_timeout: 0.3

# The default tree recovers by clearing the costmap, which loses every edge too near for the camera to mark again.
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
