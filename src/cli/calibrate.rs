//! `roadseg calibrate`

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use clap::Args;
use tracing::{info, warn};

use super::frames::{Grey, for_each_frame, for_each_grey};
use super::input::Input;
use super::outputs::{Kind, Outputs, Request, save_picture};
use super::{Exit, SettingsArgs, StreamArgs, terminal};
use crate::calibrate::{Board, BoardView, calibrate, draw_sheet};
use crate::error::check_range;
use crate::frame::Size;
use crate::geometry::{LensKind, Mount, write_ros_yaml};
use crate::settings::Settings;
use crate::whole_file::replace;
use crate::{Error, Estimate, Result, RoadModel};

/// Video is searched for the board this often, and until it has given this many views.
const BOARD_PERIOD_S: f64 = 0.3;
const MOST_VIDEO_VIEWS: usize = 50;
const MOST_PHOTOS: usize = 200;
/// A view whose corners lie nearer to an earlier one's than this share of the width adds nothing.
const SAME_VIEW_SHARE: f64 = 0.02;
/// Photos of one camera may differ by a pixel or two at their right and bottom.
const SIZE_SLACK_PX: usize = 2;
const ENOUGH_DRIVEN_FRAMES: usize = 1800;

/// Calibrate a camera from a chessboard, or find its mount from straight driving
#[derive(Args)]
#[command(after_help = "Examples:
  roadseg calibrate photos --board 9x6 --square 0.025 --out camera.yaml
  roadseg calibrate /dev/video0 --size 640x480 --board 9x6 --square 0.025 --fisheye --out camera.yaml
  roadseg calibrate --mount straight.mp4 --height 1.4 --calibration camera.yaml --out vehicle.toml")]
pub(super) struct CalibrateArgs {
    /// Views of a chessboard: a folder of photos, a video or a camera
    #[arg(required_unless_present = "mount", conflicts_with = "mount", requires_all = ["board", "square", "out"])]
    photos: Option<PathBuf>,
    /// The board's inner corners, across and down
    #[arg(long, value_name = "9x6")]
    board: Option<Board>,
    /// The side of one square
    #[arg(long, value_name = "METRES")]
    square: Option<f64>,
    /// Fit the equidistant model, for a lens wider than about 120°
    #[arg(long, conflicts_with = "mount")]
    fisheye: bool,
    /// Instead: find the camera's pitch and yaw from this video of straight driving
    #[arg(long, value_name = "VIDEO", requires = "height")]
    mount: Option<PathBuf>,
    /// The camera's height above the ground
    #[arg(long, value_name = "METRES", requires = "mount")]
    height: Option<f64>,
    /// The camera file (ROS YAML) to write, with a PNG of its errors beside it; or with --mount, the settings file
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Size to ask of a camera; calibrate at the shape that you will run at
    #[arg(long, value_name = "WxH")]
    size: Option<Size>,
    /// The camera is mounted upside down
    #[arg(long)]
    upside_down: bool,
    /// Replace existing files
    #[arg(long)]
    overwrite: bool,
    #[command(flatten)]
    stream: StreamArgs,
    #[command(flatten)]
    settings: SettingsArgs,
}

pub(super) fn run(arguments: &CalibrateArgs) -> Result<Exit> {
    let mut settings = arguments.stream.choose(arguments.settings.load()?);
    settings.source.size_px = arguments.size.or(settings.source.size_px);
    settings.source.upside_down |= arguments.upside_down;
    let input = Input::identify(arguments.photos.as_ref().or(arguments.mount.as_ref()).expect("clap requires one"))?;
    let sheet =
        arguments.out.as_ref().filter(|_| arguments.photos.is_some()).map(|out| out.with_extension("errors.png"));
    let files =
        [(&arguments.out, if sheet.is_some() { Kind::Camera } else { Kind::Settings }), (&sheet, Kind::Picture)];
    let requests: Vec<_> =
        files.into_iter().filter_map(|(path, kind)| Some(Request::file("--out", path.as_ref()?, kind))).collect();
    let inputs = input.files().iter().chain(&arguments.settings.config).chain(settings.files());
    let outputs = Outputs::claim(&requests, inputs, arguments.overwrite)?;
    match (arguments.height, sheet) {
        (Some(height_m), _) => find_mount(&input, settings, arguments, height_m),
        (None, sheet) => find_camera(&input, &settings, arguments, &sheet.expect("clap requires --out")),
    }?;
    outputs.keep();
    Ok(Exit::Done)
}

