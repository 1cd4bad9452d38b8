//! Metres, against the renderer's own camera, which shares no code with the projection.

use nalgebra::Point2;
use roadseg::frame::Size;
use roadseg::geometry::{Cell, Ground, LimitedBy, Reach, Rig, VehicleSettings};
use roadseg::scene::{Scene, Shape, Thing};
use roadseg::settings::Settings;
use roadseg::{Estimate, Guidance, ModelSettings, RoadModel, State};

use crate::support::{Shot, model};

const SIZE: Size = Size::fixed(640, 360);
const DEMO_RIG: &str = "calibration.field_of_view_deg = 70\nmount.height_m = 1.5\nmount.pitch_deg = 5\n";

fn mounted(more: &str) -> RoadModel {
    RoadModel::new(&Settings::parse(&format!("{DEMO_RIG}{more}")).unwrap().mounted_model().unwrap()).unwrap()
}

/// A straight road, 6.8 m wide, driven 1.6 m right of its middle.
fn straight(van: Option<Thing>) -> Scene {
    let mut scene = Scene { bend_m: 0.0, swerve_at_m: None, ..Scene::demo() };
    scene.things.retain(|thing| thing.shape != Shape::Van);
    scene.things.extend(van);
    scene
}

fn ground(scene: &Scene, along_m: f32, more: &str) -> Ground {
    Shot::of(scene, along_m, 0.0, SIZE).through(&mut mounted(more)).ground.unwrap()
}

#[test]
fn the_range_to_a_van_is_within_a_tenth_and_never_much_too_long() {
    for paint in [[226.0; 3], [112.0, 113.0, 118.0], [150.0, 30.0, 30.0]] {
        let (scene, mut model) = (straight(Some(Thing::van(60.0, 1.6, paint))), mounted(""));
        let shares = (0..=38).map(|step| {
            let truth_m = 25.0 - 0.5 * step as f32;
            let estimate = Shot::of(&scene, 60.0 - truth_m, f64::from(step) / 20.0, SIZE).through(&mut model);
            estimate.ground.unwrap().clearance.range_m / f64::from(truth_m)
        });
        let shares: Vec<_> = shares.collect();
        assert!(shares.iter().all(|share| (0.9..=1.05).contains(share)), "{paint:?}: {shares:.2?}");
    }
}

#[test]
fn a_free_lane_beside_a_van_is_no_reason_for_speed() {
    let range_m = |across_m| ground(&straight(Some(Thing::van(12.0, across_m, [200.0; 3]))), 0.0, "").clearance.range_m;
    // The second overlaps the corridor by 0.35 m, and the third stands in the other lane.
    assert!(range_m(1.6) < 12.6 && range_m(0.1) < 12.6 && range_m(-1.9) > 25.0);
}

#[test]
fn the_corridor_follows_the_arc_and_counts_from_the_vehicle_s_front() {
    let range_m = |curvature_per_m, more| {
        let mut estimate = Estimate::default();
        let guidance = Guidance { curvature_per_m, ..Default::default() };
        mounted(more)
            .segment_guided(&Shot::of(&straight(None), 0.0, 0.0, SIZE).picture.frame(), &guidance, &mut estimate)
            .unwrap();
        estimate.ground.unwrap().clearance.range_m
    };
    // The corridor's side has 4.1 m to the left edge and 0.9 m to the right, and reaches each after √(2·room·radius).
    for (curvature, expected_m) in [(0.02, 20.3), (-0.02, 9.5)] {
        assert!((range_m(curvature, "") / expected_m - 1.0).abs() < 0.15, "{}", range_m(curvature, ""));
    }
    assert!((range_m(0.02, "") - range_m(0.02, "vehicle.front_m = 2") - 2.0).abs() < 1e-6);
    assert_eq!(range_m(f64::NAN, ""), 0.0);
}

#[test]
fn ground_that_is_hidden_out_of_view_or_too_far_is_unknown() {
    let ground = ground(&straight(Some(Thing::van(10.0, 1.6, [200.0; 3]))), 0.0, "ground.length_m = 90");
    let symbol = |x: f64, y: f64| match ground.at(&Point2::new(x, y)) {
        Cell::Drivable => '.',
        Cell::NotDrivable => '#',
        Cell::Unknown => '?',
    };
    let rows =
        [70.0, 14.0, 10.2, 6.0, 1.0].map(|x| [3.0, 0.0, -0.6, -8.0].map(|y| symbol(x, y)).iter().collect::<String>());
    assert_eq!(rows, ["????", ".???", ".##?", "...?", "????"]);

    let ray = |bearing_deg: f32| {
        *ground.rays.iter().find(|ray| (ray.bearing_rad.to_degrees() - bearing_deg).abs() < 0.1).unwrap()
    };
    assert!(ray(0.0).reach == Reach::Edge && (ray(0.0).range_m / 10.0 - 1.0).abs() < 0.1);
    assert!(
        ray(25.0).reach == Reach::Edge && (ray(25.0).range_m * 25f32.to_radians().sin() / 5.0 - 1.0).abs() < 0.1,
        "{:?}",
        ray(25.0)
    );
    assert_eq!(ray(60.0).reach, Reach::Unseen);
    let open = crate::ground::ground(&straight(None), 0.0, "ground.length_m = 20");
    assert!(
        open.rays[open.rays.len() / 2].reach == Reach::EndOfView && (19.0..=20.0).contains(&open.clearance.range_m)
    );
}

