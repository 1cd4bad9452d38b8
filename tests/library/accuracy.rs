use roadseg::frame::{Frame, FrameBuffer, GreyImage, Orientation, PixelFormat, Size, Stamp};
use roadseg::road::{ModelKind, Patch, instruction_sets};
use roadseg::scene::{Scene, Thing};
use roadseg::train::{Figures, Tally};
use roadseg::{Estimate, ModelSettings, RoadModel};

use crate::support::{SIZE, Shot, drive, iou, model};

const KINDS: [ModelKind; 2] = [ModelKind::Full, ModelKind::Stanley];

/// A figure that had nothing to measure is below nothing.
fn is_below(figure: Option<f64>, limit: f64) -> bool {
    figure.is_some_and(|figure| figure < limit)
}

fn score(model: &mut RoadModel, shots: impl IntoIterator<Item = Shot>) -> Figures {
    let (mut tally, mut probability) = (Tally::default(), GreyImage::default());
    for shot in shots {
        let estimate = shot.through(model);
        estimate.probability(&mut probability);
        tally.add(&estimate.mask, &shot.labels);
        tally.add_probability(&probability, &shot.labels);
    }
    tally.figures()
}

#[test]
fn each_model_holds_its_floor_on_the_demo_drive() {
    let shots: Vec<_> = drive(&Scene::demo(), 0.0, 200, 10.0).collect();
    let full = score(&mut model(ModelKind::Full), shots.clone());
    assert!(full.iou > Some(0.96) && is_below(full.leak, 0.03) && is_below(full.calibration_error, 0.03), "{full:?}");
    let stanley = score(&mut model(ModelKind::Stanley), shots.clone());
    assert!(stanley.iou > Some(0.85), "{stanley:?}");
    let alone =
        score(&mut RoadModel::new(&ModelSettings { mixtures: false, ..Default::default() }).unwrap(), shots.clone());
    assert!(alone.iou > Some(0.95) && alone.iou != full.iou, "{alone:?}");
    let fused = score(&mut RoadModel::new(&ModelSettings { context: false, ..Default::default() }).unwrap(), shots);
    assert!(fused.iou > Some(0.8) && fused.iou < full.iou, "{fused:?}");
}

#[test]
fn streets_and_trails_that_were_never_fitted_are_found() {
    // Fitting draws its scenes' seeds from 65,536 up.
    let ious =
        (0..16).map(|seed| score(&mut model(ModelKind::Full), drive(&Scene::random(seed), 50.0, 5, 15.0)).iou.unwrap());
    let ious: Vec<f64> = ious.collect();
    assert!(ious.iter().sum::<f64>() / 16.0 > 0.9 && ious.iter().all(|&iou| iou > 0.7), "{ious:?}");
}

#[test]
fn any_shape_and_horizon_works_without_settings() {
    for (width, height, field_of_view_deg, pitch_deg) in
        [(270, 480, 45.0, 8.0), (660, 200, 85.0, 0.0), (400, 300, 70.0, 24.0), (400, 300, 70.0, -7.0)]
    {
        let mut scene = Scene::demo();
        (scene.camera.field_of_view_deg, scene.camera.pitch_deg) = (field_of_view_deg, pitch_deg);
        let shot = Shot::of(&scene, 30.0, 0.0, Size::fixed(width, height));
        let iou = iou(&shot.through(&mut model(ModelKind::Full)).mask, &shot.labels);
        assert!(iou > 0.92, "{width}x{height} at {pitch_deg}°: {iou}");
    }
}

#[test]
fn a_road_of_any_colour_is_found() {
    let shot = Shot::of(&Scene::demo(), 170.0, 0.0, SIZE);
    for order in [[2, 1, 0], [1, 2, 0], [1, 0, 2]] {
        let swapped = shot.retouched(|pixel, _, _| order.map(|channel| pixel[channel]));
        let iou = iou(&swapped.through(&mut model(ModelKind::Full)).mask, &shot.labels);
        assert!(iou > 0.93, "{order:?}: {iou}");
    }
}

#[test]
fn every_pixel_format_and_instruction_set_gives_nearly_the_same_mask() {
    let shot = Shot::of(&Scene::demo(), 70.0, 0.0, Size::fixed(479, 269));
    for kind in KINDS {
        let reference = shot.through(&mut model(kind)).mask;
        for (name, level) in instruction_sets() {
            let iou = iou(&shot.through(&mut model(kind).with_instruction_set(level)).mask, &reference);
            assert!(iou > 0.999, "{kind:?} on {name}: {iou}");
        }
        for format in
            PixelFormat::ALL.into_iter().filter(|&format| kind == ModelKind::Full || format != PixelFormat::Grey)
        {
            let mut other = shot.clone();
            other.picture.encode_from_rgb(&shot.picture.frame(), format);
            let iou = iou(&other.through(&mut model(kind)).mask, &reference);
            assert!(iou > 0.95, "{kind:?} from {format}: {iou}");
        }
    }
}

