//! The path, on rendered roads: frame by frame, and with a vehicle that obeys it.

use roadseg::RoadModel;
use roadseg::frame::{FrameBuffer, Size};
use roadseg::geometry::{Ground, Lean, Path};
use roadseg::scene::{Scene, Shape, Thing};
use roadseg::settings::Settings;
use roadseg::simulation::{Drive, Platform, Score};

use crate::support::Shot;

const SIZE: Size = Size::fixed(320, 180);
/// A world that begins with a fork.
const FORK_FIRST: u64 = 8;
/// One that begins with two bends.
const BENDS_FIRST: u64 = 115;

/// The demo's road, straight. The vehicle is 1.8 m from its right edge and 5 m from its left.
fn road_with(things: &[Thing]) -> Scene {
    let mut scene = Scene { bend_m: 0.0, swerve_at_m: None, shade: 0.0, ..Scene::demo() };
    scene.things.retain(|thing| thing.shape != Shape::Van);
    scene.things.extend(things);
    scene
}

fn first_frame(scene: &Scene, along_m: f32, vehicle: &str) -> Ground {
    let text = format!(
        "calibration.field_of_view_deg = 70\nmount = {{ height_m = 1.5, pitch_deg = 5 }}\n[vehicle]\n{vehicle}"
    );
    let mut model = RoadModel::new(&Settings::parse(&text).unwrap().mounted_model().unwrap()).unwrap();
    Shot::of(scene, along_m, 0.0, Size::fixed(640, 360)).through(&mut model).ground.unwrap()
}

fn left_m(path: &Path, ahead_m: f64) -> f64 {
    path.points_m.iter().find(|point| point.x >= ahead_m).unwrap_or_else(|| panic!("{path:.1?}")).y
}

#[test]
fn it_holds_its_place_or_keeps_to_a_side_or_the_middle() {
    for (keep, wanted_m) in [("place", 0.0), ("right", 0.0), ("middle", 1.6), ("left", 3.0)] {
        let path = first_frame(&road_with(&[]), 0.0, &format!("keep = '{keep}'")).path.unwrap();
        assert!((left_m(&path, 25.0) - wanted_m).abs() < 0.7, "{keep}: {path:.1?}");
    }
}

#[test]
fn it_goes_round_what_it_can_pass_while_the_limit_still_stops_before_it() {
    let ground = first_frame(&road_with(&[Thing::van(16.0, 1.9, [200.0; 3])]), 0.0, "");
    let path = ground.path.unwrap();
    assert!(path.range_m > 22.0 && path.steer_curvature_per_m > 0.005, "{path:.2?}");
    assert!((1.7..3.9).contains(&left_m(&path, 16.0)), "{path:.1?}");
    assert!(ground.clearance.range_m < 16.5 && ground.clearance.speed_limit_mps < 7.3);
}

#[test]
fn the_limit_slows_for_an_obstacle_close_beside_the_way() {
    let [close, clear] = [2.2, 4.2].map(|aside_m| {
        first_frame(&road_with(&[Thing::van(10.0, 1.6 - aside_m, [150.0, 30.0, 30.0])]), 0.0, "").clearance
    });
    assert!(close.range_m > 15.0 && close.speed_limit_mps < 6.0, "{close:?}");
    assert!(clear.speed_limit_mps > 6.5, "{clear:?}");
}

#[test]
fn it_ends_before_a_gap_that_is_too_narrow_or_a_turn_that_is_too_tight() {
    let gate = road_with(&[
        Thing::van(12.0, 1.6 - 2.55, [200.0; 3]),
        Thing::van(12.0, 1.6 + 2.55, [200.0; 3]),
        Thing::van(12.0, -3.0, [200.0; 3]),
    ]);
    let range_m = |scene: &Scene, vehicle: &str| first_frame(scene, 0.0, vehicle).path.unwrap().range_m;
    assert!(range_m(&gate, "") > 18.0 && range_m(&gate, "margin_m = 0.9") < 12.5);
    let parked = road_with(&[Thing::van(12.0, 1.9, [200.0; 3])]);
    assert!(range_m(&parked, "turning_radius_m = 0") > 17.0 && range_m(&parked, "turning_radius_m = 90") < 12.5);
}

#[test]
fn with_no_safe_path_there_is_none_and_the_limit_is_zero() {
    let ground = first_frame(&road_with(&[Thing::van(2.0, 1.6, [150.0, 30.0, 30.0])]), 0.0, "");
    assert_eq!((ground.path, ground.clearance.speed_limit_mps), (None, 0.0));
}

#[test]
fn the_limit_slows_for_a_bend() {
    // The radius here is 146 m, which 0.1 m/s² allows at 3.8 m/s.
    let bend = Scene { bend_m: 10.0, ..road_with(&[]) };
    let [usual, gentle] = ["", "sideways_acceleration_mps2 = 0.1"].map(|vehicle| first_frame(&bend, 60.0, vehicle));
    assert!((0.003..0.012).contains(&usual.path.unwrap().steer_curvature_per_m), "{:?}", usual.path);
    assert!(usual.clearance.speed_limit_mps > 6.0 && (2.8..5.0).contains(&gentle.clearance.speed_limit_mps));
}

/// Each frame's place in the world, until it has arrived or gone `most_m`.
fn drive(mut drive: Drive, most_m: f32) -> (Score, Vec<[f32; 2]>) {
    let (mut picture, mut places) = (FrameBuffer::default(), Vec::new());
    while drive.place_m()[0] < most_m && drive.step(&mut picture).unwrap() {
        places.push(drive.place_m());
    }
    (drive.score(), places)
}

#[test]
fn a_car_and_a_rover_drive_a_world_to_its_dead_end() {
    for (platform, seed, least_m) in [(Platform::Car, 1, 900.0), (Platform::Rover, 1, 225.0)] {
        let (score, _) = drive(Drive::new(platform, seed, &Settings::default(), SIZE, 15.0).unwrap(), f32::MAX);
        assert_eq!([score.collisions, score.departures, score.needless_stops, score.rescues], [0; 4], "{platform:?}");
        assert!(score.distance_m > least_m && score.speed_share() > 0.7, "{platform:?}: {score:?}");
    }
}

#[test]
fn a_car_keeps_to_its_own_side_through_bends() {
    let (_, places) = drive(Drive::new(Platform::Car, BENDS_FIRST, &Settings::default(), SIZE, 15.0).unwrap(), 160.0);
    let strayed_m = places.iter().map(|place| (place[1] - places[0][1]).abs()).fold(0.0, f32::max);
    assert!(strayed_m < 0.7, "{strayed_m}");
}

#[test]
fn a_caller_leans_it_at_a_fork() {
    for (lean, side) in [(Lean::Left, -1.0), (Lean::Right, 1.0)] {
        let mut leaning = Drive::new(Platform::Car, FORK_FIRST, &Settings::default(), SIZE, 15.0).unwrap();
        leaning.guidance.lean = lean;
        let (score, places) = drive(leaning, 110.0);
        assert!(side * places[places.len() - 1][1] > 3.5 && score.departures == 0, "{lean:?}: {:?}", places.last());
    }
}
