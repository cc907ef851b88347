//! `java` as people type it, with a runner's class or jar.

use probate_protocol::testrun::{Answer, request::Request};

use super::direct::is_wildcard;
use crate::{
    command::{Start, Surroundings, file_name},
    derivation::args,
};

pub const CLASS_PATH_VARIABLE: &str = "CLASSPATH";
pub const CLASS_PATH_FLAGS: [&str; 3] = ["-cp", "-classpath", "--class-path"];
/// The other options of `java` whose value may be the next word.
const VALUED: [&str; 10] = [
    "-p",
    "--module-path",
    "--upgrade-module-path",
    "--add-modules",
    "--add-opens",
    "--add-exports",
    "--add-reads",
    "--patch-module",
    "--limit-modules",
    "--enable-native-access",
];

#[derive(Debug, Default, PartialEq)]
pub struct Java {
    /// The JVM's own, but for the class path.
    pub options: Vec<String>,
    pub class_path: Vec<String>,
    /// A class, or the jar after `-jar`.
    pub main: String,
    pub arguments: Vec<String>,
}

impl Java {
    /// `words` follow the program. `None` if they start no class.
    fn parse(words: &[String], variable: Option<&String>) -> Option<Self> {
        let (mut java, mut words) = (Self::default(), words.iter());
        let mut class_path = variable.map_or(".", String::as_str);
        while java.main.is_empty() {
            let word = words.next()?;
            match word.split_once('=').map_or((word.as_str(), None), |(flag, value)| (flag, Some(value))) {
                ("-jar", _) => {
                    class_path = words.next()?;
                    java.main = class_path.into();
                }
                (flag, value) if CLASS_PATH_FLAGS.contains(&flag) => {
                    class_path = value.or_else(|| words.next().map(String::as_str))?
                }
                (flag, None) if VALUED.contains(&flag) => java.options.extend(args([flag, words.next()?])),
                _ if word.starts_with(['-', '@']) => java.options.push(word.clone()),
                _ => java.main = word.clone(),
            }
        }
        java.class_path = split_path(class_path).collect();
        java.arguments = words.cloned().collect();
        Some(java)
    }

    /// `None` for a request that was not drafted from a command.
    pub fn of(request: &Request) -> Answer<Option<Self>> {
        if request.command.is_none() {
            return Ok(None);
        }
        super::refuse_fields_beside_command(request)?;
        let java = Self::parse(&request.arguments, request.environment.get(CLASS_PATH_VARIABLE))
            .ok_or("the command starts no class")?;
        match java.options.iter().chain(&java.arguments).find(|word| word.starts_with('@')) {
            Some(file) => Err(format!("`{file}` cannot be used here: type the arguments that it holds")),
            None => Ok(Some(java)),
        }
    }

    /// The names of the jars on the class path.
    pub fn jars(&self, surroundings: &mut Surroundings) -> Vec<String> {
        let names = |entry: &String| match is_wildcard(entry) {
            true => surroundings.names(&entry.replace('*', ".")),
            false => vec![file_name(entry).into()],
        };
        self.class_path.iter().flat_map(names).collect()
    }
}

/// An empty entry is the current folder.
pub fn split_path(path: &str) -> impl Iterator<Item = String> {
    path.split(':').map(|entry| if entry.is_empty() { "." } else { entry }.into())
}

/// For a profile that knows its own commands by `is_own`.
pub fn recognise(
    words: &[String],
    surroundings: &mut Surroundings,
    is_own: impl FnOnce(&Java, &mut Surroundings) -> bool,
) -> Answer<Option<Start>> {
    let Some((first, rest)) = words.split_first().filter(|(first, _)| file_name(first) == "java") else {
        return Ok(None);
    };
    let assigned = surroundings.assigned.iter().rfind(|(name, _)| name == CLASS_PATH_VARIABLE);
    let variable = assigned.map(|it| it.1.clone()).or_else(|| surroundings.variable(CLASS_PATH_VARIABLE));
    if !Java::parse(rest, variable.as_ref()).is_some_and(|java| is_own(&java, surroundings)) {
        return Ok(None);
    }
    Ok(Some(Start { program: surroundings.program(first)?, arguments: rest.into(), ..Start::default() }))
}

#[cfg(test)]
mod tests {
    use super::Java;

    #[test]
    fn the_class_path_is_the_one_that_java_would_take() {
        for (line, options, class_path, main) in [
            ("-ea Main -cp x", "-ea", "variable", "Main"),
            ("-cp a:b/* -Dc=d Main -cp x", "-Dc=d", "a b/*", "Main"),
            ("-cp a --class-path=b: --add-opens m/p=n Main -cp x", "--add-opens m/p=n", "b .", "Main"),
            ("-classpath a -jar b.jar -cp x", "", "b.jar", "b.jar"),
        ] {
            let words: Vec<String> = line.split(' ').map(String::from).collect();
            let java = Java::parse(&words, Some(&"variable".into())).unwrap();
            let found =
                [java.options, java.class_path, vec![java.main], java.arguments].map(|it| it.join(" "));
            assert_eq!(found, [options, class_path, main, "-cp x"]);
        }
        assert_eq!(Java::parse(&["-version".into()], None), None);
    }
}
