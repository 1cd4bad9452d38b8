//! The page, and the requests that it makes.

use std::net::IpAddr;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use http_body_util::{BodyExt, Full, Limited};
use hyper::body::{Bytes, Incoming};
use hyper::{Method, Request, Response, StatusCode};
use serde_json::json;
use tokio::sync::Mutex;
use tokio::time::{sleep, timeout};

use super::access::{Access, secret};
use super::metres::Metres;
use super::pictures::PreviewEncoder;
use super::setup::Edit;
use super::state::ViewState;
use crate::State;
use crate::settings::Settings;

const LARGEST_BODY_BYTES: usize = 32 << 10;
const BODY_PATIENCE: Duration = Duration::from_secs(5);
/// A preview runs a model of its own, so all viewers together get no more than one in this time.
const PREVIEW_PERIOD: Duration = Duration::from_millis(60);
/// The rate is that of the frames of this last while, or of the last two.
const RATE_WINDOW: Duration = Duration::from_secs(2);

type Refusal = (StatusCode, &'static str);

pub(super) struct Site {
    access: Access,
    view_state: Arc<ViewState>,
    source: String,
    /// Tells a page that the node has been started anew.
    run: String,
    settings: Settings,
    encoder: Mutex<PreviewEncoder>,
    page: Bytes,
    /// Lets the page run its own script and style, and load nothing from anywhere.
    policy: String,
}

impl Site {
    pub fn new(access: Access, view_state: Arc<ViewState>, source: String, settings: Settings) -> Self {
        let nonce = secret();
        let script =
            concat!(include_str!("page/watch.js"), include_str!("page/handles.js"), include_str!("page/setup.js"));
        let page = include_str!("page/index.html")
            .replace("<!-- style -->", &format!("<style nonce={nonce}>{}</style>", include_str!("page/style.css")))
            .replace("<!-- script -->", &format!("<script nonce={nonce} type=module>{script}</script>"));
        let policy = format!(
            "default-src 'none'; script-src 'nonce-{nonce}'; style-src 'nonce-{nonce}'; img-src data:; \
             connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
        );
        Self {
            access,
            view_state,
            source,
            run: secret(),
            settings,
            encoder: Mutex::default(),
            page: page.into(),
            policy,
        }
    }

    pub async fn answer(&self, request: Request<Incoming>, reached: IpAddr) -> Response<Full<Bytes>> {
        let (response, body) = match self.route(request, reached).await {
            Ok((kind, body)) => (Response::builder().header("content-type", kind), body),
            Err((status, why)) => {
                let refusal = Response::builder().status(status).header("connection", "close");
                (refusal.header("content-type", "text/plain; charset=utf-8"), why.into())
            }
        };
        let response = response
            .header("content-security-policy", &self.policy)
            .header("cache-control", "no-store")
            .header("referrer-policy", "same-origin")
            .header("cross-origin-resource-policy", "same-origin")
            .header("x-content-type-options", "nosniff");
        response.body(Full::new(body)).expect("the headers are valid")
    }

    async fn route(&self, request: Request<Incoming>, reached: IpAddr) -> Result<(&'static str, Bytes), Refusal> {
        let (head, body) = request.into_parts();
        self.access.check(&head, reached)?;
        let json = match (&head.method, head.uri.path()) {
            (&Method::GET | &Method::HEAD, "/") => return Ok(("text/html; charset=utf-8", self.page.clone())),
            (&Method::GET, "/state") => self.state(true).await,
            (&Method::GET, "/figures") => self.state(false).await,
            (&Method::POST, "/preview") => self.preview(body).await?,
            _ => return Err((StatusCode::NOT_FOUND, "There is only the page at /.")),
        };
        Ok(("application/json", json.to_string().into()))
    }

    /// A picture comes with its own frame's state, unless the node has gone stale since.
    async fn state(&self, with_pictures: bool) -> serde_json::Value {
        let snapshot = self.view_state.next_snapshot().await;
        let latest = self.view_state.latest.borrow();
        let snapshot = snapshot.filter(|_| latest.status.state != State::Stale || latest.has_ended);
        self.view_state.is_followed.store(!latest.has_ended, Relaxed);
        let status = snapshot.as_ref().map_or(latest.status, |snapshot| snapshot.status);
        let times = latest.recent.iter().rev().map(|(at, _)| *at).enumerate();
        let lately: Vec<_> =
            times.take_while(|(count, at)| *count < 2 || at.elapsed() < RATE_WINDOW).map(|(_, at)| at).collect();
        let span_s = lately.first().zip(lately.last()).map_or(0.0, |(first, last)| (*first - *last).as_secs_f64());
        json!({
            "source": self.source,
            "state": status.state,
            "cause": status.cause(),
            "frames": latest.frames,
            "age_ms": latest.recent.back().map(|(at, _)| at.elapsed().as_millis() as u64),
            "rate_hz": if span_s > 0.0 && status.state != State::Stale { (lately.len() - 1) as f64 / span_s } else { 0.0 },
            "dropped": latest.status.dropped,
            "damaged": latest.status.damaged,
            "latency_us": latest.recent.iter().map(|(_, latency)| latency.as_micros() as u64).collect::<Vec<_>>(),
            "has_mount": self.view_state.has_mount,
            "has_ended": latest.has_ended,
            "run": self.run,
            "metres": Metres::new(status.clearance, status.path),
            "frame": snapshot.as_ref().map(|snapshot| snapshot.number),
            "pictures": snapshot.as_ref().filter(|_| with_pictures).map(|snapshot| &snapshot.pictures),
        })
    }

    async fn preview(&self, body: Incoming) -> Result<serde_json::Value, Refusal> {
        let too_large = (StatusCode::PAYLOAD_TOO_LARGE, "The request is too large.");
        if hyper::body::Body::size_hint(&body).lower() > LARGEST_BODY_BYTES as u64 {
            return Err(too_large);
        }
        let body = timeout(BODY_PATIENCE, Limited::new(body, LARGEST_BODY_BYTES).collect()).await;
        let body =
            body.map_err(|_| (StatusCode::REQUEST_TIMEOUT, "The request is too slow."))?.map_err(|_| too_large)?;
        let edit: Edit =
            serde_json::from_slice(&body.to_bytes()).map_err(|_| (StatusCode::BAD_REQUEST, "That is no edit."))?;
        let mut encoder = self.encoder.lock().await;
        sleep(PREVIEW_PERIOD).await;
        let Some(snapshot) = self.view_state.snapshot.borrow().clone() else {
            return Ok(json!({ "error": "there is no frame yet" }));
        };
        Ok(match edit.preview(&self.settings, &snapshot, &mut encoder) {
            Ok(preview) => json!(preview),
            Err(cause) => json!({ "error": cause.to_string() }),
        })
    }
}
