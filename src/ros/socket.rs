//! What the kernel says of this computer's UDP sockets: how full they are, and what they have dropped.

use std::fs::read_to_string;

/// The DDS ports of one participant, as the RTPS standard numbers them.
pub(crate) struct DropWatch {
    ports: [u16; 2],
    asked_bytes: usize,
    drops: u64,
}

impl DropWatch {
    pub(super) fn new(domain: u16, participant: u16, asked_bytes: usize) -> Self {
        let base = 7400 + 250 * domain;
        Self { ports: [base + 1, base.saturating_add(11 + 2 * participant)], asked_bytes, drops: 0 }
    }

    /// What to tell the user, if packets were dropped since the last call.
    pub fn complaint(&mut self) -> Option<String> {
        let drops = sockets(&self.ports).iter().map(|socket| socket.drops).sum::<u64>();
        let fresh = drops.saturating_sub(std::mem::replace(&mut self.drops, drops));
        let allowed_bytes: usize = read_to_string("/proc/sys/net/core/rmem_max").ok()?.trim().parse().ok()?;
        let advice = match allowed_bytes < self.asked_bytes {
            true => format!("run `sudo sysctl -w net.core.rmem_max={}`", self.asked_bytes),
            false => "raise ros2.receive_buffer_bytes and net.core.rmem_max".into(),
        };
        let buffer_kib = allowed_bytes.min(self.asked_bytes) >> 10;
        (fresh > 0).then(|| {
            format!(
                "images are lost: the kernel dropped {fresh} packets, as the socket buffer of {buffer_kib} KiB is too \
                 small; {advice}, or use a compressed topic"
            )
        })
    }
}

pub(super) struct Socket {
    /// The memory that its unread datagrams take.
    pub queued_bytes: usize,
    drops: u64,
}

/// Those that listen on any of `ports`.
pub(super) fn sockets(ports: &[u16]) -> Vec<Socket> {
    let socket = |row: &str| {
        // The local address and port, the remote ones, the state and the two queues; in hexadecimal. Drops come last.
        let mut fields = row.split_whitespace().skip(1);
        let mut after_colon = |skipped: usize| usize::from_str_radix(fields.nth(skipped)?.split_once(':')?.1, 16).ok();
        after_colon(0).filter(|&port| ports.contains(&(port as u16)))?;
        Some(Socket { queued_bytes: after_colon(2)?, drops: fields.last()?.parse().ok()? })
    };
    read_to_string("/proc/net/udp").unwrap_or_default().lines().filter_map(socket).collect()
}