fn find_camera(input: &Input, settings: &Settings, arguments: &CalibrateArgs, sheet: &Path) -> Result<()> {
    let (Some(board), Some(square_m), Some(out)) = (arguments.board, arguments.square, &arguments.out) else {
        unreachable!("clap requires them with photos")
    };
    check_range("--square, in metres,", square_m, 0.001..=2.0)?;
    let (views, size) = gather_views(input, settings, board)?;
    let lens = if arguments.fisheye { LensKind::Fisheye } else { LensKind::Pinhole };
    let calibration = calibrate(views, &board.corners_m(square_m), size, lens)?;
    calibration.left_out.iter().for_each(|view| warn!("left out {}: {}", view.name, view.reason));
    save_picture(sheet, &draw_sheet(&calibration)?)?;
    if let Some(objection) = calibration.objection() {
        return Err(Error::Picture(format!(
            "this calibration cannot be trusted: {objection} (see {})",
            sheet.display()
        )));
    }
    replace(out, write_ros_yaml(&calibration.intrinsics))?;
    let (matrix, views) = (calibration.intrinsics.matrix(), calibration.views.len());
    terminal::print(&format!(
        "{size}: fx {:.1}, fy {:.1}, cx {:.1}, cy {:.1}\n{views} views, error {:.2} px, coverage {:.0}%\nwrote {} and {}",
        matrix.m11,
        matrix.m22,
        matrix.m13,
        matrix.m23,
        calibration.error_px(),
        100.0 * calibration.coverage(),
        out.display(),
        sheet.display()
    ))
}

/// The distinct views of the board, and the size that most of their pictures have.
fn gather_views(input: &Input, settings: &Settings, board: Board) -> Result<(Vec<BoardView>, Size)> {
    let are_photos = matches!(input, Input::Images(_));
    let (period_s, most) = if are_photos { (0.0, MOST_PHOTOS) } else { (BOARD_PERIOD_S, MOST_VIDEO_VIEWS) };
    let mut found: Vec<(BoardView, Size)> = Vec::new();
    for_each_grey(input, settings, period_s, |Grey { picture, name, bar }| {
        let (view, size) =
            (board.find(picture, !are_photos)?.map(|corners| BoardView { name: name.into(), corners }), picture.size());
        let is_repeat = |view: &BoardView| {
            found.iter().any(|(earlier, _)| view.distance_px(earlier) < SAME_VIEW_SHARE * size.width() as f64)
        };
        match view {
            Some(view) if !is_repeat(&view) => found.push((view, size)),
            Some(_) if are_photos => warn!("left out {name}: it repeats an earlier view"),
            None if are_photos => warn!("left out {name}: it does not show the whole board"),
            _ => {}
        }
        bar.set_message(format!("({} views of the board)", found.len()));
        Ok(if found.len() < most { ControlFlow::Continue(()) } else { ControlFlow::Break(()) })
    })?;
    if found.len() == most {
        info!("{most} views are enough; the rest is left out");
    }
    let sizes = || found.iter().map(|(_, size)| *size);
    let usual = sizes().max_by_key(|&size| sizes().filter(|&other| other == size).count()).unwrap_or_default();
    let is_usual =
        |size: &Size| size.width().abs_diff(usual.width()).max(size.height().abs_diff(usual.height())) <= SIZE_SLACK_PX;
    for (view, size) in found.extract_if(.., |(_, size)| !is_usual(size)) {
        warn!("left out {}: it is {size}, and the others are {usual}", view.name);
    }
    Ok((found.into_iter().map(|(view, _)| view).collect(), usual))
}

fn find_mount(input: &Input, mut settings: Settings, arguments: &CalibrateArgs, height_m: f64) -> Result<()> {
    input.supply_geometry(&mut settings);
    settings.mount = Some(Mount { height_m, finds_pitch: true, ..settings.mount.unwrap_or_default() });
    let (mut model, mut estimate) = (RoadModel::new(&settings.mounted_model()?)?, Estimate::default());
    let (mut found, mut driven_frames) = (None, 0);
    for_each_frame(input, &settings, |capture, bar| {
        model.segment(&capture.picture.frame(), &mut estimate)?;
        let Some(ground) = &estimate.ground else { return Ok(ControlFlow::Break(())) };
        found = ground.found_mount.or(found);
        driven_frames += usize::from(ground.motion.speed_mps.is_some_and(|speed| speed > height_m));
        bar.set_message(format!("({driven_frames} of driving)"));
        Ok(if driven_frames < ENOUGH_DRIVEN_FRAMES { ControlFlow::Continue(()) } else { ControlFlow::Break(()) })
    })?;
    let mut mount = found.ok_or_else(|| {
        Error::Picture(
            "too little of it shows straight, forward driving; give ten seconds of that, on a road with marks or grain"
                .into(),
        )
    })?;
    [mount.pitch_deg, mount.yaw_deg] = [mount.pitch_deg, mount.yaw_deg].map(|angle| (angle * 100.0).round() / 100.0);
    info!("pitch {}°, yaw {}°, from {driven_frames} frames of driving", mount.pitch_deg, mount.yaw_deg);
    settings.mount = Some(mount);
    // This video's rate says nothing of the camera that the settings are for.
    settings.source.rate_fps = arguments.settings.load_file()?.source.rate_fps;
    arguments.out.as_ref().map_or_else(|| terminal::print(settings.to_toml().trim_end()), |out| settings.save(out))
}
