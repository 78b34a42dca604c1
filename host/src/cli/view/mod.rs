//! `memwit view`: a local page over the component's exports.

use anyhow::Result;

use super::globals::Globals;
use super::output::{Output, invalid};

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: Args, _: &Globals) -> Result<Output> {
    Err(invalid("the viewer is not built yet").into())
}
