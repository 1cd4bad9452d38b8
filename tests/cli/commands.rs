use crate::support::{Folder, iou};

#[test]
fn bench_reports_each_stage_and_its_budget_sets_the_status() {
    let folder = Folder::new();
    let bench = "bench --size 160x90 --fps 20 --frames 6";
    let results = folder.roadseg(&format!("{bench} --json")).expect(0).json();
    assert_eq!(results["frames"].as_u64().unwrap() + results["dropped"].as_u64().unwrap(), 6);
    let latency = ["p50", "p99", "p99_9", "max"].map(|key| results["latency_us"][key].as_f64().unwrap());
    assert!(latency[0] > 0.0 && latency.is_sorted() && results["machine"]["cores"].as_u64() > Some(0));
    assert!(results["stages_us"].as_array().unwrap().iter().any(|stage| stage["name"] == "segment/reduce"));
    folder.roadseg(&format!("{bench} --budget-ms 0.001")).expect(1);
    folder.roadseg("bench --size 160x90 --frames 1 --budget-ms 60000").expect(0);
}

#[test]
fn flags_override_the_settings_file() {
    let folder = Folder::new();
    folder.write("settings.toml", "[model]\nkind = \"stanley\"\n[source]\nrate_fps = 50\nsize_px = \"96x64\"\n");
    let from_file = folder.roadseg("bench --frames 2 --json --config settings.toml").expect(0).json();
    let flagged =
        folder.roadseg("bench --frames 2 --json --config settings.toml --model full --fps 40").expect(0).json();
    let chosen = |results: &serde_json::Value| format!("{} {} {}", results["model"], results["fps"], results["size"]);
    assert_eq!([chosen(&from_file), chosen(&flagged)], [r#""stanley" 50.0 "96x64""#, r#""full" 40.0 "96x64""#]);
}

#[test]
fn eval_scores_the_masks_that_run_writes() {
    let folder = Folder::with_drive(3);
    folder.roadseg("run drive/frames --stills --masks masks").expect(0);
    let ious: Vec<f64> = folder
        .masks("masks")
        .iter()
        .zip(folder.masks("drive/labels"))
        .map(|(mask, labels)| iou(mask, &labels))
        .collect();
    let results = folder.roadseg("eval drive --stills --json --worst worst --worst-count 1").expect(0).json();
    assert!((results["sets"][0]["iou"].as_f64().unwrap() - ious.iter().sum::<f64>() / 3.0).abs() < 1e-3);
    let worst = (0..3).min_by(|&a, &b| ious[a].total_cmp(&ious[b])).unwrap();
    assert_eq!(folder.names("worst/1-drive"), [format!("f{worst}.png")]);
}

#[test]
fn eval_names_labels_that_do_not_fit() {
    let folder = Folder::with_drive(2);
    image::GrayImage::from_pixel(320, 180, [7].into()).save(folder.path("drive/labels/f1.png")).unwrap();
    folder.roadseg("eval drive").refused(1, &["f1.png", "7", "--road-value"]);
    image::GrayImage::new(100, 100).save(folder.path("drive/labels/f1.png")).unwrap();
    folder.roadseg("eval drive").refused(1, &["f1.png", "100x100"]);
    std::fs::remove_file(folder.path("drive/labels/f1.png")).unwrap();
    folder.roadseg("eval drive").refused(1, &["frames/f1.png"]);
}

#[test]
fn a_short_fit_is_repeatable_and_learns_the_road() {
    let folder = Folder::with_drive(4);
    for (out, steps) in [("a.toml", 3), ("b.toml", 3), ("longer.toml", 150)] {
        folder.roadseg(&format!("fit drive --from-scratch --steps {steps} --out {out}")).expect(0);
    }
    assert_eq!(folder.read("a.toml"), folder.read("b.toml"));
    let score = |config: &str| {
        let results = folder.roadseg(&format!("eval drive --stills --json --config {config}")).expect(0).json();
        results["mean_iou"].as_f64().unwrap()
    };
    assert!(score("longer.toml") > 0.9 && score("longer.toml") > score("a.toml"));
}

#[test]
fn a_fit_that_is_killed_goes_on_to_the_same_weights() {
    let (folder, fit) = (Folder::with_drive(2), "fit drive --from-scratch --steps 30 --out");
    folder.roadseg(&format!("{fit} whole.toml")).expect(0);
    let mut first = folder.command("roadseg", &format!("{fit} parts.toml")).spawn().unwrap();
    crate::support::until(|| folder.path("parts.toml.checkpoint").exists());
    first.kill().and_then(|()| first.wait()).unwrap();

    folder.roadseg(&format!("{fit} parts.toml --seed 2")).refused(2, &["parts.toml.checkpoint", "--seed"]);
    assert!(folder.roadseg(&format!("{fit} parts.toml")).expect(0).stderr.contains("going on from step"));
    assert!(folder.read("parts.toml") == folder.read("whole.toml") && !folder.path("parts.toml.checkpoint").exists());
}

#[test]
fn the_demos_drive_themselves_and_the_example_steers_by_their_report() {
    let folder = Folder::new();
    for (source, least_mps) in [("demo:car", 3.0), ("demo:rover:3", 0.7)] {
        folder
            .roadseg(&format!("run {source} --size 320x180 --fps 15 --frames 45 --report report --overwrite"))
            .expect(0);
        let last = folder.report("report").pop().unwrap();
        assert!(last["speed_mps"].as_f64() > Some(least_mps) && last["path_range_m"].as_f64() > Some(2.0), "{last}");
        let mut example = folder.command("python3", concat!(env!("CARGO_MANIFEST_DIR"), "/examples/steer.py"));
        let printed = example.stdin(std::fs::File::open(folder.path("report")).unwrap()).output().unwrap().stdout;
        let speeds: Vec<f64> = String::from_utf8(printed)
            .unwrap()
            .lines()
            .map(|line| line.split(' ').next().unwrap().parse().unwrap())
            .collect();
        assert!((speeds[44] - last["speed_limit_mps"].as_f64().unwrap()).abs() < 0.01 && speeds[45..] == [0.0]);
    }
    folder.roadseg("run demo:boat").refused(2, &["demo:car"]);
}
