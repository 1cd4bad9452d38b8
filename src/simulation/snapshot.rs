//! Single views of the worlds, to fit on: of forks, crossings, new surfaces and dead ends, and from off the vehicle's line.

use nalgebra::Isometry2;
use rand::seq::IteratorRandom;
use rand::{RngExt, SeedableRng};

use super::Random;
use super::platform::Platform;
use super::world::World;
use crate::frame::{FrameBuffer, GreyImage, Size};
use crate::scene::SceneCamera;

/// Draws one view of the seed's world, with its labels.
pub(crate) fn snapshot(seed: u64, size: Size, picture: &mut FrameBuffer, labels: &mut GreyImage) {
    let random = &mut Random::seed_from_u64(!seed);
    let platform = if random.random_bool(0.3) { Platform::Rover } else { Platform::Car };
    let (mut world, scale) = (World::new(platform, seed), platform.world_scale());
    for walker in &mut world.walkers {
        walker.thing.across_m += (walker.goal_m - walker.thing.across_m) * random.random::<f32>();
    }
    let before_m = scale * (2.0 + 38.0 * random.random::<f32>().powf(1.5));
    let x_m = match random.random_range(0..10) {
        0..2 => world.obstacles().choose(random).map_or(0.0, |thing| thing.along_m) - before_m,
        2..6 if let Some(seam_m) = world.seams_m().choose(random) => seam_m - before_m,
        2..7 => world.end_m() - before_m,
        _ => world.end_m() * random.random::<f32>(),
    };
    // A vehicle that passes something drives over the centre line, whose dashes then stand upright.
    if random.random_bool(0.35) {
        world.start_m = 0.0;
    }
    let astray = if random.random_bool(0.25) { 0.6 } else { 0.12 };
    let aside = Isometry2::new(
        [0.0, scale * 0.9 * random.random_range(-1.0..1.0f32).powi(3)].into(),
        random.random_range(-astray..astray),
    );
    let camera = SceneCamera {
        height_m: scale * random.random_range(1.0..1.9),
        pitch_deg: random.random_range(0.0..13.0),
        field_of_view_deg: random.random_range(70.0..100.0),
    };
    world.render(world.pose_at(x_m) * aside, camera, size, picture, labels);
}
