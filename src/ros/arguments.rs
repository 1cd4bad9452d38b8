//! What follows `--ros-args` on a node's command line.

use std::ffi::OsString;
use std::path::PathBuf;

use serde_json::Value;
use tracing::warn;

use super::names::Names;
use crate::text::{parse_yaml, read_text};
use crate::{Error, Result};

/// One parameter, from `-p` or from a file.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(not(feature = "program"), allow(dead_code))]
pub(crate) struct Parameter {
    /// Its name, with dots between the levels.
    pub name: String,
    /// Its value.
    pub value: Value,
    /// Whether it was given to this node by name. Others may be meant for any node.
    pub is_addressed: bool,
}

/// The remaps and the parameters.
#[derive(Clone, Debug)]
pub struct RosArguments {
    /// The names after remapping.
    pub names: Names,
    /// In the order given, so that the last of a name wins.
    pub(crate) parameters: Vec<Parameter>,
    /// The parameter files that were read.
    pub files: Vec<PathBuf>,
    /// Whether time comes from `/clock`.
    pub use_sim_time: bool,
}

impl Default for RosArguments {
    fn default() -> Self {
        Self::parse(&[]).expect("no arguments are valid")
    }
}

impl RosArguments {
    /// Takes each run from `--ros-args` to `--` out of a command line.
    pub fn take_from(command_line: &mut Vec<OsString>) -> Vec<String> {
        let (mut taken, mut is_ros) = (Vec::new(), false);
        command_line.retain(|word| {
            let was_ros = is_ros;
            is_ros = word == "--ros-args" || is_ros && word != "--";
            if is_ros && word != "--ros-args" {
                taken.push(word.to_string_lossy().into_owned());
            }
            !is_ros && !was_ros
        });
        taken
    }

    /// Reads what [`RosArguments::take_from`] took, and the parameter files that it names.
    pub fn parse(words: &[String]) -> Result<Self> {
        let (mut rules, mut sources, mut words) = (Vec::new(), Vec::new(), words.iter());
        while let Some(flag) = words.next() {
            let mut value = || words.next().ok_or_else(|| Error::Usage(format!("--ros-args {flag} needs a value")));
            match &flag[..] {
                "-r" | "--remap" => rules.push(value()?.clone()),
                "-p" | "--param" => sources.push((false, value()?)),
                "--params-file" => sources.push((true, value()?)),
                "--log-level" | "--log-config-file" | "--log-file-name" | "-e" | "--enclave" => drop(value()?),
                _ if flag.ends_with("-logs") && (flag.starts_with("--enable-") || flag.starts_with("--disable-")) => {}
                _ => return Err(Error::Usage(format!("{flag} is no ROS argument; put it before --ros-args"))),
            }
        }
        let mut arguments =
            Self { names: Names::new(&rules)?, parameters: Vec::new(), files: Vec::new(), use_sim_time: false };
        for (is_file, text) in sources {
            match is_file {
                true => arguments.read_file(text).map_err(|cause| format!("parameter file {text}: {cause}")),
                false => arguments.read_rule(text).map_err(|cause| format!("-p {text}: {cause}")),
            }
            .map_err(Error::Usage)?;
        }
        for parameter in arguments.parameters.extract_if(.., |parameter| parameter.name == "use_sim_time") {
            let refusal = || Error::Usage(format!("use_sim_time is {}; give true or false", parameter.value));
            arguments.use_sim_time = parameter.value.as_bool().ok_or_else(refusal)?;
        }
        Ok(arguments)
    }

    fn read_rule(&mut self, rule: &str) -> Result<(), String> {
        let (name, value) = rule.split_once(":=").ok_or("it is not name:=value")?;
        let (node, name) = name.split_once(':').map_or((None, name), |(node, name)| (Some(node), name));
        if node.is_none_or(|node| node == self.names.node.base_name()) {
            self.add(name.into(), &parse_yaml(value)?, node.is_some());
        }
        Ok(())
    }

    fn read_file(&mut self, path: &str) -> Result<(), String> {
        let tree = parse_yaml(&read_text(path.as_ref()).map_err(|cause| cause.to_string())?)?;
        self.files.push(path.into());
        let before = self.parameters.len();
        if !tree.is_null() {
            self.read_level(&[], &tree)?;
        }
        if self.parameters.len() == before {
            warn!("parameter file {path} has nothing for the node {}", self.names.node());
        }
        Ok(())
    }

    /// Keys down to `ros__parameters` spell a node's name, with `*` for one level and `**` for any number.
    fn read_level(&mut self, pattern: &[&str], tree: &Value) -> Result<(), String> {
        let node = self.names.node();
        for (key, branch) in tree.as_object().ok_or("its values must stand under a node's name and ros__parameters")? {
            if key != "ros__parameters" {
                let levels = key.split('/').filter(|level| !level.is_empty());
                self.read_level(&pattern.iter().copied().chain(levels).collect::<Vec<_>>(), branch)?;
            } else if matches(pattern, &node[1..].split('/').collect::<Vec<_>>()) {
                self.add(String::new(), branch, pattern.last() == Some(&self.names.node.base_name()));
            }
        }
        Ok(())
    }

    fn add(&mut self, name: String, value: &Value, is_addressed: bool) {
        match value {
            Value::Object(keys) => keys.iter().for_each(|(key, value)| {
                self.add(if name.is_empty() { key.clone() } else { format!("{name}.{key}") }, value, is_addressed);
            }),
            Value::Null if name.is_empty() => {}
            _ => self.parameters.push(Parameter { name, value: value.clone(), is_addressed }),
        }
    }
}

fn matches(pattern: &[&str], name: &[&str]) -> bool {
    // Which lengths of the name's start the pattern so far can match.
    let mut reached: Vec<bool> = (0..=name.len()).map(|length| length == 0).collect();
    for &level in pattern {
        reached = (0..=name.len())
            .map(|length| match level {
                "**" => reached[..=length].contains(&true),
                _ => length > 0 && reached[length - 1] && (level == "*" || level == name[length - 1]),
            })
            .collect();
    }
    reached[name.len()]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_launch_file_s_command_line_is_taken_apart() {
        let line = "roadseg run demo --ros-args --ros-args -r __ns:=/a -p use_sim_time:=True -p other:x:=1 -- --ros2";
        let mut line: Vec<OsString> = line.split(' ').map(Into::into).collect();
        let arguments = RosArguments::parse(&RosArguments::take_from(&mut line)).unwrap();
        assert_eq!(line, ["roadseg", "run", "demo", "--ros2"]);
        assert_eq!((arguments.names.node(), arguments.use_sim_time), ("/a/roadseg".into(), true));
        assert_eq!(arguments.parameters, []);
    }

    #[test]
    fn wildcards_match_levels_of_a_name() {
        let name = ["robot", "roadseg"];
        assert!([&["**"][..], &["*", "roadseg"], &["**", "robot", "**", "roadseg"]].iter().all(|p| matches(p, &name)));
        assert!(![&["*"][..], &["roadseg"], &["**", "other"], &[]].iter().any(|p| matches(p, &name)));
    }
}
