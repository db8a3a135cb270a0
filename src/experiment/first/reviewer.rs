//! Reads what a user calls their reviewer, a command line or a file of instructions, as an agent's settings.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::own_files::{OwnFiles, is_installed};
use crate::agent::entry::{AgentEntry, AgentKind, InputFormat, OutputFormat};
use crate::agent::programs_in;
use crate::files::paths::{real_path, relative};
use crate::files::tree::{Entry, Tree};
use crate::provider::Api;
use crate::support::error::Problem;

/// Where a command line that names no file of its own is kept, so that there is one to edit.
pub const WRITTEN_FOLDER: &str = "reviewer";
const WRITTEN_SCRIPT: &str = "review.sh";
const SKILL_FILE: &str = "SKILL.md";
const INTERPRETERS: [(&str, &str); 5] =
    [("sh", "sh"), ("bash", "bash"), ("py", "python3"), ("js", "node"), ("mjs", "node")];

pub struct OwnReviewer {
    /// Without `dir` and `only`.
    pub entry: AgentEntry,
    pub files: OwnFiles,
    /// Its files are still to be written, in the project.
    pub is_unwritten: bool,
}

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

impl OwnReviewer {
    /// `private` are the real paths of the project and of the repository that is mined.
    pub fn read(typed: &str, project: &Path, private: &[PathBuf]) -> Result<OwnReviewer, Vec<Problem>> {
        let (typed, path) = (typed.trim(), Path::new(typed.trim()));
        let is_instructions = path.extension().is_some_and(|ending| ending == "md" || ending == "txt");
        if path.is_dir() || is_instructions && (path.exists() || !typed.contains(' ')) {
            let file = if path.is_dir() { path.join(SKILL_FILE) } else { path.to_owned() };
            file.metadata().map_err(|error| Problem::io(&file, "read it", &error))?;
            let (entry, files) = instructions(&real_path(&file), private)?;
            return Ok(OwnReviewer { entry, files, is_unwritten: false });
        }
        let mut reviewer = command(typed, project, private)?;
        let text = reviewer.text();
        let is_shell = |(path, text): &(&String, String)| {
            path.ends_with(".sh")
                || text.lines().next().is_some_and(|line| line.starts_with("#!") && line.ends_with("sh"))
        };
        let scripts = Vec::from_iter(reviewer.files.texts().filter(is_shell).map(|(_, text)| text));
        let started = BTreeSet::from_iter(scripts.iter().flat_map(|script| programs_in(script)));
        let is_needed = |name: &&str| {
            crate::sandbox::is_installed(name)
                && !["/usr/bin", "/bin"].iter().any(|it| Path::new(it).join(name).exists())
        };
        reviewer.entry.programs = started.into_iter().filter(is_needed).map(str::to_owned).collect();
        reviewer.entry.provider = provider_in(&text);
        Ok(reviewer)
    }

    /// Its command and its files, less the lines that are comments.
    fn text(&self) -> String {
        let texts = Vec::from_iter(self.files.texts().map(|(_, text)| text).chain([self.entry.command.join(" ")]));
        let is_comment = |line: &&str| ["#", "//"].iter().any(|mark| line.trim_start().starts_with(mark));
        Vec::from_iter(texts.iter().flat_map(|text| text.lines()).filter(|line| !is_comment(line))).join("\n")
    }

