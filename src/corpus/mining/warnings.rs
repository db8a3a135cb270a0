//! What could give a mined case's answer away, or make it unfair. Only a person can tell, so these are warnings.

use std::collections::BTreeSet;

use super::change::changed_lines;
use super::draft::CasePlan;
use super::{Miner, some_of};
use crate::corpus::Case;
use crate::corpus::code::paths::{is_code, is_test};
use crate::corpus::reference::{CHANGE, TWIN, short};
use crate::support::error::Problem;

/// One side's diff is lopsided when it has this many times the changed lines of the other's, and at least 10 more.
const LOPSIDED: usize = 3;

/// A warning about one fix, which names it if its case has several.
pub fn about_fix(commit: &str, fixes: usize, warning: String) -> String {
    if fixes > 1 { format!("{}: {warning}", short(commit)) } else { warning }
}

pub fn of(miner: &Miner, plan: &CasePlan, case: &Case) -> Result<Vec<String>, Problem> {
    let mut warnings = Vec::new();
    for traced in plan.defects.iter().map(|defect| &defect.traced) {
        let mut own = Vec::from_iter(traced.fix.warnings.iter().chain(&traced.doubt).chain(&traced.untested).cloned());
        let is_untouched = |path: &String| {
            case.base
                .get(path)
                .is_some_and(|file| case.packets.get(CHANGE).and_then(|it| it.files.get(path)) == Some(file))
        };
        if traced.fix.code.iter().all(|edit| is_untouched(&edit.path)) {
            own.push(
                "the change touches no file that the fix repairs, so it may only have uncovered an older bug".into(),
            );
        }
        let binary = Vec::from_iter(traced.fix.code.iter().filter(|edit| edit.is_binary).map(|edit| &edit.path));
        if !binary.is_empty() {
            own.push(format!("the fix changes binary files, whose content no diff shows: {}", some_of(&binary)));
        }
        warnings.extend(own.into_iter().map(|warning| about_fix(&traced.fix.commit, plan.defects.len(), warning)));
    }
    if plan.change.base.is_none() {
        warnings.push("the faulty lines are as old as the repository, so every file is shown as new".to_owned());
    }
    warnings.extend(of_sizes(miner, plan, case));
    if let Some(twin) = case.packets.get(TWIN).filter(|twin| !twin.diff.is_empty()) {
        let mut code = twin.files.paths().chain(case.base.paths()).filter(|path| is_code(path) && !is_test(path));
        if code.all(|path| twin.files.get(path) == case.base.get(path)) {
            warnings.push("the fix undoes all the change's code, so snapshot `b` may not meet its goal".to_owned());
        }
    }

    let listing = miner.objects.list(&plan.change.head)?;
    let links = miner.selection.all_files(&miner.objects, &plan.change.head, &miner.settings.limits)?;
    let left_out: [(&str, BTreeSet<&String>); 3] = [
        ("submodules", listing.submodules.keys().collect()),
        ("links that lead out of the repository", links.escaping_links().into_iter().collect()),
        ("files whose names are not UTF-8", listing.unnameable.iter().collect()),
    ];
    for (what, paths) in left_out {
        let paths = Vec::from_iter(paths.into_iter().filter(|path| miner.selection.includes(path)));
        warnings.extend((!paths.is_empty()).then(|| format!("{what} are left out: {}", some_of(&paths))));
    }
    Ok(warnings)
}

fn of_sizes(miner: &Miner, plan: &CasePlan, case: &Case) -> Option<String> {
    let diff = |snapshot: &str| case.packets.get(snapshot).map(|packet| &*packet.diff);
    let defective = changed_lines(diff(CHANGE)?);
    if diff(CHANGE)?.is_empty() {
        let cause = "possible leak: the defective side's diff is empty, so the fixed side's diff is the answer";
        return Some(format!("{cause}; name an earlier `--base`"));
    } else if defective > miner.settings.max_lines {
        let remedy = if plan.has_given_base { "a later `--base` or `--only`" } else { "`--only`" };
        return Some(format!("the change is {defective} lines long; {remedy} would narrow it"));
    } else if diff(TWIN)?.is_empty() {
        return Some(
            "possible leak: the fixed side's diff is empty, as after a revert; name an earlier `--base`".into(),
        );
    }
    let fixed = changed_lines(diff(TWIN)?);
    let (least, most) = (defective.min(fixed), defective.max(fixed));
    (most >= least * LOPSIDED && most >= least + 10).then(|| {
        format!("possible leak: the diffs are lopsided, with {defective} changed lines on the defective side and {fixed} on the fixed")
    })
}
