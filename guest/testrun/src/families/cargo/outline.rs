//! The modules and tests that the pinned Rust files declare, whatever `cfg` says, from the lines that `outline.sh`
//! copies out. It is no parser: what it cannot follow stays unknown, and is never held against a project.

use std::collections::{BTreeMap, HashMap, HashSet};

use probate_protocol::testrun::plan::fits;
use regex::Regex;

use crate::{
    command::file_name,
    families::excerpts::{self, folder_of, within},
    run::Run,
};

const TOKENS: &str = concat!(
    r#"(?<comment>//)|#\[(?<attribute>[^\]]*)|"(?<path>[^" ]*\.rs|tests/[^" ]*)"|"[^"]*"|"#,
    r"(?-u:\b)(?:fn +(?:r#)?(?<function>[^ (<]+)(?<plain>\(\) *\{)?|mod +(?:r#)?(?<module>[^ ;{]+) *(?<end>;)?|",
    r"(?<other>impl[ <]|macro_rules!)|(?<debug>debug_assert(?:_eq|_ne)?!))|(?<spawn>spawn)|",
    r"(?<expects>is_err|(?:unwrap|expect)_err|Err\(|is_panic|[pP]oison|_unwind)",
);

/// `outline.sh` cuts each line here.
const MAX_LINE: usize = 600;

#[derive(Default)]
pub struct Function {
    pub name: String,
    pub line: u32,
    /// Of a test: where the next item starts.
    end: u32,
    pub is_test: bool,
    /// It takes nothing and returns nothing.
    pub is_plain: bool,
    pub should_panic: bool,
    /// It looks at whether something failed or panicked.
    pub expects_failure: bool,
    pub spawns: bool,
    pub debug_assertion: Option<u32>,
}

impl Function {
    pub fn holds(&self, line: u32) -> bool {
        (self.line..self.end.max(self.line.saturating_add(1))).contains(&line)
    }
}

struct Module {
    line: u32,
    is_inline: bool,
    is_nested: bool,
    /// From `#[path]`.
    paths: Vec<String>,
}

#[derive(Default)]
pub struct File {
    pub functions: Vec<Function>,
    by_name: HashMap<String, Vec<usize>>,
    modules: HashMap<String, Vec<Module>>,
    /// Other paths in its strings, as for `include!` or trybuild.
    mentions: Vec<String>,
}

/// What the attributes since the last item say.
#[derive(Default)]
struct Attributes {
    is_test: bool,
    should_panic: bool,
    paths: Vec<String>,
}

impl Attributes {
    fn add(&mut self, text: &str) {
        let name = text.split(['(', '=']).next().unwrap_or_default().trim();
        let last = name.rsplit(':').next().unwrap_or_default();
        let is_conditional = name == "cfg_attr" && text.trim_end().ends_with("test)");
        self.is_test |=
            is_conditional || last.ends_with("test") || matches!(last, "test_case" | "quickcheck");
        self.should_panic |= text.contains("should_panic");
        let path = text.split_once("path").filter(|(_, rest)| rest.trim_start().starts_with('='));
        self.paths.extend(path.and_then(|(_, rest)| rest.split('"').nth(1)).map(Into::into));
    }
}

/// Whether what follows `before` on its line is a thread's own check, and so not a look at how the thread ended.
fn is_in_closure(before: &str, is_nested: bool) -> bool {
    (before.contains("spawn") || is_nested && before.starts_with("assert"))
        && !before.contains("join")
        && !before.contains("await")
}

