//! Own motion and the map, on rendered drives.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use roadseg::frame::Size;
use roadseg::geometry::{Ground, LimitedBy};
use roadseg::scene::{Scene, Shape, Thing};
use roadseg::settings::Settings;
use roadseg::{Estimate, Guidance, RoadModel};

use crate::support::Shot;

const SIZE: Size = Size::fixed(448, 252);
const FPS: f32 = 15.0;
/// Where the demo drives, across the road.
const LANE_M: f32 = 1.6;

fn mounted(more: &str) -> RoadModel {
    let settings =
        Settings::parse(&format!("calibration.field_of_view_deg = 70\nmount.height_m = 1.5\n{more}")).unwrap();
    RoadModel::new(&settings.mounted_model().unwrap()).unwrap()
}

fn pitched() -> RoadModel {
    mounted("mount.pitch_deg = 5")
}

fn open_road(bend_m: f32) -> Scene {
    let mut scene = Scene { bend_m, swerve_at_m: None, ..Scene::demo() };
    scene.things.retain(|thing| thing.shape != Shape::Van);
    scene
}

fn with(scene: &Scene, thing: Thing) -> Scene {
    let mut scene = scene.clone();
    scene.things.push(thing);
    scene
}

/// Knee high, so that it leaves the picture well before it is reached.
fn bag(along_m: f32, across_m: f32) -> Thing {
    Thing { shape: Shape::Bush, width_m: 0.7, height_m: 0.45, ..Thing::van(along_m, across_m, [235.0, 120.0, 40.0]) }
}

/// Each frame's time and ground. `shot_at` gives the scene, and the place along it, at a time.
fn drive(mut model: RoadModel, seconds: f32, shot_at: impl Fn(f32) -> Shot) -> Vec<(f32, Ground)> {
    let times = (0..(seconds * FPS) as u16).map(|frame| f32::from(frame) / FPS);
    times.map(|time_s| (time_s, shot_at(time_s).through(&mut model).ground.unwrap())).collect()
}

fn shot(scene: &Scene, along_m: f32, time_s: f32) -> Shot {
    Shot::of(scene, along_m, time_s.into(), SIZE)
}

#[test]
fn the_speed_is_found_forwards_in_reverse_and_standing() {
    let scene = open_road(0.0);
    for speed_mps in [12.0, 2.0, -2.0, 0.0] {
        for (time_s, ground) in &drive(pitched(), 1.5, |time_s| shot(&scene, 30.0 + speed_mps * time_s, time_s))[8..] {
            let miss = (ground.motion.speed_mps.unwrap_or(f64::NAN) - f64::from(speed_mps)).abs();
            assert!(
                miss < 0.1 * f64::from(speed_mps.abs()) + 0.15,
                "{speed_mps} m/s at {time_s} s: {:?}",
                ground.motion
            );
        }
    }
}

/// Smooth ground with no lines, through a noisy camera at 30 Hz. `driven_m` gives the place at a time.
fn drive_on_bare_road(things: &[Thing], grain: f32, seconds: f32, driven_m: impl Fn(f32) -> f32) -> Vec<(f32, Ground)> {
    let (mut scene, mut model) = (Scene { shade: 0.0, change: None, ..open_road(0.0) }, pitched());
    (scene.road.grain, scene.verge.grain) = (grain * scene.road.grain, grain * scene.verge.grain);
    scene.road.painted = false;
    scene.things.extend(things);
    let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
    let see = |time_s: f32| {
        let shot = Shot::of(&scene, driven_m(time_s), time_s.into(), Size::fixed(320, 180)).retouched(|pixel, _, _| {
            let noise = random.random_range(-7..=7);
            pixel.map(|level| level.saturating_add_signed(noise))
        });
        (time_s, shot.through(&mut model).ground.unwrap())
    };
    (0..(30.0 * seconds) as u16).map(|frame| f32::from(frame) / 30.0).map(see).collect()
}

