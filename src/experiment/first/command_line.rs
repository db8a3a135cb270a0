//! Turns a command, as a user types it in the current folder, into one that runs among a case's files.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::own_files::{OwnFiles, is_installed_program};
use crate::agent::entry::{AgentEntry, AgentKind, InputFormat, OutputFormat};
use crate::agent::variables::Variables;
use crate::corpus::code::pattern;
use crate::files::paths::{real_path, relative};
use crate::files::tree::{Entry, Kind, Tree};
use crate::sandbox;
use crate::support::error::Problem;

/// Where a command that names no file of its own is kept, so that there is one to edit.
pub const WRITTEN_FOLDER: &str = "reviewer";
const WRITTEN_SCRIPT: &str = "review.sh";
const INTERPRETERS: [(&str, &str); 5] =
    [("sh", "sh"), ("bash", "bash"), ("py", "python3"), ("js", "node"), ("mjs", "node")];
const PLACEHOLDERS: [&str; 6] = ["{diff}", "{task}", "{out}", "{base}", "{head}", "{model}"];

static WORD: LazyLock<Regex> = LazyLock::new(|| pattern(r#"[^\s|;&<>()"'`=$]+"#));

/// `private` are the real paths of the project and of the repository that is mined.
pub fn read(line: &str, project: &Path, private: &[PathBuf]) -> Result<(AgentEntry, OwnFiles), Vec<Problem>> {
    refuse_secrets(line)?;
    let words = if Path::new(line).is_file() { Some(vec![line.to_owned()]) } else { shlex::split(line) };
    let words = words.filter(|words| !words.is_empty()).ok_or_else(|| {
        Problem::new(format!("`{line}` is no whole command"), "give `--reviewer` a command whose quotes are closed")
    })?;
    let needs_shell = line.contains(['|', ';', '&', '<', '>', '$', '`', '~', '\n']) || words[0].contains('=');
    let values: Vec<&str> = match needs_shell {
        true => WORD.find_iter(line).map(|word| word.as_str()).collect(),
        false => words.iter().map(|word| flag_and_value(word).1).collect(),
    };
    let module = python_module(&values);
    let named = own_paths(&values, private);
    let mut entry = AgentEntry {
        input: Some(InputFormat::Diff),
        output: Some(OutputFormat::Text),
        ..AgentEntry::of(AgentKind::Command)
    };
    let files = match named.is_empty() && module.is_none() {
        true => OwnFiles {
            folder: project.join(WRITTEN_FOLDER),
            only: Vec::new(),
            tree: Tree::default(),
            is_unwritten: true,
        },
        false => OwnFiles::around(&named.iter().chain(&module).cloned().collect(), private)?,
    };
    let in_dir = |path: &Path| format!("{{dir}}/{}", relative(path, &files.folder));
    let placed = |word: &str| match expanded(word) {
        path if named.contains(&real_path(&path)) => in_dir(&path),
        path if path.is_file() && word.contains('/') => {
            std::path::absolute(&path).unwrap_or(path).display().to_string()
        }
        _ => word.to_owned(),
    };
    let line = WORD.replace_all(line, |word: &Captures<'_>| placed(&word[0])).into_owned();
    if files.is_unwritten {
        refuse_absent(&values, (!needs_shell).then(|| placed(&words[0])))?;
        let (script, arguments) = with_arguments(line);
        entry.command = ["sh".to_owned(), format!("{{dir}}/{WRITTEN_SCRIPT}")].into_iter().chain(arguments).collect();
        let tree = Tree::from_iter([(WRITTEN_SCRIPT.to_owned(), Entry::file(script))]);
        return Ok((entry, OwnFiles { tree, ..files }));
    }
    if module.is_some() {
        entry.env = Variables::Values([("PYTHONPATH".to_owned(), Some(in_dir(Path::new("."))))].into());
    }
    let placed_word = |word: &String| {
        let (flag, value) = flag_and_value(word);
        format!("{flag}{}", placed(value))
    };
    entry.command = match needs_shell {
        true => vec!["sh".to_owned(), "-c".to_owned(), line],
        false => interpreter_for(&words[0], &files)?.into_iter().chain(words.iter().map(placed_word)).collect(),
    };
    Ok((entry, files))
}

/// `--flag=` and its value, or nothing and the whole word.
fn flag_and_value(word: &str) -> (&str, &str) {
    word.split_at(word.find('=').filter(|_| word.starts_with('-')).map_or(0, |at| at + 1))
}

fn expanded(word: &str) -> PathBuf {
    word.strip_prefix("~/").zip(std::env::home_dir()).map_or_else(|| word.into(), |(rest, home)| home.join(rest))
}

/// The files and folders among the words. A folder of the mined repository, such as `src`, is the code to review.
fn own_paths(words: &[&str], private: &[PathBuf]) -> BTreeSet<PathBuf> {
    let is_own_folder = |at: usize, path: &Path| {
        let path = real_path(path);
        at > 0 && words[at - 1] != "-m" && !private.iter().any(|it| it.starts_with(&path) || path.starts_with(it))
    };
    let paths = words.iter().map(|word| expanded(word)).enumerate().filter(|(_, path)| path.file_name().is_some());
    let own = paths.filter(|(at, path)| {
        if path.is_dir() { is_own_folder(*at, path) } else { path.is_file() && !is_installed_program(path) }
    });
    own.map(|(_, path)| real_path(&path)).collect()
}

/// The package or file in the current folder that `python -m` would run.
fn python_module(words: &[&str]) -> Option<PathBuf> {
    let call = words.windows(3).find(|call| call[0].contains("python") && call[1] == "-m")?;
    let name = call[2].split('.').next()?;
    [name.to_owned(), format!("{name}.py")]
        .map(PathBuf::from)
        .iter()
        .find(|path| path.exists())
        .map(|path| real_path(path))
}

fn refuse_secrets(line: &str) -> Result<(), Problem> {
    static SECRET: LazyLock<Regex> =
        LazyLock::new(|| pattern(r#"\b([A-Z_]*(KEY|TOKEN|SECRET|PASSWORD))=["']?[^\s$"']"#));
    let Some(found) = SECRET.captures(line) else { return Ok(()) };
    let cause = format!("the command sets `{}`, which would be stored in the project and in every run", &found[1]);
    Err(Problem::new(cause, "export it in your shell instead; `--env NAME` passes on any but a provider's usual key"))
}

/// For a command in which no file of its own was found. `program` is its first word, unless a shell reads it.
fn refuse_absent(words: &[&str], program: Option<String>) -> Result<(), Problem> {
    let is_script = |word: &&&str| INTERPRETERS.iter().any(|(ending, _)| word.ends_with(&format!(".{ending}")));
    if let Some(word) =
        words.iter().filter(is_script).find(|word| !expanded(word).exists() && !sandbox::is_installed(word))
    {
        return Err(Problem::new("there is no such file", "give its path from the current folder").in_file(word));
    }
    let remedy = "give `--reviewer` a command that runs here, or the path of a prompt, skill or slash command";
    match program.filter(|program| !sandbox::is_installed(program)) {
        Some(program) => Err(Problem::new(format!("there is no program `{program}`"), remedy)),
        None => Ok(()),
    }
}

/// A script, and its arguments. Placeholders are filled in only in a command, so the script takes them from there.
fn with_arguments(mut line: String) -> (String, Vec<String>) {
    let used = Vec::from_iter(PLACEHOLDERS.into_iter().filter(|name| line.contains(name)).map(str::to_owned));
    for (at, name) in used.iter().enumerate() {
        let argument = format!("${{{}}}", at + 1);
        line = line.replace(&format!("'{name}'"), &argument).replace(name, &argument);
    }
    (line + "\n", used)
}

/// What must start `program`, if it is one of `files` and cannot be started by itself.
fn interpreter_for(program: &str, files: &OwnFiles) -> Result<Option<String>, Problem> {
    let Some(entry) = files.tree.get(&relative(Path::new(program), &files.folder)) else { return Ok(None) };
    let text = entry.blob.text()?;
    let first_line = text.as_deref().map(|text| text.lines().next().unwrap_or_default());
    if entry.kind == Kind::Executable && first_line.is_none_or(|line| line.starts_with("#!")) {
        return Ok(None);
    }
    let stated =
        first_line.and_then(|line| line.strip_prefix("#!")?.split_whitespace().find(|word| !word.ends_with("/env")));
    let usual = INTERPRETERS.iter().find(|(ending, _)| program.ends_with(&format!(".{ending}"))).map(|(_, name)| *name);
    let unknown = || Problem::new("this cannot be started by itself", "name its interpreter first, as in `ruby FILE`");
    stated.or(usual).map(|name| Some(name.to_owned())).ok_or_else(|| unknown().in_file(program))
}
