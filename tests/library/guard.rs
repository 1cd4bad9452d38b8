//! What the guard must reject, and what it must let through, on rendered drives.

use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};
use roadseg::frame::{GreyImage, PixelFormat, Stamp};
use roadseg::label::{BODY, NOT_ROAD, ROAD};
use roadseg::road::{CellSet, GRID, ModelKind, OwnVehicleSettings};
use roadseg::scene::{Scene, Shape, Thing};
use roadseg::settings::Settings;
use roadseg::{Estimate, Guidance, ModelSettings, RoadModel, State};

use crate::support::{SIZE, Shot, drive, iou, model};

const FPS: usize = 20;
const ASPHALT_GREY: [f32; 3] = [112.0, 113.0, 118.0];

fn full() -> RoadModel {
    model(ModelKind::Full)
}

fn open_road() -> Scene {
    let mut scene = Scene { swerve_at_m: None, ..Scene::demo() };
    scene.things.retain(|thing| thing.shape != Shape::Van);
    scene
}

fn seconds(scene: &Scene, start_m: f32, seconds: usize) -> Vec<Shot> {
    drive(scene, start_m, seconds * FPS, FPS as f64).collect()
}

/// The share of the pixels with `label` that are marked drivable.
fn marked(estimate: &Estimate, shot: &Shot, label: u8) -> f64 {
    let pixels = || estimate.mask.pixels().iter().zip(shot.labels.pixels()).filter(|(_, of)| **of == label);
    pixels().filter(|(marked, _)| **marked == 255).count() as f64 / pixels().count() as f64
}

/// The shot with `thing` `ahead_m` in front of the camera, labelled as a body.
fn behind(scene: &Scene, frame: usize, thing: Thing, ahead_m: f32) -> Shot {
    let along_m = Scene::DEMO_SPEED_MPS * frame as f32 / FPS as f32;
    let mut blocked = scene.clone();
    blocked.things.push(Thing { along_m: along_m + ahead_m, across_m: scene.lane_m, ..thing });
    let [clear, mut shot] = [scene, &blocked].map(|scene| Shot::of(scene, along_m, frame as f64 / FPS as f64, SIZE));
    let labels = shot.labels.reshape(SIZE).iter_mut().zip(clear.labels.pixels());
    labels.filter(|(label, clear)| **label == NOT_ROAD && **clear == ROAD).for_each(|(label, _)| *label = BODY);
    shot
}

/// A bonnet over the lowest fifth, labelled as a body, that mirrors `gloss` of the sky.
fn with_bonnet(shot: &Shot, paint: f32, gloss: f32) -> Shot {
    let depth = |x: f32, y: f32| y - 0.79 - 0.06 * (2.0 * x - 1.0).powi(2);
    let mut covered = shot.retouched(|pixel, x, y| {
        let sky = &shot.picture.bytes()
            [3 * (((1.0 - y) * 200.0) as usize * SIZE.width() + (x * SIZE.width() as f32) as usize)..];
        if depth(x, y) > 0.0 {
            [0, 1, 2].map(|c| (paint * (1.0 - gloss) + f32::from(sky[c]) * gloss) as u8)
        } else {
            pixel
        }
    });
    for (index, label) in covered.labels.reshape(SIZE).iter_mut().enumerate() {
        if depth(
            (index % SIZE.width()) as f32 / SIZE.width() as f32,
            (index / SIZE.width()) as f32 / SIZE.height() as f32,
        ) > 0.0
        {
            *label = BODY;
        }
    }
    covered
}

fn noisy(shot: &Shot, level: i32, seed: usize) -> Shot {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed as u64);
    shot.retouched(|pixel, _, _| {
        pixel.map(|channel| (i32::from(channel) + random.random_range(-level..=level)).clamp(0, 255) as u8)
    })
}

fn at(mut shot: Shot, seconds: f64) -> Shot {
    shot.picture.stamp = Stamp::from_seconds(seconds);
    shot
}

