//! What the map believes, where the test itself says what the mask is.

use fearless_simd::{Level, dispatch};

use super::verdicts::{PLAIN, Verdict};
use super::*;
use crate::frame::{FrameBuffer, PixelFormat, Size};
use crate::grid::cells::{COLUMNS, ROWS, TEXT_ROWS};
use crate::grid::features::Features;
use crate::grid::reduce::Reduced;
use crate::label::ROAD;
use crate::scene::Scene;
use crate::settings::Settings;
use crate::vector::splat;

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
    plain_road: CellSet,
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
        Self::with("")
    }

    fn with(settings: &str) -> Self {
        let text =
            format!("calibration.field_of_view_deg = 70\nmount = {{ height_m = 1.5, pitch_deg = 5 }}\n{settings}");
        let settings = Settings::parse(&text).unwrap();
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
            plain_road: CellSet::EMPTY,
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
        let obstacles = CellSet::from_fn(|_, y| band.is_obstacle && left_out.contains(&(3 * y + 1)));
        self.update(&picture, &mask, obstacles, frames).clearance
    }

    fn update(&mut self, picture: &FrameBuffer, mask: &GreyImage, obstacles: CellSet, frames: usize) -> Ground {
        let road = CellSet::from_fn(|x, y| mask.at(3 * x + 1, 3 * y + 1) > 0);
        let (mut reduced, mut features, mut ground) = (Reduced::new(true), Features::new(), Ground::default());
        dispatch!(Level::new(), simd => {
            reduced.sample(simd, &picture.frame());
            features.measure(simd, &reduced);
            let seen = Sighting {
                mask,
                road: &road,
                doubtful_road: self.doubtful_road,
                plain_road: self.plain_road,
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
        ground
    }

    /// Plain ground, and on it something white that the mask leaves out. That is given as its two sides, to the left, and
    /// as how far ahead and how high it begins and ends.
    fn see_shape(&mut self, sides_m: [f64; 2], [near_m, far_m]: [[f64; 2]; 2], is_obstacle: bool) -> Ground {
        let (mut picture, mut mask, size) = (FrameBuffer::default(), GreyImage::default(), Size::fixed(768, 480));
        let (focal_px, (sin, cos)) = (384.0 / 35f64.to_radians().tan(), 5f64.to_radians().sin_cos());
        // Ahead, left and up, as it falls to the ground.
        let ray = |x: usize, y: usize| {
            let (right, down) = ((x as f64 - 383.5) / focal_px, (y as f64 - 239.5) / focal_px);
            [cos - down * sin, -right, -sin - down * cos]
        };
        let is_on_shape = |x, y| {
            let [ahead, left, up] = ray(x, y);
            let above = |[ahead_m, high_m]: [f64; 2]| 1.5 + up * ahead_m / ahead - high_m;
            let share = above(near_m) / (above(near_m) - above(far_m));
            let left_m = left / ahead * (near_m[0] + share * (far_m[0] - near_m[0]));
            (0.0..1.0).contains(&share) && (sides_m[0]..sides_m[1]).contains(&left_m)
        };
        for (index, pixel) in picture.reshape(PixelFormat::Grey, size).iter_mut().enumerate() {
            *pixel = if is_on_shape(index % 768, index / 768) { 210 } else { 100 };
        }
        for (index, pixel) in mask.reshape(SIZE).iter_mut().enumerate() {
            let (x, y) = (2 * (index % 384), 2 * (index / 384));
            *pixel = if ray(x, y)[2] < 0.0 && !is_on_shape(x, y) { 255 } else { 0 };
        }
        self.update(&picture, &mask, CellSet::from_fn(|x, y| is_obstacle && is_on_shape(6 * x + 3, 6 * y + 3)), 1)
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
fn plain_road_frees_a_place_in_the_time_that_a_thing_was_seen_there() {
    let mut standing = Standing { plain_road: !CellSet::EMPTY, ..Standing::new() };
    standing.see(THING, 20);
    let [held, freed] = [18, 14].map(|frames| standing.see(Band { colour: DARK, ..CLEAR }, frames).range_m);
    assert!(held < 6.8 && freed > 30.0, "{held}, {freed}");
}

#[test]
fn the_path_keeps_its_place_by_the_plain_road_s_edge() {
    let left_m = |plain_road| {
        let mut standing = Standing { plain_road, ..Standing::with("vehicle.keep = 'right'") };
        standing.see_shape([-20.0, -2.0], [[2.0, 0.0], [60.0, 0.0]], false).path.unwrap().points_m[12].y
    };
    assert!(left_m(CellSet::rectangle(0..64, 0..80)) > left_m(!CellSet::EMPTY) + 1.0);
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
    let after_a_moment = standing.see(CLEAR, 10);
    assert!(after_a_moment.range_m > 25.0, "{after_a_moment:?}");
    standing.see(DOUBTED, 8);
    let grown = standing.see(CLEAR, 10);
    assert!((7.0..13.0).contains(&grown.range_m) && grown.limited_by == LimitedBy::Growth, "{grown:?}");
}

#[test]
fn a_hole_that_grows_as_paint_does_is_road_and_one_that_stands_or_lies_is_not() {
    for (length_m, height_m, is_paint) in [(1.5, 0.0, true), (0.0, 0.3, false), (0.3, 0.15, false), (1.7, 0.3, false)] {
        let mut standing = Standing::new();
        standing.odometry.speed_mps = Some(0.25 / PERIOD_S);
        for ahead_m in (18..44).rev().map(|step| f64::from(step) * 0.25) {
            let ends_m = [[ahead_m, 0.0], [ahead_m + length_m, height_m]];
            let range_m = standing.see_shape([-0.15, 0.15], ends_m, true).clearance.range_m;
            let is_right = if is_paint { range_m > 20.0 } else { range_m < 1.1 * ahead_m };
            assert!(is_right || is_paint && ahead_m > 6.0, "{length_m} m long at {ahead_m} m: {range_m}");
        }
    }
}

#[test]
fn paint_that_was_shown_to_be_flat_stays_so_as_it_leaves_the_view_but_what_comes_onto_it_does_not() {
    for is_covered in [false, true] {
        let mut standing = Standing::new();
        standing.odometry.speed_mps = Some(0.1 / PERIOD_S);
        // The view begins 2.8 m ahead.
        for ahead_m in (0..90).rev().map(|step| f64::from(step) * 0.1) {
            let has_come = is_covered && ahead_m < 2.5;
            let sides_m = if has_come { [-0.15, 0.4] } else { [-0.15, 0.15] };
            let range_m = standing.see_shape(sides_m, [[ahead_m, 0.0], [ahead_m + 1.5, 0.0]], true).clearance.range_m;
            assert!(ahead_m > 5.0 || if has_come { range_m < 3.0 } else { range_m > 20.0 }, "{ahead_m} m: {range_m}");
        }
    }
}

#[test]
fn the_limit_does_not_jump_when_the_road_s_end_passes_for_road_for_a_moment() {
    let (mut standing, field) = (Standing { rows: 0..BAND.end, ..Standing::new() }, Band { colour: DARK, ..DOUBTED });
    let before = standing.see(field, 20);
    assert!(before.range_m > 4.0 && before.speed_limit_mps == 0.0, "{before:?}");
    let fooled = standing.see(Band { is_road: true, ..field }, 1);
    assert!(fooled.limited_by == LimitedBy::Memory && fooled.speed_limit_mps == 0.0, "{fooled:?}");
    assert!(standing.see(CLEAR, 20).speed_limit_mps > 5.0);
}

#[test]
fn an_edge_along_the_corridor_ends_it_only_where_it_reaches_in() {
    let range_m = |from_m: f64, is_obstacle| {
        let mut standing = Standing::new();
        // A slight turn lays the map's cells askew.
        standing.odometry.yaw_rate_dps = Some(3.0 / PERIOD_S);
        standing.see(CLEAR, 1);
        standing.odometry.yaw_rate_dps = Some(0.0);
        standing.see_shape([from_m, 9.0], [[2.0, 0.0], [7.0, 0.0]], is_obstacle).clearance.range_m
    };
    assert!(range_m(0.94, false) > 30.0);
    assert!(range_m(0.7, false) < 4.0 && range_m(0.85, true) < 8.0);
}

#[test]
fn the_path_may_begin_within_its_margin_of_an_edge_but_not_of_an_obstacle() {
    let [by_edge, by_obstacle] = [false, true].map(|is_obstacle| {
        let mut standing = Standing::with("vehicle = { margin_m = 0.6, turning_radius_m = 100 }");
        standing.see_shape([1.25, 2.0], [[2.0, 0.0], [3.8, 0.0]], is_obstacle).path.map_or(0.0, |path| path.range_m)
    });
    assert!(by_edge > 20.0 && by_obstacle < 3.0, "{by_edge} {by_obstacle}");
}

#[test]
fn the_limit_slows_beside_what_stands_amid_the_road_though_it_is_not_named_an_obstacle() {
    let [by_post, by_mark] = [[10.0, 1.4], [10.6, 0.0]]
        .map(|far_m| Standing::new().see_shape([1.8, 2.3], [[10.0, 0.0], far_m], false).clearance);
    assert!(
        by_post.range_m > 30.0 && by_post.speed_limit_mps < 0.8 * by_mark.speed_limit_mps,
        "{by_post:?} {by_mark:?}"
    );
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
fn nor_does_text_that_appears_over_known_road() {
    for left in (10..60).step_by(5) {
        let mut standing = Standing::new();
        standing.see(CLEAR, 10);
        standing.own_vehicle = CellSet::rectangle(left..left + 25, ROWS - TEXT_ROWS..75);
        let clearance = standing.see(CLEAR, 1);
        assert!(clearance.range_m > 30.0 && clearance.speed_limit_mps == 10.0, "{left}: {clearance:?}");
    }
}

#[test]
fn nor_does_it_end_a_ray() {
    let mut standing = Standing::new();
    for own_vehicle in [CellSet::rectangle(40..55, 72..75), CellSet::EMPTY, CellSet::rectangle(60..90, 72..75)] {
        standing.own_vehicle = own_vehicle;
        let rays = standing.see_shape([50.0, 51.0], [[2.0, 0.0], [3.0, 0.0]], false).rays;
        assert!(rays[65..115].iter().all(|ray| ray.range_m > 10.0), "{:?}", &rays[65..115]);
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

#[test]
fn road_that_has_left_the_view_is_still_plain_where_it_was() {
    let mut vehicle = Standing::new();
    (vehicle.plain_road, vehicle.odometry.speed_mps) = (CellSet::rectangle(0..COLUMNS / 2, 0..ROWS), Some(5.0));
    vehicle.see(CLEAR, 20);
    let [left, right] = [0.8, -0.8].map(|left_m| {
        let verdicts = &vehicle.model.map.verdicts;
        dispatch!(Level::new(), simd => verdicts.flagged_bytes_at(splat(simd, 1.0), splat(simd, left_m))[0])
    });
    assert_eq!([left, right], [Verdict::RememberedRoad as u8 | PLAIN, Verdict::RememberedRoad as u8]);
}
