//! Searches the history with a fix's tests for the change from which they fail as they did before the fix.

use std::collections::HashMap;
use std::sync::Arc;

use super::Miner;
use super::change::Change;
use super::fix::Fix;
use super::testing::{FixTests, TestResult, TestRunner};
use crate::sandbox::stage::blocking;
use crate::support::error::Problem;

/// Each leap back is this many times the last, since most bugs are recent but some are as old as the project.
const GROWTH: usize = 4;
/// How far behind a commit on which the tests show nothing the search looks for one on which they do.
const LOOKS_BEHIND: [usize; 3] = [1, 4, 16];
/// Each run that does not end costs its whole time limit, and old code that hangs once will hang again.
const MOST_UNENDED: usize = 2;

pub struct Search<'a> {
    miner: &'a Arc<Miner>,
    runner: &'a TestRunner,
    fix: &'a Fix,
    tests: &'a FixTests,
    results: HashMap<String, TestResult>,
    unended: usize,
}

impl<'a> Search<'a> {
    pub fn new(miner: &'a Arc<Miner>, runner: &'a TestRunner, fix: &'a Fix, tests: &'a FixTests) -> Search<'a> {
        Search { miner, runner, fix, tests, results: [(fix.parent.clone(), TestResult::FailsAlike)].into(), unended: 0 }
    }

    pub async fn at(&mut self, commit: &str) -> Result<TestResult, Problem> {
        if let Some(result) = self.results.get(commit) {
            return Ok(*result);
        } else if self.unended >= MOST_UNENDED {
            return Ok(TestResult::Unclear);
        }
        let (miner, hash) = (Arc::clone(self.miner), commit.to_owned());
        let files = blocking(move || miner.files(&hash)).await?;
        let run = self.runner.run_tests(self.tests, &files).await?;
        self.unended += usize::from(run.ending.is_err());
        let result = self.tests.result_of(&run);
        self.results.insert(commit.to_owned(), result);
        Ok(result)
    }

    pub async fn before(&mut self, change: &Change) -> Result<TestResult, Problem> {
        match &change.base {
            Some(base) => self.at(base).await,
            None => Ok(TestResult::Unclear),
        }
    }

    pub async fn proves(&mut self, change: &Change) -> Result<bool, Problem> {
        Ok(self.at(&change.head).await? == TestResult::FailsAlike && self.before(change).await? == TestResult::Passes)
    }

    /// The oldest change that was found with which the tests fail alike, and before which they do not.
    pub async fn first_failing(&mut self) -> Result<Change, Problem> {
        let (miner, mut tip) = (self.miner, self.fix.parent.as_str());
        loop {
            let line = miner.history.first_parents(tip);
            let commit = line[self.last_alike(&line).await?];
            let change = miner.commit_as_change(commit)?;
            let is_whole = miner.history.is_pull_request(commit) && miner.size_of(&change)? <= miner.settings.max_lines;
            match miner.history.merged_parent(commit) {
                Some(merged) if !is_whole && self.at(merged).await? == TestResult::FailsAlike => tip = merged,
                _ => {
                    let landed = miner.change_holding(commit, &self.fix.commit)?;
                    return Ok(if self.proves(&landed).await? { landed } else { change });
                }
            }
        }
    }

    /// The place in `line` of a commit that fails alike while the next, its parent, does not. The first one fails alike.
    async fn last_alike(&mut self, line: &[&str]) -> Result<usize, Problem> {
        let (last, mut alike) = (line.len() - 1, 0);
        'further: loop {
            let (mut leap, mut other) = (GROWTH, None);
            while other.is_none_or(|other| other > alike + 1) {
                let at = other.map_or(last.min(alike + leap), |other: usize| alike.midpoint(other));
                if at == alike {
                    return Ok(alike);
                } else if self.at(line[at]).await? == TestResult::FailsAlike {
                    (alike, leap) = (at, leap.saturating_mul(GROWTH));
                } else {
                    other = Some(at);
                }
            }
            for at in [0].iter().chain(&LOOKS_BEHIND).map(|behind| last.min(alike + 1 + behind)) {
                match self.at(line[at]).await? {
                    TestResult::Passes => break,
                    TestResult::Unclear => {}
                    TestResult::FailsAlike => {
                        alike = at;
                        continue 'further;
                    }
                }
            }
            return Ok(alike);
        }
    }
}
