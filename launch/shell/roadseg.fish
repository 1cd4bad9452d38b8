# Print an optspec for argparse to handle cmd's options that are independent of any subcommand.
function __fish_roadseg_global_optspecs
    string join \n v/verbose h/help V/version
end

function __fish_roadseg_needs_command
    # Figure out if the current invocation already has a command.
    set -l cmd (commandline -opc)
    set -e cmd[1]
    argparse -s (__fish_roadseg_global_optspecs) -- $cmd 2>/dev/null
    or return
    if set -q argv[1]
        # Also print the command, so this can be used to figure out what it is.
        echo $argv[1]
        return 1
    end
    return 0
end

function __fish_roadseg_using_subcommand
    set -l cmd (__fish_roadseg_needs_command)
    test -z "$cmd"
    and return 1
    contains -- $cmd[1] $argv
end

complete -c roadseg -n "__fish_roadseg_needs_command" -s v -l verbose -d 'Say more on standard error; twice, also the time of each stage of each frame'
complete -c roadseg -n "__fish_roadseg_needs_command" -s h -l help -d 'Print help'
complete -c roadseg -n "__fish_roadseg_needs_command" -s V -l version -d 'Print version'
complete -c roadseg -n "__fish_roadseg_needs_command" -f -a "run" -d 'Find the road in the frames of a camera, a video, images, a ROS 2 topic or bag, or the demo'
complete -c roadseg -n "__fish_roadseg_needs_command" -f -a "review" -d 'Replay recordings, show their worst moments on one page, and pick frames to label'
complete -c roadseg -n "__fish_roadseg_needs_command" -f -a "eval" -d 'Score the model on labelled frames'
complete -c roadseg -n "__fish_roadseg_needs_command" -f -a "fit" -d 'Adapt the model to your camera and terrain from a few labelled frames, or fit it from nothing'
complete -c roadseg -n "__fish_roadseg_needs_command" -f -a "bench" -d 'Measure latency from each frame\'s due time to its publication, on a fixed schedule'
complete -c roadseg -n "__fish_roadseg_needs_command" -f -a "calibrate" -d 'Calibrate a camera from a chessboard, or find its mount from straight driving'
complete -c roadseg -n "__fish_roadseg_needs_command" -f -a "cameras" -d 'List the cameras, their stable paths and their modes'
complete -c roadseg -n "__fish_roadseg_needs_command" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c roadseg -n "__fish_roadseg_using_subcommand run" -l frames -d 'Stop after this many frames' -r
complete -c roadseg -n "__fish_roadseg_using_subcommand run" -l size -d 'Size of the demo, of a camera\'s frames or of a pipe\'s raw frames' -r
complete -c roadseg -n "__fish_roadseg_using_subcommand run" -l format -d 'Format of a camera\'s frames or of a pipe\'s raw frames: yuyv, nv12, mjpeg, yuv420, yuv422, uyvy, rgb, bgr, grey' -r
complete -c roadseg -n "__fish_roadseg_using_subcommand run" -l topic -d 'The image topic of a bag that has several' -r
complete -c roadseg -n "__fish_roadseg_using_subcommand run" -l track -d 'The video track of a file or stream that has several, counted from 0 [default: the first]' -r
complete -c roadseg -n "__fish_roadseg_using_subcommand run" -l start -d 'Begin this long after a recording\'s first frame. Frames keep their numbers and stamps' -r
complete -c roadseg -n "__fish_roadseg_using_subcommand run" -l every -d 'Take only every Nth frame of a recording' -r
complete -c roadseg -n "__fish_roadseg_using_subcommand run" -l config -d 'Settings file (TOML); flags override it' -r -F
complete -c roadseg -n "__fish_roadseg_using_subcommand run" -l model -d 'The road model' -r -f -a "full\t'A small network vouches for the road, and online mixtures learn from it'
stanley\t'The 2005 method: whatever has the colour of the patch ahead'"
complete -c roadseg -n "__fish_roadseg_using_subcommand run" -l fps -d 'Frames per second to ask of a camera, or to assume of a source that has no rate [default: 30]' -r
complete -c roadseg -n "__fish_roadseg_using_subcommand run" -l calibration -d 'Camera file: ROS, OpenCV, Kalibr or KITTI. With a [mount] in the settings, it gives metres' -r -F
complete -c roadseg -n "__fish_roadseg_using_subcommand run" -l camera -d 'Which camera, where the file holds several' -r
complete -c roadseg -n "__fish_roadseg_using_subcommand run" -l lens -d 'The lens model, where the file does not say' -r -f -a "pinhole\t'Radial and tangential distortion: `plumb_bob`, `rational_polynomial` or `radtan`'
fisheye\t'The equidistant model of OpenCV\'s fisheye module'"
complete -c roadseg -n "__fish_roadseg_using_subcommand run" -l calibration-size -d 'The size that it was calibrated at, where the file does not say' -r
complete -c roadseg -n "__fish_roadseg_using_subcommand run" -l fov -d 'Instead of a file, the horizontal field of view' -r
complete -c roadseg -n "__fish_roadseg_using_subcommand run" -l masks -d 'Folder for PNG masks (255 is drivable), or `-` to stream them as PGM' -r -F
complete -c roadseg -n "__fish_roadseg_using_subcommand run" -l probability -d 'Folder for PNGs of the probability of road' -r -F
complete -c roadseg -n "__fish_roadseg_using_subcommand run" -l report -d 'File for one JSON line per frame, or `-` for standard output' -r -F
complete -c roadseg -n "__fish_roadseg_using_subcommand run" -l overlay -d 'Video of the frames with the mask drawn on them' -r -F
complete -c roadseg -n "__fish_roadseg_using_subcommand run" -l record -d 'Keep the frames and their stamps, to replay them later; the file survives a power cut' -r -F
complete -c roadseg -n "__fish_roadseg_using_subcommand run" -l mcap -d 'The ROS 2 messages, as a bag for `ros2 bag play`' -r -F
complete -c roadseg -n "__fish_roadseg_using_subcommand run" -l view -d 'Serve a page to watch the node and set it up. Any address but 127.0.0.1 needs the token that is printed' -r
complete -c roadseg -n "__fish_roadseg_using_subcommand run" -l summary -d 'File for the closing counts as JSON, with whether a signal or a failed output cut the run short' -r -F
complete -c roadseg -n "__fish_roadseg_using_subcommand run" -l stills -d 'Treat each image as unrelated to the last'
complete -c roadseg -n "__fish_roadseg_using_subcommand run" -l realtime -d 'Play a recording at its own pace, as if live: the newest frame wins'
complete -c roadseg -n "__fish_roadseg_using_subcommand run" -l replay -d 'Take a pipe for a recording: the sender waits, and no frame is dropped'
complete -c roadseg -n "__fish_roadseg_using_subcommand run" -l upside-down -d 'The camera is mounted upside down'
complete -c roadseg -n "__fish_roadseg_using_subcommand run" -l list-inputs -d 'Only print the size, time and path of each file that the run would read, to tell later whether one has changed'
complete -c roadseg -n "__fish_roadseg_using_subcommand run" -l ros2 -d 'Publish on ROS 2, under /roadseg/. Remaps and parameters follow --ros-args, as for any node'
complete -c roadseg -n "__fish_roadseg_using_subcommand run" -l overwrite -d 'Replace the outputs of an earlier run'
complete -c roadseg -n "__fish_roadseg_using_subcommand run" -s v -l verbose -d 'Say more on standard error; twice, also the time of each stage of each frame'
complete -c roadseg -n "__fish_roadseg_using_subcommand run" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c roadseg -n "__fish_roadseg_using_subcommand review" -l out -d 'The folder for index.html and the drafts' -r -F
complete -c roadseg -n "__fish_roadseg_using_subcommand review" -l drafts -d 'How many frames to save with a first draft of their labels, for LabelMe' -r
complete -c roadseg -n "__fish_roadseg_using_subcommand review" -l topic -d 'The image topic of a bag that has several' -r
complete -c roadseg -n "__fish_roadseg_using_subcommand review" -l track -d 'The video track of a file or stream that has several, counted from 0 [default: the first]' -r
complete -c roadseg -n "__fish_roadseg_using_subcommand review" -l start -d 'Begin this long after a recording\'s first frame. Frames keep their numbers and stamps' -r
complete -c roadseg -n "__fish_roadseg_using_subcommand review" -l every -d 'Take only every Nth frame of a recording' -r
complete -c roadseg -n "__fish_roadseg_using_subcommand review" -l config -d 'Settings file (TOML); flags override it' -r -F
complete -c roadseg -n "__fish_roadseg_using_subcommand review" -l model -d 'The road model' -r -f -a "full\t'A small network vouches for the road, and online mixtures learn from it'
stanley\t'The 2005 method: whatever has the colour of the patch ahead'"
complete -c roadseg -n "__fish_roadseg_using_subcommand review" -l fps -d 'Frames per second to ask of a camera, or to assume of a source that has no rate [default: 30]' -r
complete -c roadseg -n "__fish_roadseg_using_subcommand review" -l calibration -d 'Camera file: ROS, OpenCV, Kalibr or KITTI. With a [mount] in the settings, it gives metres' -r -F
complete -c roadseg -n "__fish_roadseg_using_subcommand review" -l camera -d 'Which camera, where the file holds several' -r
complete -c roadseg -n "__fish_roadseg_using_subcommand review" -l lens -d 'The lens model, where the file does not say' -r -f -a "pinhole\t'Radial and tangential distortion: `plumb_bob`, `rational_polynomial` or `radtan`'
fisheye\t'The equidistant model of OpenCV\'s fisheye module'"
complete -c roadseg -n "__fish_roadseg_using_subcommand review" -l calibration-size -d 'The size that it was calibrated at, where the file does not say' -r
complete -c roadseg -n "__fish_roadseg_using_subcommand review" -l fov -d 'Instead of a file, the horizontal field of view' -r
complete -c roadseg -n "__fish_roadseg_using_subcommand review" -l overwrite -d 'Replace an earlier page. Earlier drafts always stay'
complete -c roadseg -n "__fish_roadseg_using_subcommand review" -s v -l verbose -d 'Say more on standard error; twice, also the time of each stage of each frame'
complete -c roadseg -n "__fish_roadseg_using_subcommand review" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c roadseg -n "__fish_roadseg_using_subcommand eval" -l worst -d 'Folder for pictures of each set\'s worst frames: missed road is blue, false road red' -r -F
complete -c roadseg -n "__fish_roadseg_using_subcommand eval" -l worst-count -d 'How many of the worst frames to keep for each set' -r
complete -c roadseg -n "__fish_roadseg_using_subcommand eval" -l config -d 'Settings file (TOML); flags override it' -r -F
complete -c roadseg -n "__fish_roadseg_using_subcommand eval" -l model -d 'The road model' -r -f -a "full\t'A small network vouches for the road, and online mixtures learn from it'
stanley\t'The 2005 method: whatever has the colour of the patch ahead'"
complete -c roadseg -n "__fish_roadseg_using_subcommand eval" -l fps -d 'Frames per second to ask of a camera, or to assume of a source that has no rate [default: 30]' -r
complete -c roadseg -n "__fish_roadseg_using_subcommand eval" -l calibration -d 'Camera file: ROS, OpenCV, Kalibr or KITTI. With a [mount] in the settings, it gives metres' -r -F
complete -c roadseg -n "__fish_roadseg_using_subcommand eval" -l camera -d 'Which camera, where the file holds several' -r
complete -c roadseg -n "__fish_roadseg_using_subcommand eval" -l lens -d 'The lens model, where the file does not say' -r -f -a "pinhole\t'Radial and tangential distortion: `plumb_bob`, `rational_polynomial` or `radtan`'
fisheye\t'The equidistant model of OpenCV\'s fisheye module'"
complete -c roadseg -n "__fish_roadseg_using_subcommand eval" -l calibration-size -d 'The size that it was calibrated at, where the file does not say' -r
complete -c roadseg -n "__fish_roadseg_using_subcommand eval" -l fov -d 'Instead of a file, the horizontal field of view' -r
complete -c roadseg -n "__fish_roadseg_using_subcommand eval" -l road-value -d 'The road\'s grey level, palette index or colour (128,64,128 or #804080), where labels are not 0/1 or 0/255. It may be given several times' -r
complete -c roadseg -n "__fish_roadseg_using_subcommand eval" -l vehicle-value -d 'The same for people and vehicles, which it costs more to call road' -r
complete -c roadseg -n "__fish_roadseg_using_subcommand eval" -l ignore-value -d 'The same for pixels that do not count' -r
complete -c roadseg -n "__fish_roadseg_using_subcommand eval" -l road-class -d 'The road\'s class in LabelMe\'s or COCO\'s JSON, if it is not named road. It may be given several times' -r
complete -c roadseg -n "__fish_roadseg_using_subcommand eval" -l stills -d 'Treat each frame as unrelated to the last'
complete -c roadseg -n "__fish_roadseg_using_subcommand eval" -l json -d 'Print JSON instead of a table'
complete -c roadseg -n "__fish_roadseg_using_subcommand eval" -l overwrite -d 'Replace the pictures of an earlier run'
complete -c roadseg -n "__fish_roadseg_using_subcommand eval" -s v -l verbose -d 'Say more on standard error; twice, also the time of each stage of each frame'
complete -c roadseg -n "__fish_roadseg_using_subcommand eval" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c roadseg -n "__fish_roadseg_using_subcommand fit" -l out -d 'The settings file to write, with the weights in it' -r -F
complete -c roadseg -n "__fish_roadseg_using_subcommand fit" -l steps -d 'From scratch or further, the steps of 32 examples. If it is stopped, the same command goes on from FILE.checkpoint' -r
complete -c roadseg -n "__fish_roadseg_using_subcommand fit" -l seed -d 'Seed for every random choice' -r
complete -c roadseg -n "__fish_roadseg_using_subcommand fit" -l config -d 'Settings file (TOML); flags override it' -r -F
complete -c roadseg -n "__fish_roadseg_using_subcommand fit" -l model -d 'The road model' -r -f -a "full\t'A small network vouches for the road, and online mixtures learn from it'
stanley\t'The 2005 method: whatever has the colour of the patch ahead'"
complete -c roadseg -n "__fish_roadseg_using_subcommand fit" -l fps -d 'Frames per second to ask of a camera, or to assume of a source that has no rate [default: 30]' -r
complete -c roadseg -n "__fish_roadseg_using_subcommand fit" -l calibration -d 'Camera file: ROS, OpenCV, Kalibr or KITTI. With a [mount] in the settings, it gives metres' -r -F
complete -c roadseg -n "__fish_roadseg_using_subcommand fit" -l camera -d 'Which camera, where the file holds several' -r
complete -c roadseg -n "__fish_roadseg_using_subcommand fit" -l lens -d 'The lens model, where the file does not say' -r -f -a "pinhole\t'Radial and tangential distortion: `plumb_bob`, `rational_polynomial` or `radtan`'
fisheye\t'The equidistant model of OpenCV\'s fisheye module'"
complete -c roadseg -n "__fish_roadseg_using_subcommand fit" -l calibration-size -d 'The size that it was calibrated at, where the file does not say' -r
complete -c roadseg -n "__fish_roadseg_using_subcommand fit" -l fov -d 'Instead of a file, the horizontal field of view' -r
complete -c roadseg -n "__fish_roadseg_using_subcommand fit" -l road-value -d 'The road\'s grey level, palette index or colour (128,64,128 or #804080), where labels are not 0/1 or 0/255. It may be given several times' -r
complete -c roadseg -n "__fish_roadseg_using_subcommand fit" -l vehicle-value -d 'The same for people and vehicles, which it costs more to call road' -r
complete -c roadseg -n "__fish_roadseg_using_subcommand fit" -l ignore-value -d 'The same for pixels that do not count' -r
complete -c roadseg -n "__fish_roadseg_using_subcommand fit" -l road-class -d 'The road\'s class in LabelMe\'s or COCO\'s JSON, if it is not named road. It may be given several times' -r
complete -c roadseg -n "__fish_roadseg_using_subcommand fit" -l from-scratch -d 'Start from nothing, so that no shipped weight remains'
complete -c roadseg -n "__fish_roadseg_using_subcommand fit" -l further -d 'Fit every weight further, from those in use, on thousands of frames. Their terms stay'
complete -c roadseg -n "__fish_roadseg_using_subcommand fit" -l overwrite -d 'Replace an existing file'
complete -c roadseg -n "__fish_roadseg_using_subcommand fit" -s v -l verbose -d 'Say more on standard error; twice, also the time of each stage of each frame'
complete -c roadseg -n "__fish_roadseg_using_subcommand fit" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c roadseg -n "__fish_roadseg_using_subcommand bench" -l size -d 'Scale the frames to this size [default: the source\'s own; 1280x720 for the demo]' -r
complete -c roadseg -n "__fish_roadseg_using_subcommand bench" -l format -d 'Convert the frames to this pixel format [default: the source\'s own; yuyv for the demo]' -r -f -a "yuv420\t'Y, U and V planes; chroma at half the width and height (I420)'
yuv422\t'Y, U and V planes; chroma at half the width'
nv12\t'A Y plane, then one of U and V in turn at half the width and height'
yuyv\t'One plane of Y, U, Y, V'
uyvy\t'One plane of U, Y, V, Y'
rgb\t'One plane of R, G, B'
bgr\t'One plane of B, G, R'
grey\t'One plane of brightness'"
complete -c roadseg -n "__fish_roadseg_using_subcommand bench" -l frames -d 'The number of frames [default: ten seconds\' worth]' -r
complete -c roadseg -n "__fish_roadseg_using_subcommand bench" -l budget-ms -d 'Exit with status 1 if more than one frame in a hundred is later than this, or dropped' -r
complete -c roadseg -n "__fish_roadseg_using_subcommand bench" -l topic -d 'The image topic of a bag that has several' -r
complete -c roadseg -n "__fish_roadseg_using_subcommand bench" -l track -d 'The video track of a file or stream that has several, counted from 0 [default: the first]' -r
complete -c roadseg -n "__fish_roadseg_using_subcommand bench" -l config -d 'Settings file (TOML); flags override it' -r -F
complete -c roadseg -n "__fish_roadseg_using_subcommand bench" -l model -d 'The road model' -r -f -a "full\t'A small network vouches for the road, and online mixtures learn from it'
stanley\t'The 2005 method: whatever has the colour of the patch ahead'"
complete -c roadseg -n "__fish_roadseg_using_subcommand bench" -l fps -d 'Frames per second to ask of a camera, or to assume of a source that has no rate [default: 30]' -r
complete -c roadseg -n "__fish_roadseg_using_subcommand bench" -l calibration -d 'Camera file: ROS, OpenCV, Kalibr or KITTI. With a [mount] in the settings, it gives metres' -r -F
complete -c roadseg -n "__fish_roadseg_using_subcommand bench" -l camera -d 'Which camera, where the file holds several' -r
complete -c roadseg -n "__fish_roadseg_using_subcommand bench" -l lens -d 'The lens model, where the file does not say' -r -f -a "pinhole\t'Radial and tangential distortion: `plumb_bob`, `rational_polynomial` or `radtan`'
fisheye\t'The equidistant model of OpenCV\'s fisheye module'"
complete -c roadseg -n "__fish_roadseg_using_subcommand bench" -l calibration-size -d 'The size that it was calibrated at, where the file does not say' -r
complete -c roadseg -n "__fish_roadseg_using_subcommand bench" -l fov -d 'Instead of a file, the horizontal field of view' -r
complete -c roadseg -n "__fish_roadseg_using_subcommand bench" -l json -d 'Print JSON instead of a table'
complete -c roadseg -n "__fish_roadseg_using_subcommand bench" -s v -l verbose -d 'Say more on standard error; twice, also the time of each stage of each frame'
complete -c roadseg -n "__fish_roadseg_using_subcommand bench" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c roadseg -n "__fish_roadseg_using_subcommand calibrate" -l board -d 'The board\'s inner corners, across and down' -r
complete -c roadseg -n "__fish_roadseg_using_subcommand calibrate" -l square -d 'The side of one square' -r
complete -c roadseg -n "__fish_roadseg_using_subcommand calibrate" -l mount -d 'Instead: find the camera\'s pitch and yaw from this video of straight driving' -r -F
complete -c roadseg -n "__fish_roadseg_using_subcommand calibrate" -l height -d 'The camera\'s height above the ground' -r
complete -c roadseg -n "__fish_roadseg_using_subcommand calibrate" -l out -d 'The camera file (ROS YAML) to write, with a PNG of its errors beside it; or with --mount, the settings file' -r -F
complete -c roadseg -n "__fish_roadseg_using_subcommand calibrate" -l size -d 'Size to ask of a camera; calibrate at the shape that you will run at' -r
complete -c roadseg -n "__fish_roadseg_using_subcommand calibrate" -l topic -d 'The image topic of a bag that has several' -r
complete -c roadseg -n "__fish_roadseg_using_subcommand calibrate" -l track -d 'The video track of a file or stream that has several, counted from 0 [default: the first]' -r
complete -c roadseg -n "__fish_roadseg_using_subcommand calibrate" -l config -d 'Settings file (TOML); flags override it' -r -F
complete -c roadseg -n "__fish_roadseg_using_subcommand calibrate" -l model -d 'The road model' -r -f -a "full\t'A small network vouches for the road, and online mixtures learn from it'
stanley\t'The 2005 method: whatever has the colour of the patch ahead'"
complete -c roadseg -n "__fish_roadseg_using_subcommand calibrate" -l fps -d 'Frames per second to ask of a camera, or to assume of a source that has no rate [default: 30]' -r
complete -c roadseg -n "__fish_roadseg_using_subcommand calibrate" -l calibration -d 'Camera file: ROS, OpenCV, Kalibr or KITTI. With a [mount] in the settings, it gives metres' -r -F
complete -c roadseg -n "__fish_roadseg_using_subcommand calibrate" -l camera -d 'Which camera, where the file holds several' -r
complete -c roadseg -n "__fish_roadseg_using_subcommand calibrate" -l lens -d 'The lens model, where the file does not say' -r -f -a "pinhole\t'Radial and tangential distortion: `plumb_bob`, `rational_polynomial` or `radtan`'
fisheye\t'The equidistant model of OpenCV\'s fisheye module'"
complete -c roadseg -n "__fish_roadseg_using_subcommand calibrate" -l calibration-size -d 'The size that it was calibrated at, where the file does not say' -r
complete -c roadseg -n "__fish_roadseg_using_subcommand calibrate" -l fov -d 'Instead of a file, the horizontal field of view' -r
complete -c roadseg -n "__fish_roadseg_using_subcommand calibrate" -l fisheye -d 'Fit the equidistant model, for a lens wider than about 120°'
complete -c roadseg -n "__fish_roadseg_using_subcommand calibrate" -l upside-down -d 'The camera is mounted upside down'
complete -c roadseg -n "__fish_roadseg_using_subcommand calibrate" -l overwrite -d 'Replace existing files'
complete -c roadseg -n "__fish_roadseg_using_subcommand calibrate" -s v -l verbose -d 'Say more on standard error; twice, also the time of each stage of each frame'
complete -c roadseg -n "__fish_roadseg_using_subcommand calibrate" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c roadseg -n "__fish_roadseg_using_subcommand cameras" -s v -l verbose -d 'Say more on standard error; twice, also the time of each stage of each frame'
complete -c roadseg -n "__fish_roadseg_using_subcommand cameras" -s h -l help -d 'Print help'
complete -c roadseg -n "__fish_roadseg_using_subcommand help; and not __fish_seen_subcommand_from run review eval fit bench calibrate cameras help" -f -a "run" -d 'Find the road in the frames of a camera, a video, images, a ROS 2 topic or bag, or the demo'
complete -c roadseg -n "__fish_roadseg_using_subcommand help; and not __fish_seen_subcommand_from run review eval fit bench calibrate cameras help" -f -a "review" -d 'Replay recordings, show their worst moments on one page, and pick frames to label'
complete -c roadseg -n "__fish_roadseg_using_subcommand help; and not __fish_seen_subcommand_from run review eval fit bench calibrate cameras help" -f -a "eval" -d 'Score the model on labelled frames'
complete -c roadseg -n "__fish_roadseg_using_subcommand help; and not __fish_seen_subcommand_from run review eval fit bench calibrate cameras help" -f -a "fit" -d 'Adapt the model to your camera and terrain from a few labelled frames, or fit it from nothing'
complete -c roadseg -n "__fish_roadseg_using_subcommand help; and not __fish_seen_subcommand_from run review eval fit bench calibrate cameras help" -f -a "bench" -d 'Measure latency from each frame\'s due time to its publication, on a fixed schedule'
complete -c roadseg -n "__fish_roadseg_using_subcommand help; and not __fish_seen_subcommand_from run review eval fit bench calibrate cameras help" -f -a "calibrate" -d 'Calibrate a camera from a chessboard, or find its mount from straight driving'
complete -c roadseg -n "__fish_roadseg_using_subcommand help; and not __fish_seen_subcommand_from run review eval fit bench calibrate cameras help" -f -a "cameras" -d 'List the cameras, their stable paths and their modes'
complete -c roadseg -n "__fish_roadseg_using_subcommand help; and not __fish_seen_subcommand_from run review eval fit bench calibrate cameras help" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
