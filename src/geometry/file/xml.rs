//! OpenCV's XML as a tree. The parser does not recurse, so the depth is counted on its own events.

use quick_xml::Reader;
use quick_xml::events::Event;
use serde_json::{Map, Value};

/// OpenCV's files nest three deep.
const DEEPEST: usize = 16;

#[derive(Default)]
struct Element {
    children: Map<String, Value>,
    text: String,
}

pub(super) fn parse(text: &str) -> Result<Value, String> {
    let invalid = |cause: &dyn std::fmt::Display| format!("it is not valid XML: {}", cause.to_string().escape_debug());
    let (mut reader, mut open) = (Reader::from_str(text), Vec::<Element>::new());
    reader.config_mut().expand_empty_elements = true;
    loop {
        match reader.read_event().map_err(|cause| invalid(&cause))? {
            Event::Start(_) if open.len() == DEEPEST => {
                return Err(format!("its elements nest more than {DEEPEST} deep"));
            }
            Event::Start(_) => open.push(Element::default()),
            Event::Text(text) => add_text(&mut open, &text),
            Event::CData(text) => add_text(&mut open, &text),
            // It stays as written, so that a number that holds one is refused rather than misread.
            Event::GeneralRef(name) => add_text(&mut open, &format!("&{};", &*name)),
            Event::End(tag) => {
                let Element { children, text } = open.pop().unwrap_or_default();
                let value = if children.is_empty() { text.trim().into() } else { children.into() };
                let Some(parent) = open.last_mut() else { return Ok(value) };
                parent.children.insert(tag.local_name().as_ref().into(), value);
            }
            Event::Eof => return Err(invalid(&"it ends before its root element does")),
            _ => {}
        }
    }
}

fn add_text(open: &mut [Element], text: &str) {
    if let Some(element) = open.last_mut() {
        element.text.push_str(text);
    }
}