#[test]
fn road_that_is_too_bare_for_two_frames_gives_its_speed_over_many_and_road_with_no_grain_gives_none() {
    let frames = drive_on_bare_road(&[], 0.3, 2.5, |time_s| 22.0 * time_s);
    let miss = |(_, ground): &(f32, Ground)| (ground.motion.speed_mps.expect("it is known") / 22.0 - 1.0).abs();
    let mut misses: Vec<_> = frames[45..].iter().map(miss).collect();
    misses.sort_by(f64::total_cmp);
    assert!(misses[15] < 0.1 && misses[29] < 0.2, "{misses:.2?}");
    let frames = drive_on_bare_road(&[], 0.0, 2.0, |time_s| 10.0 * time_s);
    assert!(frames.iter().all(|(_, ground)| ground.motion.speed_mps.is_none()));
}

#[test]
fn a_vehicle_that_has_braked_on_bare_road_is_not_said_to_drive_on() {
    // From 10 m/s at 4 m/s², to a stand after 4 s.
    let driven_m = |time_s: f32| 10.0 * time_s.min(4.0) - 2.0 * (time_s.clamp(1.5, 4.0) - 1.5).powi(2);
    for grain in [0.1, 0.3, 0.6] {
        for (time_s, Ground { motion, .. }) in drive_on_bare_road(&[], grain, 5.0, driven_m) {
            let truth_mps = f64::from(10.0 - 4.0 * (time_s.clamp(1.5, 4.0) - 1.5));
            let lag_mps = motion.speed_mps.map_or(0.0, |speed_mps| speed_mps - truth_mps);
            assert!(lag_mps < if time_s < 4.4 { 4.0 } else { 1.0 }, "{grain} at {time_s} s: {motion:?}");
        }
    }
}

#[test]
fn a_speed_that_lags_on_bare_road_does_not_carry_the_map_past_what_the_vehicle_stops_for() {
    // From 10 m/s at 4 m/s², to a stand 0.8 m before the thing.
    let driven_m = |time_s: f32| 10.0 * time_s.min(4.0) - 2.0 * (time_s.clamp(1.5, 4.0) - 1.5).powi(2);
    for grain in [0.3, 0.6, 1.0] {
        for (time_s, Ground { clearance, .. }) in drive_on_bare_road(&[bag(28.3, LANE_M)], grain, 5.0, driven_m) {
            let truth_m = f64::from(28.3 - driven_m(time_s));
            assert!(truth_m > 10.0 || clearance.range_m < 1.1 * truth_m + 0.5, "{grain}, {truth_m} m: {clearance:?}");
        }
    }
}

#[test]
fn the_range_follows_the_bend_that_the_vehicle_is_on() {
    // At the top of this swing the radius is 146 m, to the left, and a straight corridor leaves the road after 16 m.
    let scene = open_road(10.0);
    let (_, ground) = drive(pitched(), 2.0, |time_s| shot(&scene, 40.0 + 10.0 * time_s, time_s)).pop().unwrap();
    assert!((ground.motion.yaw_rate_dps.unwrap() - 3.93).abs() < 1.0, "{:?}", ground.motion);
    assert!(
        ground.clearance.corridor.curvature_per_m > 0.004 && ground.clearance.range_m > 22.0,
        "{:?}",
        ground.clearance
    );
}

#[test]
fn a_wrong_or_missing_pitch_is_found_within_three_seconds() {
    let scene = open_road(0.0);
    for given in ["mount.pitch_deg = 7", "mount.pitch_deg = 0\nmount.yaw_deg = 4", "mount.pitch_deg = 10", ""] {
        let frames = drive(mounted(given), 3.0, |time_s| shot(&scene, 10.0 * time_s, time_s));
        let (first, last) = (&frames[0].1, &frames[frames.len() - 1].1);
        assert_eq!(first.clearance.limited_by == LimitedBy::NoPitch, given.is_empty());
        assert_eq!(
            (first.motion.pitch_deg.is_none(), first.clearance.speed_limit_mps == 0.0),
            (given.is_empty(), given.is_empty())
        );
        let (pitch_deg, yaw_deg) = (last.motion.pitch_deg.unwrap(), last.found_mount.unwrap().yaw_deg);
        assert!(
            (pitch_deg - 5.0).abs() < 0.5 && yaw_deg.abs() < 0.5 && last.clearance.range_m > 25.0,
            "{given}: {pitch_deg}, {yaw_deg}"
        );
    }
}