#[test]
fn a_frame_stored_upside_down_gives_the_upright_mask() {
    let shot = Shot::of(&Scene::demo(), 70.0, 0.0, SIZE);
    let mut turned = shot.clone();
    turned.picture.reshape(PixelFormat::Rgb, SIZE).as_chunks_mut::<3>().0.reverse();
    turned.picture.orientation = Orientation::UPRIGHT.half_turned();
    let [plain, turned] = [shot, turned].map(|shot| shot.through(&mut model(ModelKind::Full)).mask);
    assert!(iou(&plain, &turned) > 0.995);
}

#[test]
fn a_vehicle_in_the_patch_of_a_single_frame_is_not_road() {
    for paint in [[112.0, 113.0, 118.0], [230.0; 3], [150.0, 30.0, 30.0], [30.0; 3]] {
        let scene = Scene { things: vec![Thing::van(3.8, 1.6, paint)], ..Scene::demo() };
        let figures = score(&mut model(ModelKind::Full), [Shot::of(&scene, 0.0, 0.0, SIZE)]);
        assert!(is_below(figures.leak, 0.03) && figures.iou > Some(0.75), "{paint:?}: {figures:?}");
    }
}

#[test]
fn smoothing_keeps_no_road_under_something_that_has_just_appeared() {
    let (mut scene, mut model) = (Scene::demo(), model(ModelKind::Full));
    score(&mut model, drive(&scene, 0.0, 60, 60.0));
    scene.things.push(Thing::van(19.0, 1.6, [120.0; 3]));
    let figures = score(&mut model, [Shot::of(&scene, 12.0, 1.0, SIZE)]);
    assert!(is_below(figures.leak, 0.03), "{figures:?}");
}

#[test]
fn a_moved_and_split_patch_serves_as_well() {
    let rut = |left_fraction| Patch {
        left_fraction,
        right_fraction: left_fraction + 0.1,
        top_fraction: 0.85,
        bottom_fraction: 0.97,
    };
    let settings = ModelSettings { patch: vec![rut(0.3), rut(0.6)], ..Default::default() };
    let figures = score(&mut RoadModel::new(&settings).unwrap(), drive(&Scene::demo(), 160.0, 10, 10.0));
    assert!(figures.iou > Some(0.95), "{figures:?}");
}

#[test]
fn forgetting_goes_by_the_stamps_and_not_by_the_frame_rate() {
    let scene = Scene::demo();
    for kind in KINDS {
        let last_mask = |fps: usize| {
            let mut model = model(kind);
            drive(&scene, 140.0, 2 * fps + 1, fps as f64).map(|shot| shot.through(&mut model).mask).last().unwrap()
        };
        let iou = iou(&last_mask(10), &last_mask(60));
        assert!(iou > 0.97, "{kind:?}: {iou}");
    }
}

#[test]
fn flat_pictures_and_wild_stamps_leave_the_model_sound() {
    let shot = Shot::of(&Scene::demo(), 20.0, 0.0, SIZE);
    for kind in KINDS {
        let (mut model, mut estimate) = (model(kind), Estimate::default());
        for (level, stamp) in [(0, 5), (255, 5), (128, i64::MAX), (128, i64::MIN), (17, 0), (17, 1)] {
            let mut flat = FrameBuffer::default();
            flat.copy_from(&shot.retouched(|pixel, _, y| if y > 0.6 { [level; 3] } else { pixel }).picture.frame());
            flat.stamp = Stamp(stamp);
            model.segment(&flat.frame(), &mut estimate).unwrap();
            assert!((0.0..=1.0).contains(&estimate.road_fraction));
        }
        let figures = score(&mut model, drive(&Scene::demo(), 20.0, 20, 10.0));
        assert!(figures.iou > Some(0.85), "{kind:?}: {figures:?}");
    }
}

#[test]
fn a_frame_whose_sizes_lie_is_refused() {
    assert!(Size::new(8193, 100).is_err() && Size::new(31, 100).is_err());
    let error = Frame::packed(PixelFormat::Yuyv, SIZE, &[0; 1000], Stamp(0)).unwrap_err();
    assert!(error.to_string().contains("216 rows of 768 bytes"), "{error}");
}
