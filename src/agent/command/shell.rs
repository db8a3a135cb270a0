//! Finds the programs that a line of shell starts, so that the sandbox can show them.

const SHELLS: [&str; 4] = ["sh", "bash", "dash", "zsh"];
/// Words that are followed by another command.
const PREFIXES: [&str; 11] = ["!", "{", "do", "elif", "else", "env", "exec", "if", "then", "time", "while"];

/// The first word of each command in `sh -c LINE`. Quotes are not read, so some of the words may name nothing.
pub fn programs_of(command: &[String]) -> Vec<&str> {
    let is_shell = command.first().and_then(|path| path.rsplit('/').next()).is_some_and(|name| SHELLS.contains(&name));
    let takes_line = |flag: &str| flag.starts_with('-') && !flag.starts_with("--") && flag.ends_with('c');
    let line = command.windows(2).find(|pair| is_shell && takes_line(&pair[0])).map_or("", |pair| &pair[1]);
    programs_in(line)
}

/// The same of a line or a script.
pub fn programs_in(line: &str) -> Vec<&str> {
    let is_program = |word: &&str| !PREFIXES.contains(word) && !word.contains('=');
    let first_words =
        line.split(['|', ';', '&', '(', '`', '\n']).filter_map(|part| part.split_whitespace().find(is_program));
    first_words.map(|word| word.trim_end_matches(')')).filter(|word| !word.contains('/')).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_command_of_a_pipe_is_found_and_no_argument() {
        let words = |words: [&str; 3]| words.map(str::to_owned);
        let line = "git diff main | A=1 llm -s \"$(cat p)\" ruff && exec ./own";
        assert_eq!(programs_of(&words(["/bin/bash", "-ec", line])), ["git", "llm", "cat"]);
        assert!(programs_of(&words(["python3", "-c", line])).is_empty());
    }
}
