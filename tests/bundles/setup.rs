//! `[[setup]]`.

use crate::support::{Scratch, suite};

const SOURCE: &str = "
import pathlib
table, loads = None, 0
def load(folder):
    global table, loads
    loads += 1
    table = (folder / 'codes').read_text().split()
    return Rule(2)
class Rule:
    def __init__(self, least): self.least, self.seen = least, []
    def allows(self, text):
        self.seen.append(text)
        return len(text) >= self.least
def known(code): return code in table
def attempt(source): exec(source)
";

const SET_UP: &str = "[[setup]]\nname = 'rule'\ncall = 'load'\nargs = [{ '$tree' = { codes = 'de fr' } }]\n\
    [[setup]]\nname = 'allows'\nget = '$rule.allows'\n";

const PROBES: [&str; 5] = [
    "call = 'known'\nrows = [{ args = ['de'], expect = [{ equals = true }] }, { args = ['xx'], expect = [{ equals = false }] }]",
    "call = '$allows'\nrows = [{ args = ['ab'], expect = [{ equals = true }] }, { args = ['a'], expect = [{ equals = false }] }]",
    "get = '$rule.seen'\nexpect = [{ equals = [] }]",
    "get = 'loads'\nexpect = [{ equals = 1 }]",
    "given = [{ name = 'rule', call = 'Rule', args = [9] }]\nget = '$rule.least'\nexpect = [{ equals = 9 }]",
];

fn scratch(set_up: &str) -> Scratch {
    let scratch = Scratch::with(&[("m.py", SOURCE)], &[""]);
    scratch.write("suite.toml", suite(&PROBES) + set_up);
    scratch
}

#[test]
fn every_probe_starts_from_what_the_set_up_left_and_none_repeats_it() {
    let ran = scratch(SET_UP).check("").exits(0);
    assert!(ran.probes().iter().all(|probe| probe["witnessed"]["files_opened"] == 0));
    assert_eq!(ran.json()["coverage"]["never_called"], serde_json::json!(["attempt"]));
}

#[test]
fn what_runs_only_in_the_set_up_is_mutated_too() {
    let mutation = &scratch(SET_UP).check("--mutate").exits(3).json()["mutation"];
    let survivors = mutation["survivors"].as_array().unwrap();
    assert_eq!((&mutation["functions"], survivors.len(), &survivors[0]["line"]), (&4.into(), 1, &12.into()));
}

#[test]
fn a_set_up_that_does_not_end_well_lets_no_probe_pass() {
    let endings = [
        ("1 / 0", "failed", "set-up step 3 raised ZeroDivisionError"),
        ("open('/x', 'w')", "failed", "the import or the set-up tried to write"),
        ("import ssl", "not_run", "set-up step 3 needs `ssl`"),
    ];
    for (source, status, reason) in endings {
        let step = format!("[[setup]]\ncall = 'attempt'\nargs = [\"{source}\"]");
        scratch(&(SET_UP.to_owned() + &step)).check("").gives(&[status; 7].join(" ")).says(reason);
    }
    let private = format!("{SET_UP}[[setup]]\ncall = 'load'\nargs = [{{ '$state' = true }}]");
    scratch(&private).check("").exits(2).says("would reach every probe");
    scratch("").check("").exits(2).says("step is named `allows`");
}

#[test]
fn a_probe_is_offered_for_what_the_set_up_made() {
    let probe = "call = '$rule.allows'\nrows = [{ args = ['abcd'], expect = [{ equals = true }] }, { args = [''], expect = [{ equals = false }] }]";
    let scratch = scratch("");
    scratch.write("suite.toml", suite(&[probe]) + SET_UP);
    let mutate = |flags: &str| scratch.check(&format!("--mutate-only Rule.allows {flags}"));
    mutate("--offer-seconds 1000 --save new.toml").says("shift_comparison");
    scratch.write("suite.toml", scratch.read("suite.toml") + &scratch.read("new.toml"));
    mutate("").gives("pass pass pass").omits("shift_comparison");
}
