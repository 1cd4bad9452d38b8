//! Buffers that many sinks read at once, so that a mask or a frame is never copied for them.

use std::collections::VecDeque;
use std::sync::Arc;

/// The buffers take turns, so all are warm after one round, however the readers lag later.
pub(super) struct SharedPool<T>(VecDeque<Arc<T>>);

impl<T: Default + 'static> SharedPool<T> {
    /// For readers that between them hold at most `held` buffers.
    pub fn new(held: usize) -> Self {
        Self(std::iter::repeat_with(Arc::default).take(held + 1).collect())
    }

    /// Gives `part` to every reader, and leaves in its place an old buffer that nobody reads any more.
    pub fn share<'a>(&mut self, part: &mut T, readers: impl IntoIterator<Item = &'a mut Arc<T>>) {
        self.share_with(|free, _| std::mem::swap(free, part), readers);
    }

    /// If there are readers, gives them a free buffer once `write` has had it. That also sees the one shared before.
    pub fn share_with<'a>(
        &mut self,
        write: impl FnOnce(&mut T, &T),
        readers: impl IntoIterator<Item = &'a mut Arc<T>>,
    ) {
        let mut readers = readers.into_iter().peekable();
        if readers.peek().is_none() {
            return;
        }
        // None is free only if a sink keeps what it was shown.
        let oldest_free = self.0.iter().position(|buffer| Arc::strong_count(buffer) == 1).unwrap_or(0);
        let mut buffer = self.0.remove(oldest_free).unwrap_or_default();
        if Arc::get_mut(&mut buffer).is_none() {
            buffer = Arc::default();
        }
        let newest = self.0.back().expect("a reader holds a buffer, and there is one more");
        write(Arc::get_mut(&mut buffer).expect("nobody else has it"), newest);
        readers.for_each(|reader| reader.clone_from(&buffer));
        self.0.push_back(buffer);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_buffer_comes_back_only_after_its_last_reader_lets_go() {
        let mut pool = SharedPool::new(2);
        let [mut kept, mut newest] = [Arc::default(), Arc::default()];
        pool.share(&mut 1, [&mut kept, &mut newest]);
        let mut returned = Vec::new();
        for mut part in 2..8 {
            pool.share(&mut part, [&mut newest]);
            returned.push(part);
        }
        assert_eq!((*kept, *newest, returned), (1, 7, vec![0, 0, 2, 3, 4, 5]));
    }

    #[test]
    fn a_reader_may_keep_more_than_it_was_allowed() {
        let (mut pool, mut kept) = (SharedPool::new(1), [0; 4].map(Arc::new));
        (1..).zip(&mut kept).for_each(|(mut part, reader)| pool.share(&mut part, [reader]));
        pool.share_with(|free, newest| *free = 10 * newest, [&mut kept[3]]);
        assert_eq!(kept.map(|part| *part), [1, 2, 3, 40]);
    }
}