#[test]
fn an_obstacle_in_the_patch_is_never_road_and_leaves_no_trace() {
    let (scene, van) = (open_road(), |paint| Thing::van(0.0, 0.0, paint));
    let hedge = Thing { shape: Shape::Bush, width_m: 2.6, height_m: 1.6, ..van([62.0, 100.0, 48.0]) };
    let (clean, mut undisturbed) = (seconds(&scene, 0.0, 5), full());
    let expected: Vec<_> = clean.iter().map(|shot| shot.through(&mut undisturbed).mask).collect();
    for (thing, start) in
        [van(ASPHALT_GREY), van([230.0; 3]), hedge].into_iter().flat_map(|thing| [(thing, 0), (thing, 2 * FPS)])
    {
        let (mut model, end) = (full(), start + 2 * FPS);
        clean[..start].iter().for_each(|shot| drop(shot.through(&mut model)));
        for frame in start..end {
            let shot = behind(&scene, frame, thing, 3.6);
            let estimate = shot.through(&mut model);
            let (leak, found) = (marked(&estimate, &shot, BODY), marked(&estimate, &shot, ROAD));
            assert!(
                estimate.state == State::Blocked && leak <= 0.05 && found > 0.6,
                "{thing:?} in frame {frame}: {leak}, {found}"
            );
        }
        let after = clean[end..end + 8].iter().map(|shot| shot.through(&mut model)).last().unwrap();
        assert!(
            after.state == State::Tracking && iou(&after.mask, &expected[end + 7]) >= 0.92,
            "{thing:?} from frame {start}"
        );
    }
}

#[test]
fn five_minutes_behind_a_van_neither_teach_it_nor_erase_the_road() {
    let (scene, mut model) = (open_road(), full());
    seconds(&scene, 0.0, 2).iter().for_each(|shot| drop(shot.through(&mut model)));
    let waiting: Vec<_> =
        (0..4).map(|seed| noisy(&behind(&scene, 2 * FPS, Thing::van(0.0, 0.0, ASPHALT_GREY), 3.6), 4, seed)).collect();
    let first = waiting[0].through(&mut model);
    for (frame, shot) in waiting.iter().cycle().take(1500).enumerate() {
        let estimate = at(shot.clone(), 2.2 + frame as f64 / 5.0).through(&mut model);
        assert!(estimate.state == State::Blocked && marked(&estimate, shot, BODY) <= 0.05, "frame {frame}");
        assert!(iou(&estimate.mask, &first.mask) > 0.9 && estimate.own_vehicle == CellSet::EMPTY, "frame {frame}");
    }
}

#[test]
fn a_new_surface_or_new_light_is_followed_within_half_a_second() {
    let (scene, tinted) = (open_road(), |shot: &Shot, gains: [f32; 3]| {
        shot.retouched(|pixel, _, _| [0, 1, 2].map(|c| (f32::from(pixel[c]) * gains[c]) as u8))
    });
    let (asphalt, gravel) = (seconds(&scene, 0.0, 3), seconds(&scene, 160.0, 3));
    let lights =
        [[0.25; 3], [1.7; 3], [1.3, 1.0, 0.7]].map(|gains| asphalt.iter().map(|shot| tinted(shot, gains)).collect());
    for (case, after) in lights.iter().chain([&gravel]).enumerate() {
        let mut model = full();
        for (frame, shot) in asphalt[..2 * FPS].iter().chain(&after[2 * FPS..]).enumerate() {
            let estimate = shot.through(&mut model);
            let overlap = iou(&estimate.mask, &shot.labels);
            assert!(
                (2 * FPS..5 * FPS / 2).contains(&frame) || estimate.state == State::Tracking && overlap > 0.92,
                "case {case}, frame {frame}: {overlap}"
            );
        }
    }
}

#[test]
fn clean_drives_track_and_find_no_vehicle_of_their_own() {
    let mut scenes = vec![Scene::demo(), Scene { bend_m: 0.0, shade: 0.0, ..open_road() }];
    scenes.extend((20..26).map(Scene::random));
    for (index, scene) in scenes.iter().enumerate() {
        let mut model = full();
        let estimates: Vec<_> = drive(scene, if index == 0 { 110.0 } else { 52.0 }, 50, 10.0)
            .map(|shot| shot.through(&mut model))
            .collect();
        assert!(estimates.iter().filter(|estimate| estimate.state != State::Tracking).count() <= 1, "scene {index}");
        assert!(estimates.iter().all(|estimate| estimate.own_vehicle == CellSet::EMPTY), "scene {index}");
    }
}

