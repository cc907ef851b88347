//! The parts of a POM that configure its tests.

use std::ops::Range;

use quick_xml::{Reader, events::Event};

use super::edits::edited;

const MAX_DEPTH: usize = 64;
const PLUGINS: [&str; 2] = ["maven-surefire-plugin", "maven-failsafe-plugin"];
const PROPERTIES: [&str; 8] = [
    "skipTests",
    "skipITs",
    "test",
    "argLine",
    "groups",
    "excludedGroups",
    "testFailureIgnore",
    "enableAssertions",
];
const PROPERTY_STARTS: [&str; 4] = ["maven.test.", "surefire.", "failsafe.", "it.test"];

#[derive(Default)]
struct Element {
    name: String,
    whole: Range<usize>,
    /// Nothing for `<a/>`.
    inner: Option<Range<usize>>,
    children: Vec<Element>,
}

impl Element {
    fn read(text: &str) -> Option<Self> {
        let start = text.len() - text.trim_start_matches('\u{feff}').len();
        let (mut reader, mut open) = (Reader::from_str(&text[start..]), vec![Self::default()]);
        loop {
            let from = start + reader.buffer_position() as usize;
            let event = reader.read_event().ok().filter(|_| open.len() < MAX_DEPTH)?;
            let to = start + reader.buffer_position() as usize;
            let new = |name: &[u8], inner| Self {
                name: String::from_utf8_lossy(name).into(),
                whole: from..to,
                inner,
                children: Vec::new(),
            };
            match event {
                Event::Start(tag) => open.push(new(tag.name().as_ref(), Some(to..to))),
                Event::Empty(tag) => open.last_mut()?.children.push(new(tag.name().as_ref(), None)),
                Event::End(_) => {
                    let closed = open.pop()?;
                    let (whole, inner) = (closed.whole.start..to, Some(closed.inner.clone()?.start..from));
                    open.last_mut()?.children.push(Self { whole, inner, ..closed });
                }
                Event::Eof => return open.pop().filter(|_| open.is_empty()),
                _ => {}
            }
        }
    }

    fn field<'a>(&self, name: &str, text: &'a str) -> &'a str {
        let child = self.children.iter().find(|it| it.name == name);
        child.and_then(|it| text.get(it.inner.clone()?)).unwrap_or_default().trim()
    }

    /// What tells it from its siblings.
    fn key<'a>(&'a self, text: &'a str) -> (&'a str, &'a str) {
        (
            &self.name,
            if self.name == "project" {
                ""
            } else {
                self.field("artifactId", text).max(self.field("id", text))
            },
        )
    }

    fn is_of_tests(&self, parent: &Self, text: &str) -> bool {
        match &*self.name {
            name if parent.name == "properties" => {
                PROPERTIES.contains(&name) || PROPERTY_STARTS.iter().any(|it| name.starts_with(it))
            }
            "plugin" => PLUGINS.contains(&self.field("artifactId", text)),
            name => matches!(name, "testSourceDirectory" | "testResources" | "testExcludes" | "testIncludes"),
        }
    }

    /// A dependency of tests, or what gives one its version.
    fn is_needed_by_tests(&self, parent: &Self, text: &str, needs: &Needs) -> bool {
        match &*self.name {
            name if parent.name == "properties" => {
                needs.text.contains(&format!("${{{name}}}")) || needs.has_modules && name.ends_with("version")
            }
            "dependency" => self.field("scope", text) == "test" || needs.managed.contains(&self.whole),
            _ => false,
        }
    }

    fn named<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a Self> {
        self.children.iter().filter(move |it| it.name == name)
    }

    /// Its parts that are of tests, within just the elements that lead to them.
    fn only_tests(&self, parent: &Self, text: &str, needs: &Needs) -> String {
        if self.is_of_tests(parent, text) || self.is_needed_by_tests(parent, text, needs) {
            return text[self.whole.clone()].into();
        }
        let inner: String = self.children.iter().map(|it| it.only_tests(self, text, needs)).collect();
        match &self.name {
            _ if inner.is_empty() => inner,
            name if name == "profile" || name == "plugin" => text[self.whole.clone()].into(),
            name => format!("<{name}>{inner}</{name}>"),
        }
    }
}

/// What the tests' part of a POM takes from the rest of it. Those of its modules may take any version.
#[derive(Default)]
struct Needs {
    has_modules: bool,
    /// Where the managed dependencies are that they need.
    managed: Vec<Range<usize>>,
    /// All that may name a property.
    text: String,
}

impl Needs {
    fn of(document: &Element, text: &str) -> Self {
        let Some(project) = document.named("project").next() else { return Self::default() };
        let own = project.only_tests(document, text, &Self::default());
        let has_modules = project.named("modules").next().is_some();
        let lists = project.named("dependencyManagement").flat_map(|it| it.named("dependencies"));
        let is_needed = |it: &&Element| {
            has_modules
                || it.field("scope", text) == "import"
                || own.contains(&format!(">{}<", it.field("artifactId", text)))
        };
        let managed: Vec<_> =
            lists.flat_map(|it| &it.children).filter(is_needed).map(|it| it.whole.clone()).collect();
        let text = managed.iter().map(|it| &text[it.clone()]).chain([&*own]).collect();
        Self { has_modules, managed, text }
    }
}

pub fn graft(code: &str, tests: &str) -> Option<String> {
    let (mut edits, other) = (Vec::new(), Element::read(tests)?);
    merge((&Element::read(code)?, code), (&other, tests), &Needs::of(&other, tests), &mut edits);
    Some(edited(code, edits))
}

fn merge(
    (own, code): (&Element, &str),
    (other, tests): (&Element, &str),
    needs: &Needs,
    edits: &mut Vec<(Range<usize>, String)>,
) {
    let squeezed = |text: &str| text.split_whitespace().collect::<String>();
    for child in &own.children {
        let twin = other.children.iter().find(|it| it.key(tests) == child.key(code));
        let replacement = twin.map_or("", |it| &tests[it.whole.clone()]);
        if !child.is_of_tests(own, code) {
            merge((child, code), (twin.unwrap_or(&Element::default()), tests), needs, edits);
        } else if squeezed(&code[child.whole.clone()]) != squeezed(replacement) {
            edits.push((child.whole.clone(), replacement.into()));
        }
    }
    let lacking =
        other.children.iter().filter(|it| own.children.iter().all(|own| own.key(code) != it.key(tests)));
    let added: String = lacking.map(|it| it.only_tests(other, tests, needs)).collect();
    match &own.inner {
        _ if added.is_empty() || own.name.is_empty() => {}
        Some(inner) => edits.push((inner.end..inner.end, added)),
        None => edits.push((own.whole.clone(), format!("<{0}>{added}</{0}>", own.name))),
    }
}
