//! A car and a rover drive rendered worlds by the speed limit and the curvature alone.
//!
//! `cargo bench --bench closed_loop -- [CAR_KM ROVER_KM [SETTINGS]]`

use rayon::prelude::*;
use roadseg::frame::{FrameBuffer, Size};
use roadseg::settings::Settings;
use roadseg::simulation::{Drive, Platform, Score};

/// Lower seeds serve the tests and tuning, and fits draw theirs from far higher.
const FIRST_SEED: u64 = 9000;
const SIZE: Size = Size::fixed(320, 180);
const FPS: f64 = 15.0;

fn drive(platform: Platform, seed: u64, settings: &Settings) -> roadseg::Result<Score> {
    let (mut drive, mut picture) = (Drive::new(platform, seed, settings, SIZE, FPS)?, FrameBuffer::default());
    while drive.step(&mut picture)? {}
    let score = drive.score();
    if score.collisions + score.departures + score.needless_stops + score.rescues > 0 {
        eprintln!("{platform:?} {seed}: {score:.0?}");
    }
    Ok(score)
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<_> = std::env::args().skip(1).filter(|argument| !argument.starts_with("--")).collect();
    let settings = arguments.get(2).map_or(Ok(Settings::default()), |path| Settings::load(path.as_ref()))?;
    println!("| Vehicle | Worlds | km | Collisions | Departures | Needless stops | Carried on | Speed on open road |");
    println!("|---|--:|--:|--:|--:|--:|--:|--:|");
    for (place, (platform, usual_km)) in [(Platform::Car, 47.0), (Platform::Rover, 3.0)].into_iter().enumerate() {
        let (wanted_km, mut total, mut worlds) =
            (arguments.get(place).map_or(Ok(usual_km), |km| km.parse())?, Score::default(), 0);
        while total.distance_m < 1e3 * wanted_km {
            let seeds = (FIRST_SEED + worlds..FIRST_SEED + worlds + 2).into_par_iter();
            total = total
                + seeds.map(|seed| drive(platform, seed, &settings)).try_reduce(Score::default, |a, b| Ok(a + b))?;
            worlds += 2;
        }
        let Score { distance_m, collisions, departures, needless_stops, rescues, .. } = total;
        let (km, speed) = (distance_m / 1e3, 100.0 * total.speed_share());
        println!(
            "| {platform:?} | {worlds} | {km:.1} | {collisions} | {departures} | {needless_stops} | {rescues} | {speed:.0}% |"
        );
    }
    Ok(())
}
