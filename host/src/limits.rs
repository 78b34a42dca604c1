//! What a component may use.

use std::time::Duration;

use crate::{Error, ErrorKind};

pub(crate) const MIB: u64 = 1 << 20;

/// Caps on one call of a [`Memwit`](crate::Memwit) method. Passing one ends that call with
/// [`ErrorKind::Limit`]. A long job is several steps, each in a fresh instance.
///
/// ```
/// let mut limits = memwit::Limits::default();
/// limits.model_calls = 10;
/// ```
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// The running time of one step, not counting waits for the model or a lock. Default: 30
    /// seconds.
    pub time: Duration,
    /// The size of the component's memory. Default: 512 MiB.
    pub memory_bytes: u64,
    /// The size of any one value that the component hands over: an answer, a prompt, a write.
    /// Default: 128 MiB.
    pub value_bytes: u64,
    /// The bytes written over all steps. A change counts as at least 4 KiB, which also bounds the
    /// number of files. Default: 1 GiB.
    pub written_bytes: u64,
    /// The number of model calls over all steps. Default: 200.
    pub model_calls: u32,
    /// Steps of one job. 100,000.
    pub steps: u32,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            time: Duration::from_secs(30),
            memory_bytes: 512 * MIB,
            value_bytes: 128 * MIB,
            written_bytes: 1024 * MIB,
            model_calls: 200,
            steps: 100_000,
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Limit {
    Time,
    Memory,
    Value,
    Written,
    ModelCalls,
    Steps,
}

impl Limits {
    /// Builds the error for exceeding a limit.
    pub(crate) fn passed(&self, limit: Limit) -> Error {
        let size = |bytes: u64| match bytes % MIB {
            0 => format!("{} MiB", bytes / MIB),
            _ => format!("{bytes} bytes"),
        };
        let (what, figure, flag) = match limit {
            Limit::Time => ("time", format!("{} s", self.time.as_secs_f64()), "seconds"),
            Limit::Memory => ("memory", size(self.memory_bytes), "memory-mib"),
            Limit::Value => ("value size", size(self.value_bytes), "value-mib"),
            Limit::Written => ("write", size(self.written_bytes), "written-mib"),
            Limit::ModelCalls => ("model call", self.model_calls.to_string(), "model-calls"),
            Limit::Steps => ("step", self.steps.to_string(), "steps"),
        };
        let fix = format!("if you trust it, raise the limit (the command has --max-{flag})");
        Error::new(
            ErrorKind::Limit,
            format!("the component passed its {what} limit of {figure}; {fix}"),
        )
    }
}
