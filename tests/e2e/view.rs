//! The viewer's server. Its page is tested in a browser, by `tests/viewer`.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};

use crate::support::{Project, assert_contains, files_under, repository};

const FACT: &str = "The staging database is called larch-2";

struct Viewer {
    child: Child,
    /// The address and the port.
    host: String,
    token: String,
}

struct Reply {
    status: u16,
    head: String,
    body: String,
}

impl Viewer {
    fn start(project: &Project, flags: &[&str]) -> Self {
        Self::spawn(project.command().args(flags).args(["view", "--no-open"]))
    }

    fn spawn(command: &mut Command) -> Self {
        let command = command.stdout(Stdio::piped()).stderr(Stdio::null());
        let mut child = command.spawn().unwrap();
        let mut line = String::new();
        let stdout = child.stdout.take().unwrap();
        BufReader::new(stdout).read_line(&mut line).unwrap();
        if let Ok(report) = serde_json::from_str::<Value>(&line) {
            line = report["url"].as_str().unwrap().to_owned();
        }
        let rest = line.trim().strip_prefix("http://").expect(&line);
        let (host, token) = rest.trim_end_matches('/').split_once('/').unwrap();
        let (host, token) = (host.to_owned(), token.to_owned());
        Self { child, host, token }
    }

    fn send(&self, start: &str, headers: &[(&str, &str)], body: &str) -> Reply {
        let mut request = format!("{start} HTTP/1.0\r\nContent-Length: {}\r\n", body.len());
        for (name, value) in headers {
            request += &format!("{name}: {value}\r\n");
        }
        let mut stream = TcpStream::connect(&self.host).unwrap();
        let request = format!("{request}\r\n{body}");
        stream.write_all(request.as_bytes()).unwrap();
        let mut reply = String::new();
        stream.read_to_string(&mut reply).unwrap();
        let (head, body) = reply.split_once("\r\n\r\n").unwrap();
        Reply {
            status: head.split(' ').nth(1).unwrap().parse().unwrap(),
            head: head.to_owned(),
            body: body.to_owned(),
        }
    }

    fn get(&self, path: &str) -> Reply {
        self.send(&format!("GET {path}"), &[("Host", &self.host)], "")
    }

    fn post(&self, name: &str, body: &str) -> Value {
        let origin = format!("http://{}", self.host);
        let headers = [("Host", &*self.host), ("Origin", &origin)];
        let reply = self.send(&format!("POST /{}/api/{name}", self.token), &headers, body);
        assert_eq!(reply.status, 200, "{}", reply.body);
        serde_json::from_str(&reply.body).unwrap()
    }

    fn call(&self, name: &str, arguments: Value) -> Value {
        self.post(name, &arguments.to_string())
    }
}

