//! Any frames in any order: the estimate stays sane, and the model is none the worse for them.

mod seeded;

use proptest::prelude::*;
use proptest::sample::select;
use rand::{SeedableRng, rngs::Xoshiro256PlusPlus};
use roadseg::frame::{Frame, FrameBuffer, GreyImage, Orientation, PixelFormat, Plane, Size, Stamp};
use roadseg::road::ModelKind;
use roadseg::scene::Scene;
use roadseg::settings::Settings;
use roadseg::train::Tally;
use roadseg::{Estimate, Guidance, ModelSettings, RoadModel, State};

fn sizes() -> impl Strategy<Value = Size> {
    let long = (32..40usize, select(&[1025, 8191, 8192]));
    prop_oneof![6 => (32..400usize, 32..300usize), 1 => long.clone(), 1 => long.prop_map(|(a, b)| (b, a))]
        .prop_map(|(width, height)| Size::fixed(width, height))
}

/// Flat, noise, or the harshest stripes; or a road.
fn pictures() -> impl Strategy<Value = FrameBuffer> {
    (sizes(), select(&PixelFormat::ALL), 0..6u8, any::<u64>(), any::<[bool; 4]>()).prop_map(
        |(size, format, kind, seed, flags)| {
            let (mut picture, mut rgb, mut random) =
                (FrameBuffer::default(), FrameBuffer::default(), Xoshiro256PlusPlus::seed_from_u64(seed));
            for (place, byte) in picture.reshape(format, size).iter_mut().enumerate() {
                *byte = [0, 255, random.random(), 255 * (place / (1 + seed as usize % 900) % 2) as u8]
                    [usize::from(kind % 4)];
            }
            if kind >= 4 {
                Scene::random(seed).render(0.0, size, &mut rgb, &mut GreyImage::default());
                picture.encode_from_rgb(&rgb.frame(), format);
            }
            (picture.orientation, picture.colour.full_range) =
                (Orientation { transpose: flags[0], flip_x: flags[1], flip_y: flags[2] }, flags[3]);
            picture
        },
    )
}

fn stamps() -> impl Strategy<Value = i64> {
    prop_oneof![select(&[0, 1, -1, i64::MIN, i64::MAX]), 0..1_000_000_000i64, any::<i64>()]
}

proptest! {
    #![proptest_config(seeded::cases(96))]

    #[test]
    fn the_estimate_is_sane_and_the_model_recovers(
        frames in prop::collection::vec((pictures(), prop::collection::vec(stamps(), 1..4)), 1..5),
        kind in select(&[ModelKind::Full, ModelKind::Stanley]),
        is_mounted: bool,
        speed in prop::option::of(prop::num::f32::ANY),
        curvature_per_m in prop::num::f64::ANY,
    ) {
        let mount = "calibration.field_of_view_deg = 70\nmount = { height_m = 1.5, pitch_deg = 5 }";
        let settings = Settings::parse(if is_mounted { mount } else { "" }).unwrap().mounted_model().unwrap();
        let (mut model, mut estimate) = (RoadModel::new(&ModelSettings { kind, ..settings }).unwrap(), Estimate::default());
        let guidance = Guidance { forward_speed_mps: speed, curvature_per_m, ..Guidance::default() };
        for (mut picture, stamps) in frames {
            for stamp in stamps {
                picture.stamp = Stamp(stamp);
                let is_refused = model.segment_guided(&picture.frame(), &guidance, &mut estimate).is_err();
                let road = estimate.mask.pixels().iter().filter(|&&pixel| pixel == 255).count();
                prop_assert!(is_mounted || !is_refused);
                prop_assert!(is_refused || estimate.ground.is_some() == is_mounted);
                prop_assert_eq!(estimate.mask.size(), picture.frame().size());
                prop_assert!(estimate.mask.pixels().iter().all(|&pixel| pixel == 0 || pixel == 255));
                prop_assert_eq!(estimate.road_fraction, road as f32 / estimate.mask.size().area() as f32);
                prop_assert!(road == 0 || matches!(estimate.state, State::Tracking | State::Blocked));
                prop_assert!(estimate.palette.road().iter().all(|swatch| (0.0..=1.0).contains(&swatch.weight)));
                prop_assert!(estimate.ground.iter().all(|ground| (0.0..=10.0).contains(&ground.clearance.speed_limit_mps)));
            }
        }
        let (mut picture, mut labels) = Default::default();
        for step in 0..8 {
            Scene::demo().render(6.0 * step as f32, Size::fixed(192, 108), &mut picture, &mut labels);
            picture.stamp = Stamp::from_seconds(0.5 * f64::from(step));
            model.segment(&picture.frame(), &mut estimate).unwrap();
        }
        let iou = Tally::default().add(&estimate.mask, &labels);
        prop_assert!(iou > 0.8, "{iou}, {}", estimate.state);
    }

    #[test]
    fn padding_changes_no_mask_and_a_short_plane_is_refused(picture in pictures(), padding in 1..70usize) {
        let frame = picture.frame();
        let pad = |plane: &Plane| plane.bytes.chunks(plane.stride).collect::<Vec<_>>().join(&vec![171; padding][..]);
        let storage: Vec<_> = frame.planes().iter().map(pad).collect();
        let mut planes: Vec<_> =
            storage.iter().zip(frame.planes()).map(|(bytes, plane)| Plane { bytes, stride: plane.stride + padding }).collect();
        let mut padded = Frame::new(frame.format(), frame.stored_size(), &planes, frame.stamp).unwrap();
        (padded.colour, padded.orientation) = (frame.colour, frame.orientation);
        let [plain, padded] = [frame, padded].map(|frame| {
            let mut estimate = Estimate::default();
            RoadModel::new(&ModelSettings::default()).unwrap().segment(&frame, &mut estimate).unwrap();
            estimate.mask
        });
        prop_assert!(plain == padded);
        planes[0].bytes = &planes[0].bytes[1..];
        prop_assert!(Frame::new(frame.format(), frame.stored_size(), &planes, frame.stamp).is_err());
    }
}
