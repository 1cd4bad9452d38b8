//! What examples are made from.

use std::sync::Arc;

use rand::seq::IndexedRandom;
use rayon::prelude::*;

use super::own_vehicle::{Bonnet, find_bonnet};
use super::paste::{CutOut, find_cut_outs};
use crate::train::Random;
use crate::train::data::photo::Photo;

pub(crate) struct Material {
    pub sets: Vec<Vec<Arc<Photo>>>,
    /// In proportion to how often each set is drawn.
    pub chances: Vec<f32>,
    pub(super) cut_outs: Vec<CutOut>,
    pub(super) bonnets: Vec<Bonnet>,
    /// The chance that nothing is added to a view.
    pub plain_share: f64,
    /// If the first set is from the very camera that will be used, the chance that a view is just as that sees it.
    pub own_view_share: f64,
}

impl Material {
    /// No set is empty.
    pub fn new(sets: Vec<Vec<Arc<Photo>>>, chances: Vec<f32>, plain_share: f64) -> Self {
        let cut_outs = sets.par_iter().flatten().flat_map_iter(find_cut_outs).collect();
        let bonnets = sets.par_iter().flatten().filter_map(find_bonnet).collect();
        Self { sets, chances, cut_outs, bonnets, plain_share, own_view_share: 0.0 }
    }

    /// A photo, and the place of its set.
    pub fn draw(&self, random: &mut Random) -> (usize, &Photo) {
        let places: Vec<_> = (0..self.sets.len()).collect();
        let set = *places.choose_weighted(random, |&set| self.chances[set]).unwrap_or(&0);
        (set, self.sets[set].choose(random).expect("no set is empty"))
    }
}
