//! What the map believes, where the test itself says what the mask is.

use fearless_simd::{Level, dispatch};

use super::*;
use crate::frame::{FrameBuffer, PixelFormat, Size};
use crate::grid::features::Features;
use crate::grid::reduce::Reduced;
use crate::label::ROAD;
use crate::scene::Scene;
use crate::settings::Settings;

const SIZE: Size = Size::fixed(384, 240);
const PERIOD_S: f64 = 0.05;
/// The rows of a band across the road, 6 m ahead.
const BAND: std::ops::Range<usize> = 150..164;

/// A vehicle that stands on a straight road.
struct Standing {
    model: GroundModel,
    picture: FrameBuffer,
    labels: GreyImage,
    odometry: Odometry,
    own_vehicle: CellSet,
    doubtful_road: CellSet,
    rows: std::ops::Range<usize>,
    /// How many rows below the band the mask leaves out with it.
    rim_rows: usize,
}

/// What a frame shows in the band.
#[derive(Clone, Copy)]
struct Band {
    colour: Option<[u8; 3]>,
    is_road: bool,
    is_obstacle: bool,
}

const DARK: Option<[u8; 3]> = Some([25; 3]);
const CLEAR: Band = Band { colour: None, is_road: true, is_obstacle: false };
const DOUBTED: Band = Band { is_road: false, ..CLEAR };
const THING: Band = Band { colour: DARK, is_road: false, is_obstacle: true };

impl Standing {
    fn new() -> Self {
        let settings =
            Settings::parse("calibration.field_of_view_deg = 70\nmount = { height_m = 1.5, pitch_deg = 5 }").unwrap();
        let (mut picture, mut labels) = (FrameBuffer::default(), GreyImage::default());
        Scene { bend_m: 0.0, swerve_at_m: None, things: Vec::new(), ..Scene::demo() }.render(
            0.0,
            SIZE,
            &mut picture,
            &mut labels,
        );
        let model = GroundModel::new(&settings.mounted_model().unwrap().rig.unwrap(), SIZE.into()).unwrap();
        Self {
            model,
            picture,
            labels,
            rows: BAND,
            rim_rows: 0,
            own_vehicle: CellSet::EMPTY,
            doubtful_road: CellSet::EMPTY,
            odometry: Odometry { speed_mps: Some(0.0), yaw_rate_dps: Some(0.0) },
        }
    }

    /// The clearance after so many such frames.
    fn see(&mut self, band: Band, frames: usize) -> Clearance {
        let (mut picture, mut mask, width) = (self.picture.clone(), self.labels.clone(), SIZE.width());
        mask.reshape(SIZE).iter_mut().for_each(|label| *label = if *label == ROAD { 255 } else { 0 });
        if let Some(colour) = band.colour {
            picture.reshape(PixelFormat::Rgb, SIZE).as_chunks_mut().0[width * self.rows.start..width * self.rows.end]
                .fill(colour);
        }
        let left_out = self.rows.start..self.rows.end + self.rim_rows;
        if !band.is_road {
            mask.reshape(SIZE)[width * left_out.start..width * left_out.end].fill(0);
        }
        let road = CellSet::from_fn(|x, y| mask.at(3 * x + 1, 3 * y + 1) > 0);
        let obstacles = CellSet::from_fn(|_, y| band.is_obstacle && left_out.contains(&(3 * y + 1)));
        let (mut reduced, mut features, mut ground) = (Reduced::new(true), Features::new(), Ground::default());
        dispatch!(Level::new(), simd => {
            reduced.sample(simd, &picture.frame());
            features.measure(simd, &reduced);
            let seen = Sighting {
                mask: &mask,
                road: &road,
                doubtful_road: self.doubtful_road,
                obstacles: &obstacles,
                own_vehicle: &self.own_vehicle,
                luma: &features.luma,
                fine_luma: &features.fine_luma,
                hue: &features.hue,
                is_blind: false,
                odometry: self.odometry,
                curvature_per_m: None,
                lean: Lean::None,
                elapsed_s: PERIOD_S,
            };
            (0..frames).for_each(|_| self.model.update(simd, &seen, &mut ground));
        });
        ground.clearance
    }
}

#[test]
fn ground_that_was_long_road_outlasts_a_moment_s_doubt_and_no_more() {
    let mut standing = Standing::new();
    assert!(standing.see(CLEAR, 20).range_m > 30.0 && standing.see(DOUBTED, 2).range_m > 30.0);
    assert!(standing.see(DOUBTED, 4).range_m < 6.5);
    assert!(Standing::new().see(DOUBTED, 1).range_m < 6.5);
}

#[test]
fn the_road_s_end_is_drawn_in_where_it_is_doubtful() {
    let range_m =
        |rows| Standing { doubtful_road: CellSet::rectangle(0..128, rows), ..Standing::new() }.see(CLEAR, 1).range_m;
    assert!(range_m(BAND.start / 3..BAND.end / 3) > 30.0);
    let with_soft_end_m = range_m(0..BAND.end / 3);
    assert!((8.0..20.0).contains(&with_soft_end_m), "{with_soft_end_m}");
}

