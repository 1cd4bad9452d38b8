//! Each stage of each model at 720p, timed where it runs: between the stages that feed and follow it.

use std::time::Duration;

use criterion::{Criterion, criterion_group, criterion_main};
use roadseg::cli::{StageTimer, hold_frames};
use roadseg::road::ModelKind;
use roadseg::{Estimate, ModelSettings, RoadModel};
use tracing_subscriber::prelude::*;

fn stages(criterion: &mut Criterion) {
    let pictures = hold_frames("demo".as_ref(), &Default::default(), None, None, 30).expect("the demo renders");
    let timer = StageTimer::default();
    tracing_subscriber::registry().with(timer.clone()).init();

    for (name, kind) in [("full", ModelKind::Full), ("stanley", ModelKind::Stanley)] {
        let mut model = RoadModel::new(&ModelSettings { kind, ..Default::default() }).expect("the defaults are valid");
        let (mut estimate, mut footage) = (Estimate::default(), pictures.iter().cycle());
        let mut time_frames = |frames: u64| {
            timer.clear();
            footage
                .by_ref()
                .take(frames as usize)
                .for_each(|picture| model.segment(&picture.frame(), &mut estimate).expect("no rig"));
            timer.percentiles()
        };
        let mut group = criterion.benchmark_group(name);
        group.sample_size(20).warm_up_time(Duration::from_millis(300)).measurement_time(Duration::from_secs(1));
        for (stage, _) in time_frames(30) {
            group.bench_function(stage, |bencher| {
                bencher.iter_custom(|frames| {
                    let median_us =
                        time_frames(frames).iter().find(|(name, _)| *name == stage).map_or(0.0, |(_, time)| time.p50);
                    Duration::from_secs_f64(median_us * 1e-6 * frames as f64)
                });
            });
        }
    }
}

criterion_group!(benches, stages);
criterion_main!(benches);
