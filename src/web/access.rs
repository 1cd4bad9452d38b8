//! Who may ask. A page of another site, or a name that has been pointed at this computer, may not.

use std::net::{IpAddr, SocketAddr};

use hyper::header::{HOST, ORIGIN};
use hyper::http::request::Parts;
use hyper::http::uri::Authority;
use hyper::{Method, StatusCode};

pub(super) const TOKEN_VARIABLE: &str = "ROADSEG_VIEW_TOKEN";
const LEAST_TOKEN_LENGTH: usize = 32;

pub(super) struct Access {
    address: SocketAddr,
    /// Only off loopback.
    token: Option<String>,
    host_name: String,
}

/// 128 random bits.
pub(super) fn secret() -> String {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).expect("the system has random numbers");
    format!("{:032x}", u128::from_le_bytes(bytes))
}

impl Access {
    /// `kept_token` is the user's own, which outlives a restart.
    pub fn new(address: SocketAddr, kept_token: Option<String>) -> crate::Result<Self> {
        let is_fit = |token: &String| {
            token.len() >= LEAST_TOKEN_LENGTH && token.bytes().all(|letter| letter.is_ascii_alphanumeric())
        };
        if !kept_token.iter().all(is_fit) {
            let advice =
                format!("needs {LEAST_TOKEN_LENGTH} or more letters and digits; make it with `openssl rand -hex 16`");
            return Err(crate::Error::Usage(format!("{TOKEN_VARIABLE} {advice}")));
        }
        let is_private = address.ip() == IpAddr::from([127, 0, 0, 1]);
        let host_name = sysinfo::System::host_name().ok().filter(|_| !is_private).unwrap_or("localhost".into());
        Ok(Self {
            address,
            token: (!is_private).then(|| kept_token.unwrap_or_else(secret)),
            host_name: host_name.to_ascii_lowercase(),
        })
    }

    pub fn link(&self) -> String {
        let place = match self.address.ip().is_unspecified() {
            true => format!("{}:{}", self.host_name, self.address.port()),
            false => self.address.to_string(),
        };
        format!("http://{place}/{}", self.token.as_ref().map(|token| format!("?token={token}")).unwrap_or_default())
    }

    /// Any port will do, since a tunnel may change it.
    fn is_own_host(&self, host: &str, reached: IpAddr) -> bool {
        let Some(host) = host.parse::<Authority>().ok().filter(|_| !host.contains('@')) else { return false };
        let name = host.host().trim_matches(['[', ']']).to_ascii_lowercase();
        match name.parse::<IpAddr>() {
            Ok(ip) => ip.is_loopback() || ip == reached.to_canonical() || ip == self.address.ip(),
            Err(_) => name == "localhost" || self.token.is_some() && name.trim_end_matches(".local") == self.host_name,
        }
    }

    /// `reached` is the address of this computer that the request came to.
    pub fn check(&self, request: &Parts, reached: IpAddr) -> Result<(), (StatusCode, &'static str)> {
        let header = |name: &str| request.headers.get(name).map(|value| value.to_str().unwrap_or_default());
        let host =
            header(HOST.as_str()).filter(|_| request.headers.get_all(HOST).iter().count() == 1).unwrap_or_default();
        if !self.is_own_host(host, reached) || request.uri.authority().is_some_and(|named| named != host) {
            return Err((StatusCode::FORBIDDEN, "This is not the node's name. Use its IP address."));
        }
        let is_followed_link = request.method == Method::GET && request.uri.path() == "/";
        let is_from_elsewhere = header("sec-fetch-site").is_some_and(|site| site != "same-origin" && site != "none");
        if header(ORIGIN.as_str()).is_some_and(|origin| origin.strip_prefix("http://") != Some(host))
            || is_from_elsewhere && !is_followed_link
        {
            return Err((StatusCode::FORBIDDEN, "Other sites may not use this page."));
        }
        let given = query(request, "token").unwrap_or_default();
        match &self.token {
            Some(_) if given.is_empty() => {
                Err((StatusCode::UNAUTHORIZED, "Open the whole link that roadseg printed, with its token."))
            }
            Some(token) if !constant_time_eq::constant_time_eq(token.as_bytes(), given.as_bytes()) => Err((
                StatusCode::UNAUTHORIZED,
                "This link is wrong, or from before a restart. roadseg prints a new link each time it starts, unless \
                 ROADSEG_VIEW_TOKEN is set.",
            )),
            _ => Ok(()),
        }
    }
}

/// The value of a key whose values need no escapes.
fn query<'a>(request: &'a Parts, key: &str) -> Option<&'a str> {
    request.uri.query()?.split('&').find_map(|pair| pair.strip_prefix(key)?.strip_prefix('='))
}