#[test]
fn what_has_changed_in_brightness_or_only_in_colour_is_believed_at_once() {
    for band in [Band { colour: DARK, ..DOUBTED }, Band { colour: Some([135, 105, 70]), ..DOUBTED }] {
        let mut standing = Standing::new();
        standing.see(CLEAR, 20);
        assert!(standing.see(band, 1).range_m < 6.8);
    }
}

#[test]
fn a_sliver_at_the_picture_s_edge_stops_nothing_unless_it_is_named_an_obstacle() {
    let range_m =
        |rows, is_obstacle| Standing { rows, ..Standing::new() }.see(Band { is_obstacle, ..THING }, 1).range_m;
    assert!(range_m(231..240, false) > 30.0);
    assert_eq!([range_m(231..240, true), range_m(222..240, false)], [0.0; 2]);
}

#[test]
fn a_thing_that_is_mistaken_for_road_stays_until_its_place_changes() {
    let mut standing = Standing::new();
    assert_eq!(standing.see(THING, 40).limited_by, LimitedBy::Obstacle);
    let held = standing.see(Band { colour: DARK, ..CLEAR }, 40);
    assert!(held.range_m < 6.8 && held.limited_by == LimitedBy::Memory, "{held:?}");
    assert!(standing.model.in_the_way().contains(64, BAND.start.midpoint(BAND.end) / 3));
    assert_eq!(standing.see(CLEAR, 1).limited_by, LimitedBy::Growth);
    assert!(standing.see(CLEAR, 19).range_m > 30.0 && standing.model.in_the_way() == CellSet::EMPTY);
}

#[test]
fn the_mask_s_rim_around_a_thing_goes_with_it() {
    let mut standing = Standing { rows: 130..165, rim_rows: 6, ..Standing::new() };
    assert_eq!(standing.see(THING, 40).limited_by, LimitedBy::Obstacle);
    let freed = standing.see(CLEAR, 19);
    assert!(freed.range_m > 30.0, "{freed:?}");
}

#[test]
fn with_no_motion_known_no_doubt_is_excused_and_the_range_grows_slowly() {
    let mut standing = Standing::new();
    standing.odometry = Odometry::default();
    standing.picture.reshape(PixelFormat::Rgb, SIZE).fill(110);
    assert!(standing.see(CLEAR, 20).range_m > 30.0 && standing.see(DOUBTED, 1).range_m < 6.5);
    let grown = standing.see(CLEAR, 10);
    assert!((7.0..13.0).contains(&grown.range_m) && grown.limited_by == LimitedBy::Growth, "{grown:?}");
}

#[test]
fn what_stands_in_the_blind_zone_stays_when_the_vehicle_stops_with_no_motion_to_follow() {
    let mut standing = Standing::new();
    standing.picture.reshape(PixelFormat::Rgb, SIZE).fill(110);
    standing.see(THING, 40);
    for speed_mps in [4.5 / PERIOD_S, 0.0] {
        standing.odometry.speed_mps = Some(speed_mps);
        standing.see(CLEAR, 1);
    }
    standing.odometry = Odometry::default();
    let stopped = standing.see(CLEAR, 200);
    assert_eq!((stopped.range_m, stopped.limited_by), (0.0, LimitedBy::Memory));
}

#[test]
fn burnt_in_text_with_road_below_it_does_not_end_the_view() {
    let mut standing = Standing { own_vehicle: CellSet::rectangle(10..118, 70..73), rows: 210..219, ..Standing::new() };
    let clearance = standing.see(DOUBTED, 1);
    assert!(clearance.range_m > 30.0, "{clearance:?}");
}

#[test]
fn nor_does_text_that_the_corridor_s_side_runs_into() {
    for left in 10..60 {
        let mut standing = Standing { own_vehicle: CellSet::rectangle(left..left + 15, 72..75), ..Standing::new() };
        let clearance = standing.see(CLEAR, 1);
        assert!(clearance.range_m > 30.0, "{left}: {clearance:?}");
    }
}

#[test]
fn a_thing_whose_foot_has_left_the_view_stays_while_its_top_looks_as_it_did() {
    let after = |top: Band| {
        let mut standing = Standing { rows: 170..225, ..Standing::new() };
        standing.see(THING, 40);
        (standing.rows, standing.odometry.speed_mps) = (170..240, Some(0.7 / PERIOD_S));
        standing.see(top, 1);
        standing.odometry.speed_mps = Some(0.0);
        standing.see(top, 40)
    };
    let (mistaken, gone) = (after(Band { colour: DARK, ..CLEAR }), after(CLEAR));
    assert!(mistaken.range_m < 2.5 && mistaken.limited_by == LimitedBy::Memory, "{mistaken:?}");
    assert!(gone.range_m > 30.0, "{gone:?}");
}
