//! Help, completions and schemas.

use std::process::Command;

use crate::support::*;

fn subcommands(help: &str) -> Vec<String> {
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    let names = listed.filter(|line| !line.starts_with("   ")).filter_map(|line| line.split_whitespace().next());
    names.filter(|name| *name != "help").map(str::to_owned).collect()
}

#[test]
fn every_command_has_an_example_and_is_completed() {
    let project = Project::empty();
    let completions = project.blindrun("completions fish").exits(0).stdout;
    let mut pending = subcommands(&project.blindrun("--help").exits(0).stdout);
    assert!(pending.len() > 10, "{pending:?}");
    while let Some(command) = pending.pop() {
        let help = project.blindrun(&format!("{command} --help")).exits(0).stdout;
        let example = help.split_once("Example").map(|(_, example)| example);
        let has_example = example.is_some_and(|example| example.contains(&format!("blindrun {command}")));
        assert!(has_example || !subcommands(&help).is_empty(), "{help}");
        assert!(completions.contains(&format!("-a \"{}\"", command.rsplit(' ').next().unwrap())), "{command}");
        pending.extend(subcommands(&help).iter().map(|inner| format!("{command} {inner}")));
    }
}

/// Ajv is an outside reader of JSON Schema, and js-yaml of YAML, as an editor would be.
const VALIDATE: &str = "
    const [Ajv, yaml, fs] = ['ajv', 'js-yaml', 'fs'].map(require);
    const [schema, ...files] = process.argv.slice(1).map((file) => yaml.load(fs.readFileSync(file, 'utf8')));
    const valid = new Ajv({unknownFormats: 'ignore', logger: false}).compile(schema);
    for (const file of files) if (!valid(file)) { console.error(valid.errors); process.exit(1); }";

#[test]
fn the_schemas_accept_real_files_and_refuse_a_misspelt_one() {
    if !needs("node") || !(shipped("node_modules/ajv").exists() || skip("`npm ci` has not been run")) {
        return;
    }
    let project = Project::new();
    let reviewer = project.scripted("r", &[("review", review(&[HIT])), ("follow_up", follow_up(&[("F1", "open")]))]);
    let settings = "modes: [paired, sequential]\ntimeout: 60\narms: {x: {reviewer: r, validator: v}}\ngates: [{metric: recall, min: 1}]";
    let report = project.experiment(&[&reviewer, "v: {kind: builtin, name: block}"], settings).run(0);
    let call = project.calls("run").pop().unwrap();
    project.write("report.json", &report.to_string()).write("request.json", &call["request"].to_string());
    project.write("reply.json", call["stdout"].as_str().unwrap()).write("wrong.yaml", "format: 1\nrepeets: 2\n");
    project.write("wrong.json", r#"{"verdict": "clean", "findings": [{"id": "1"}]}"#);
    project.write("comparison.json", &project.blindrun("compare run run --json").exits(0).stdout);
    project.blindrun("schema --out schemas").exits(0);

    let of_cases = |file: &str| {
        std::fs::read_dir(shipped("corpus")).unwrap().map(|case| case.unwrap().path().join(file)).collect()
    };
    let checks: [(&str, Vec<_>, i32); 8] = [
        (
            "experiment",
            vec![project.path("blindrun.yaml"), shipped("blindrun.yaml"), shipped("examples/local-model.yaml")],
            0,
        ),
        ("experiment", vec![project.path("wrong.yaml")], 1),
        ("key", of_cases("key.yaml"), 0),
        ("task", of_cases("task.yaml"), 0),
        ("protocol", vec![project.path("request.json"), project.path("reply.json")], 0),
        ("protocol", vec![project.path("wrong.json")], 1),
        ("report", vec![project.path("report.json")], 0),
        ("comparison", vec![project.path("comparison.json")], 0),
    ];
    for (name, files, code) in checks {
        let schema = project.path(&format!("schemas/{name}.schema.json"));
        Outcome::of(Command::new("node").current_dir(shipped("")).args(["-e", VALIDATE]).arg(schema).args(files))
            .exits(code);
    }
}
