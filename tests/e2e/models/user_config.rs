//! Flags, the environment and the user's config file, through the binary.

use std::process::Command;

use serde_json::Value;

use super::{Answer, KEY, StandIn};
use crate::support::{Execute, Project, Run, assert_contains, write_file};

const SUMMARY: &str = "## Decisions\n- Use pnpm for the shop, not npm\n";

/// A project with text to compress, and this config file.
fn project(config: impl AsRef<[u8]>) -> Project {
    let project = Project::new();
    project.write(
        "sessions/now.md",
        "We decided to use pnpm for the shop, not npm.\n",
    );
    write_file(&project.outside("config.toml"), config);
    project
}

fn memwit(project: &Project, variables: &[(&str, &str)]) -> Command {
    let mut command = project.command();
    command
        .arg("--json")
        .env("MEMWIT_CONFIG", project.outside("config.toml"))
        .envs(variables.iter().copied());
    command
}

fn compress(project: &Project, variables: &[(&str, &str)]) -> Run {
    memwit(project, variables)
        .args(["compress", "--force"])
        .execute()
}

fn server() -> StandIn {
    StandIn::start([Answer::saying(SUMMARY)])
}

fn last_attempt(project: &Project) -> Value {
    let (_, log) = project
        .files()
        .into_iter()
        .rfind(|(path, _)| path.ends_with(".compress.log"))
        .unwrap();
    serde_json::from_str(log.lines().last().unwrap()).unwrap()
}

fn saved(server: &StandIn) -> String {
    let prices = "input_usd_per_million = 1\noutput_usd_per_million = 5.0";
    format!(
        "model = 'openai:saved'\nbase_url = '{}/v1'\napi_key = '{KEY}'\n{prices}\n",
        server.url
    )
}

#[test]
fn the_file_names_the_model_its_server_key_and_prices() {
    let server = server();
    let project = project(saved(&server));
    let run = compress(&project, &[("OPENAI_API_KEY", "meant-for-another-server")]).ok();
    assert_eq!(
        server.seen()[0].header("authorization"),
        Some(&*format!("Bearer {KEY}"))
    );
    let attempt = last_attempt(&project);
    assert_eq!(
        (&attempt["model_id"], &attempt["cost_usd"]),
        (&"openai:saved".into(), &0.002.into())
    );
    assert!(!format!("{run:?}{:?}", project.files()).contains(KEY));
}

#[cfg(target_os = "linux")]
#[test]
fn the_file_is_found_in_the_users_config_directory() {
    let project = project("");
    write_file(
        &project.outside("home/.config/memwit/config.toml"),
        saved(&server()),
    );
    assert_eq!(project.json(&["compress"])["model_id"], "openai:saved");
}

#[test]
fn a_flag_beats_the_environment_which_beats_the_file() {
    for (flags, id) in [
        (&[][..], "openai:env"),
        (&["--model", "openai:flag"], "openai:flag"),
        (&["--model", "none"], "extractive"),
    ] {
        let project = project(saved(&server()));
        memwit(&project, &[("MEMWIT_MODEL", "openai:env")])
            .args(flags)
            .arg("compress")
            .execute()
            .ok();
        let attempt = last_attempt(&project);
        assert_eq!(attempt["model_id"], id);
        assert_ne!(attempt["cost_usd"], 0.002, "the prices are another model's");
    }
}

#[test]
fn a_saved_key_goes_to_no_other_server() {
    let own = server();
    let other = server();
    compress(&project(saved(&own)), &[("OPENAI_BASE_URL", &other.url)]).ok();
    let anthropic = [
        ("MEMWIT_MODEL", "anthropic:m"),
        ("ANTHROPIC_BASE_URL", &other.url),
        ("ANTHROPIC_AUTH_TOKEN", "t"),
    ];
    compress(&project(saved(&own)), &anthropic).ok();

    let seen = other.seen();
    let keys: Vec<_> = seen
        .iter()
        .map(|seen| (seen.header("authorization"), seen.header("x-api-key")))
        .collect();
    assert_eq!(
        (keys, own.seen().len()),
        (vec![(None, None), (Some("Bearer t"), None)], 0)
    );
}

