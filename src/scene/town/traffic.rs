//! What stands in and beside a street.

use rand::RngExt;

use super::plan::Plan;
use super::{Random, tinted};
use crate::scene::{Rgb, Scene, Shape, Thing, lit};

fn paint(random: &mut Random) -> Rgb {
    if random.random_bool(0.7) {
        tinted(random, 20.0..235.0, 0.05)
    } else {
        [(); 3].map(|()| random.random_range(15.0..210.0))
    }
}

fn vehicle(random: &mut Random, along_m: f32, across_m: f32) -> Thing {
    let size = random.random::<f32>().powi(4);
    Thing {
        shape: if random.random_bool(0.75) { Shape::Car } else { Shape::Van },
        width_m: random.random_range(1.5..1.8) + 0.8 * size,
        height_m: random.random_range(1.3..1.8) + 1.8 * size,
        ..Thing::van(along_m, across_m, paint(random))
    }
}

/// Houses, plants and barriers, none of them on the carriageway.
pub(super) fn add_roadside(scene: &mut Scene, plan: &Plan, random: &mut Random) {
    let (leaves, shoulder_m) = (lit([62.0, 84.0, 50.0], random.random_range(0.3..1.4)), scene.shoulder.0);
    let gap_m = shoulder_m + 4.0 * random.random::<f32>().powi(2);
    for _ in 0..random.random_range(0..6) {
        let wall = tinted(random, 25.0..215.0, 0.25);
        scene.plant(random, Shape::Building, 45, gap_m..gap_m + 2.0, wall);
    }
    let [trees, bushes] = [(); 2].map(|()| (500.0 * random.random::<f32>().powi(2)) as usize);
    scene.plant(random, Shape::Tree, trees, shoulder_m / 2.0..gap_m + 8.0, leaves);
    scene.plant(random, Shape::Bush, bushes, shoulder_m..gap_m + 4.0, leaves);
    for thing in &mut scene.things {
        thing.along_m -= 12.0;
        if thing.shape == Shape::Building {
            (thing.shape, thing.height_m) = (Shape::Shops, thing.height_m * random.random_range(1.0..1.8));
        }
    }
    let beyond_m = plan.end_m.min(random.random_range(40.0..400.0)) + gap_m;
    let beyond = |thing: &Thing| Thing {
        along_m: beyond_m + thing.along_m / 30.0,
        across_m: thing.along_m % 80.0 - 40.0,
        ..*thing
    };
    scene.things.extend(scene.things.iter().step_by(6).map(beyond).collect::<Vec<_>>());

    let sides = [-1.0, 1.0].map(|side| side * (plan.half_width_m + 0.3 + shoulder_m * random.random::<f32>().powi(3)));
    for across_m in sides.into_iter().chain(plan.island_across_m()) {
        let (width_m, height_m) = (random.random_range(0.1..0.5), 0.4 + 2.0 * random.random::<f32>().powi(2));
        let (colour, count) = (tinted(random, 70.0..210.0, 0.1), if random.random_bool(0.22) { 20u8 } else { 0 });
        let piece = |piece| 8.0 * f32::from(piece) - 4.0;
        scene.things.extend((0..count).map(piece).map(|along_m| Thing {
            shape: Shape::Barrier,
            along_m,
            across_m,
            width_m,
            height_m,
            colour,
        }));
    }
    scene.things.retain(|thing| {
        [0.0, 0.5, 1.0]
            .iter()
            .all(|share| plan.outside_m(thing.along_m + share * thing.length_m(), thing.across_m) > 0.0)
    });
}

/// Parked rows, vehicles on their way, people, posts and clutter.
pub(super) fn add_traffic(scene: &mut Scene, random: &mut Random) {
    let Scene { half_width_m, lane_m, shoulder: (shoulder_m, _), ref mut things, .. } = *scene;
    for side in [-1.0, 1.0] {
        let (across_m, taken) =
            (side * (half_width_m - random.random_range(-0.5..1.1)), random.random_range(-0.8..1.0));
        for place in (0..16u8).filter(|_| (across_m - lane_m).abs() > 1.9) {
            if random.random::<f32>() < taken {
                things.push(vehicle(random, 5.8 * f32::from(place) - 1.0, across_m));
            }
        }
    }
    for _ in 0..(14.0 * random.random::<f32>().powi(2)) as usize {
        let (along_m, across_m) =
            (4.0 + 60.0 * random.random::<f32>().powi(2), half_width_m * random.random_range(-0.9..0.9));
        things.push(vehicle(random, along_m, across_m));
    }
    for _ in 0..(40.0 * random.random::<f32>().powi(2)) as usize {
        let (along_m, side) = (random.random_range(4.0..60.0), if random.random() { 1.0 } else { -1.0 });
        let out_m = random.random::<f32>() * if random.random_bool(0.35) { -half_width_m } else { shoulder_m };
        let (shape, width_m, height_m) = match random.random_range(0..4) {
            0 if out_m > 0.0 => (Shape::Crate, random.random_range(0.08..0.3), random.random_range(0.8..6.0)),
            1 | 2 => (Shape::Clutter, random.random_range(0.5..1.3), random.random_range(0.7..1.9)),
            _ => (Shape::Person, random.random_range(0.45..0.75), random.random_range(1.4..1.9)),
        };
        let (across_m, colour) = (side * (half_width_m + out_m), tinted(random, 15.0..200.0, 0.5));
        things.push(Thing { shape, along_m, across_m, width_m, height_m, colour });
    }
}