#[test]
fn a_bonnet_is_neither_an_edge_nor_an_obstacle() {
    let ground =
        ground(&straight(None), 0.0, "model.own_vehicle.polygon_fraction = [[0, 1], [0.3, 0.8], [0.7, 0.8], [1, 1]]");
    assert!(ground.clearance.range_m > 25.0, "{:?}", ground.clearance);
    assert_eq!(ground.at(&Point2::new(3.5, 0.0)), Cell::Unknown);
    assert!(ground.rays[ground.rays.len() / 2].near_m > 4.4);
}

#[test]
fn blocked_gives_the_range_that_can_be_measured_and_blind_none() {
    let behind_van = |ahead_m| Shot::of(&straight(Some(Thing::van(ahead_m, 1.6, [200.0; 3]))), 0.0, 0.0, SIZE);
    for (shot, state, range_m, cause) in [
        (behind_van(3.6), State::Blocked, 3.1..3.8, LimitedBy::Obstacle),
        (behind_van(2.2), State::Blocked, 0.0..1e-9, LimitedBy::NearGround),
        (behind_van(3.6).retouched(|_, _, _| [0; 3]), State::Blind, 0.0..1e-9, LimitedBy::Blind),
    ] {
        let estimate = shot.through(&mut mounted(""));
        let Ground { clearance, cells, .. } = estimate.ground.unwrap();
        assert_eq!((estimate.state, clearance.limited_by), (state, cause));
        assert!(
            range_m.contains(&clearance.range_m) && (clearance.speed_limit_mps > 0.0) == (range_m.start > 0.0),
            "{clearance:?}"
        );
        assert_eq!(cells.iter().all(|&cell| cell == Cell::Unknown), state == State::Blind);
    }
}

#[test]
fn the_speed_limit_stops_the_vehicle_within_the_range() {
    let vehicle =
        VehicleSettings { deceleration_mps2: 4.0, reaction_time_s: 0.5, top_speed_mps: 10.0, ..Default::default() };
    // From 8 m/s: 4 m to react and 8 m to brake.
    assert_eq!([0.0, 12.0, 100.0].map(|range_m| vehicle.speed_limit_mps(range_m)), [0.0, 8.0, 10.0]);
}

#[test]
fn the_patch_is_placed_in_metres_and_nothing_above_the_horizon_is_road() {
    let shot = Shot::of(&straight(None), 0.0, 0.0, SIZE);
    let patch = shot.through(&mut mounted("ground.patch_range_m = [6, 9]")).patch;
    // 6 and 9 m ahead are 9.0° and 4.5° below the axis: rows 56.1 and 47.9 of the grid.
    assert_eq!([47, 48, 55, 56].map(|row| patch.contains(64, row)), [false, true, true, false]);

    let mut steep = straight(None);
    steep.camera.pitch_deg = 20.0;
    let shot = Shot::of(&steep, 0.0, 0.0, SIZE);
    assert_eq!(
        [model(Default::default()), mounted("")].map(|mut model| shot.through(&mut model).mask.at(310, 90)),
        [255, 0]
    );
}

#[test]
fn with_no_mount_there_are_no_metres_and_half_a_rig_is_refused() {
    let rig = |text: &str| Settings::parse(text).and_then(|settings| settings.mounted_model());
    let mut unmounted = RoadModel::new(&rig("calibration.field_of_view_deg = 70").unwrap()).unwrap();
    assert!(Shot::of(&straight(None), 0.0, 0.0, SIZE).through(&mut unmounted).ground.is_none());
    for (text, named) in
        [("mount = { height_m = 1, pitch_deg = 0 }", "--calibration"), ("mount.pitch_deg = 1", "height_m")]
    {
        assert!(rig(text).unwrap_err().to_string().contains(named), "{text}");
    }
}

#[test]
fn an_impossible_rig_is_refused_by_name_however_it_was_made() {
    let sound = Settings::parse(DEMO_RIG).unwrap().mounted_model().unwrap().rig.unwrap();
    type Field = fn(&mut Rig) -> &mut f64;
    let fields: [(&str, Field); 7] = [
        ("mount.height_m", |rig| &mut rig.mount.height_m),
        ("vehicle.width_m", |rig| &mut rig.vehicle.width_m),
        ("vehicle.deceleration_mps2", |rig| &mut rig.vehicle.deceleration_mps2),
        ("vehicle.top_speed_mps", |rig| &mut rig.vehicle.top_speed_mps),
        ("ground.cell_m", |rig| &mut rig.ground.cell_m),
        ("ground.length_m", |rig| &mut rig.ground.length_m),
        ("ground.width_m", |rig| &mut rig.ground.width_m),
    ];
    for (key, field) in fields {
        for value in [0.0, -1.0, f64::NAN, f64::INFINITY] {
            let mut rig = sound.clone();
            *field(&mut rig) = value;
            assert!(rig.view(SIZE).unwrap_err().to_string().contains(key), "{key} = {value}");
            assert!(rig.vehicle.speed_limit_mps(10.0) >= 0.0, "{key} = {value}");
            let refusal = RoadModel::new(&ModelSettings { rig: Some(rig), ..Default::default() }).err();
            assert!(refusal.is_some_and(|cause| cause.to_string().contains(key)), "{key} = {value}");
        }
    }
}
