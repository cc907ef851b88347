//! `init`: drafts a suite from a bundle's docstring examples, with a blank probe for each public function that has none.

mod doctest;
mod literals;
mod translate;

use std::{collections::HashSet, fmt::Write};

use probate_common::{
    Stop,
    json::quoted,
    wording::{count, labelled},
};
use probate_protocol::{
    bundle::{Files, Output, Report, Tone},
    exit::Exit,
};
use probate_python::{Module, is_identifier};
use ruff_python_ast::{Expr, Parameters, Stmt};
use translate::Translator;

use crate::{
    host::Host,
    manifest::{Bundle, dotted},
    report::{self, Concluded},
    suite::literal::{Literal, Table},
};

const PREFACE: &str = "\
# A DRAFT, made from the bundle's own docstrings. These are the sender's own claims: a pass shows that
# the code agrees with its documentation, and not that either is right. Add what you need to be true,
# then remove the `claims` line.
";

const MUTATION: &str = "
# What `check --mutate` edits, besides conditions, statements and returns.
[mutation]
also = [\"numbers\", \"strings\", \"operators\", \"patterns\"]
";

const BLANKS: &str = "
# The public functions that no example calls. While a `todo` is left, the suite is refused: fill each
# in, or delete it. To start without any, delete from here to the end.
[[engine]]
id = \"unfilled\"
";

pub(super) fn run(host: &mut Host, only: Option<&str>, to_file: bool) -> Concluded {
    let mut bundle = Bundle::open_input(host, false)?;
    bundle.examine(host, &[])?;
    if !bundle.findings.is_empty() {
        let outcome = "no suite is drafted for a bundle that disagrees with its manifest";
        return report::blocked(Vec::new(), &bundle.findings, "blocked", outcome);
    }
    let named = bundle.modules.iter().map(|(path, module)| (bundle.module_name(path), module));
    let named = named.filter(|(names, _)| names.iter().all(|name| is_identifier(name)));
    let mut named: Vec<_> = named.map(|(names, module)| (dotted(&names), module)).collect();
    named.sort_by(|a, b| (a.0.matches('.').count(), &a.0).cmp(&(b.0.matches('.').count(), &b.0)));
    let modules: HashSet<String> = named.iter().map(|(name, _)| name.clone()).collect();
    let is_test = |name: &str| {
        name.split('.').any(|part| {
            ["tests", "test", "conftest", "__main__", "setup", ""].contains(&part)
                || part.starts_with("test_")
        })
    };
    named.retain(|(name, _)| {
        only.map_or(!is_test(name), |only| format!("{name}.").starts_with(&format!("{only}.")))
    });
    let Some((main, _)) = named.first() else {
        return Err(Stop::Refused(
            "the bundle has no such Python module to draft for; `probate inspect` lists its modules".into(),
        ));
    };

    let mut draft = Draft {
        main,
        modules: &modules,
        ids: HashSet::new(),
        called: HashSet::new(),
        engines: String::new(),
        blanks: Vec::new(),
        probes: 0,
        left_out: 0,
    };
    named.iter().for_each(|(name, module)| draft.module(name, module));
    draft.finish(to_file)
}

struct Draft<'a> {
    main: &'a str,
    modules: &'a HashSet<String>,
    ids: HashSet<String>,
    /// The last name of everything that an example calls.
    called: HashSet<String>,
    engines: String,
    /// Each with the name of its function.
    blanks: Vec<(String, String)>,
    probes: usize,
    left_out: usize,
}