#[test]
fn a_bonnet_is_found_from_the_first_frame_and_released_when_it_goes() {
    let clean = seconds(&open_road(), 0.0, 5);
    // Those in the road's own grey may take some driving.
    for (paint, gloss, from) in [(30.0, 0.0, 0), (100.0, 0.0, 3 * FPS), (140.0, 0.3, 3 * FPS)] {
        let mut model = full();
        for (frame, shot) in clean[..4 * FPS].iter().map(|shot| with_bonnet(shot, paint, gloss)).enumerate() {
            let estimate = noisy(&shot, 3, frame).through(&mut model);
            if frame < from {
                continue;
            }
            let (leak, found) = (marked(&estimate, &shot, BODY), marked(&estimate, &shot, ROAD));
            assert!(leak <= 0.03 && found >= 0.9 && estimate.state == State::Tracking, "{paint}: {leak}, {found}");
            assert!(
                estimate.own_vehicle.contains(64, 70) && estimate.patch.count() > 100,
                "{paint}: {}",
                estimate.patch.count()
            );
            assert_eq!(estimate.patch & CellSet::rectangle(0..GRID.width(), 63..GRID.height()), CellSet::EMPTY);
        }
        let after = clean[4 * FPS..][..8].iter().map(|shot| shot.through(&mut model)).last().unwrap();
        assert!(after.own_vehicle == CellSet::EMPTY && iou(&after.mask, &clean[4 * FPS + 7].labels) > 0.92, "{paint}");
    }
}

#[test]
fn side_bars_and_a_time_stamp_are_kept_out_of_the_mask() {
    // Strokes of several directions, as letters have.
    let is_stroke = |x: f32, y: f32| {
        (0.3..0.6).contains(&x)
            && (0.91..0.96).contains(&y)
            && ((x * 190.0).sin() * (y * 170.0 + x * 60.0).sin()) > 0.15
    };
    let mut model = full();
    let fitted = |shot: &Shot| {
        shot.retouched(|pixel, x, y| {
            if (x - 0.5).abs() > 0.38 {
                [2; 3]
            } else if is_stroke(x, y) {
                [255; 3]
            } else {
                pixel
            }
        })
    };
    let estimate = seconds(&open_road(), 0.0, 3).iter().map(|shot| fitted(shot).through(&mut model)).last().unwrap();
    for (x, y) in [(0.05, 0.8), (0.95, 0.8), (0.35, 0.93), (0.55, 0.94)] {
        assert!(estimate.own_vehicle.contains((x * 128.0) as usize, (y * 80.0) as usize), "{x}, {y}");
        assert_eq!(estimate.mask.at((x * 384.0) as usize, (y * 216.0) as usize), 0);
    }
    assert!(
        estimate.state == State::Tracking && estimate.mask.at(192, 170) == 255 && estimate.mask.at(290, 205) == 255
    );
}

#[test]
fn black_around_the_picture_is_never_road() {
    let shot = Shot::of(&open_road(), 20.0, 0.0, SIZE);
    let outsides: [fn(f32, f32) -> bool; 2] = [|x, y| (x - 0.5).hypot(y - 0.5) > 0.47, |_, y| (y - 0.5).abs() > 0.25];
    for (case, is_outside) in outsides.into_iter().enumerate() {
        let estimate = shot.retouched(|pixel, x, y| if is_outside(x, y) { [0; 3] } else { pixel }).through(&mut full());
        let black = shot.retouched(|_, x, y| [u8::from(is_outside(x, y)); 3]);
        let leaked = estimate
            .mask
            .pixels()
            .iter()
            .zip(black.picture.bytes().chunks(3))
            .filter(|(marked, black)| **marked > 0 && black[0] > 0);
        assert!(
            leaked.count() < SIZE.area() / 200
                && estimate.state == State::Tracking
                && estimate.mask.at(192, 140) == 255,
            "case {case}"
        );
    }
}

#[test]
fn there_is_no_road_upside_down_behind_mud_or_in_a_hedge() {
    let (scene, shot) = (open_road(), Shot::of(&open_road(), 20.0, 0.0, SIZE));
    let mut turned = shot.clone();
    turned.picture.reshape(PixelFormat::Rgb, SIZE).as_chunks_mut::<3>().0.reverse();
    let muddy = shot.retouched(|pixel, _, y| {
        let share = ((y - 0.3) * 10.0).clamp(0.0, 1.0);
        [0, 1, 2]
            .map(|channel| (f32::from(pixel[channel]) * (1.0 - share) + [104.0, 80.0, 52.0][channel] * share) as u8)
    });
    let hedge = Thing { shape: Shape::Bush, width_m: 12.0, height_m: 5.0, ..Thing::van(0.0, 0.0, [62.0, 100.0, 48.0]) };
    for (case, shot) in [turned, muddy, behind(&scene, 0, hedge, 2.0)].iter().enumerate() {
        let estimate = shot.through(&mut full());
        assert!(
            estimate.road_fraction < 0.01 && estimate.state != State::Tracking,
            "case {case}: {}",
            estimate.road_fraction
        );
    }
}

