//! ROS parameters as settings: `model.half_life_s` is that key of that table.

use toml::{Table, Value};
use tracing::{debug, warn};

use crate::ros::Parameter;
use crate::settings::Settings;
use crate::text::parse_yaml;
use crate::{Error, Result};

fn insert(table: &mut Table, name: &str, value: Value) {
    match name.split_once('.') {
        None => drop(table.insert(name.into(), value)),
        Some((first, rest)) => {
            let mut inner = table.remove(first).and_then(|inner| inner.try_into().ok()).unwrap_or_default();
            insert(&mut inner, rest, value);
            table.insert(first.into(), Value::Table(inner));
        }
    }
}

/// Whether the settings have this key, whatever its value.
fn is_setting(name: &str) -> bool {
    let mut alone = Table::new();
    // No setting has more levels, and a name of any length then costs nothing.
    let has_levels = (2..=3).contains(&name.split('.').count());
    has_levels && {
        insert(&mut alone, name, Value::Boolean(true));
        alone.try_into::<Settings>().err().is_none_or(|cause| !cause.message().starts_with("unknown field"))
    }
}

/// A parameter that is no setting is an error only if it names this node; launch files give some to all nodes.
pub(super) fn apply(settings: Settings, parameters: &[Parameter]) -> Result<Settings> {
    if parameters.is_empty() {
        return Ok(settings);
    }
    let (mut table, ours) = (settings.to_toml().parse::<Table>().expect("written as TOML"), shown(&settings));
    for Parameter { name, value, is_addressed } in parameters {
        let is_near = name.split_once('.').is_some_and(|(first, _)| first == "mount" || ours.contains_key(first));
        match (is_setting(name), is_addressed) {
            (true, _) => {
                // A ROS parameter holds no list of lists, so one may come as text, as Nav2's footprint does.
                let list = value.as_str().and_then(|text| parse_yaml(text).ok()).filter(|list| list.is_array());
                let value = Value::try_from(list.as_ref().unwrap_or(value))
                    .map_err(|_| Error::Usage(format!("parameter {name} has no value")))?;
                insert(&mut table, name, value);
            }
            // rclcpp's own, which any node's file may have.
            _ if name.starts_with("qos_overrides.") || name == "start_type_description_service" => {}
            (false, true) => {
                return Err(Error::Usage(format!("parameter {name} is no setting; see launch/default.toml")));
            }
            (false, false) if is_near => warn!("parameter {name} is no setting, and is passed over"),
            (false, false) => debug!("parameter {name} is for another node"),
        }
    }
    let refuse = |cause: String| Error::Usage(format!("ROS parameters: {}", cause.trim().replace('\n', " ")));
    // This names the key, where the text's reader would name a line that the user never wrote.
    table.clone().try_into::<Settings>().map_err(|cause| refuse(cause.to_string()))?;
    Settings::parse(&table.to_string()).map_err(|cause| refuse(cause.to_string()))
}

/// Every setting that has a value, but for fitted weights.
pub(super) fn shown(settings: &Settings) -> Table {
    let mut settings = settings.clone();
    (settings.model.weights, settings.model.adaptation) = (None, None);
    settings.to_table()
}