impl Drop for Viewer {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

fn project_with_a_fact() -> Project {
    let project = Project::new();
    project.run(&["remember", FACT]).ok();
    project
}

#[test]
fn it_listens_on_loopback_with_a_new_token_each_time() {
    let project = Project::new();
    let first = Viewer::start(&project, &[]);
    let second = Viewer::start(&project, &["--json"]);
    for viewer in [&first, &second] {
        assert!(viewer.host.starts_with("127.0.0.1:"), "{}", viewer.host);
        assert_eq!(viewer.token.len(), 32);
        let page = viewer.get(&format!("/{}/", viewer.token));
        assert_contains(&page.body, "<title>memwit</title>");
    }
    assert_eq!(first.get(&format!("/{}/", second.token)).status, 403);
    let bare = first.get(&format!("/{}", first.token));
    assert_contains(&bare.head, &format!("Location: /{}/", first.token));
}

#[test]
fn it_says_so_if_the_port_is_taken() {
    let project = Project::new();
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = taken.local_addr().unwrap().port().to_string();
    let message = project.error("invalid-input", &["view", "--no-open", "--port", &port]);
    assert_contains(&message, &format!("cannot listen on port {port}"));
    assert_contains(&message, "--port");
}

#[test]
fn it_does_not_start_without_a_workspace() {
    let message = Project::empty().error("no-workspace", &["view", "--no-open"]);
    assert_contains(&message, "init");
}

#[cfg(target_os = "linux")]
#[test]
fn it_hands_the_address_to_the_browser() {
    use std::os::unix::fs::PermissionsExt;

    let project = Project::new();
    let (opener, pipe) = (project.outside("bin/xdg-open"), project.outside("opened"));
    assert!(
        Command::new("mkfifo")
            .arg(&pipe)
            .status()
            .unwrap()
            .success()
    );
    let script = format!("#!/bin/sh\nprintf %s \"$1\" > '{}'\n", pipe.display());
    crate::support::write_file(&opener, script);
    std::fs::set_permissions(&opener, PermissionsExt::from_mode(0o755)).unwrap();
    let (sender, opened) = std::sync::mpsc::channel();
    std::thread::spawn(move || sender.send(std::fs::read_to_string(pipe).unwrap()));

    let mut command = project.command();
    let viewer = Viewer::spawn(command.env("PATH", project.outside("bin")).arg("view"));
    let url = opened.recv_timeout(std::time::Duration::from_secs(60));
    assert_eq!(url, Ok(format!("http://{}/{}/", viewer.host, viewer.token)));
}

#[test]
fn a_request_without_the_token_the_host_or_the_origin_changes_and_learns_nothing() {
    let project = project_with_a_fact();
    let viewer = Viewer::start(&project, &[]);
    let (host, token) = (&*viewer.host, &*viewer.token);
    let own = &*format!("http://{host}");
    let longer = &*format!("{token}0");
    let refused = [
        ("", Some(host), Some(own)),
        (&token[..31], Some(host), Some(own)),
        (longer, Some(host), Some(own)),
        (token, None, Some(own)),
        (token, Some("shop.test"), Some("http://shop.test")),
        (token, Some("localhost.test"), Some("http://localhost.test")),
        (token, Some(host), None),
        (token, Some(host), Some("null")),
        (token, Some(host), Some("http://shop.test")),
        (token, Some(host), Some("http://127.0.0.1:1")),
    ];
    let before = project.files();
    for (token, host, origin) in refused {
        let headers = [("Host", host), ("Origin", origin)];
        let headers = headers.map(|(name, value)| Some((name, value?)));
        let headers: Vec<_> = headers.into_iter().flatten().collect();
        for (name, body) in [("list", "{}"), ("remember", r#"{"text":"Hi"}"#)] {
            let reply = viewer.send(&format!("POST /{token}/api/{name}"), &headers, body);
            assert_eq!(reply.status, 403, "{token} {headers:?}");
            assert!(!reply.body.contains(FACT) && !reply.body.contains(&viewer.token));
        }
    }
    assert_eq!(project.files(), before);
    assert_eq!(viewer.get("/").status, 403);
    assert_eq!(viewer.get(&format!("/{token}/api/list")).status, 405);
    assert_eq!(viewer.call("list", json!({}))["items"][0]["text"], FACT);
    let tunnel = [("Host", "localhost:8000")];
    assert_eq!(
        viewer.send(&format!("GET /{token}/"), &tunnel, "").status,
        200
    );
}

#[test]
fn it_serves_the_page_s_files_and_no_others_under_a_strict_policy() {
    let project = project_with_a_fact();
    let viewer = Viewer::start(&project, &[]);
    let get = |path: &str| viewer.get(&format!("/{}/{path}", viewer.token));
    let mut files = files_under(&repository("host/src/cli/view/page"));
    files.retain(|path, _| !path.ends_with(".d.ts"));
    assert!(files.contains_key("main.js"));
    for (path, content) in files {
        assert_eq!(get(&path).body, content, "add {path} to assets.rs");
    }
    for path in ["../.memwit/config.toml", ".memwit/config.toml", "lib/"] {
        assert_eq!(get(path).status, 404, "{path}");
    }
    for reply in [get(""), get("none"), viewer.get("/")] {
        assert_contains(&reply.head, "default-src 'none'; script-src 'self';");
        assert_contains(&reply.head, "frame-ancestors 'none'");
        assert_contains(&reply.head, "X-Content-Type-Options: nosniff");
        assert_contains(&reply.head, "Cache-Control: no-store");
        assert!(!reply.head.contains("unsafe") && !reply.head.contains("Access-Control"));
    }
}

#[test]
fn the_page_gets_only_its_own_exports_and_only_as_the_caller() {
    let project = Project::new();
    project.run(&["--user", "ann", "remember", FACT]).ok();
    let viewer = Viewer::start(&project, &["--user", "bo"]);
    let before = project.files();
    let refusal = |report: Value, words| {
        assert_eq!(report["error"]["kind"], "invalid-input", "{report}");
        assert_contains(report["error"]["message"].as_str().unwrap(), words);
    };
    for name in ["erase-user", "list-users", "record", "maintain", "hook"] {
        refusal(viewer.call(name, json!({})), "does not offer");
    }
    let as_ann = json!({ "options": { "user": "ann" } });
    refusal(viewer.call("list", as_ann), "cannot set options");
    refusal(viewer.post("list", "{"), "not JSON");
    refusal(viewer.post("list", &" ".repeat((1 << 20) + 1)), "1 MiB");
    assert_eq!(project.files(), before);
    assert_eq!(viewer.call("list", json!({}))["total"], 0);
}

#[test]
fn read_only_holds_whatever_the_page_asks() {
    let project = project_with_a_fact();
    let viewer = Viewer::start(&project, &["--read-only"]);
    let before = files_under(&project.workspace());
    let id = viewer.call("list", json!({}))["items"][0]["id"].clone();
    for (name, arguments) in [
        ("remember", json!({ "text": "Use pnpm" })),
        ("forget", json!({ "request": { "ids": [id] } })),
        ("pin", json!({ "id": id, "pinned": true })),
        ("pause", json!({ "paused": true })),
    ] {
        let report = viewer.call(name, arguments);
        assert_contains(&report["error"].to_string(), "read-only");
    }
    assert_eq!(files_under(&project.workspace()), before);
}

#[test]
fn it_follows_a_change_of_branch() {
    let project = Project::new();
    let head = project.root().join(".git/HEAD");
    let viewer = Viewer::start(&project, &[]);
    for branch in ["main", "fines"] {
        crate::support::write_file(&head, format!("ref: refs/heads/{branch}\n"));
        assert_eq!(viewer.call("about", json!({}))["branch"], branch);
    }
}

#[test]
fn a_burst_of_connections_that_stay_open_is_answered() {
    let project = Project::new();
    let viewer = Viewer::start(&project, &[]);
    let connect = |_| TcpStream::connect(&viewer.host).unwrap();
    let streams: Vec<TcpStream> = (0..32).map(connect).collect();
    for mut stream in streams.iter().rev() {
        let Viewer { host, token, .. } = &viewer;
        write!(stream, "GET /{token}/ HTTP/1.1\r\nHost: {host}\r\n\r\n").unwrap();
        let patience = std::time::Duration::from_secs(60);
        stream.set_read_timeout(Some(patience)).unwrap();
        let mut status = String::new();
        BufReader::new(stream).read_line(&mut status).unwrap();
        assert_eq!(status, "HTTP/1.1 200 OK\r\n");
    }
}