    /// The model that a program asks its provider for, if it names just one.
    pub fn named_model(&self) -> Option<String> {
        static MODEL: LazyLock<Regex> =
            LazyLock::new(|| pattern(r#"(?i)(?:--model[ =]["']?|\bmodel\\?["']?\s*[:=]\s*\\?["'])(\w[\w./:-]*)"#));
        let text = self.text();
        let mut names = BTreeSet::from_iter(MODEL.captures_iter(&text).map(|found| found[1].to_owned())).into_iter();
        names.next().filter(|_| names.len() == 0 && self.entry.provider.is_some())
    }

    /// A server that a program calls with no way through the gateway, and so cannot reach from the sandbox.
    pub fn fixed_address(&self) -> Option<String> {
        static SERVER: LazyLock<Regex> =
            LazyLock::new(|| pattern(r"https?://((localhost|127\.0\.0\.1)(:\d+)?|[\w.:-]+(/[\w-]+)*/v\d\w*/)"));
        let text = self.text();
        let is_fixed = self.entry.kind == AgentKind::Command && !text.contains("_BASE_URL");
        SERVER.find(&text).filter(|_| is_fixed).map(|found| found.as_str().to_owned())
    }
}

/// A skill, a slash command or a prompt. A prompt's kind is settled with its model.
fn instructions(file: &Path, private: &[PathBuf]) -> Result<(AgentEntry, OwnFiles), Vec<Problem>> {
    let entry = |kind| AgentEntry { output: Some(OutputFormat::Text), ..AgentEntry::of(kind) };
    let folder = file.parent().unwrap_or(file);
    let commands = file
        .ancestors()
        .find(|folder| folder.ends_with("commands"))
        .filter(|commands| *commands == folder || commands.parent().is_some_and(|parent| parent.ends_with(".claude")));
    if file.ends_with(SKILL_FILE) {
        let is_shared = private.iter().any(|path| path.starts_with(folder));
        let files =
            if is_shared { OwnFiles::around(&[file.to_owned()].into(), private) } else { OwnFiles::whole(folder) };
        Ok((entry(AgentKind::ClaudeCode), files?))
    } else if let Some((commands, home)) = commands.and_then(|commands| Some((commands, commands.parent()?))) {
        let name = relative(&file.with_extension(""), commands).replace('/', ":");
        let helpers =
            ["agents", "skills"].into_iter().filter(|name| home.join(name).read_dir().is_ok_and(|it| it.count() > 0));
        let only = [relative(file, home)].into_iter().chain(helpers.map(str::to_owned)).collect();
        let entry = AgentEntry { prompt: Some(format!("/{name}")), ..AgentEntry::of(AgentKind::ClaudeCode) };
        Ok((entry, OwnFiles::read(home.to_owned(), only)?))
    } else {
        Ok((entry(AgentKind::OpenaiChat), OwnFiles::read(folder.to_owned(), vec![relative(file, folder)])?))
    }
}

fn command(line: &str, project: &Path, private: &[PathBuf]) -> Result<OwnReviewer, Vec<Problem>> {
    static WORD: LazyLock<Regex> = LazyLock::new(|| pattern(r#"[^\s|;&<>()"'`=$]+"#));
    let words = if Path::new(line).is_file() { Some(vec![line.to_owned()]) } else { shlex::split(line) };
    let words = words.filter(|words| !words.is_empty()).ok_or_else(|| {
        Problem::new(format!("`{line}` is no whole command"), "give `--reviewer` a command whose quotes are closed")
    })?;
    let needs_shell = line.contains(['|', ';', '&', '<', '>', '$', '`', '~', '\n']) || words[0].contains('=');
    let words = if needs_shell { WORD.find_iter(line).map(|word| word.as_str().to_owned()).collect() } else { words };
    let expanded = |word: &str| match word.strip_prefix("~/").zip(std::env::home_dir()) {
        Some((rest, home)) => home.join(rest),
        None => PathBuf::from(word),
    };
    let named = words.iter().map(|word| expanded(word)).filter(|path| path.is_file() && !is_installed(path));
    let named = BTreeSet::from_iter(named.map(|path| real_path(&path)));
    let is_script = |word: &&String| INTERPRETERS.iter().any(|(ending, _)| word.ends_with(&format!(".{ending}")));
    let absent =
        words.iter().filter(is_script).find(|word| !expanded(word).exists() && !crate::sandbox::is_installed(word));
    if let Some(word) = absent.filter(|_| named.is_empty()) {
        return Err(Problem::new("there is no such file", "give its path from the current folder")
            .in_file(word)
            .into());
    }
    let text = AgentEntry {
        input: Some(InputFormat::Diff),
        output: Some(OutputFormat::Text),
        ..AgentEntry::of(AgentKind::Command)
    };
    let files = match named.is_empty() {
        true => OwnFiles { folder: project.join(WRITTEN_FOLDER), only: Vec::new(), tree: Tree::default() },
        false => OwnFiles::around(&named, private)?,
    };
    // The reviewer starts among a case's files, where no path from the current folder leads anywhere.
    let placed = |word: &str| match expanded(word) {
        path if named.contains(&real_path(&path)) => format!("{{dir}}/{}", relative(&path, &files.folder)),
        path if path.is_file() && word.contains('/') => {
            std::path::absolute(&path).unwrap_or(path).display().to_string()
        }
        _ => word.to_owned(),
    };
    let line = WORD.replace_all(line, |word: &Captures<'_>| placed(&word[0])).into_owned();
    if named.is_empty() {
        if !needs_shell && !crate::sandbox::is_installed(&placed(&words[0])) {
            let remedy = "give `--reviewer` a command that runs here, or the path of a prompt, skill or slash command";
            return Err(Problem::new(format!("there is no program `{}`", words[0]), remedy).into());
        }
        let tree = Tree::from_iter([(WRITTEN_SCRIPT.to_owned(), Entry::file(format!("{line}\n")))]);
        let entry = AgentEntry { command: vec!["sh".to_owned(), format!("{{dir}}/{WRITTEN_SCRIPT}")], ..text };
        return Ok(OwnReviewer { entry, files: OwnFiles { tree, ..files }, is_unwritten: true });
    }
    let command = match needs_shell {
        true => vec!["sh".to_owned(), "-c".to_owned(), line],
        false => interpreter_for(&words[0], &files)?.into_iter().chain(words.iter().map(|word| placed(word))).collect(),
    };
    Ok(OwnReviewer { entry: AgentEntry { command, ..text }, files, is_unwritten: false })
}

/// What must start `program`, if it is one of `files` and cannot be started by itself.
fn interpreter_for(program: &str, files: &OwnFiles) -> Result<Option<String>, Problem> {
    let Some(entry) = files.tree.get(&relative(Path::new(program), &files.folder)) else { return Ok(None) };
    let text = entry.blob.text()?;
    let first_line = text.as_deref().map(|text| text.lines().next().unwrap_or_default());
    if entry.kind == crate::files::tree::Kind::Executable && first_line.is_none_or(|line| line.starts_with("#!")) {
        return Ok(None);
    }
    let stated =
        first_line.and_then(|line| line.strip_prefix("#!")?.split_whitespace().find(|word| !word.ends_with("/env")));
    let usual = INTERPRETERS.iter().find(|(ending, _)| program.ends_with(&format!(".{ending}"))).map(|(_, name)| *name);
    let unknown = || Problem::new("this cannot be started by itself", "name its interpreter first, as in `ruby FILE`");
    stated.or(usual).map(|name| Some(name.to_owned())).ok_or_else(|| unknown().in_file(program))
}

/// The provider whose variables, library or CLI a program uses.
fn provider_in(text: &str) -> Option<Api> {
    static USE: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r#"(?mx) \b (OPENAI|ANTHROPIC) _ (?:BASE_URL|API_KEY) \b
            | (?: import | from | require\( ) \s* ["']? @? (openai|anthropic) \b
            | \b (claude) \s [^\n|]* (?: -p | --print ) \b"#,
        )
    });
    let name = USE.captures(text)?.iter().skip(1).flatten().next()?.as_str().to_lowercase();
    Some(if name == "openai" { Api::Responses } else { Api::Anthropic })
}