impl File {
    fn of<'a>(lines: impl Iterator<Item = (u32, &'a str)>, tokens: &Regex) -> Self {
        let (mut file, mut attributes) = (Self::default(), Attributes::default());
        // The test whose body this is, with its indentation.
        let mut open: Option<(usize, usize)> = None;
        for (line, text) in lines {
            let indentation = text.len() - text.trim_start().len();
            let text = text[..text.floor_char_boundary(MAX_LINE)].trim_start();
            for token in tokens.captures_iter(text).take_while(|token| token.name("comment").is_none()) {
                let get = |name| token.name(name).map(|it| it.as_str());
                let before = &text[..token.get_match().start()];
                let is_item = get("function").or(get("module")).is_some()
                    || get("other").is_some() && before.is_empty();
                if let Some((test, _)) = open.take_if(|(_, own)| is_item && indentation <= *own) {
                    file.functions[test].end = line;
                }
                if let Some(text) = get("attribute") {
                    attributes.add(text);
                } else if let Some(path) = get("path") {
                    // A long `cfg_attr` has its `path` on a line of its own.
                    attributes.paths.extend((before == "path = ").then(|| path.into()));
                    file.mentions.push(path.into());
                } else if let Some(name) = get("module") {
                    let (is_inline, paths) = (get("end").is_none(), std::mem::take(&mut attributes).paths);
                    let is_nested = indentation > 0 || text.contains('{');
                    file.modules.entry(name.into()).or_default().push(Module {
                        line,
                        is_inline,
                        is_nested,
                        paths,
                    });
                } else if let Some(name) = get("function") {
                    let Attributes { is_test, should_panic, .. } = std::mem::take(&mut attributes);
                    let (at, is_plain) = (file.functions.len(), get("plain").is_some());
                    let end = if is_test && open.is_none() { u32::MAX } else { 0 };
                    open = open.or(is_test.then_some((at, indentation)));
                    file.by_name.entry(name.into()).or_default().push(at);
                    let name = name.into();
                    file.functions.push(Function {
                        name,
                        line,
                        end,
                        is_test,
                        is_plain,
                        should_panic,
                        ..Function::default()
                    });
                } else if let Some((test, own)) = open.map(|(test, own)| (&mut file.functions[test], own)) {
                    test.debug_assertion = test.debug_assertion.or(get("debug").map(|_| line));
                    test.spawns |= get("spawn").is_some();
                    test.expects_failure |=
                        get("expects").is_some() && !is_in_closure(before, indentation > own + 4);
                }
            }
        }
        file
    }

    pub fn first_test(&self) -> Option<&Function> {
        self.functions.iter().find(|function| function.is_test)
    }

    /// The first test of this name from a line on.
    fn test(&self, name: &str, from: u32) -> Option<&Function> {
        let namesakes = self.by_name.get(name)?;
        let later = &namesakes[namesakes.partition_point(|at| self.functions[*at].line < from)..];
        later.iter().take(8).map(|at| &self.functions[*at]).find(|function| function.is_test)
    }

    pub fn has_function(&self, name: &str) -> bool {
        self.by_name.contains_key(name)
    }
}

/// Where a test is. A macro may have made it, and then it has no function.
pub struct Place<'a> {
    pub file: String,
    pub function: Option<&'a Function>,
}

#[derive(Default)]
pub struct Outline {
    /// By their names in the root.
    pub files: BTreeMap<String, File>,
    /// The lines of each manifest and configuration that name a table, a package or its version, or say how tests are built.
    pub manifests: BTreeMap<String, Vec<String>>,
}

impl Outline {
    pub fn of(report: &str) -> Self {
        let (mut outline, lines) = (Self::default(), excerpts::lines(report).collect::<Vec<_>>());
        let Ok(tokens) = Regex::new(TOKENS) else { return outline };
        for lines in lines.chunk_by(|a, b| a.0 == b.0) {
            let name = lines[0].0.to_owned();
            if name.ends_with(".rs") {
                outline.files.insert(name, File::of(lines.iter().map(|it| (it.1, it.2)), &tokens));
            } else {
                outline
                    .manifests
                    .insert(name, lines.iter().map(|it| it.2.replace([' ', '\t'], "")).collect());
            }
        }
        outline
    }

