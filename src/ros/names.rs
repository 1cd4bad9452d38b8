//! The node's name, and what its topics and services are called after remapping.

use ros2_client::{Name, NodeName};

use crate::{Error, Result};

/// One `-r` rule.
#[derive(Clone, Debug)]
struct Remap {
    /// The only node that it is for.
    node: Option<String>,
    from: String,
    to: String,
}

/// Resolves names as ROS 2 does: `~/x` is under the node, `x` under its namespace, and the first matching rule wins.
#[derive(Clone, Debug)]
pub struct Names {
    pub(super) node: NodeName,
    remaps: Vec<Remap>,
}

impl Names {
    /// From rules such as `__ns:=/robot` and `[node:]from:=to`.
    pub fn new(rules: &[String]) -> Result<Self> {
        let parse = |rule: &String| {
            let (left, to) = rule.split_once(":=").ok_or_else(|| Error::Usage(format!("-r {rule} is not from:=to")))?;
            let left = left.replacen("rostopic://", "", 1).replacen("rosservice://", "", 1);
            let (node, from) = left.split_once(':').map_or((None, &left[..]), |(node, from)| (Some(node.into()), from));
            Ok(Remap { node, from: from.into(), to: to.into() })
        };
        let mut remaps = rules.iter().map(parse).collect::<Result<Vec<_>>>()?;
        let is_for = |remap: &Remap, name: &str| remap.node.as_ref().is_none_or(|node| node == name);
        let find = |name: &str, keys: &[&str]| {
            remaps
                .iter()
                .find(|remap| is_for(remap, name) && keys.contains(&&remap.from[..]))
                .map(|remap| &remap.to[..])
        };
        let name = find("roadseg", &["__node", "__name"]).unwrap_or("roadseg");
        let namespace = find(name, &["__ns"]).unwrap_or("/");
        let node = Name::new(namespace, name).and_then(|_| NodeName::new(namespace, name)).map_err(|_| {
            Error::Usage(format!("{name:?} in {namespace:?} is no node's name; a namespace is like /robot"))
        })?;
        remaps.retain(|remap| is_for(remap, node.base_name()) && !remap.from.starts_with("__"));
        Ok(Self { node, remaps })
    }

    /// The node's name with its namespace.
    pub fn node(&self) -> String {
        self.node.fully_qualified_name()
    }

    /// The full name of a topic or a service.
    pub fn resolve(&self, name: &str) -> Result<String> {
        let full = self.expand(name);
        let rule = self.remaps.iter().find(|remap| self.expand(&remap.from) == full);
        let resolved = rule.map_or(full, |remap| self.expand(&remap.to));
        match Name::parse(&resolved) {
            Ok(_) => Ok(resolved),
            Err(_) => Err(Error::Usage(format!("{resolved:?} is no ROS name; use letters, digits, _ and /"))),
        }
    }

    fn expand(&self, name: &str) -> String {
        match name.strip_prefix('~') {
            Some(private) => self.node() + private,
            None if name.starts_with('/') => name.into(),
            None => format!("{}/{name}", self.node.namespace().trim_end_matches('/')),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names(rules: &str) -> Result<Names> {
        Names::new(&rules.split(' ').map(String::from).collect::<Vec<_>>())
    }

    #[test]
    fn the_first_rule_for_this_node_wins() {
        let names = names(
            "other:~/mask:=/no __ns:=/robot __node:=front front:~/mask:=road ~/mask:=/late /tf_static:=tf_static",
        );
        let resolved =
            ["~/mask", "~/grid", "odom", "/tf_static"].map(|name| names.as_ref().unwrap().resolve(name).unwrap());
        assert_eq!(resolved, ["/robot/road", "/robot/front/grid", "/robot/odom", "/robot/tf_static"]);
    }

    #[test]
    fn names_that_ros_forbids_are_refused() {
        assert!(["__ns:=robot", "__ns:=/a//b", "__node:=2nd", "mask"].iter().all(|rule| names(rule).is_err()));
        assert!(names("~/mask:=my-mask").unwrap().resolve("~/mask").is_err());
    }
}
