//! `memwit meaning install`, against a hub on this machine.

mod real;

use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::sync::Arc;
use std::thread;

use tiny_http::{Header, Response, Server};

use crate::support::{Execute, Project, assert_contains, files_under, write_file};

const COMMIT: &str = "1110a243fdf4706b3f48f1d95db1a4f5529b4d41";

/// Serves the files of a folder as the model's repository, each through a redirect as the hub does.
/// It has one revision, wants the token `secret`, and its store refuses any token.
struct Hub(Arc<Server>);

impl Hub {
    fn start(folder: PathBuf, revision: &'static str) -> Self {
        let server = Arc::new(Server::http("127.0.0.1:0").unwrap());
        let serving = server.clone();
        thread::spawn(move || {
            for request in serving.incoming_requests() {
                let url = request.url().to_owned();
                let prefix = format!("/sentence-transformers/all-MiniLM-L6-v2/resolve/{revision}/");
                let asked = url.strip_prefix(&prefix);
                let mut headers = request.headers().iter();
                let token = headers.find(|header| header.field.equiv("authorization"));
                let wanted = (!url.starts_with("/store/")).then_some("Bearer secret");
                if token.map(|header| header.value.as_str()) != wanted {
                    let _ = request.respond(Response::empty(401));
                    continue;
                }
                let stored = url
                    .strip_prefix("/store/")
                    .and_then(|name| fs::read(folder.join(name)).ok());
                let _ = match (asked, stored) {
                    (Some(name), _) => {
                        let target = Header::from_bytes("Location", format!("/store/{name}"));
                        request.respond(Response::empty(302).with_header(target.unwrap()))
                    }
                    (_, Some(bytes)) => request.respond(Response::from_data(bytes)),
                    _ => request.respond(Response::empty(404)),
                };
            }
        });
        Self(server)
    }

    fn install(&self, project: &Project) -> Command {
        let mut command = command(project, &["meaning", "install"]);
        command.env("HF_ENDPOINT", format!("http://{}/", self.0.server_addr()));
        command.env("HF_TOKEN", "secret");
        command
    }
}

impl Drop for Hub {
    fn drop(&mut self) {
        self.0.unblock();
    }
}

/// The binary, with the same meaning folder as the project's library.
fn command(project: &Project, args: &[&str]) -> Command {
    let mut command = project.command();
    command
        .env("MEMWIT_MEANING_DIR", project.outside("home/meaning"))
        .arg("--json")
        .args(args);
    command
}

/// Lists the names of the files in the meaning folder, without its locks.
fn installed(project: &Project) -> Vec<String> {
    let names = files_under(&project.outside("home/meaning")).into_keys();
    names.filter(|name| !name.starts_with("state/")).collect()
}

#[test]
fn a_failed_download_or_a_wrong_file_is_named_and_leaves_nothing() {
    let project = Project::empty();
    let folder = project.outside("hub");
    let hub = Hub::start(folder.clone(), COMMIT);
    let refusal = hub.install(&project).execute().error("other");
    assert_contains(&refusal, "cannot download vocab.txt: http status: 404");
    assert_contains(&refusal, "--from FOLDER");

    write_file(
        &folder.join("vocab.txt"),
        "<html>Log in to this network</html>",
    );
    write_file(&folder.join("model.safetensors"), "");
    for hub in [&hub, &Hub::start(folder.clone(), "main")] {
        let refusal = hub.install(&project).execute().error("invalid-input");
        assert_contains(&refusal, "it has 35 bytes instead of 231508");
    }
    let refusal = hub.install(&project).env("HF_TOKEN", "stale").execute();
    assert_contains(&refusal.error("other"), "check HF_TOKEN");

    write_file(&folder.join("vocab.txt"), "a".repeat(231_508));
    let weights = fs::File::create(folder.join("model.safetensors")).unwrap();
    weights.set_len(90_868_376).unwrap();
    let from = ["meaning", "install", "--from", folder.to_str().unwrap()];
    let refusal = command(&project, &from).execute().error("invalid-input");
    assert_contains(&refusal, "vocab.txt is not the one of");
    assert_contains(&refusal, "its hash differs");

    assert!(installed(&project).is_empty());
    assert!(!project.workspace().exists());
    assert_contains(
        &project
            .run(&["meaning", "install", "--dry-run"])
            .ok()
            .stdout,
        "There is no sound model in",
    );
}
