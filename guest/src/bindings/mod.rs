//! The edge of the component. `build.rs` generates its bindings, which pass each export on to
//! [`EXPORTS`].

#![allow(clippy::too_many_lines, reason = "generated code")]

mod imports;

use crate::api::Guest;

const EXPORTS: Guest = Guest(&imports::Imports);

struct Component;

include!(concat!(env!("OUT_DIR"), "/bindings.rs"));

wit::export!(Component with_types_in wit);
