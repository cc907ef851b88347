//! What is asked of the value at one place, where the looks of several expectations can meet.

use probate_protocol::subject::Look;

pub struct Asked<'a> {
    looks: Vec<&'a Look>,
    /// Here, or anywhere above.
    pub compared: bool,
    /// The same.
    pub whole: bool,
    /// It is what the call returned, and not a part of that.
    pub is_result: bool,
}

impl<'a> Asked<'a> {
    pub fn new(look: &'a Look) -> Self {
        Self { looks: vec![look], compared: look.compared, whole: look.whole, is_result: false }
    }

    pub fn result(look: &'a Look) -> Self {
        Self { is_result: true, ..Self::new(look) }
    }

    /// Of a dict's value, or an object's attribute.
    pub fn named(&self, name: Option<&str>) -> Self {
        self.beneath(self.looks.iter().filter_map(|look| look.named.get(name?)).collect())
    }

    /// The items of a set have no index.
    pub fn item(&self, index: Option<usize>) -> Self {
        let by_index = self.looks.iter().filter(|look| !look.named.is_empty());
        let by_index = by_index.filter_map(|look| look.named.get(&index?.to_string()));
        self.beneath(by_index.chain(self.each()).collect())
    }

    /// No pointer leads into a dict's key, but `contains` compares it.
    pub fn key(&self) -> Self {
        let compared = self.compared || self.each().any(|look| look.compared);
        Self { looks: Vec::new(), compared, whole: self.whole, is_result: false }
    }

    /// A name can come twice.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.looks.iter().flat_map(|look| look.named.keys()).map(String::as_str)
    }

    pub fn is_off_every_path(&self) -> bool {
        self.looks.is_empty()
    }

    pub fn looks_at_each(&self) -> bool {
        self.each().next().is_some()
    }

    pub fn needs_items(&self) -> bool {
        self.compared || self.whole || self.looks.iter().any(|look| look.items)
    }

    pub fn needs_truth(&self) -> bool {
        self.looks.iter().any(|look| look.truth)
    }

    fn each(&self) -> impl Iterator<Item = &'a Look> {
        self.looks.iter().filter_map(|look| look.each.as_deref())
    }

    fn beneath(&self, looks: Vec<&'a Look>) -> Self {
        let compared = self.compared || looks.iter().any(|look| look.compared);
        let whole = self.whole || looks.iter().any(|look| look.whole);
        Self { looks, compared, whole, is_result: false }
    }
}
