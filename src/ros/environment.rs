//! The variables that say which graph a node joins. ros2-client reads none of them.

use std::net::Ipv4Addr;

use ros2_client::ServiceMapping;
use ros2_client::dds::rustdds::DomainParticipantBuilder;
use tracing::warn;

use super::humble;
use crate::{Error, Result};

/// Higher domains have ports beyond 65,535.
const LAST_DOMAIN: u16 = 232;

#[derive(Debug, PartialEq)]
pub(super) struct Environment {
    pub domain: u16,
    pub is_localhost_only: bool,
    /// Each DDS pairs a reply with its request in its own way.
    pub service_mapping: ServiceMapping,
}

impl Environment {
    /// `variable` gives an empty text for one that is not set. What cannot be obeyed safely is refused.
    pub fn read(variable: impl Fn(&str) -> String) -> Result<Self> {
        let refuse = |name: &str, advice: &str| Error::Usage(format!("{name} is {:?}; {advice}", variable(name)));
        let domain = match &variable("ROS_DOMAIN_ID")[..] {
            "" => 0,
            text => (text.parse().ok().filter(|&domain| domain <= LAST_DOMAIN))
                .ok_or_else(|| refuse("ROS_DOMAIN_ID", "give a number from 0 to 232"))?,
        };
        let is_localhost_only =
            match (&variable("ROS_LOCALHOST_ONLY")[..], &variable("ROS_AUTOMATIC_DISCOVERY_RANGE")[..]) {
                ("1", _) | ("" | "0", "LOCALHOST") => true,
                ("" | "0", "" | "SUBNET" | "SYSTEM_DEFAULT") => false,
                ("" | "0", _) => return Err(refuse("ROS_AUTOMATIC_DISCOVERY_RANGE", "give LOCALHOST or SUBNET")),
                _ => return Err(refuse("ROS_LOCALHOST_ONLY", "give 0 or 1")),
            };
        if variable("ROS_SECURITY_ENABLE") == "true" {
            return Err(refuse(
                "ROS_SECURITY_ENABLE",
                "roadseg would send pictures unencrypted, so unset it to allow that",
            ));
        }
        let service_mapping = match &variable("RMW_IMPLEMENTATION")[..] {
            name if name.contains("zenoh") => return Err(refuse("RMW_IMPLEMENTATION", "roadseg speaks only DDS")),
            name if name.contains("cyclone") => ServiceMapping::Cyclone,
            _ => ServiceMapping::Enhanced,
        };
        for name in ["ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER"].into_iter().filter(|name| !variable(name).is_empty()) {
            warn!("{name} is not followed; roadseg finds only nodes on this computer or within reach of multicast");
        }
        match (&variable("ROS_DISTRO")[..], cfg!(feature = "jazzy")) {
            ("humble", true) => return Err(refuse("ROS_DISTRO", humble::ADVICE)),
            ("" | "humble", _) | (_, true) => {}
            (other, false) => warn!("this build is for Humble; for {other}, build with the default features"),
        }
        Ok(Self { domain, is_localhost_only, service_mapping })
    }

    pub fn participant(&self) -> DomainParticipantBuilder {
        let builder = DomainParticipantBuilder::new(self.domain);
        if self.is_localhost_only { builder.with_only_networks([Ipv4Addr::LOCALHOST]) } else { builder }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(name: &str, value: &str) -> Result<Environment> {
        Environment::read(|asked| if asked == name { value.into() } else { String::new() })
    }

    #[test]
    fn either_variable_keeps_the_node_on_this_computer() {
        assert!(read("ROS_LOCALHOST_ONLY", "1").unwrap().is_localhost_only);
        assert!(read("ROS_AUTOMATIC_DISCOVERY_RANGE", "LOCALHOST").unwrap().is_localhost_only);
        assert!(!read("ROS_LOCALHOST_ONLY", "0").unwrap().is_localhost_only);
    }

    #[test]
    fn what_cannot_be_obeyed_is_refused_by_name() {
        for (name, value) in [
            ("ROS_DOMAIN_ID", "233"),
            ("ROS_LOCALHOST_ONLY", "true"),
            ("ROS_AUTOMATIC_DISCOVERY_RANGE", "OFF"),
            ("ROS_SECURITY_ENABLE", "true"),
            ("RMW_IMPLEMENTATION", "rmw_zenoh_cpp"),
        ] {
            assert!(read(name, value).unwrap_err().to_string().starts_with(name));
        }
    }
}