#[test]
fn a_small_thing_is_not_road_and_flat_paint_is() {
    let scene = open_road();
    // A bush is shaded to about half its paint, so the second is white.
    for (paint, ahead_m) in [[240.0, 110.0, 20.0], [400.0; 3], [25.0; 3], [150.0, 115.0, 70.0]]
        .into_iter()
        .flat_map(|paint| [(paint, 4.5), (paint, 8.0)])
    {
        let lump = Thing { shape: Shape::Bush, width_m: 0.6, height_m: 0.5, ..Thing::van(0.0, 0.0, paint) };
        let shot = behind(&scene, 0, lump, ahead_m);
        let leak = marked(&shot.through(&mut full()), &shot, BODY);
        assert!(leak < 0.2, "{paint:?} at {ahead_m} m: {leak}");
    }
    let clean = Shot::of(&scene, 20.0, 0.0, SIZE);
    for (gain, rows) in [(2.0, 0.7..0.73), (0.55, 0.6..0.8), (0.4, 0.9..1.0)] {
        let mut labels = clean.labels.pixels().iter();
        let marked_up = clean.retouched(|pixel, _, y| {
            if labels.next() == Some(&ROAD) && rows.contains(&y) {
                pixel.map(|level| (f32::from(level) * gain) as u8)
            } else {
                pixel
            }
        });
        let found = marked(&marked_up.through(&mut full()), &clean, ROAD);
        assert!(found > 0.93, "{gain}: {found}");
    }
}

#[test]
fn neither_standing_still_nor_following_a_lorry_makes_the_scene_a_bonnet() {
    let (scene, lorry) = (open_road(), Thing { width_m: 2.6, height_m: 3.6, ..Thing::van(0.0, 0.0, [200.0; 3]) });
    let stop_line = Shot::of(&scene, 20.0, 0.0, SIZE)
        .retouched(|pixel, _, y| if (0.8..0.84).contains(&y) { [230; 3] } else { pixel });
    let standing = |frame: usize| at(noisy(&stop_line, 6, frame), frame as f64 / FPS as f64);
    let drives: [&dyn Fn(usize) -> Shot; 3] =
        [&standing, &|frame| behind(&scene, frame, lorry, 2.6), &|frame| behind(&scene, frame, lorry, 5.0)];
    for (case, shot) in drives.iter().enumerate() {
        let mut model = full();
        assert!((0..4 * FPS).all(|frame| shot(frame).through(&mut model).own_vehicle == CellSet::EMPTY), "case {case}");
    }
}

#[test]
fn a_polygon_or_a_mask_image_gives_the_vehicle_from_the_first_frame() {
    let (folder, shot) = (tempfile::tempdir().unwrap(), Shot::of(&open_road(), 0.0, 0.0, SIZE));
    image::GrayImage::from_fn(50, 40, |_, y| [u8::from(y >= 32)].into())
        .save(folder.path().join("bonnet.png"))
        .unwrap();
    for text in ["polygon_fraction = [[0, 0.8], [1, 0.8], [1, 1], [0, 1]]", "mask_image = 'bonnet.png'"] {
        std::fs::write(folder.path().join("car.toml"), format!("[model.own_vehicle]\n{text}")).unwrap();
        let estimate =
            shot.through(&mut RoadModel::new(&Settings::load(&folder.path().join("car.toml")).unwrap().model).unwrap());
        assert!(estimate.mask.pixels()[173 * SIZE.width()..].iter().all(|&pixel| pixel == 0), "{text}");
        assert!(
            estimate.state == State::Tracking && estimate.mask.at(192, 160) == 255 && !estimate.patch.contains(64, 63),
            "{text}"
        );
    }
    let all = OwnVehicleSettings { mask_cells: Some(!CellSet::EMPTY), ..Default::default() };
    assert!(RoadModel::new(&ModelSettings { own_vehicle: all, ..Default::default() }).is_err());
}

