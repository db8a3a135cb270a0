//! The queue as a spreadsheet, and the rulings that a person typed into it.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::io::{BufWriter, Write};
use std::path::Path;

use super::sample::SampleRow;
use super::{Item, QueueScope, RulingEntry, check, queue};
use crate::corpus::key::Key;
use crate::corpus::ruling::{Decision, Ruling};
use crate::files::table::{self, Columns, Row};
use crate::run::Run;
use crate::support::error::{Problem, unless};
use crate::support::names::fold_name;
use crate::support::names::name_of;
use crate::support::printable::shortened;

const HEADER: [&str; 15] = [
    "id", "case", "finding", "file", "line", "symbol", "grade", "nearest", "evidence", "key", "ruling", "defect",
    "only_on", "note", "by",
];
/// The columns after these are for the person.
const SHOWN_COLUMNS: usize = 10;
const COLUMNS: Columns = Columns {
    required: &["id", "ruling|decision"],
    optional: &["finding", "defect|defects", "only_on", "note|notes", "by"],
};
pub const CHOICES: &str = "match, no_match, false, tolerated, new_defect, withdrawn";
/// Excel breaks a row at a cell of over 32,767 UTF-16 units.
const LONGEST_CELL: usize = 16_000;

/// Writes a row at a time, and gives their number.
pub fn write(run: &Run, items: impl IntoIterator<Item = Result<Item, Problem>>, path: &Path) -> Result<usize, Problem> {
    let grading = |item: &Item| {
        let grades = item.snapshots.iter().map(|(snapshot, grade)| format!("{} on {snapshot}", name_of(grade)));
        [listed(grades), listed(item.defects.union(&item.candidates)), item.evidence.clone()]
    };
    write_rows(run, items, path, grading)
}

/// Writes a sample's rows, each with its question in place of what the graders said, which would steer the answer.
pub fn write_sample(run: &Run, rows: &[SampleRow], path: &Path) -> Result<usize, Problem> {
    let questions: BTreeMap<&String, _> = rows.iter().map(|row| (&row.id, row.question.in_words())).collect();
    let question = |item: &Item| {
        let snapshots = item.snapshots.keys().map(|snapshot| format!("drawn on {snapshot}"));
        [listed(snapshots), String::new(), questions.get(&item.id).copied().unwrap_or_default().to_owned()]
    };
    write_rows(
        run,
        super::items(run, QueueScope::Named(&rows.iter().map(|row| row.id.clone()).collect()))?,
        path,
        question,
    )
}

/// `grading` gives a row's `grade`, `nearest` and `evidence`.
fn write_rows(
    run: &Run,
    items: impl IntoIterator<Item = Result<Item, Problem>>,
    path: &Path,
    grading: impl Fn(&Item) -> [String; 3],
) -> Result<usize, Problem> {
    let standard = run.grades().standard()?;
    let keys: BTreeMap<&String, String> =
        standard.answers.keys().filter_map(|case| Some((case, describe(&standard.ruled_key(case)?.key)))).collect();
    let failed = |error| Problem::io(path, "write it", &error);
    let (mut sheet, mut rows) = (BufWriter::with_capacity(1 << 16, std::fs::File::create(path).map_err(failed)?), 0);
    write!(sheet, "{}{}", table::BYTE_ORDER_MARK, table::line(HEADER)).map_err(failed)?;
    for item in items {
        let item = item?;
        let [grade, nearest, evidence] = grading(&item);
        let shown: [String; SHOWN_COLUMNS] = [
            item.id.clone(),
            item.case.clone(),
            item.text.clone(),
            item.file.clone().unwrap_or_default(),
            listed(&item.lines),
            listed(&item.symbols),
            grade,
            nearest,
            evidence,
            keys.get(&item.case).cloned().unwrap_or_default(),
        ];
        let cells = shown.iter().map(|cell| fitted(cell)).chain(std::iter::repeat(String::new()));
        sheet.write_all(table::line(cells.take(HEADER.len())).as_bytes()).map_err(failed)?;
        rows += 1;
    }
    sheet.flush().map(|()| rows).map_err(failed)
}

fn listed(parts: impl IntoIterator<Item = impl ToString>) -> String {
    parts.into_iter().map(|part| part.to_string()).collect::<Vec<_>>().join(", ")
}

/// Rows are known by their IDs, so a cell may be cut short, and its control characters spelt out.
fn fitted(cell: &str) -> String {
    let cell = crate::support::printable::printable(&cell.replace("\r\n", "\n"));
    match cell.char_indices().nth(LONGEST_CELL) {
        Some((end, _)) => format!("{} [cut short: `blindrun view` shows all of it]", &cell[..end]),
        None => cell,
    }
}

fn describe(key: &Key) -> String {
    let defects = key.defects.iter().map(|(id, defect)| {
        let holders = key.snapshots.iter().filter(|(_, snapshot)| snapshot.defects.contains(id));
        format!("{id} (on {}): {}", listed(holders.map(|(name, _)| name)), defect.description.trim())
    });
    defects.chain(key.tolerated.iter().map(|remark| format!("tolerated: {remark}"))).collect::<Vec<_>>().join("\n")
}

