use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};
use roadseg::road::{Blindness, ModelKind};
use roadseg::scene::Scene;

use crate::support::{SIZE, Shot, iou, model};

/// `gain` gets the height in the picture.
fn darkened(shot: &Shot, noise: f32, gain: impl Fn(f32) -> f32) -> Shot {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
    shot.retouched(|pixel, _, y| {
        pixel.map(|level| (4.0 + f32::from(level) * gain(y) + random.random_range(-noise..noise)) as u8)
    })
}

#[test]
fn the_road_is_found_in_dark_and_noisy_frames() {
    let overlap = |seed| {
        let clean = Shot::of(&Scene::random(seed), 0.0, 0.0, SIZE);
        iou(&darkened(&clean, 14.0, |_| 0.2).through(&mut model(ModelKind::Full)).mask, &clean.labels)
    };
    let mean = (0..20).map(overlap).sum::<f64>() / 20.0;
    assert!(mean > 0.8, "{mean}");
}

#[test]
fn ground_that_is_lost_in_noise_is_not_seen_however_bright_the_sky() {
    let clean = Shot::of(&Scene::demo(), 0.0, 0.0, SIZE);
    let estimate = darkened(&clean, 14.0, |y| if y < 0.4 { 0.4 } else { 0.02 }).through(&mut model(ModelKind::Full));
    assert_eq!((estimate.blindness, estimate.road_fraction), (Some(Blindness::Dark), 0.0));
}
