//! Reads from stored runs what a comparison needs.

use std::collections::{BTreeMap, BTreeSet};

use super::manifest::FrozenAgent;
use super::{Run, arm_identity, reuse};
use crate::corpus::ruling::Decision;
use crate::experiment::Arm;
use crate::files::paths::real_path;
use crate::grade::Graded;
use crate::grade::mark::Mark;
use crate::grade::standard::Standard;
use crate::score::advice::RunSize;
use crate::score::compare::evidence::{ArmEvidence, Findings};
use crate::score::compare::{CaseSets, ComparedArm, Comparison, Options, Side, TwoByTwo};
use crate::score::tally::Tally;
use crate::support::error::{Problem, suggest};

/// One arm of a run.
pub struct Contender<'a> {
    pub(super) run: &'a Run,
    name: &'a str,
    pub(super) arm: &'a Arm,
}

pub struct Compared {
    pub comparison: Comparison,
    /// Of each side's units in the shared cases, in the order of its schedule and under the grading that decides.
    pub marks: [Vec<Mark>; 2],
}

impl<'a> Contender<'a> {
    pub fn new(run: &'a Run, name: &str) -> Result<Contender<'a>, Problem> {
        let arms = &run.experiment().arms;
        let unknown = || Problem::new(format!("the run has no arm `{name}`"), suggest(name, arms.keys()));
        let (name, arm) = arms.get_key_value(name).ok_or_else(|| unknown().in_file(&run.folder))?;
        Ok(Contender { run, name, arm })
    }

    fn reviewer(&self) -> Option<&'a FrozenAgent> {
        self.run.manifest.agents.get(&self.arm.reviewer)
    }

    pub(super) fn agents(&self) -> impl Iterator<Item = (&'a String, &'a FrozenAgent)> {
        let names = self.run.experiment().agents_of(self.arm);
        names.into_iter().filter_map(|name| self.run.manifest.agents.get_key_value(name))
    }

    pub(super) fn is_simulated(&self) -> bool {
        self.agents().any(|(_, agent)| agent.entry.simulated)
    }

    fn take_from(&self, tally: &mut Tally, shared: &[String], size: RunSize) -> ArmEvidence {
        ArmEvidence::take_from(
            tally,
            self.name,
            shared,
            RunSize { repeats: self.run.schedule.repeats_of(self.name), ..size },
        )
    }

    fn with(&self, evidence: ArmEvidence) -> Result<ComparedArm, Problem> {
        Ok(ComparedArm {
            side: self.side(&evidence),
            dimensions: arm_identity::values(self, &Vec::from_iter(evidence.arm.cases.keys()), &evidence.arm.models)?,
            evidence,
            primary: self.run.experiment().primary().1,
        })
    }

    fn side(&self, evidence: &ArmEvidence) -> Side {
        let efforts = || evidence.arm.cases.values().flat_map(|case| case.all_efforts());
        Side {
            run: self.run.folder.to_string_lossy().into_owned(),
            arm: self.name.to_owned(),
            commit: self.reviewer().and_then(|agent| agent.commit.clone()),
            simulated: self.is_simulated(),
            units: efforts().count() as u64,
            unanswered: efforts().filter(|effort| effort.is_owed || effort.has_failed).count() as u64,
        }
    }
}