#[test]
fn a_blind_frame_claims_no_road_and_teaches_nothing() {
    let clean = seconds(&open_road(), 0.0, 2);
    let toned = |gain: f32, offset: f32| {
        clean[FPS].retouched(|pixel, _, _| pixel.map(|channel| (f32::from(channel) * gain + offset) as u8))
    };
    let finger = clean[FPS].retouched(|_, x, y| [(90.0 + 70.0 * x * (1.0 - y)) as u8, 20, 15]);
    let blind = [
        toned(0.0, 0.0),
        noisy(&toned(0.0, 25.0), 20, 0),
        noisy(&toned(0.03, 3.0), 3, 0),
        toned(1.0, 190.0),
        noisy(&toned(0.06, 180.0), 3, 0),
        finger,
    ];
    for kind in [ModelKind::Full, ModelKind::Stanley] {
        let settings = ModelSettings { kind, smoothing_s: 0.0, ..Default::default() };
        let [mut model, mut undisturbed] = [(); 2].map(|()| RoadModel::new(&settings).unwrap());
        clean[..=FPS].iter().for_each(|shot| drop([shot.through(&mut model), shot.through(&mut undisturbed)]));
        for (case, shot) in blind.iter().enumerate() {
            let estimate = shot.through(&mut model);
            assert!(
                estimate.state == State::Blind && estimate.mask.pixels().iter().all(|&pixel| pixel == 0),
                "{kind:?}, case {case}"
            );
        }
        assert!(clean[FPS + 1].through(&mut model).mask == clean[FPS + 1].through(&mut undisturbed).mask, "{kind:?}");
    }
    // Dusk, and a dark underpass with a bright way out.
    let underpass =
        clean[FPS].retouched(
            |pixel, x, y| if (x - 0.5).hypot(y - 0.35) < 0.12 { pixel } else { pixel.map(|channel| channel / 6) },
        );
    for shot in [noisy(&toned(0.2, 0.0), 3, 0), noisy(&underpass, 2, 0)] {
        let estimate = shot.through(&mut full());
        assert!(estimate.state == State::Tracking && iou(&estimate.mask, &shot.labels) > 0.85);
    }
}

/// Stanley's scoring shows plainly what has been learned: after asphalt, gravel is road only if it was.
fn has_learned_gravel(mut prepare: impl FnMut(&mut RoadModel), guidance: Guidance) -> bool {
    let (scene, mut model, mut estimate) = (open_road(), model(ModelKind::Stanley), Estimate::default());
    Shot::of(&scene, 0.0, 0.0, SIZE).through(&mut model);
    prepare(&mut model);
    model.segment_guided(&Shot::of(&scene, 170.0, 1.0, SIZE).picture.frame(), &guidance, &mut estimate).unwrap();
    estimate.road_fraction > 0.15
}

#[test]
fn learning_follows_what_the_vehicle_knows() {
    let moving = |speed| Guidance { forward_speed_mps: Some(speed), ..Default::default() };
    assert!(!has_learned_gravel(RoadModel::pause_learning, Guidance::default()));
    assert!(has_learned_gravel(|model| (model.pause_learning(), model.resume_learning()).1, Guidance::default()));
    assert_eq!(
        [2.0, 0.0, -1.0, f32::NAN].map(|speed| has_learned_gravel(|_| {}, moving(speed))),
        [true, false, false, false]
    );

    let (nothing, truth) = (GreyImage::new(SIZE), Shot::of(&open_road(), 170.0, 1.0, SIZE).labels);
    let verified = |mask| Guidance { verified_ground: Some(mask), ..Default::default() };
    assert_eq!([&nothing, &truth].map(|mask| has_learned_gravel(|_| {}, verified(mask))), [false, true]);
}

#[test]
fn the_full_model_keeps_nothing_from_a_pause_or_from_before_a_reset() {
    let settings = ModelSettings { smoothing_s: 0.0, ..Default::default() };
    let (gravel, asphalt) = (seconds(&open_road(), 160.0, 1), Shot::of(&open_road(), 0.0, 1.0, SIZE));
    let after = |before: fn(&mut RoadModel), between: fn(&mut RoadModel)| {
        let mut model = RoadModel::new(&settings).unwrap();
        before(&mut model);
        gravel.iter().for_each(|shot| assert!(iou(&shot.through(&mut model).mask, &shot.labels) > 0.9));
        between(&mut model);
        asphalt.through(&mut model).mask
    };
    let fresh = asphalt.through(&mut RoadModel::new(&settings).unwrap()).mask;
    assert!(after(RoadModel::pause_learning, RoadModel::resume_learning) == fresh);
    assert!(after(|_| {}, RoadModel::reset_learning) == fresh);
    assert!(after(|_| {}, |_| {}) != fresh);
}
