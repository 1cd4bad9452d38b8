use std::fs::File;
use std::os::fd::{AsRawFd, BorrowedFd};
use std::os::unix::fs::FileTypeExt;
use std::os::unix::net::UnixStream;

use super::{Needs, Publication, Sink};
use crate::Result;

/// Keeps a live sink's results from queueing in the kernel: the next is written only once the last has been read.
pub(crate) struct Newest<S> {
    sink: S,
    pipe: File,
    /// The `ioctl` that counts its unread bytes.
    unread_request: libc::Ioctl,
}

impl<S: Sink + 'static> Newest<S> {
    /// `sink` writes to `destination`. Unless that is a pipe or a Unix socket, it is returned as it is.
    pub fn wrap(sink: S, destination: BorrowedFd) -> std::io::Result<Box<dyn Sink>> {
        let pipe = File::from(destination.try_clone_to_owned()?);
        let unread_request = match () {
            () if pipe.metadata()?.file_type().is_fifo() => libc::FIONREAD,
            () if UnixStream::from(destination.try_clone_to_owned()?).local_addr().is_ok() => libc::TIOCOUTQ,
            () => return Ok(Box::new(sink)),
        };
        Ok(Box::new(Self { sink, pipe, unread_request }))
    }
}

impl<S: Sink> Sink for Newest<S> {
    fn needs(&self) -> Needs {
        self.sink.needs()
    }

    /// Also when the reader has gone, so that the next write says so.
    fn is_ready(&self) -> bool {
        let (fd, mut unread): (_, libc::c_int) = (self.pipe.as_raw_fd(), 0);
        let mut hang_up = libc::pollfd { fd, events: 0, revents: 0 };
        // SAFETY: the descriptor is open, either request writes one `int`, and `poll` is given one entry.
        unsafe {
            libc::ioctl(fd, self.unread_request, &raw mut unread);
            unread == 0 || libc::poll(&raw mut hang_up, 1, 0) > 0
        }
    }

    fn write(&mut self, publication: &Publication) -> Result<()> {
        self.sink.write(publication)
    }

    fn finish(&mut self) -> Result<()> {
        self.sink.finish()
    }
}
