/// A virtual machine that runs one build.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MachineId(pub u64);

/// The cloud provider. A launch takes many seconds and sometimes fails; it never panics.
pub trait Launcher: Send + Sync {
    /// Every successful launch gives a new ID.
    fn launch(&self, tenant: &str) -> Result<MachineId, String>;
    fn terminate(&self, machine: MachineId);
}
