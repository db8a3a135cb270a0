//! Single and paired mode: grades, metrics and gates.

use crate::support::*;

fn paired(on_defective: Value, on_fixed: Value, key: &str) -> Value {
    let project = Project::new();
    project.append("corpus/refund/key.yaml", key);
    let agent = project.scripted("r", &[("review.one", on_defective), ("review.three", on_fixed)]);
    project.experiment(&[&agent], "modes: [paired]\narms: {x: {reviewer: r}}").run(0)["arms"]["x"].take()
}

#[test]
fn a_find_and_then_a_clean_review_pass_the_pair() {
    let arm = paired(review(&[HIT]), review(&[]), "");
    assert_holds(
        &arm,
        json!({"pairs": {"passed": 1, "failed": 0, "undecided": 0}, "attempts": {"planned": 2, "answered": 2}}),
    );
    assert_eq!(bounds(&arm["metrics"]["recall"]), (1.0, 1.0));
}