#[test]
fn the_road_s_lines_give_a_missing_pitch_to_a_vehicle_that_stands_and_leave_a_given_one_alone() {
    for (bend_m, pitch_deg) in [(0.0, 5.0), (10.0, 12.0), (0.0, -4.0)] {
        let mut scene = open_road(bend_m);
        scene.camera.pitch_deg = pitch_deg;
        let standing = |model| drive(model, 1.0, |time_s| shot(&scene, 40.0, time_s)).pop().unwrap().1;
        let found = standing(mounted(""));
        assert!((found.motion.pitch_deg.unwrap() - f64::from(pitch_deg)).abs() < 1.5, "{:?}", found.motion);
        assert!(found.clearance.speed_limit_mps > 0.0, "{:?}", found.clearance);
        assert!((standing(mounted("mount.pitch_deg = 8")).motion.pitch_deg.unwrap() - 8.0).abs() < 0.3);
    }
}

#[test]
fn a_body_that_pitches_never_makes_the_range_a_tenth_too_long() {
    let scene = open_road(0.0);
    let frames = drive(pitched(), 4.0, |time_s| {
        let mut scene = with(&scene, Thing::van(20.0 + 8.0 * time_s, LANE_M, [200.0; 3]));
        scene.camera.pitch_deg += 1.5 * (std::f32::consts::TAU * time_s / 1.3).sin();
        shot(&scene, 8.0 * time_s, time_s)
    });
    let ranges: Vec<_> = frames.iter().map(|(_, ground)| ground.clearance.range_m).collect();
    assert!(ranges.iter().all(|range_m| (15.0..22.0).contains(range_m)), "{ranges:.1?}");
}

#[test]
fn a_low_thing_is_remembered_under_the_picture_s_edge() {
    let steady = |time_s: f32| 3.0 * time_s;
    let braking = |time_s: f32| 6.0 * time_s.min(3.6) - 0.8333 * time_s.min(3.6).powi(2);
    let backing_out = |time_s: f32| (4.5 * time_s).min(10.8 - 2.0 * (time_s - 2.4));
    let cases = [
        ("steady", 0.0, false, &steady as &dyn Fn(f32) -> f32),
        ("on a bend", 10.0, false, &steady),
        ("with a bonnet", 0.0, true, &steady),
        ("braking", 0.0, false, &braking),
        ("backing out", 0.0, false, &backing_out),
    ];
    for (name, bend_m, has_bonnet, driven_m) in cases {
        let scene = with(&open_road(bend_m), bag(62.0, LANE_M));
        let frames = drive(pitched(), if name == "braking" { 6.0 } else { 3.8 }, |time_s| {
            shot(&scene, 50.0 + driven_m(time_s), time_s).retouched(|pixel, x, y| {
                if has_bonnet && y > 0.86 + 0.2 * (x - 0.5).powi(2) { [30, 32, 40] } else { pixel }
            })
        });
        let mut remembered = 0;
        for (time_s, Ground { clearance, .. }) in frames {
            let truth_m = f64::from(12.0 - driven_m(time_s));
            assert!(
                truth_m > 10.0 || clearance.range_m < 1.1 * truth_m + 0.5,
                "{name} at {truth_m:.1} m: {clearance:?}"
            );
            assert!(
                !(5.0..10.0).contains(&truth_m) || clearance.range_m > 0.8 * truth_m,
                "{name} at {truth_m:.1} m: {clearance:?}"
            );
            remembered += usize::from(clearance.limited_by == LimitedBy::Memory && truth_m < 2.5);
        }
        assert!(remembered > 2, "{name}");
    }
}