/// The new rulings in a filled-in sheet, or all that is wrong with it. `by` stands for a row that names nobody.
pub fn read(run: &Run, path: &Path, by: &str) -> Result<Vec<(String, Ruling)>, Vec<Problem>> {
    let bytes = std::fs::read(path).map_err(|error| Problem::io(path, "read it", &error))?;
    let rows = table::read(&bytes, path, &COLUMNS)?;
    let items = queue(run, QueueScope::Named(&rows.iter().filter_map(id_in).collect()))?;
    let texts: HashMap<&String, String> = items.iter().map(|item| (&item.id, fitted(&item.text))).collect();
    let all_texts: BTreeSet<&str> = texts.values().map(|text| text.trim()).collect();
    let (mut entries, mut ruled, mut problems) = (Vec::new(), Vec::new(), Vec::new());
    for row in &rows {
        let is_anothers = |entry: &RulingEntry| {
            let cells = row.value("finding").zip(texts.get(&entry.id));
            cells.is_some_and(|(shown, own)| shown != own.trim() && all_texts.contains(shown))
        };
        match entry_in(row, by) {
            Ok(Some(entry)) if is_anothers(&entry) => problems.push(row.locate(Problem::new(
                "the ID belongs to another row's finding, as when only some columns are sorted",
                "undo the sort, or export again",
            ))),
            Ok(Some(entry)) => {
                entries.push(entry);
                ruled.push(row);
            }
            Ok(None) => {}
            Err(problem) => problems.push(row.locate(problem)),
        }
    }
    let rulings = check(run, &entries, |at, problem| ruled[at].locate(problem));
    let rulings = rulings.map_err(|found| problems.extend(found)).unwrap_or_default();
    problems.sort_by_key(|problem| problem.line);
    unless(problems, rulings)
}

/// Whether writing a sheet to `path` would lose nothing: no file is there, or one that holds no unrecorded work.
pub fn may_replace(run: &Run, path: &Path) -> bool {
    if !path.metadata().is_ok_and(|file| file.is_file() && file.len() > 0) || is_untouched(path) {
        return true;
    }
    let rows = std::fs::read(path).ok().and_then(|bytes| table::read(&bytes, path, &COLUMNS).ok());
    let has_loose_note = |row: &Row| row.value("note").is_some() && row.value("ruling").is_none();
    rows.is_some_and(|rows| !rows.iter().any(has_loose_note))
        && read(run, path, "anyone").is_ok_and(|new| new.is_empty())
}

/// Whether it is an export with nothing filled in. Such a file may be too large to read whole.
fn is_untouched(path: &Path) -> bool {
    let Ok(mut sheet) = csv::Reader::from_path(path) else { return false };
    let is_blank = |row: csv::ByteRecord| row.iter().skip(SHOWN_COLUMNS).all(<[u8]>::is_empty);
    sheet.headers().is_ok_and(|header| header.iter().eq(HEADER))
        && sheet.into_byte_records().all(|row| row.is_ok_and(is_blank))
}

fn id_in(row: &Row) -> Option<String> {
    row.value("id").map(str::to_lowercase)
}

fn entry_in(row: &Row, by: &str) -> Result<Option<RulingEntry>, Problem> {
    let names = |column| {
        let parts = row.text(column).split([',', ';', '\n']).map(str::trim);
        parts.filter(|name| !name.is_empty()).map(str::to_owned).collect::<Vec<_>>()
    };
    let (defects, snapshots) = (names("defect"), names("only_on"));
    let Some(decision) = row.value("ruling") else {
        return match defects.is_empty() && snapshots.is_empty() {
            true => Ok(None),
            false => Err(Problem::new("the row is filled in but for its `ruling`", format!("use one of: {CHOICES}"))),
        };
    };
    Ok(Some(RulingEntry {
        id: id_in(row).ok_or_else(|| Problem::new("the ruling has no `id`", "keep the IDs as they were exported"))?,
        decision: decision_named(decision)?,
        defects,
        snapshots,
        note: row.text("note").to_owned(),
        by: row.value("by").unwrap_or(by).to_owned(),
    }))
}

fn decision_named(name: &str) -> Result<Decision, Problem> {
    Ok(match fold_name(name).as_str() {
        "match" | "matched" | "found" => Decision::Match,
        "no_match" | "nomatch" | "unlisted" => Decision::NoMatch,
        "tolerated" | "tolerate" => Decision::Tolerated,
        "new_defect" | "new" => Decision::NewDefect,
        "withdrawn" | "withdraw" => Decision::Withdrawn,
        "wrong" | "false_positive" => Decision::False,
        other if table::is_false(other) => Decision::False,
        _ => {
            return Err(Problem::new(
                format!("`{}` is not a ruling", shortened(name, 80)),
                format!("use one of: {CHOICES}"),
            ));
        }
    })
}
