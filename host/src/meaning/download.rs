//! Fetching the model's published files.

use std::fs::File;
use std::io::{self, Read};
use std::time::Duration;

use tempfile::TempDir;
use ureq::Body;
use ureq::config::RedirectAuthHeaders;
use ureq::http::{Response, Uri};

use super::MeaningInstalled;
use crate::environment::variable;
use crate::progress::OnProgress;
use crate::{Error, ErrorKind, Progress, Result};

const HUB: &str = "https://huggingface.co";
/// The commit whose files the component's hashes are of. A mirror may have only the branch.
const REVISIONS: [&str; 2] = ["1110a243fdf4706b3f48f1d95db1a4f5529b4d41", "main"];
/// The hub sends a large file's request on to a content network.
const REDIRECTS: u32 = 10;
const ANSWER_TIMEOUT: Duration = Duration::from_secs(60);
const BODY_TIMEOUT: Duration = Duration::from_secs(3600);
/// Progress is told after each so many bytes.
const STEP_BYTES: u64 = 256 << 10;

/// Downloads the files into a temporary folder. Returns `None` if `on_progress` cancelled.
pub fn fetch(
    wanted: &MeaningInstalled,
    on_progress: Option<&OnProgress>,
) -> Result<Option<TempDir>> {
    let hub = variable("HF_ENDPOINT").unwrap_or_else(|| HUB.to_owned());
    let hub = hub.trim_end_matches('/');
    let folder = tempfile::tempdir().map_err(|error| failure("the model", &error))?;
    let mut progress = Progress {
        done: 0,
        total: Some(wanted.files.iter().map(|file| file.size).sum()),
    };
    for file in &wanted.files {
        let failed = |error: &dyn std::fmt::Display| failure(&file.name, error);
        let address = |revision| format!("{hub}/{}/resolve/{revision}/{}", wanted.model, file.name);
        let get = |revision| get(&address(revision)).map_err(|error| failed(&error));
        let mut answer = get(REVISIONS[0])?;
        if matches!(answer.status().as_u16(), 403 | 404) {
            answer = get(REVISIONS[1])?;
        }
        match answer.status().as_u16() {
            200 => {}
            401 => return Err(failed(&"http status: 401; check HF_TOKEN, or unset it")),
            status => return Err(failed(&format!("http status: {status}"))),
        }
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

fn get(address: &str) -> std::result::Result<Response<Body>, Box<dyn std::error::Error>> {
    let uri: Uri = address.parse()?;
    let agent = crate::model::agent(&uri).map_err(|error| error.message)?;
    let mut request = agent
        .get(uri)
        .config()
        .max_redirects(REDIRECTS)
        // The token is for the hub alone.
        .redirect_auth_headers(RedirectAuthHeaders::Never)
        .timeout_recv_response(Some(ANSWER_TIMEOUT))
        .timeout_recv_body(Some(BODY_TIMEOUT))
        .build();
    if let Some(token) = variable("HF_TOKEN") {
        if !token.trim().bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err("HF_TOKEN has a character that no token has".into());
        }
        request = request.header("authorization", format!("Bearer {}", token.trim()));
    }
    Ok(request.call()?)
}

fn failure(name: &str, cause: &dyn std::fmt::Display) -> Error {
    let fix =
        "try again, or fetch the files yourself and run `memwit meaning install --from FOLDER`";
    Error::new(
        ErrorKind::Other,
        format!("cannot download {name}: {cause}; {fix}"),
    )
}
