//! Runs a component: compiled and linked once, then a fresh sandbox for every call.

pub mod bindings;
mod cache;
mod confinement;
mod imports;
mod sandbox;
mod ticker;

use std::path::Path;
use std::sync::OnceLock;

use sha2::{Digest, Sha256};
use wasmtime::component::{
    ComponentNamedList, ComponentType, HasSelf, InstancePre, Lift, Linker, Lower,
};
use wasmtime::{Config, Engine, Trap, UpdateDeadline};

use self::bindings::{clock, files, llm};
use self::sandbox::Sandbox;
pub use self::sandbox::{Grants, Usage};
use crate::limits::{Limit, Limits, MIB};
use crate::types;
use crate::{COMPONENT, Error, ErrorKind, Result};

/// Compiling cannot be interrupted, so its input is capped.
const MAX_COMPONENT_BYTES: u64 = 32 * MIB;

/// An export: its interface and its function.
pub type Export = (&'static str, &'static str);

/// A compiled and linked component.
#[derive(Clone)]
pub struct Runtime(InstancePre<Sandbox>);

impl Runtime {
    /// Returns the component embedded in this crate, loaded once per process.
    pub fn embedded(cache_dir: Option<&Path>) -> Result<Self> {
        static LOADED: OnceLock<Result<Runtime>> = OnceLock::new();
        LOADED
            .get_or_init(|| Self::load(COMPONENT, cache::EMBEDDED, cache_dir))
            .clone()
    }

    pub fn new(wasm: &[u8], cache_dir: Option<&Path>) -> Result<Self> {
        if wasm.len() as u64 > MAX_COMPONENT_BYTES {
            return Err(Error::new(
                ErrorKind::Limit,
                "the component is over the size limit of 32 MiB",
            ));
        }
        Self::load(wasm, &format!("{:x}", Sha256::digest(wasm)), cache_dir)
    }

    fn load(wasm: &[u8], digest: &str, cache_dir: Option<&Path>) -> Result<Self> {
        let engine = engine()?;
        let component = cache::load(engine, wasm, digest, cache_dir)
            .map_err(|error| fault(format!("not a usable WebAssembly component: {error:#}")))?;
        let link = || {
            let mut linker = Linker::new(engine);
            files::add_to_linker::<_, HasSelf<_>>(&mut linker, |sandbox| sandbox)?;
            clock::add_to_linker::<_, HasSelf<_>>(&mut linker, |sandbox| sandbox)?;
            llm::add_to_linker::<_, HasSelf<_>>(&mut linker, |sandbox| sandbox)?;
            linker.instantiate_pre(&component)
        };
        link().map(Self).map_err(|error| {
            fault(format!(
                "a component may import only memwit's files, clock and llm: {error:#}"
            ))
        })
    }

    /// Calls one export in a new instance. Its locks are released before this returns.
    ///
    /// Only this export is looked up and checked, which is quicker than checking them all.
    pub fn call<P, R>(
        &self,
        grants: &Grants,
        usage: &mut Usage,
        export: Export,
        params: P,
    ) -> Result<R>
    where
        P: ComponentNamedList + Lower,
        R: ComponentType + Lift + 'static,
    {
        let (interface, function) = export;
        let component = self.0.component();
        let index = component
            .get_export_index(None, interface)
            .and_then(|interface| component.get_export_index(Some(&interface), function))
            .ok_or_else(|| {
                fault(format!(
                    "the component does not export {function} in {interface}"
                ))
            })?;

        let _ticking = ticker::start(self.0.engine())?;
        let mut store = wasmtime::Store::new(self.0.engine(), Sandbox::new(grants, *usage)?);
        store.limiter(|sandbox| sandbox);
        store.set_hostcall_fuel(usize::try_from(grants.limits.value_bytes).unwrap_or(usize::MAX));
        store.set_epoch_deadline(1);
        store.epoch_deadline_callback(|store| {
            store
                .data()
                .check_time()
                .map(|()| UpdateDeadline::Continue(1))
        });

        let answer = self.0.instantiate(&mut store).and_then(|instance| {
            let function =
                instance.get_typed_func::<P, (Result<R, types::Failure>,)>(&mut store, index)?;
            function.call(&mut store, params)
        });
        *usage = store.data().usage;
        Ok(answer.map_err(|error| refusal(&error, &grants.limits))?.0?)
    }
}