#[test]
fn paint_beside_a_small_thing_does_not_make_it_flat() {
    // A dash of the middle line runs from 57 to 60 m.
    let scene = Scene { lane_m: 0.0, ..open_road(0.0) };
    for (along_m, across_m, colour) in
        [(59.5, 0.35, [235.0, 120.0, 40.0]), (58.0, -0.35, [200.0; 3]), (60.2, 0.0, [40.0; 3])]
    {
        let scene = with(&scene, Thing { width_m: 0.45, colour, ..bag(along_m, across_m) });
        for (time_s, ground) in drive(pitched(), 2.0, |time_s| shot(&scene, along_m - 16.0 + 6.0 * time_s, time_s)) {
            let (truth_m, range_m) = (f64::from(16.0 - 6.0 * time_s), ground.clearance.range_m);
            assert!(truth_m > 10.0 || range_m < 1.1 * truth_m + 0.5, "{colour:?} at {truth_m:.1} m: {range_m}");
        }
    }
}

#[test]
fn what_crosses_or_cuts_in_is_believed_at_once_and_frees_the_way_within_a_second() {
    let scene = open_road(0.0);
    let crossing = |time_s: f32| bag(14.0, LANE_M + 3.0 - 2.0 * time_s);
    // It comes from the other lane, and returns there.
    let cutting_in = |time_s: f32| {
        Thing::van(9.0 + 2.0 * time_s, LANE_M - (3.5 * (time_s - 1.5).abs()).min(3.6), [150.0, 30.0, 30.0])
    };
    let things: [&dyn Fn(f32) -> Thing; 2] = [&crossing, &cutting_in];
    for (case, thing_at) in things.into_iter().enumerate() {
        let frames = drive(pitched(), 3.6, |time_s| shot(&with(&scene, thing_at(time_s)), 2.0 * time_s, time_s));
        let gap_m = |time_s: f32| (thing_at(time_s).across_m - LANE_M).abs() - thing_at(time_s).width_m / 2.0 - 0.9;
        for (time_s, Ground { clearance, .. }) in frames {
            let truth_m = f64::from(thing_at(time_s).along_m - 2.0 * time_s);
            assert!(
                gap_m(time_s) > -0.3 || clearance.range_m < 1.1 * truth_m,
                "case {case} at {time_s} s: {clearance:?}"
            );
            assert!(
                time_s < 2.5 || gap_m(time_s - 1.0) < 0.2 || clearance.range_m > 25.0,
                "case {case} at {time_s} s: {clearance:?}"
            );
        }
    }
}

#[test]
fn the_range_grows_behind_a_van_that_drives_away() {
    let (scene, ahead_m) = (open_road(0.0), |time_s: f32| 5.0 + 2.5 * (time_s - 2.0).max(0.0).powi(2));
    for (time_s, ground) in drive(pitched(), 4.5, |time_s| {
        shot(&with(&scene, Thing::van(ahead_m(time_s), LANE_M, [200.0; 3])), 0.0, time_s)
    }) {
        let range_m = ground.clearance.range_m as f32;
        assert!((0.85 * ahead_m(time_s - 1.0)..1.1 * ahead_m(time_s)).contains(&range_m), "{range_m} m at {time_s} s");
    }
}

#[test]
fn odometry_comes_first_and_a_picture_that_cannot_be_followed_says_so() {
    let (scene, mut model, mut estimate) = (open_road(0.0), pitched(), Estimate::default());
    let guidance = Guidance { forward_speed_mps: Some(9.0), yaw_rate_dps: Some(0.5), ..Default::default() };
    model.segment_guided(&shot(&scene, 0.0, 0.0).picture.frame(), &guidance, &mut estimate).unwrap();
    let motion = estimate.ground.unwrap().motion;
    assert_eq!((motion.speed_mps, motion.yaw_rate_dps), (Some(9.0), Some(0.5)));

    let jumping = drive(pitched(), 1.5, |time_s| {
        shot(&Scene { texture_offset: 97.0 * time_s, ..scene.clone() }, 290.0 * time_s, time_s)
    });
    assert!(jumping.iter().all(|(_, ground)| ground.motion.speed_mps.is_none()));
}