/// Reads the grades as they stand, or grades afresh under `standard`.
fn gather(
    sides: [&Contender<'_>; 2],
    shared: &[String],
    standard: Option<&Standard>,
) -> Result<[ArmEvidence; 2], Problem> {
    let [first, second] = sides;
    if std::ptr::eq(first.run, second.run) && first.name != second.name {
        return gather_in(first.run, sides, shared, standard);
    }
    let alone = |side: &Contender<'_>| gather_in(side.run, [side], shared, standard).map(|[evidence]| evidence);
    let (before, after) = rayon::join(|| alone(first), || alone(second));
    Ok([before?, after?])
}

/// One pass over a run's grades serves any of its arms.
fn gather_in<const N: usize>(
    run: &Run,
    sides: [&Contender<'_>; N],
    shared: &[String],
    standard: Option<&Standard>,
) -> Result<[ArmEvidence; N], Problem> {
    let mut tally = run.grades().empty_tally()?;
    let mut sides = sides.map(|side| (side, BTreeMap::<String, Findings>::new(), Vec::new()));
    let add = |graded: Graded| {
        tally.add(&graded);
        let own = sides.iter_mut().find(|(side, ..)| side.name == graded.unit.arm);
        if let Some((_, findings, marks)) = own.filter(|_| shared.binary_search(&graded.unit.case).is_ok()) {
            findings.entry(graded.unit.case.clone()).or_default().add(&graded);
            marks.push(Mark::of(&graded.outcome));
        }
    };
    match standard {
        Some(standard) => run.grades().each_grade_under(standard, add)?,
        None => run.grades().each_grade(add)?,
    }
    let size = RunSize::of(&tally, None);
    Ok(sides.map(|(side, findings, marks)| {
        let mut evidence = side.take_from(&mut tally, shared, size);
        (evidence.findings, evidence.marks) = (findings, marks);
        evidence
    }))
}

pub fn compare(first: &Contender<'_>, second: &Contender<'_>, options: &Options) -> Result<Compared, Problem> {
    if reuse::share_calls([(first.run, first.name), (second.run, second.name)])? {
        let cause = "one side reused attempts that the other holds too, so they would be counted twice";
        return Err(Problem::new(cause, "compare arms that made their own attempts").in_file(&second.run.folder));
    }
    let cases = case_sets(first.run, second.run);
    let shared = cases.shared.clone();
    let [before, after] = gather([first, second], &shared, None)?;
    let (before, after) = (first.with(before)?, second.with(after)?);
    let mut comparison = Comparison::undecided(&before, &after, cases, options);
    let interleaved = real_path(&first.run.folder) == real_path(&second.run.folder);
    let mut marks = Default::default();
    if comparison.comparable && options.regrade {
        drop((before, after));
        let graded_as = |own: &Run, other: &Run| {
            let (standard, mut graded) = (standard_for_both(own, other)?, comparison.clone());
            let [before, after] = gather([first, second], &shared, Some(&standard))?;
            graded.decide(&before, &after, interleaved);
            Ok::<_, Problem>((graded, [before.marks, after.marks]))
        };
        let graded_as_first = graded_as(first.run, second.run)?.0.graded_changes();
        (comparison, marks) = graded_as(second.run, first.run)?;
        comparison.regrade = Some(TwoByTwo { graded_as_first, graded_as_second: comparison.graded_changes() });
    } else if comparison.comparable {
        comparison.decide(&before.evidence, &after.evidence, interleaved);
        marks = [before.evidence.marks, after.evidence.marks];
    }
    describe_defects(std::slice::from_mut(&mut comparison), second.run)?;
    Ok(Compared { comparison, marks })
}

/// Pairs of a run's arms, compared from its tally and so without the findings behind a move.
pub fn within_run(
    run: &Run,
    mut tally: Tally,
    pairs: &[[&String; 2]],
    options: &Options,
) -> Result<Vec<Comparison>, Problem> {
    let (cases, size, mut arms) = (case_sets(run, run), RunSize::of(&tally, None), BTreeMap::new());
    for name in pairs.iter().flatten().collect::<BTreeSet<_>>() {
        let side = Contender::new(run, name)?;
        let mut evidence = side.take_from(&mut tally, &cases.shared, size);
        evidence.findings = cases.shared.iter().map(|case| (case.clone(), Findings::default())).collect();
        arms.insert(name, side.with(evidence)?);
    }
    let compared = |[before, after]: &[&String; 2]| {
        let (before, after) = (&arms[before], &arms[after]);
        let mut comparison = Comparison::undecided(before, after, cases.clone(), options);
        if comparison.comparable {
            comparison.decide(&before.evidence, &after.evidence, true);
        }
        comparison
    };
    let mut comparisons: Vec<Comparison> = pairs.iter().map(compared).collect();
    describe_defects(&mut comparisons, run)?;
    Ok(comparisons)
}

fn describe_defects(comparisons: &mut [Comparison], run: &Run) -> Result<(), Problem> {
    let lone: Vec<_> = comparisons.iter_mut().flat_map(|comparison| &mut comparison.found_by_one).collect();
    let Some(standard) = (!lone.is_empty()).then(|| run.grades().standard()).transpose()? else { return Ok(()) };
    let mut keys = BTreeMap::new();
    for lone in lone {
        let key = keys.entry(lone.case.clone()).or_insert_with(|| standard.ruled_key(&lone.case));
        let defect = key.as_ref().and_then(|ruled| ruled.key.defects.get(&lone.defect));
        lone.description = defect.map(|defect| defect.description.clone()).unwrap_or_default();
    }
    Ok(())
}

fn case_sets(first: &Run, second: &Run) -> CaseSets {
    let (ours, theirs) = (&first.inputs.cases, &second.inputs.cases);
    let (shared, only_first): (Vec<_>, Vec<_>) = ours.keys().cloned().partition(|name| theirs.contains_key(name));
    let only_second = theirs.keys().filter(|name| !ours.contains_key(*name)).cloned().collect();
    CaseSets { shared, only_first, only_second }
}

/// The grader and keys of `own`, made fit to grade `other` too. What people and the judge said of the findings of
/// either run holds for both, or one arm would have fewer unknowns for no merit of its own.
pub fn standard_for_both(own: &Run, other: &Run) -> Result<Standard, Problem> {
    let (mut standard, theirs) = (own.grades().standard()?, other.grades().standard()?);
    for (case, answers) in theirs.answers {
        standard.answers.entry(case).or_insert(answers);
    }
    // An accepted defect is a change of key, which is one of the things that the table holds apart.
    let known = |case: &str, id| standard.ruled_key(case).is_some_and(|ruled| ruled.key.defects.contains_key(id));
    let borrowed = theirs.rulings.iter().filter(|(case, ruling)| {
        ruling.decision != Decision::NewDefect && ruling.defects.iter().all(|id| known(case, id))
    });
    standard.rulings = borrowed.chain(&standard.rulings).cloned().collect();
    if arm_identity::judge(own) == arm_identity::judge(other) && standard.grader.rubric() == theirs.grader.rubric() {
        standard.judged = theirs.judged.into_iter().chain(standard.judged).collect();
    }
    if arm_identity::assessor(own) == arm_identity::assessor(other) {
        standard.assessed = theirs.assessed.into_iter().chain(standard.assessed).collect();
    } else {
        // It has seen the findings of only one side.
        standard.assessed.clear();
    }
    Ok(standard)
}