    /// Follows a test's path down from the root of its crate. The file that this gives may be one that is not pinned.
    pub fn find(&self, run: &Run, crate_root: &str, test: &str) -> Place<'_> {
        let (mut name, mut folder, mut from) = (crate_root.to_owned(), folder_of(crate_root).to_owned(), 0);
        let is_pinned = |name: &String| run.plan.request.input_files.contains_key(name);
        let parts: Vec<&str> = test.split("::").map(|part| part.trim_start_matches("r#")).collect();
        for part in &parts[..parts.len() - 1] {
            let declared =
                self.files.get(&name).and_then(|file| file.modules.get(*part)).map_or(&[][..], Vec::as_slice);
            let beside = if from == 0 { folder_of(&name) } else { &folder };
            let given = declared
                .iter()
                .flat_map(|module| &module.paths)
                .map(|path| run.name_of(&within(beside, path)));
            let usual = [format!("{part}.rs"), format!("{part}/mod.rs")].map(|file| within(&folder, &file));
            let candidates: Vec<String> = given.chain(usual.clone()).collect();
            let inline = declared.iter().find(|module| module.is_inline && module.line >= from);
            let is_file = declared.iter().any(|module| !module.is_inline);
            match candidates.iter().find(|it| is_pinned(it)).filter(|_| is_file || inline.is_none()) {
                Some(found) => {
                    folder =
                        if usual.contains(found) { within(&folder, part) } else { folder_of(found).into() };
                    (name, from) = (found.clone(), 0);
                }
                None if inline.is_none()
                    && declared.iter().any(|it| !it.is_nested && !it.is_inline)
                    && from == 0 =>
                {
                    return Place { file: candidates[0].clone(), function: None };
                }
                None => {
                    (folder, from) = (within(&folder, part), inline.map_or(from.max(1), |module| module.line))
                }
            }
        }
        // A macro such as `rstest` makes a module of a function, with a test for each case.
        let function = self
            .files
            .get(&name)
            .and_then(|file| parts.iter().rev().take(2).find_map(|it| file.test(it, from)));
        Place { file: name, function }
    }

    /// Every pinned file to which some `mod`, or some path in a string, leads from these.
    pub fn reached_from(
        &self,
        run: &Run,
        roots: Vec<String>,
        package_of: impl Fn(&str) -> String,
    ) -> HashSet<String> {
        let pinned = || run.plan.request.input_files.keys().filter(|name| name.ends_with(".rs"));
        let mut by_module: HashMap<&str, Vec<&String>> = HashMap::new();
        let mut by_file_name: HashMap<&str, Vec<&String>> = HashMap::new();
        for name in pinned() {
            by_module.entry(file_name(module_folder(name))).or_default().push(name);
            by_file_name.entry(file_name(name)).or_default().push(name);
        }
        // A file has its modules beside it if it is a root, or was given by its path.
        let mut waiting: Vec<(String, bool)> = roots.into_iter().map(|name| (name, true)).collect();
        let (mut seen, mut patterns) = (HashSet::new(), HashSet::new());
        while let Some((name, is_root)) = waiting.pop() {
            let Some(file) = self.files.get(&name).filter(|_| seen.insert((name.clone(), is_root))) else {
                continue;
            };
            let folder = within(if is_root { folder_of(&name) } else { module_folder(&name) }, "");
            for (module, declarations) in &file.modules {
                // A macro names it, so it may be any file here.
                patterns.extend(
                    (module.starts_with('$') && declarations.iter().any(|it| !it.is_inline))
                        .then(|| format!("{folder}*")),
                );
                let mut of_files = declarations.iter().filter(|it| !it.is_inline);
                let is_nested = of_files.clone().any(|it| it.is_nested);
                let namesakes =
                    by_module.get(&**module).filter(|_| of_files.next().is_some()).into_iter().flatten();
                let is_meant = |it: &&&String| match module_folder(it).strip_prefix(&folder) {
                    Some(rest) => {
                        rest == module || is_nested && rest.split('/').all(|it| file.modules.contains_key(it))
                    }
                    None => false,
                };
                waiting.extend(namesakes.filter(is_meant).map(|it| (it.to_string(), false)));
            }
            for path in file.modules.values().flatten().flat_map(|it| &it.paths).chain(&file.mentions) {
                if path.ends_with(".rs") && !path.contains(['*', '{']) {
                    let tail = format!("/{}", path.trim_start_matches(['.', '/']));
                    let namesakes = by_file_name.get(file_name(path)).into_iter().flatten();
                    waiting.extend(
                        namesakes
                            .filter(|it| format!("/{it}").ends_with(&tail))
                            .map(|it| (it.to_string(), true)),
                    );
                } else if let Some(start) =
                    path.split(['*', '{']).next().filter(|start| start.len() > "tests/".len())
                {
                    patterns.insert(within(&package_of(&name), &format!("{start}*")));
                }
            }
        }
        let given = pinned().filter(|name| patterns.iter().any(|pattern| fits(pattern, name))).cloned();
        seen.into_iter().map(|(name, _)| name).chain(given).collect()
    }
}

/// The folder of the modules that a file declares.
fn module_folder(name: &str) -> &str {
    name.strip_suffix("/mod.rs").or(name.strip_suffix(".rs")).unwrap_or(name)
}
