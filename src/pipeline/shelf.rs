//! Buffers that many sinks read at once, so that a mask or a frame is never copied for them.

use std::collections::VecDeque;
use std::sync::Arc;

/// The buffers take turns, so all are warm after one round, however the readers lag later.
pub(super) struct Shelf<T>(VecDeque<Arc<T>>);

impl<T: Default> Shelf<T> {
    /// For readers that between them hold at most `held` buffers.
    pub fn new(held: usize) -> Self {
        Self(std::iter::repeat_with(Arc::default).take(held + 1).collect())
    }

    /// Gives `part` to every reader, if there is one, and leaves in its place an old buffer that nobody reads any more.
    pub fn share<'a>(&mut self, part: &mut T, readers: impl IntoIterator<Item = &'a mut Arc<T>>)
    where
        T: 'a,
    {
        let mut shared = None;
        readers.into_iter().for_each(|reader| reader.clone_from(shared.get_or_insert_with(|| self.take(part))));
    }

    /// What was shared last.
    pub fn newest(&self) -> &T {
        self.0.back().expect("there is a buffer more than is held")
    }

    fn take(&mut self, part: &mut T) -> Arc<T> {
        // None is free only if a sink keeps what it was shown.
        let oldest_free = self.0.iter().position(|buffer| Arc::strong_count(buffer) == 1).unwrap_or(0);
        let mut buffer = self.0.remove(oldest_free).unwrap_or_default();
        match Arc::get_mut(&mut buffer) {
            Some(free) => std::mem::swap(free, part),
            None => buffer = Arc::new(std::mem::take(part)),
        }
        self.0.push_back(buffer.clone());
        buffer
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_buffer_comes_back_only_after_its_last_reader_lets_go() {
        let mut shelf = Shelf::new(2);
        let [mut kept, mut newest] = [Arc::default(), Arc::default()];
        shelf.share(&mut 1, [&mut kept, &mut newest]);
        let mut returned = Vec::new();
        for mut part in 2..8 {
            shelf.share(&mut part, [&mut newest]);
            returned.push(part);
        }
        assert_eq!((*kept, *newest, returned), (1, 7, vec![0, 0, 2, 3, 4, 5]));
    }

    #[test]
    fn a_reader_may_keep_more_than_it_was_allowed() {
        let (mut shelf, mut kept) = (Shelf::new(1), [0; 4].map(Arc::new));
        (1..).zip(&mut kept).for_each(|(mut part, reader)| shelf.share(&mut part, [reader]));
        assert_eq!((kept.map(|part| *part), *shelf.newest()), ([1, 2, 3, 4], 4));
    }
}
