//! The server of `--view`: one page that shows the running node and helps to set it up. It never alters the node.

mod access;
mod metres;
mod pictures;
mod routes;
mod server;
mod setup;
mod sketch;
mod state;

use std::net::{IpAddr, Ipv4Addr, SocketAddr, TcpListener};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use tracing::info;

use crate::settings::Settings;
use crate::sink::Sink;
use crate::{Error, Result};
use access::{Access, TOKEN_VARIABLE};
use routes::Site;
use state::ViewState;

/// The port spells ROAD on a keypad.
pub(crate) const USUAL_ADDRESS: &str = "127.0.0.1:7623";

const FAREWELL: Duration = Duration::from_millis(800);

/// An address, a port or both; the rest is the usual.
#[derive(Clone, Copy)]
pub(crate) struct Address(SocketAddr);

impl std::str::FromStr for Address {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let usual: SocketAddr = USUAL_ADDRESS.parse().expect("it is an address");
        let text = text.replacen("localhost", &Ipv4Addr::LOCALHOST.to_string(), 1);
        let port = text.trim_start_matches(':').parse().map(|port| SocketAddr::new(usual.ip(), port));
        let ip = text.trim_matches(['[', ']']).parse::<IpAddr>().map(|ip| SocketAddr::new(ip, usual.port()));
        let address = text.parse().ok().or(ip.ok()).or(port.ok());
        address.map(Self).ok_or("give an IP address, a port or both, as 0.0.0.0:7623; a SOURCE goes before --view")
    }
}

/// The page of one run.
pub(crate) struct Viewer(Arc<ViewState>);

impl Viewer {
    /// Those that feed it.
    pub fn sinks(&self) -> Vec<Box<dyn Sink>> {
        state::sinks(&self.0)
    }

    /// Tells the page that the run has ended, and gives one that is open the time to hear it.
    pub fn end(&self) {
        self.0.latest.send_modify(|latest| latest.has_ended = true);
        let started = Instant::now();
        while self.0.is_followed.load(Relaxed) && started.elapsed() < FAREWELL {
            std::thread::sleep(FAREWELL / 20);
        }
    }
}

/// Starts the server. Of a recording one frame is kept unasked, to set up on when it has ended.
pub(crate) fn serve(
    Address(address): Address,
    source: String,
    settings: &Settings,
    has_mount: bool,
    is_recording: bool,
) -> Result<Viewer> {
    let failed =
        |cause| Error::output(format!("the view to {address}"), format!("{cause}; give --view another address"));
    let listener = TcpListener::bind(address).map_err(failed)?;
    let access = Access::new(listener.local_addr().map_err(failed)?, std::env::var(TOKEN_VARIABLE).ok())?;
    info!("the view is at {}", access.link());
    let view_state = Arc::new(ViewState::new(has_mount, is_recording));
    server::start(listener, Site::new(access, view_state.clone(), source, settings.clone())).map_err(failed)?;
    Ok(Viewer(view_state))
}
