//! Notices when the kernel drops packets of images that do not fit the socket's buffer.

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
        let drops = count_drops(&read_to_string("/proc/net/udp").ok()?, self.ports);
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

/// Each row has its local address second, with the port in hexadecimal, and its drops last.
fn count_drops(table: &str, ports: [u16; 2]) -> u64 {
    let drops = |row: &str| {
        let port = u16::from_str_radix(row.split_whitespace().nth(1)?.split_once(':')?.1, 16).ok()?;
        row.split_whitespace().last()?.parse::<u64>().ok().filter(|_| ports.contains(&port))
    };
    table.lines().filter_map(drops).sum()
}
