//! Paces DDS datagrams, so that a picture fits through a subscriber's socket buffer of Linux's usual 208 KiB.
//!
//! RustDDS sends all the fragments of a message in one burst, and has neither a setting nor a hook to slow it. So this
//! crate supplies the `sendto` that it calls. A datagram that is not RTPS over IPv4 goes straight to the kernel.

use std::cell::RefCell;
use std::collections::HashMap;
use std::net::{Ipv4Addr, SocketAddrV4, UdpSocket};
use std::time::{Duration, Instant};

use libc::{c_int, c_void, size_t, sockaddr, sockaddr_in, socklen_t, ssize_t};

use super::socket::sockets;

/// The most that may lie unread in a subscriber's socket. The rest of its buffer is left to other senders.
const WINDOW_BYTES: usize = 160 << 10;
/// The kernel charges a datagram about this beside its payload.
const OVERHEAD_BYTES: usize = 1 << 10;
/// A subscriber on this computer that reads nothing for this long is not waited for, until it reads again.
const PATIENCE: Duration = Duration::from_millis(20);
const POLL_PERIOD: Duration = Duration::from_micros(60);
/// One on another computer cannot be watched, and is given this long for each window: 650 Mbit/s.
const REMOTE_WINDOW: Duration = Duration::from_millis(2);
const MOST_DESTINATIONS: usize = 1024;

struct Destination {
    is_local: bool,
    /// What can be sent before its socket may be full, and when that was found.
    room_bytes: usize,
    opened_at: Instant,
    is_stuck: bool,
}

impl Destination {
    fn new(address: SocketAddrV4) -> Self {
        // Only an address of this computer can be bound.
        let is_local = !address.ip().is_multicast() && UdpSocket::bind((*address.ip(), 0)).is_ok();
        Self { is_local, room_bytes: 0, opened_at: Instant::now(), is_stuck: false }
    }

    fn await_room(&mut self, port: u16, bytes: usize) {
        if self.room_bytes < bytes {
            self.room_bytes = if self.is_local { self.await_reader(port, bytes) } else { self.await_window() };
            self.opened_at = Instant::now();
        }
        self.room_bytes = self.room_bytes.saturating_sub(bytes);
    }

    fn await_window(&self) -> usize {
        std::thread::sleep(REMOTE_WINDOW.saturating_sub(self.opened_at.elapsed()));
        WINDOW_BYTES
    }

    fn await_reader(&mut self, port: u16, bytes: usize) -> usize {
        let started = Instant::now();
        loop {
            let queued_bytes = sockets(&[port]).iter().map(|socket| socket.queued_bytes).max().unwrap_or(0);
            self.is_stuck = queued_bytes + bytes > WINDOW_BYTES && (self.is_stuck || started.elapsed() > PATIENCE);
            match WINDOW_BYTES.saturating_sub(queued_bytes) {
                _ if self.is_stuck => return WINDOW_BYTES,
                room_bytes if room_bytes >= bytes => return room_bytes,
                _ => std::thread::sleep(POLL_PERIOD),
            }
        }
    }
}

fn pace(address: SocketAddrV4, bytes: usize) {
    thread_local! {
        static DESTINATIONS: RefCell<HashMap<SocketAddrV4, Destination>> = RefCell::default();
    }
    // A thread that is ending has none left, and sends unpaced.
    let _ = DESTINATIONS.try_with(|destinations| {
        let mut destinations = destinations.borrow_mut();
        if destinations.len() >= MOST_DESTINATIONS {
            destinations.clear();
        }
        let destination = destinations.entry(address).or_insert_with(|| Destination::new(address));
        destination.await_room(address.port(), bytes + OVERHEAD_BYTES);
    });
}

/// # Safety
///
/// As for the C library's: `data` has `length` bytes, and `to` is null or has `to_length`.
#[unsafe(no_mangle)]
unsafe extern "C" fn sendto(
    socket: c_int,
    data: *const c_void,
    length: size_t,
    flags: c_int,
    to: *const sockaddr,
    to_length: socklen_t,
) -> ssize_t {
    if length >= 4 && !to.is_null() && to_length as usize == size_of::<sockaddr_in>() {
        // SAFETY: the caller vouches for both lengths, which were just checked.
        let (magic, to) = unsafe { (data.cast::<[u8; 4]>().read(), to.cast::<sockaddr_in>().read_unaligned()) };
        if magic == *b"RTPS" && c_int::from(to.sin_family) == libc::AF_INET {
            pace(
                SocketAddrV4::new(Ipv4Addr::from(u32::from_be(to.sin_addr.s_addr)), u16::from_be(to.sin_port)),
                length,
            );
        }
    }
    // SAFETY: these are the caller's own arguments, for the call that the C library would make.
    unsafe { libc::syscall(libc::SYS_sendto, socket, data, length, flags, to, to_length) as ssize_t }
}
