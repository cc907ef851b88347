//! Markup comes only from this program's own literals. Whatever is put into one is escaped, so no text of a bundle
//! or of a suite can become an element. Such text is never put in an attribute.

use std::fmt::Write;

use probate_protocol::terminal::acts_on_a_terminal;

/// As `format!`, with `{}` alone.
macro_rules! html {
    ($template:literal $(, $part:expr)* $(,)?) => {
        $crate::page::html::Html::fill($template, &[$(&$part),*])
    };
}

#[derive(Clone, Default)]
pub struct Html(String);

pub trait Part {
    fn add_to(&self, html: &mut Html);
}

impl Html {
    pub fn fill(template: &'static str, parts: &[&dyn Part]) -> Self {
        let mut html = Self::default();
        let mut parts = parts.iter();
        for (index, markup) in template.split("{}").enumerate() {
            if index > 0 {
                parts.next().expect("a part for each blank").add_to(&mut html);
            }
            html.0 += markup;
        }
        html
    }

    pub fn add(&mut self, part: impl Part) {
        part.add_to(self);
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn into_bytes(self) -> Vec<u8> {
        self.0.into_bytes()
    }
}

/// It shows as nothing or as a plain space, or it reorders what is around it.
fn is_hidden(c: char) -> bool {
    !matches!(c, ' ' | '\t' | '\n')
        && (acts_on_a_terminal(c)
            || c.is_whitespace()
            || matches!(
                c,
                '\u{ad}' | '\u{34f}' | '\u{115f}' | '\u{1160}' | '\u{180e}' | '\u{3164}' | '\u{ffa0}'
            )
            || matches!(c, '\u{200b}'..='\u{200f}' | '\u{2060}'..='\u{206f}' | '\u{fe00}'..='\u{fe0f}')
            || matches!(c, '\u{feff}' | '\u{fff9}'..='\u{fffb}' | '\u{e0000}'..='\u{e01ef}'))
}

impl Part for str {
    fn add_to(&self, Html(out): &mut Html) {
        for c in self.chars() {
            match c {
                '<' => *out += "&lt;",
                '>' => *out += "&gt;",
                '&' => *out += "&amp;",
                '"' => *out += "&quot;",
                '\'' => *out += "&#39;",
                _ if is_hidden(c) => drop(write!(out, "<kbd>U+{:04X}</kbd>", c as u32)),
                _ => out.push(c),
            }
        }
    }
}

impl Part for String {
    fn add_to(&self, html: &mut Html) {
        self.as_str().add_to(html);
    }
}

impl Part for Html {
    fn add_to(&self, html: &mut Html) {
        html.0 += &self.0;
    }
}

impl<T: Part + ?Sized> Part for &T {
    fn add_to(&self, html: &mut Html) {
        (**self).add_to(html);
    }
}

impl<T: Part> Part for Option<T> {
    fn add_to(&self, html: &mut Html) {
        self.iter().for_each(|part| part.add_to(html));
    }
}

macro_rules! numbers {
    ($($type:ty),*) => {$(
        impl Part for $type {
            fn add_to(&self, html: &mut Html) {
                html.0 += &self.to_string();
            }
        }
    )*};
}

numbers!(u32, u64, usize, f64);

impl<T: Part> FromIterator<T> for Html {
    fn from_iter<I: IntoIterator<Item = T>>(parts: I) -> Self {
        let mut html = Self::default();
        parts.into_iter().for_each(|part| html.add(part));
        html
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn text_stays_text_and_what_is_hidden_shows() {
        let page = html!("<p>{}{}</p>", "</p>&'\"{}\u{202e}\0é\n", html!("<br>"));
        assert_eq!(page.0, "<p>&lt;/p&gt;&amp;&#39;&quot;{}<kbd>U+202E</kbd><kbd>U+0000</kbd>é\n<br></p>");
    }
}
