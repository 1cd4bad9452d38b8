//! The order of files whose names hold counters or time stamps.

use std::path::PathBuf;

/// Part of a name: text, or a whole number and perhaps the digits after its point.
enum Word<'a> {
    Text(&'a [u8]),
    Number(&'a [u8], Option<&'a [u8]>),
}

fn words(name: &[u8]) -> Vec<Word<'_>> {
    let runs: Vec<_> = name.chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit()).collect();
    let (mut rest, mut words) = (&runs[..], Vec::new());
    while let [first, after @ ..] = rest {
        if !first[0].is_ascii_digit() {
            words.push(Word::Text(first));
            rest = after;
            continue;
        }
        let points = after.as_chunks().0.iter().take_while(|[between, _]| *between == b".").count();
        let numbers;
        (numbers, rest) = rest.split_at(1 + 2 * points);
        match numbers {
            [whole, _, fraction] => words.push(Word::Number(whole, Some(fraction))),
            // More than one point makes a date or a version.
            _ => words.extend(numbers.iter().step_by(2).map(|whole| Word::Number(whole, None))),
        }
    }
    words
}

/// Numbers compare by value, however they are padded; other text compares without case.
fn key(name: &[u8], has_decimals: bool) -> Vec<(usize, Vec<u8>)> {
    let number = |whole: &[u8], fraction: &[u8]| {
        let whole = &whole[whole.iter().take_while(|&&digit| digit == b'0').count()..];
        (whole.len(), [whole, fraction].concat())
    };
    let parts = words(name).into_iter().flat_map(|word| match word {
        Word::Text(text) => vec![(usize::MAX, text.to_ascii_lowercase())],
        Word::Number(whole, Some(counter)) if !has_decimals => vec![number(whole, &[]), number(counter, &[])],
        Word::Number(whole, fraction) => vec![number(whole, fraction.unwrap_or_default())],
    });
    parts.collect()
}

fn name_of(path: &std::path::Path) -> &[u8] {
    path.file_name().unwrap_or_default().as_encoded_bytes()
}

/// Sorts by name: `f2` before `f10`, and `10.15` before `10.2`.
///
/// Digits after a point are a counter instead, as in `3.9` and `3.10`, if some end in a zero and none starts with one.
pub(crate) fn sort_naturally(paths: &mut [PathBuf]) {
    let after_points = paths.iter().flat_map(|path| words(name_of(path))).filter_map(|word| match word {
        Word::Number(_, Some(digits @ [_, _, ..])) => Some(digits),
        _ => None,
    });
    let after_points: Vec<_> = after_points.collect();
    let has_decimals = after_points.iter().any(|digits| digits.starts_with(b"0"))
        || !after_points.iter().any(|digits| digits.ends_with(b"0"));
    paths.sort_by_cached_key(|path| (key(name_of(path), has_decimals), path.clone()));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counters_time_stamps_and_dates_each_come_in_their_own_order() {
        for names in [
            "f2.png F03.png f10.png g1.png",
            "9.95.jpg 10.jpg 10.05.jpg 10.1.jpg 10.15.jpg 10.2.jpg",
            "t0.0_left.png t0.25_left.png t0.5_left.png t1.0_left.png",
            "1.033.png 1.1.png 1.250.png 1.3.png",
            "clip3.9.jpg clip3.10.jpg clip3.11.jpg clip4.0.jpg",
            "17.99000000.png 17.132000000.png 18.5000000.png",
            "2024.6.9.jpg 2024.6.11.jpg 2024.10.1.jpg",
        ] {
            let expected: Vec<PathBuf> = names.split(' ').map(Into::into).collect();
            let mut sorted: Vec<_> = expected.iter().rev().cloned().collect();
            sort_naturally(&mut sorted);
            assert_eq!(sorted, expected);
        }
    }
}
