//! Notices the two changes that RustDDS does not follow.
//!
//! It lists the network's addresses once, when it starts. And it orders what it receives by the wall clock, so after a
//! step back it takes each new message for an old one.

use std::collections::BTreeSet;
use std::net::IpAddr;
use std::time::{Duration, Instant, SystemTime};

const CHECK_PERIOD: Duration = Duration::from_millis(500);
/// A smaller step only holds up the input for as long.
const LEAST_STEP: Duration = Duration::from_millis(250);

pub(super) struct UpheavalWatch {
    /// `None` for a node that keeps to this computer.
    addresses: Option<BTreeSet<IpAddr>>,
    checked_at: (Instant, SystemTime),
}

fn addresses() -> BTreeSet<IpAddr> {
    let interfaces = if_addrs::get_if_addrs().unwrap_or_default();
    interfaces.iter().map(if_addrs::Interface::ip).filter(IpAddr::is_ipv4).collect()
}

impl UpheavalWatch {
    pub fn new(is_localhost_only: bool) -> Self {
        Self { addresses: (!is_localhost_only).then(addresses), checked_at: (Instant::now(), SystemTime::now()) }
    }

    /// What has happened since it was made, if anything.
    pub fn check(&mut self) -> Option<String> {
        let elapsed = Some(self.checked_at.0.elapsed()).filter(|elapsed| *elapsed >= CHECK_PERIOD)?;
        let expected = self.checked_at.1 + elapsed;
        self.checked_at = (Instant::now(), SystemTime::now());
        if expected.duration_since(self.checked_at.1).is_ok_and(|step| step > LEAST_STEP) {
            return Some("the wall clock has stepped back".into());
        }
        let known = self.addresses.as_ref()?;
        addresses().difference(known).next().map(|new| format!("this computer has the new address {new}"))
    }
}