#[test]
fn a_gateways_headers_are_sent_and_its_key_is_never_repeated() {
    let server = StandIn::start([
        Answer::new(400, format!("{KEY} is not for the-shop-project")),
        Answer::saying(SUMMARY),
    ]);
    let headers = format!(
        "X-Team: the-shop-project\r\n\nX-Gateway-Auth: Bearer {KEY}\nAnthropic-Version: a:b"
    );
    let variables = [
        ("ANTHROPIC_BASE_URL", &*server.url),
        ("ANTHROPIC_CUSTOM_HEADERS", &headers),
    ];
    let project = project("model = 'anthropic:m'");
    let refused = format!("{:?}", compress(&project, &variables));
    assert_contains(&refused, "[hidden] is not for the-shop-project");
    compress(&project, &variables).ok();

    let seen = &server.seen()[1];
    assert_eq!(
        ["x-team", "x-gateway-auth", "anthropic-version"].map(|name| seen.header(name)),
        ["the-shop-project", &format!("Bearer {KEY}"), "a:b"].map(Some)
    );
}

#[test]
fn a_line_that_is_no_header_is_named_but_not_quoted() {
    let server = server();
    for line in [KEY.to_owned(), format!("Bearer {KEY}: x")] {
        let variables = [
            ("ANTHROPIC_BASE_URL", &*server.url),
            ("ANTHROPIC_CUSTOM_HEADERS", &format!("A: b\n{line}")),
        ];
        let run = format!(
            "{:?}",
            compress(&project("model = 'anthropic:m'"), &variables)
        );
        assert_contains(&run, "line 2 of ANTHROPIC_CUSTOM_HEADERS");
        assert!(!run.contains(KEY));
    }
    assert!(server.seen().is_empty());
}

#[test]
fn the_environments_headers_go_to_no_saved_server() {
    let variables = [
        ("OPENAI_ORG_ID", "org-1"),
        ("OPENAI_PROJECT_ID", "proj_1"),
        ("ANTHROPIC_CUSTOM_HEADERS", "X-Team: shop"),
    ];
    for (model, is_saved, sent) in [
        ("openai", false, [Some("org-1"), Some("proj_1"), None]),
        ("anthropic", false, [None, None, Some("shop")]),
        ("openai", true, [None; 3]),
        ("anthropic", true, [None; 3]),
    ] {
        let server = server();
        let mut config = format!("model = '{model}:m'\nbase_url = '{}'\n", server.url);
        if is_saved {
            config += &format!("api_key = '{KEY}'");
        }
        compress(&project(config), &variables).ok();
        let seen = &server.seen()[0];
        let names = ["openai-organization", "openai-project", "x-team"];
        assert_eq!(names.map(|name| seen.header(name)), sent, "{model}");
    }
}

#[test]
fn a_missing_key_is_an_error_only_when_a_call_is_made() {
    let server = server();
    let project = project(format!(
        "model = 'anthropic:m'\nbase_url = '{}'",
        server.url
    ));
    memwit(&project, &[]).arg("status").execute().ok();
    assert_contains(
        &compress(&project, &[("ANTHROPIC_API_KEY", "")]).error("model"),
        "set ANTHROPIC_API_KEY",
    );
    assert!(server.seen().is_empty());

    compress(&project, &[("ANTHROPIC_API_KEY", &format!("{KEY}\r\n"))]).ok();
    assert_eq!(server.seen()[0].header("x-api-key"), Some(KEY));
}

#[test]
fn the_daily_caps_reach_the_component() {
    for (key, variable) in [
        ("max_calls_per_day", "MEMWIT_MAX_CALLS_PER_DAY"),
        ("max_tokens_per_day", "MEMWIT_MAX_TOKENS_PER_DAY"),
    ] {
        let project = project(format!("{key} = 0\n{}", saved(&server())));
        assert_eq!(compress(&project, &[]).ok().json()["reason"], "daily-cap");
        assert_eq!(
            compress(&project, &[(variable, "100000")]).ok().json()["action"],
            "compressed"
        );
    }
}

#[test]
fn a_wider_window_takes_fewer_calls() {
    let notes: String = (0..400)
        .map(|n| format!("Step {n}: we decided to use pnpm for the shop, not npm.\n"))
        .collect();
    let calls = |line: &str, variables: &[(&str, &str)]| {
        let reply = serde_json::json!({"choices": [{"finish_reason": "stop", "message": {"content": SUMMARY}}]});
        let server = StandIn::start([Answer::new(200, reply)]);
        let project = project(format!("{line}\n{}", saved(&server)));
        project.write("sessions/now.md", &notes);
        compress(&project, variables).ok();
        server.seen().len()
    };
    assert!(calls("", &[]) > 1);
    assert_eq!(calls("context_tokens = 100000", &[]), 1);
    assert_eq!(
        calls(
            "context_tokens = 4096",
            &[("MEMWIT_CONTEXT_TOKENS", "100000")]
        ),
        1
    );
}

