use roadseg::train::{Fit, FitOptions};

#[test]
fn a_fit_gives_the_same_weights_on_any_number_of_cores() {
    let fit_on = |threads: usize| {
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| {
            let mut fit = Fit::new(&[], FitOptions { steps: 3, seed: 7 }).unwrap();
            assert_eq!(std::iter::from_fn(|| fit.step()).filter(|loss| loss.is_finite()).count(), 3);
            fit.finish().unwrap()
        })
    };
    assert!(fit_on(1) == fit_on(5));
}

#[test]
fn a_damaged_checkpoint_is_refused() {
    let mut fit = Fit::new(&[], FitOptions { steps: 3, seed: 7 }).unwrap();
    let mut checkpoint = fit.checkpoint();
    assert!(
        fit.resume(&checkpoint).is_ok()
            && fit.resume(&checkpoint[..checkpoint.len() / 2]).is_err()
            && fit.resume(&[]).is_err()
    );
    checkpoint[1000] ^= 1;
    assert!(fit.resume(&checkpoint).is_err());
}
