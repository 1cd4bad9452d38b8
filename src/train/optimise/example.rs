//! One training example: staged, lit, and measured as the model would.

use fearless_simd::Simd;
use rand::RngExt;
use rand::seq::IndexedRandom;

use super::targets::Targets;
use crate::frame::FrameBuffer;
use crate::grid::features::Features;
use crate::grid::reduce::Reduced;
use crate::train::Random;
use crate::train::augment::lighting::Lighting;
use crate::train::augment::material::Material;
use crate::train::augment::view::View;
use crate::train::augment::{nudge, reframe, stage};

pub(crate) struct Example {
    pub features: Features,
    pub targets: Targets,
    pub view: View,
    picture: FrameBuffer,
    reduced: Reduced,
    lighting: Lighting,
}

impl Example {
    pub fn new() -> Self {
        Self {
            features: Features::new(),
            targets: Targets::new(),
            view: View::new(),
            picture: FrameBuffer::default(),
            reduced: Reduced::new(true),
            lighting: Lighting::new(),
        }
    }

    /// Makes a new one, and returns the place of the set that it is from.
    pub fn draw<S: Simd>(&mut self, simd: S, material: &Material, random: &mut Random) -> usize {
        let is_own_view = random.random_bool(material.own_view_share);
        let (set, photo) = match is_own_view {
            true => (0, &**material.sets[0].choose(random).expect("no set is empty")),
            false => material.draw(random),
        };
        match () {
            () if is_own_view => nudge(photo, random, &mut self.view),
            () if random.random_bool(material.plain_share) => reframe(photo, random, &mut self.view),
            () => stage(photo, material, random, &mut self.view),
        }
        self.view.photo.copy_colours_to(&mut self.picture);
        self.reduced.sample(simd, &self.picture.frame());
        if !is_own_view {
            self.lighting.vary(simd, &mut self.reduced, random);
        }
        self.features.measure(simd, &self.reduced);
        self.targets.measure(simd, &self.view, &self.features);
        set
    }
}
