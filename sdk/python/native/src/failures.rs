//! Rust's errors as Python's exceptions, and the way back.

use std::panic::{self, AssertUnwindSafe};

use memwit::{model, store};
use pyo3::prelude::*;

pyo3::import_exception!(memwit._errors, MemwitError);
pyo3::import_exception!(memwit._model, ModelError);
pyo3::import_exception!(memwit.stores._interface, StoreError);

const STORE_KINDS: [(&str, store::FailureKind); 5] = [
    ("not-found", store::FailureKind::NotFound),
    ("conflict", store::FailureKind::Conflict),
    ("invalid-path", store::FailureKind::InvalidPath),
    ("denied", store::FailureKind::Denied),
    ("no-space", store::FailureKind::NoSpace),
];

pub fn memwit_error(error: memwit::Error) -> PyErr {
    MemwitError::new_err((error.kind.to_string(), error.message))
}

pub fn store_error(failure: store::Failure) -> PyErr {
    let known = STORE_KINDS.iter().find(|(_, kind)| *kind == failure.kind);
    StoreError::new_err((known.map_or("other", |(name, _)| name), failure.message))
}

/// Takes a `StoreError` as a store's answer. Any other exception ends the call.
pub fn store_failure(py: Python<'_>, error: PyErr) -> store::Failure {
    if !error.is_instance_of::<StoreError>(py) {
        raise(error);
    }
    let (name, message) = kind_and_message(py, &error);
    let known = STORE_KINDS.iter().find(|(known, _)| *known == name);
    store::Failure::new(
        known.map_or(store::FailureKind::Other, |(_, kind)| *kind),
        message,
    )
}

/// Takes a `ModelError` as a model's answer. Any other exception ends the call.
pub fn model_failure(py: Python<'_>, error: PyErr) -> model::Failure {
    if !error.is_instance_of::<ModelError>(py) {
        raise(error);
    }
    let (name, message) = kind_and_message(py, &error);
    let kind = match name.as_str() {
        "timeout" => model::FailureKind::Timeout,
        "too-long" => model::FailureKind::TooLong,
        "unavailable" => model::FailureKind::Unavailable,
        "rejected" => model::FailureKind::Rejected,
        _ => model::FailureKind::Other,
    };
    model::Failure::new(kind, message)
}

fn kind_and_message(py: Python<'_>, error: &PyErr) -> (String, String) {
    let exception = error.value(py);
    let kind = exception.getattr("kind").unwrap_or_else(|it| raise(it));
    (kind.to_string(), exception.to_string())
}

/// Ends the call in progress, whose [`detached`] then gives `error`.
///
/// The host's traits can only answer the component, which would go on and might record a
/// `KeyboardInterrupt` as a failure of the model. Unwinding stops it as a trap does: wasmtime
/// carries it across the component's frames, and dropping the sandbox releases its locks.
pub fn raise(error: PyErr) -> ! {
    panic::resume_unwind(Box::new(error))
}

/// Runs `work` without the GIL, and catches what a callback gave to [`raise`].
pub fn detached<T: Send>(py: Python<'_>, work: impl FnOnce() -> T + Send) -> PyResult<T> {
    let outcome = py.detach(|| panic::catch_unwind(AssertUnwindSafe(work)));
    outcome.map_err(|payload| match payload.downcast::<PyErr>() {
        Ok(error) => *error,
        Err(other) => panic::resume_unwind(other),
    })
}
