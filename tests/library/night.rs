use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};
use roadseg::road::{Blindness, ModelKind};
use roadseg::scene::Scene;
use roadseg::train::workbench::day_weights;
use roadseg::{ModelSettings, RoadModel};

use crate::support::{SIZE, Shot, iou, model};

/// `gain` gets the height in the picture.
fn darkened(shot: &Shot, noise: f32, gain: impl Fn(f32) -> f32) -> Shot {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
    shot.retouched(|pixel, _, y| {
        pixel.map(|level| (4.0 + f32::from(level) * gain(y) + random.random_range(-noise..noise)) as u8)
    })
}

#[test]
fn the_weights_for_the_night_take_dark_and_noisy_frames_and_no_others() {
    let by_day = ModelSettings { weights: Some(day_weights()), ..Default::default() };
    let masks = |shot: &Shot| {
        [model(ModelKind::Full), RoadModel::new(&by_day).unwrap()].map(|mut model| shot.through(&mut model).mask)
    };
    let mut ious = [0.0; 2];
    for seed in 0..20 {
        let clean = Shot::of(&Scene::random(seed), 0.0, 0.0, SIZE);
        let [shipped, alone] = masks(&clean);
        assert!(shipped == alone, "scene {seed}");
        ious.iter_mut()
            .zip(masks(&darkened(&clean, 14.0, |_| 0.2)))
            .for_each(|(sum, mask)| *sum += iou(&mask, &clean.labels) / 20.0);
    }
    assert!(ious[0] > 0.8 && ious[0] > ious[1] + 0.02, "{ious:?}");
}

#[test]
fn ground_that_is_lost_in_noise_is_not_seen_however_bright_the_sky() {
    let clean = Shot::of(&Scene::demo(), 0.0, 0.0, SIZE);
    let estimate = darkened(&clean, 14.0, |y| if y < 0.4 { 0.4 } else { 0.02 }).through(&mut model(ModelKind::Full));
    assert_eq!((estimate.blindness, estimate.road_fraction), (Some(Blindness::Dark), 0.0));
}
