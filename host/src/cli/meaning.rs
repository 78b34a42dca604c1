//! `memwit meaning`: setting up search by meaning.

use std::path::PathBuf;

use anyhow::Result;
use clap::Subcommand;
use memwit::Memwit;

use super::output::Output;
use super::progress;

#[derive(Subcommand)]
pub enum Meaning {
    /// Fetch the model (91 MB), check it and pack it (23 MB) for all of your workspaces
    #[command(after_help = "\
The model is sentence-transformers/all-MiniLM-L6-v2, from huggingface.co or HF_ENDPOINT. It is kept
in your data folder, or in MEMWIT_MEANING_DIR; deleting that folder turns search by meaning off.

Examples:
  memwit meaning install && memwit maintain
  memwit meaning install --from ~/Downloads/all-MiniLM-L6-v2")]
    Install {
        /// Take vocab.txt and model.safetensors from this folder, and download nothing
        #[arg(long, value_name = "FOLDER")]
        from: Option<PathBuf>,
        /// Say whether a sound model is installed, and change nothing
        #[arg(long, conflicts_with = "from")]
        dry_run: bool,
    },
}

pub fn run(Meaning::Install { from, dry_run }: Meaning, memwit: Memwit) -> Result<Output> {
    let folder = memwit.meaning_dir().map(PathBuf::from).unwrap_or_default();
    let memwit = progress::shown(memwit, "Installing");
    let report = match from {
        Some(from) => memwit.install_meaning_from(from)?,
        None if dry_run => memwit.check_meaning()?,
        None => memwit.install_meaning()?,
    };
    Ok(Output::of(report, |report| {
        let model = &report.model;
        let folder = folder.display();
        if report.packed {
            format!(
                "Installed {model} in {folder}.\n`memwit maintain` embeds a workspace's memories; its hooks do that by themselves."
            )
        } else if report.installed {
            format!("{model} is installed in {folder}.")
        } else {
            format!(
                "There is no sound model in {folder}; `memwit meaning install` fetches {model}."
            )
        }
    }))
}
