use std::sync::atomic::{AtomicU64, Ordering};

use crate::{Fleet, Launcher, MachineId, StartError};

#[derive(Default)]
struct Cloud(AtomicU64);

impl Launcher for Cloud {
    fn launch(&self, tenant: &str) -> Result<MachineId, String> {
        if tenant == "unlucky" {
            return Err("no capacity".into());
        }
        Ok(MachineId(self.0.fetch_add(1, Ordering::Relaxed)))
    }

    fn terminate(&self, _: MachineId) {}
}

#[test]
fn each_tenant_has_its_own_limit() {
    let fleet = Fleet::new(Cloud::default(), 2);
    fleet.start("red").unwrap();
    fleet.start("red").unwrap();
    assert_eq!(fleet.start("red"), Err(StartError::AtLimit));
    assert!(fleet.start("blue").is_ok());
}

#[test]
fn stopping_a_machine_makes_room_for_one_more() {
    let fleet = Fleet::new(Cloud::default(), 1);
    let machine = fleet.start("red").unwrap();
    assert!(fleet.stop(machine));
    fleet.start("red").unwrap();
    assert!(!fleet.stop(machine));
    assert_eq!(fleet.start("red"), Err(StartError::AtLimit));
}

#[test]
fn a_provider_error_reaches_the_caller() {
    let fleet = Fleet::new(Cloud::default(), 1);
    let error = StartError::Launch("no capacity".into());
    assert_eq!(fleet.start("unlucky"), Err(error));
}
