//! Fetching the model's published files.

use std::fs::File;
use std::io::{self, Read};
use std::time::Duration;

use tempfile::TempDir;
use ureq::http::Uri;

use super::Wanted;
use crate::environment::variable;
use crate::progress::OnProgress;
use crate::{Error, ErrorKind, Progress, Result};

const HUB: &str = "https://huggingface.co";
/// The hub sends a large file's request on to a content network.
const REDIRECTS: u32 = 10;
const ANSWER_TIMEOUT: Duration = Duration::from_secs(60);
const BODY_TIMEOUT: Duration = Duration::from_secs(3600);
/// Progress is told after each so many bytes.
const STEP_BYTES: u64 = 256 << 10;

/// Gives a temporary folder with the files, or None if `on_progress` cancelled the download.
pub fn fetch(wanted: &Wanted, on_progress: Option<&OnProgress>) -> Result<Option<TempDir>> {
    let hub = variable("HF_ENDPOINT").unwrap_or_else(|| HUB.to_owned());
    let hub = hub.trim_end_matches('/');
    let folder = tempfile::tempdir().map_err(|error| failure("the model", &error))?;
    let mut progress = Progress {
        done: 0,
        total: Some(wanted.files.iter().map(|file| file.size).sum()),
    };
    for file in &wanted.files {
        let failed = |error: &dyn std::fmt::Display| failure(&file.name, error);
        let address = format!("{hub}/{}/resolve/main/{}", wanted.model, file.name);
        let uri: Uri = address.parse().map_err(|error| failed(&error))?;
        let agent = crate::model::agent(&uri).map_err(|error| failed(&error.message))?;
        let request = agent
            .get(uri)
            .config()
            .http_status_as_error(true)
            .max_redirects(REDIRECTS)
            .timeout_recv_response(Some(ANSWER_TIMEOUT))
            .timeout_recv_body(Some(BODY_TIMEOUT));
        let answer = request.build().call().map_err(|error| failed(&error))?;
        // One byte more is enough for the component to refuse the file.
        let mut body = answer.into_body().into_reader().take(file.size + 1);
        let mut saved =
            File::create(folder.path().join(&file.name)).map_err(|error| failed(&error))?;
        loop {
            let step = io::copy(&mut body.by_ref().take(STEP_BYTES), &mut saved);
            match step.map_err(|error| failed(&error))? {
                0 => break,
                bytes => progress.done += bytes,
            }
            if on_progress.is_some_and(|tell| tell(progress).is_break()) {
                return Ok(None);
            }
        }
    }
    Ok(Some(folder))
}

fn failure(name: &str, cause: &dyn std::fmt::Display) -> Error {
    let fix =
        "try again, or fetch the files yourself and run `memwit meaning install --from FOLDER`";
    Error::new(
        ErrorKind::Other,
        format!("cannot download {name}: {cause}; {fix}"),
    )
}
