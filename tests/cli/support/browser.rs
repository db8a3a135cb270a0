//! Plays the scenarios of `tests/browser` in a real browser.

use std::process::Command;

use super::{Outcome, Project, needs, shipped, skip};

/// An installed browser, by the name of its program.
#[derive(Clone, Copy)]
pub struct Browser(&'static str);

impl Browser {
    pub fn chromium() -> Option<Browser> {
        Browser::named("chromium")
    }

    /// Chromium and Firefox, for the main flows.
    pub fn both() -> impl Iterator<Item = Browser> {
        ["chromium", "firefox-esr"].into_iter().filter_map(Browser::named)
    }

    fn named(program: &'static str) -> Option<Browser> {
        let has_modules = || shipped("node_modules/puppeteer-core").is_dir() || skip("`npm ci` has not been run");
        (needs("node") && needs(program) && has_modules()).then_some(Browser(program))
    }

    /// Plays a scenario of `tests/browser/FILE` in the project's folder. `BLINDRUN` tells it where the binary is.
    #[track_caller]
    pub fn plays(self, project: &Project, file: &str, scenario: &str, arguments: &[&str]) {
        let mut node = Command::new("node");
        node.arg(shipped("tests/browser").join(file)).args([self.0, scenario]).args(arguments);
        Outcome::of(node.current_dir(project.path("")).env("BLINDRUN", env!("CARGO_BIN_EXE_blindrun"))).exits(0);
    }
}
