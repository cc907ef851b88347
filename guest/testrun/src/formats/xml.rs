//! Walks an XML document. It knows XML's five entities and refuses a doctype, so nothing is expanded or fetched.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use quick_xml::{
    Reader,
    events::{BytesStart, Event},
};

/// No writer nests suites this deep.
const DEPTH: usize = 128;
/// Nor gives an element this many attributes, each of which is compared with all before it.
const ATTRIBUTES: usize = 256;

pub const ENTITY: &str = "has an entity that XML does not define";

/// What is wrong with a document. It quotes none of it.
pub type Fault = &'static str;

pub enum Node<'a> {
    Start(&'a [u8], &'a Attributes<'a>),
    /// A piece of an element's text.
    Text(&'a [u8]),
    End,
}

/// The document in UTF-8, by its byte order mark or else by its declaration.
pub fn transcode(document: &[u8]) -> Result<Cow<'_, str>, Fault> {
    let label = match Reader::from_reader(document.trim_ascii_start()).read_event() {
        Ok(Event::Decl(declaration)) => {
            declaration.encoding().and_then(Result::ok).map(|it| it.to_ascii_lowercase())
        }
        _ => None,
    };
    let encoding = match (document, label) {
        ([b'<', 0, ..], _) => UTF_16LE,
        ([0, b'<', ..], _) => UTF_16BE,
        // Who declares ASCII and writes more means UTF-8, and so does whoever declares UTF-16 in single bytes.
        (_, Some(label)) if !label.ends_with(b"ascii") => match Encoding::for_label_no_replacement(&label) {
            Some(encoding) => encoding.output_encoding(),
            None if document.is_ascii() || label == b"utf_8" => UTF_8,
            None => return Err("declares an encoding that is not known; have it written as UTF-8"),
        },
        _ => UTF_8,
    };
    Ok(encoding.decode(document).0)
}

/// Visits each node with the depth of its element, which is 1 for the root.
pub fn walk(document: &[u8], mut visit: impl FnMut(usize, Node) -> Result<(), Fault>) -> Result<(), Fault> {
    // Writers pass on whatever bytes a test prints. A byte order mark may say UTF-16.
    let document = UTF_8.decode(document).0;
    let mut reader = Reader::from_str(&document);
    reader.config_mut().expand_empty_elements = true;
    let (mut depth, mut has_root) = (0, false);
    loop {
        match reader.read_event().map_err(|_| "is not well-formed XML")? {
            Event::Start(_) if depth == DEPTH => return Err("is nested too deeply"),
            Event::Start(element) => {
                (depth, has_root) = (depth + 1, true);
                visit(depth, Node::Start(element.name().as_ref(), &Attributes::of(&element)?))?;
            }
            Event::End(_) => {
                visit(depth, Node::End)?;
                depth = depth.saturating_sub(1);
            }
            Event::Text(text) => visit(depth, Node::Text(&text))?,
            Event::CData(text) => visit(depth, Node::Text(&text))?,
            Event::GeneralRef(name) => {
                let character = resolve(&String::from_utf8_lossy(&name)).ok_or(ENTITY)?;
                visit(depth, Node::Text(character.encode_utf8(&mut [0; 4]).as_bytes()))?;
            }
            Event::DocType(_) => return Err("has a doctype"),
            Event::Eof if has_root && depth == 0 => return Ok(()),
            Event::Eof => return Err("is cut short"),
            _ => {}
        }
    }
}

pub struct Attributes<'a>(Vec<(&'a [u8], Cow<'a, [u8]>)>);

impl<'a> Attributes<'a> {
    fn of(element: &'a BytesStart) -> Result<Self, Fault> {
        let mut all = Vec::with_capacity(8);
        // The reader's own search for a repeated name would allocate for each element.
        for attribute in element.attributes().with_checks(false) {
            let attribute = attribute.map_err(|_| "has a malformed attribute")?;
            if all.iter().any(|(key, _)| *key == attribute.key.0) {
                return Err("has a malformed attribute");
            }
            if all.len() == ATTRIBUTES {
                return Err("has an element with too many attributes");
            }
            let mut value = attribute.value;
            if value.contains(&b'&') {
                value = unescape(&String::from_utf8_lossy(&value)).ok_or(ENTITY)?.into_bytes().into();
            }
            all.push((attribute.key.0, value));
        }
        Ok(Self(all))
    }

    /// Empty where the attribute is absent.
    pub fn get(&self, name: &str) -> &str {
        let found = self.0.iter().find(|(key, _)| *key == name.as_bytes());
        found.and_then(|(_, value)| str::from_utf8(value).ok()).unwrap_or_default()
    }
}

fn unescape(raw: &str) -> Option<String> {
    let mut pieces = raw.split('&');
    let mut text = String::from(pieces.next()?);
    for piece in pieces {
        let (name, rest) = piece.split_once(';')?;
        text.push(resolve(name)?);
        text.push_str(rest);
    }
    Some(text)
}

/// XML forbids a reference to NUL, most controls and half a surrogate pair. Writers make them all the same.
fn resolve(name: &str) -> Option<char> {
    let Some(number) = name.strip_prefix('#') else {
        return quick_xml::escape::resolve_xml_entity(name)?.chars().next();
    };
    let (digits, radix) = number.strip_prefix('x').map_or((number, 10), |digits| (digits, 16));
    Some(char::from_u32(u32::from_str_radix(digits, radix).ok()?).unwrap_or(char::REPLACEMENT_CHARACTER))
}
