//! Reads what a user calls their reviewer, a command line or a file of instructions, as an agent's settings.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;

use super::command_line;
use super::own_files::{OwnFiles, without_comments};
use crate::agent::entry::{AgentEntry, AgentKind, OutputFormat};
use crate::agent::programs_in;
use crate::corpus::code::paths::is_prose;
use crate::corpus::code::pattern;
use crate::files::paths::{real_path, relative};
use crate::provider::Api;
use crate::support::error::Problem;

const SKILL_FILE: &str = "SKILL.md";

pub struct OwnReviewer {
    /// Without `dir` and `only`.
    pub entry: AgentEntry,
    pub files: OwnFiles,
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
            return Ok(OwnReviewer { entry, files });
        }
        let (entry, files) = command_line::read(typed, project, private)?;
        let mut reviewer = OwnReviewer { entry, files };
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

    /// Its command and its code. A prompt may name an address or a model that it never calls.
    fn text(&self) -> String {
        let code =
            self.files.texts().filter(|(path, _)| !is_prose(path) && !path.ends_with(".txt")).map(|(_, text)| text);
        without_comments(&Vec::from_iter(code.chain([self.entry.command.join(" ")])).join("\n"))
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
