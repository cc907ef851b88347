//! `init`.

use crate::support::Scratch;

const SOURCE: &str = r#"
class Counter:
    """
    >>> c = Counter(start=1)
    >>> c.add(2)
    3
    >>> c.add(1)
    4
    >>> print(c)
    at 4
    >>> for x in y: pass
    >>> c.add(1)
    99
    """
    def __init__(self, start): self.total = start
    def __str__(self): return f"at {self.total}"
    def add(self, more):
        self.total += more
        return self.total

def parse(text):
    r"""
    >>> parse("a\x1b\"")
    ({'text': b'a\x1b"'}, None, -1.5)
    >>> parse("")
    Traceback (most recent call last):
      ...
    ValueError: empty
    """
    if not text: raise ValueError("empty")
    return {"text": text.encode()}, None, -1.5

def undocumented(value): return value
def _private(): pass
"#;

#[test]
fn a_draft_is_refused_until_it_is_filled_in_and_stays_marked_as_the_senders() {
    let scratch = Scratch::with(&[("m.py", SOURCE)], &[""]);
    scratch.probate("init bundle --out suite.toml").exits(2).says("already exists");
    let draft = scratch
        .probate("init bundle")
        .exits(0)
        .says("5 probes")
        .says("1 example")
        .omits("_private")
        .omits("\x1b")
        .stdout;
    scratch.write("suite.toml", draft);
    scratch.check("").exits(2).says("`undocumented`").says("to be filled in");
    scratch.replace("suite.toml", r#"{ "$todo" = "value" }"#, "1");
    scratch.check("").exits(2).says("to be filled in");
    scratch.replace("suite.toml", r#"todo = "what must come of this call""#, "equals = 1");
    let result = scratch.check("").exits(0).says("sender's own claims").json();
    assert_eq!((&result["claims"], &result["counts"]["probes_passed"]), (&"sender".into(), &6.into()));

    scratch.replace("bundle/source_modules/m.py", "+= more", "-= more");
    scratch.probate("init bundle").exits(1);
    scratch.list_files();
    scratch.check("").gives("failed failed failed pass pass pass");
}
