//! The INI of ROS's calibrator (`ost.txt`) as a tree. It is no usual INI: each key has its numbers on the lines below.

use serde_json::{Map, Value};

const IMAGE: &str = "[image]";

fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.split(['\n', '\r'])
        .filter_map(|line| line.split(['#', ';']).next())
        .map(str::trim)
        .filter(|line| !line.is_empty())
}

pub(super) fn is_ini(text: &str) -> bool {
    lines(text).any(|line| line == IMAGE)
}

/// Each section by its name, with the size from the `[image]` before it. A stereo pair's file has two of each.
pub(super) fn parse(text: &str) -> Value {
    let mut sections: Vec<(&str, Vec<(&str, String)>)> = Vec::new();
    for line in lines(text) {
        match (sections.last_mut(), line.starts_with(char::is_alphabetic)) {
            _ if line.starts_with('[') => sections.push((line, Vec::new())),
            (Some((_, keys)), true) => {
                let (key, numbers) =
                    line.split_at(line.find(|c: char| !c.is_alphabetic() && c != ' ').unwrap_or(line.len()));
                keys.push((key, numbers.into()));
            }
            (Some((_, keys)), false) => {
                keys.last_mut().into_iter().for_each(|(_, numbers)| numbers.extend([" ", line]))
            }
            (None, _) => {}
        }
    }
    let (mut tree, mut image) = (Map::new(), &Vec::new());
    for (name, keys) in &sections {
        if *name == IMAGE {
            image = keys;
        } else {
            let keys =
                image.iter().chain(keys).map(|(key, numbers)| (key.trim().replace(' ', "_"), numbers.as_str().into()));
            tree.insert(name.trim_matches(['[', ']']).into(), Value::Object(keys.collect()));
        }
    }
    tree.into()
}