impl Draft<'_> {
    fn module(&mut self, name: &str, module: &Module) {
        let mut text = String::new();
        self.body(&module.tree().body, (name, module), "", &mut text);
        if !text.is_empty() {
            let id = self.id(&format!("{name}.examples"));
            let _ = write!(self.engines, "\n[[engine]]\nid = {id}\n{text}");
        }
    }

    /// `path` is empty for the module's body, and otherwise names a class.
    fn body(&mut self, body: &[Stmt], own: (&str, &Module), path: &str, text: &mut String) {
        self.examples(body, own, if path.is_empty() { own.0 } else { path }, text);
        let is_public_module = own.0 == self.main || !own.0.split('.').any(|part| part.starts_with('_'));
        for statement in body {
            let within =
                |name: &str| if path.is_empty() { name.to_owned() } else { format!("{path}.{name}") };
            match statement {
                Stmt::ClassDef(class) => self.body(&class.body, own, &within(&class.name), text),
                Stmt::FunctionDef(function) => {
                    let dotted = within(&function.name);
                    self.examples(&function.body, own, &dotted, text);
                    let marks: Vec<_> = function
                        .decorator_list
                        .iter()
                        .filter_map(|it| it.expression.as_name_expr())
                        .map(|it| it.id.as_str())
                        .collect();
                    let needs_no_instance =
                        path.is_empty() || marks.contains(&"staticmethod") || marks.contains(&"classmethod");
                    let is_public = is_public_module
                        && !dotted.split('.').any(|part| part.starts_with('_'))
                        && !marks.contains(&"overload");
                    if is_public
                        && (needs_no_instance || marks.is_empty() && function.decorator_list.is_empty())
                    {
                        let bound = usize::from(!path.is_empty() && !marks.contains(&"staticmethod"));
                        self.blank(
                            own.0,
                            &dotted,
                            &function.parameters,
                            bound,
                            Some(path).filter(|_| !needs_no_instance),
                        );
                    }
                }
                _ => {}
            }
        }
    }

    fn examples(&mut self, body: &[Stmt], own: (&str, &Module), label: &str, text: &mut String) {
        let Some(Expr::StringLiteral(docstring)) =
            body.first().and_then(Stmt::as_expr_stmt).map(|it| &*it.value)
        else {
            return;
        };
        let (probes, left_out) =
            Translator::new(self.modules, own).translate(&doctest::examples(docstring.value.to_str()));
        self.left_out += left_out;
        for probe in probes {
            self.probes += 1;
            let targets =
                probe.given.iter().chain([&probe.step]).filter_map(|step| step.get("call")?.as_str());
            self.called.extend(targets.filter_map(|target| target.rsplit('.').next()).map(Into::into));
            let module = probe.step.get("module").and_then(Literal::as_str).unwrap_or(own.0).to_owned();
            *text += &self.probe(label, &module, &probe.given, &probe.step, probe.expect);
        }
    }

    fn blank(
        &mut self,
        module: &str,
        dotted: &str,
        parameters: &Parameters,
        bound: usize,
        class: Option<&str>,
    ) {
        let name = dotted.rsplit('.').next().unwrap_or(dotted);
        let todo = |what: &str| Literal::tagged("$todo", Literal::Str(what.into()));
        let required = |it: &&ruff_python_ast::ParameterWithDefault| it.default.is_none();
        let args = parameters
            .posonlyargs
            .iter()
            .chain(&parameters.args)
            .skip(bound)
            .filter(required)
            .map(|it| todo(it.name()));
        let kwargs: Vec<_> = parameters
            .kwonlyargs
            .iter()
            .filter(required)
            .map(|it| (it.name().to_string(), todo("a value")))
            .collect();
        let text = |key: &str, text: &str| (key.to_owned(), Literal::Str(text.into()));
        let mut step = Table(vec![
            text("call", &class.map_or_else(|| dotted.into(), |_| format!("$it.{name}"))),
            ("args".into(), Literal::Array(args.collect())),
        ]);
        step.0.extend((!kwargs.is_empty()).then(|| ("kwargs".into(), Literal::Table(Table(kwargs)))));
        let given = class.map(|class| {
            Table(vec![text("name", "it"), text("call", class), ("args".into(), Literal::Array(Vec::new()))])
        });
        let probe = self.probe(
            dotted,
            module,
            given.as_slice(),
            &step,
            Table(vec![text("todo", "what must come of this call")]),
        );
        self.blanks.push((name.into(), probe));
    }

    fn probe(&mut self, label: &str, module: &str, given: &[Table], step: &Table, expect: Table) -> String {
        let mut text = format!("\n[[engine.probe]]\nid = {}\n", self.id(label));
        text.extend((module != self.main).then(|| format!("module = {}\n", quoted(module))));
        let own_keys = |step: &Table| {
            step.0
                .iter()
                .filter(|(key, value)| key != "module" || value.as_str() != Some(module))
                .cloned()
                .collect::<Vec<_>>()
        };
        if !given.is_empty() {
            let steps: String =
                given.iter().map(|step| format!("  {},\n", Literal::Table(Table(own_keys(step))))).collect();
            text += &format!("given = [\n{steps}]\n");
        }
        text.extend(own_keys(step).iter().map(|(key, value)| format!("{key} = {value}\n")));
        text + &format!("expect = [{}]\n", Literal::Table(expect))
    }

    /// Quoted, and not yet taken.
    fn id(&mut self, label: &str) -> String {
        let label: String = label
            .chars()
            .map(|c| if c.is_ascii_alphanumeric() || c == '.' { c } else { '_' })
            .take(140)
            .collect();
        let numbered =
            (1..).map(|number| if number == 1 { label.clone() } else { format!("{label}-{number}") });
        quoted(&numbered.into_iter().find(|id| self.ids.insert(id.clone())).unwrap_or_default())
    }

    fn finish(mut self, to_file: bool) -> Concluded {
        self.blanks.retain(|(name, _)| !self.called.contains(name));
        if self.probes + self.blanks.len() == 0 {
            return Err(Stop::Refused(
                "the bundle has no public function and no docstring example to draft from".into(),
            ));
        }
        self.ids.clear();
        let mut text = format!(
            "{PREFACE}\nid = {}\nmodule = {}\nclaims = \"sender\"\n{MUTATION}{}",
            self.id(self.main),
            quoted(self.main),
            self.engines
        );
        text.extend(self.blanks.first().map(|_| BLANKS));
        text.extend(self.blanks.iter().map(|(_, probe)| probe.as_str()));

        let mut stderr = vec![labelled(
            Tone::Good,
            "drafted",
            format!(
                "{} from docstring examples, which are the sender's own claims",
                count(self.probes, "probe")
            ),
        )];
        stderr.extend((self.left_out > 0).then(|| {
            labelled(
                Tone::Faint,
                "left out",
                format!("{} that a probe cannot express", count(self.left_out, "example")),
            )
        }));
        let advice = "with a `todo`, at the end of the draft: fill them in or delete them, or check will refuse the suite";
        stderr.extend((!self.blanks.is_empty()).then(|| {
            labelled(Tone::Unsure, "unfilled", format!("{} {advice}", count(self.blanks.len(), "probe")))
        }));
        if !to_file {
            return report::printed(Exit::Pass, Output::Document(text), stderr);
        }
        let report =
            Report { exit: Exit::Pass, stdout: Output::Lines(Vec::new()), stderr, files: Files::Draft };
        Ok((report, vec![text.into_bytes()]))
    }
}