fn engine() -> Result<&'static Engine> {
    static ENGINE: OnceLock<Result<Engine>> = OnceLock::new();
    let engine = ENGINE.get_or_init(|| {
        let mut config = Config::new();
        // Backtraces of a stripped module say nothing, and their tables cost time at every start.
        config
            .epoch_interruption(true)
            .wasm_backtrace_max_frames(None)
            .generate_address_map(false);
        if !cfg!(windows) {
            config.native_unwind_info(false);
        }
        // Mach ports do not survive the fork that starts a model command.
        config.macos_use_mach_ports(false);
        if let Some(limit) = address_space_limit() {
            fit_within(&mut config, limit);
        }
        Engine::new(&config)
            .map_err(|e| Error::new(ErrorKind::Other, format!("cannot start wasmtime: {e:#}")))
    });
    engine.as_ref().map_err(Error::clone)
}

/// Returns the limit that `ulimit -v` sets, if it is too low for wasmtime's usual 4 GiB an
/// instance.
fn address_space_limit() -> Option<u64> {
    #[cfg(target_os = "linux")]
    let limit = rustix::process::getrlimit(rustix::process::Resource::As).current;
    #[cfg(not(target_os = "linux"))]
    let limit: Option<u64> = None;
    limit.filter(|&limit| limit < 64 << 30)
}

/// Turns on bounds checks for every memory access, which is slower than reserving all that the
/// memory could address.
fn fit_within(config: &mut Config, limit: u64) {
    /// The C library sets aside up to half of this for each thread that allocates.
    const THREAD_BYTES: u64 = 256 * MIB;
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    config
        .memory_reservation(0)
        .memory_reservation_for_growth(64 * MIB)
        .memory_guard_size(64 << 10)
        .parallel_compilation(cores as u64 * THREAD_BYTES <= limit);
}

/// Names what ended a call early.
fn refusal(error: &wasmtime::Error, limits: &Limits) -> Error {
    if let Some(ours) = error.downcast_ref::<Error>() {
        return ours.clone();
    }
    match error.downcast_ref::<Trap>() {
        Some(Trap::StackOverflow) => {
            Error::new(ErrorKind::Limit, "the component passed its stack limit")
        }
        Some(trap) => fault(format!(
            "the component crashed ({trap}); what it saved before is intact"
        )),
        // wasmtime keeps this error's type to itself.
        None if format!("{error:#}").contains("fuel") => limits.passed(Limit::Value),
        None => fault(format!(
            "the component does not keep to the memwit world: {error:#}"
        )),
    }
}

pub fn fault(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Component, message)
}

impl From<types::Failure> for Error {
    fn from(error: types::Failure) -> Self {
        use types::ErrorKind as Wit;
        let kind = match error.kind {
            Wit::InvalidInput => ErrorKind::InvalidInput,
            Wit::InvalidConfig => ErrorKind::InvalidConfig,
            Wit::NoWorkspace => ErrorKind::NoWorkspace,
            Wit::NewerFormat => ErrorKind::NewerFormat,
            Wit::NotFound => ErrorKind::NotFound,
            Wit::Busy => ErrorKind::Busy,
            Wit::Limit => ErrorKind::Limit,
            Wit::Storage => ErrorKind::Storage,
            Wit::Model => ErrorKind::Model,
            Wit::Other => ErrorKind::Other,
        };
        Self::new(kind, error.message)
    }
}
