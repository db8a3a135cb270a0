//! Distributed runs. With the `temporal` feature, `scripts/test-cluster.sh` runs these against real servers.

#[cfg(all(feature = "temporal", target_os = "linux"))]
mod cluster;
#[cfg(all(feature = "temporal", target_os = "linux"))]
mod faults;
#[cfg(all(feature = "temporal", target_os = "linux"))]
mod runs;

use crate::support::*;

fn project() -> Project {
    let project = Project::new();
    project.experiment(&["r: {kind: builtin}"], "arms: {x: {reviewer: r}}");
    project
}

#[test]
fn the_server_and_the_blobs_are_needed_together() {
    let project = project();
    project.blindrun("run --temporal 127.0.0.1:1").rejects(&["--blobs"]);
    project.blindrun("run --blobs blobs").rejects(&["--temporal"]);
    project.blindrun("worker").rejects(&["--temporal", "--blobs"]);
}

#[cfg(not(feature = "temporal"))]
#[test]
fn a_build_without_the_feature_says_how_to_get_it() {
    let project = project();
    project.run(0);
    for command in ["run --out other", "resume run", "worker"] {
        project.blindrun(&format!("{command} --temporal 127.0.0.1:1 --blobs blobs")).rejects(&["--features temporal"]);
    }
    assert!(!project.path("other").exists() && !project.path("blobs").exists());
}