#[test]
fn a_file_as_windows_saves_it_reads_the_same() {
    let text = format!("\u{feff}{}", saved(&server()).replace('\n', "\r\n"));
    for bytes in [
        text.clone().into_bytes(),
        text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
    ] {
        assert_eq!(
            compress(&project(bytes), &[]).ok().json()["model_id"],
            "openai:saved"
        );
    }
}

#[test]
fn a_wrong_setting_is_named_and_never_quoted_with_its_key() {
    let project = project("");
    for (config, said) in [
        (
            "\nmodle = 'none'".to_owned(),
            "config.toml: line 2: unknown field `modle`",
        ),
        (format!("api_key = {KEY}"), "line 1"),
        (format!("model = 'llm --key {KEY}'"), "`command:CMD`"),
        ("model = 'openai:'".to_owned(), "`openai:NAME`"),
        ("context_tokens = 8".to_owned(), "at least 1024"),
        ("max_calls_per_day = -1".to_owned(), "line 1"),
        (
            "input_usd_per_million = 1".to_owned(),
            "output_usd_per_million",
        ),
        (
            "input_usd_per_million = 1\noutput_usd_per_million = nan".to_owned(),
            "0 or more",
        ),
    ] {
        write_file(&project.outside("config.toml"), config);
        let message = compress(&project, &[]).error("invalid-config");
        assert!(
            message.contains(said) && !message.contains(KEY),
            "{message}"
        );
    }
}

// Other systems keep their certificates in a store that a test should not change.
#[cfg(target_os = "linux")]
#[test]
fn https_trusts_the_systems_certificates_and_no_others() {
    for (name, installed, trusted) in [
        ("127.0.0.1", true, true),
        ("127.0.0.1", false, false),
        ("other.test", true, false),
    ] {
        let (server, certificate) = StandIn::start_tls(name, [Answer::saying(SUMMARY)]);
        let project = project(saved(&server));
        let roots = project.outside("roots.pem");
        write_file(
            &roots,
            if installed {
                certificate
            } else {
                StandIn::start_tls(name, []).1
            },
        );
        let run = compress(&project, &[("SSL_CERT_FILE", roots.to_str().unwrap())]);
        if trusted {
            run.ok();
        } else {
            assert_contains(&run.error("model"), "TLS failed");
            assert!(server.seen().iter().all(|seen| seen.head.is_empty()));
        }
    }
}

// Other systems have just the one loopback address, which is never proxied.
#[cfg(target_os = "linux")]
#[test]
fn a_proxy_is_used_for_its_scheme_and_never_for_this_machine() {
    for (address, variable, no_proxy, proxied) in [
        ("127.0.0.2", "HTTP_PROXY", "", true),
        ("127.0.0.2", "all_proxy", "", true),
        ("127.0.0.2", "HTTPS_PROXY", "", false),
        ("127.0.0.2", "HTTP_PROXY", "127.0.0.2", false),
        ("127.0.0.1", "HTTP_PROXY", "", false),
    ] {
        let proxy = server();
        let direct = StandIn::start_on(address, [Answer::saying(SUMMARY)]);
        compress(
            &project(saved(&direct)),
            &[(variable, &proxy.url), ("NO_PROXY", no_proxy)],
        )
        .ok();
        assert_eq!(
            (direct.seen().is_empty(), proxy.seen().is_empty()),
            (proxied, !proxied),
            "{address} {variable}"
        );
    }
}

#[cfg(unix)]
#[test]
fn a_model_command_does_not_outlive_a_killed_memwit() {
    use std::io::{BufRead, BufReader};

    let project = project("");
    let pipe = project.outside("pipe");
    let model = format!("command:{}", super::command::with_a_child(&pipe, "wait"));
    let mut running = memwit(&project, &[("MEMWIT_MODEL", &model)])
        .arg("compress")
        .spawn()
        .unwrap();
    let mut heard = BufReader::new(std::fs::File::open(pipe).unwrap()).lines();
    assert_eq!(heard.next().unwrap().unwrap(), "started");
    running.kill().unwrap();
    running.wait().unwrap();
    assert!(heard.next().is_none());
}
