//! What `doctor` learns by running things: whether a hook answers, and a client's version.

use std::collections::BTreeSet;
use std::io::{self, Read, Seek, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, thread};

use same_file::is_same_file;
use serde_json::{Value, json};

use super::launcher::{Found, NAME};
use crate::cli::clients::Client;
use crate::cli::render::doctor::Wired;

/// The event that a hook answers with its own state. No memwit records anything for it.
pub const PROBE: &str = "MemwitDoctor";

const FLAGS: [&str; 5] = ["--dir", "--user", "--model", "--agent-turn", "--everywhere"];

/// As long as a client waits for a hook.
const PATIENCE: Duration = Duration::from_secs(30);

pub fn add(
    wired: &mut Wired,
    client: Client,
    hooks: &[Found],
    project: &Path,
    store: Option<&str>,
) {
    let mut seen = BTreeSet::new();
    let mut commands = Vec::from_iter(hooks.iter().filter(|it| seen.insert((&it.line, &it.words))));
    let count = commands.len();
    commands.retain(|hook| is_safe(hook));
    let fault = |hook: &&Found| probe(hook, client, project, store).err();
    let fault = commands.iter().find_map(fault);
    wired.proved = fault.is_none() && commands.len() == count;
    if fault.is_some() {
        wired.hooks = false;
        wired.problem = fault;
    }
    wired.version = version(client);
    let tried = client.wiring().tried;
    let newest = wired.version.as_deref().and_then(|it| passed_by(it, tried));
    wired.newest_tried = newest.map(str::to_owned);
}

/// Settings may have come with a clone, so only a command that is nothing but the person's own
/// memwit, with flags that `install` writes, is run.
fn is_safe(hook: &Found) -> bool {
    let is_plain = |line: &str| {
        let grouped = line
            .strip_prefix("{ ")
            .and_then(|it| it.strip_suffix("; }"));
        let line = grouped.unwrap_or(line);
        let line = line.strip_suffix(" 2>/dev/null || true").unwrap_or(line);
        shell_words::split(line).is_ok_and(|words| shell_words::join(words) == line)
    };
    let own = [env::current_exe().ok(), which::which_global(NAME).ok()];
    let is_own = |path| is_same_file(&hook.program, path).unwrap_or(false);
    let is_memwit = hook.program == NAME
        || (Path::new(&hook.program).is_absolute() && own.into_iter().flatten().any(is_own));
    let mut arguments = hook.words.iter().skip_while(|word| **word != hook.program);
    let is_harmless = |word: &String| {
        let flag = word.split('=').next().unwrap_or_default();
        !flag.starts_with('-') || FLAGS.contains(&flag)
    };
    is_memwit
        && arguments.nth(1).is_some_and(|word| word == "hook")
        && arguments.all(is_harmless)
        && hook
            .line
            .as_deref()
            .is_none_or(|line| cfg!(unix) && is_plain(line))
}

/// Runs a hook as its client does, and says what is wrong if it does not answer well.
fn probe(hook: &Found, client: Client, project: &Path, store: Option<&str>) -> Result<(), String> {
    let mut payload = json!({"hook_event_name": PROBE, "cwd": project}).to_string();
    let mut command;
    if let Some(line) = &hook.line {
        command = Command::new("/bin/sh");
        command.arg("-c").arg(match client {
            Client::Cursor => format!("{line} <<'END'\n{}\nEND", std::mem::take(&mut payload)),
            _ => line.clone(),
        });
    } else {
        command = Command::new(which::which_global(&hook.program).map_err(|it| it.to_string())?);
        command.args(&hook.words[1..]);
    }
    // So that not even a failure is logged.
    command.current_dir(project).env("MEMWIT_READ_ONLY", "1");
    command.envs(store.map(|store| ("MEMWIT_STORE", store)));
    let printed = output(command, &payload).map_err(|error| format!("a hook failed: {error}"))?;
    let answer: Value = serde_json::from_str(&printed).unwrap_or_default();
    match (answer["error"].as_str(), answer[PROBE].is_string()) {
        (Some(error), _) => Err(format!("a hook failed: {error}")),
        (None, true) => Ok(()),
        (None, false) => Err(format!(
            "a hook gave no answer; see that {} is this version of memwit, and run `memwit install {}`",
            hook.program,
            client.name()
        )),
    }
}

/// A client that was never tried is not asked.
fn version(client: Client) -> Option<String> {
    let wiring = client.wiring();
    wiring.tried.first()?;
    let mut command = Command::new(which::which_global(wiring.programs[0]).ok()?);
    command.arg("--version").env("COPILOT_AUTO_UPDATE", "false");
    let printed = output(command, "").ok()?;
    let words = printed.split(|c: char| !c.is_ascii_digit() && c != '.');
    let mut words = words.map(|word| word.trim_matches('.'));
    words.find(|word| word.contains('.')).map(str::to_owned)
}

/// If `version` is newer than the one tried of its major version, or than all, returns that one.
fn passed_by<'t>(version: &str, tried: &[&'t str]) -> Option<&'t str> {
    let numbers = |it: &str| Vec::from_iter(it.split('.').map(|n| n.parse::<u64>().unwrap_or(0)));
    let own = numbers(version);
    let nearest = tried.iter().copied().rfind(|it| numbers(it)[0] <= own[0]);
    nearest.filter(|it| own > numbers(it))
}

/// Files stand in for pipes, which a child of the command could hold open.
fn output(mut command: Command, input: &str) -> io::Result<String> {
    let (mut stdin, mut stdout) = (tempfile::tempfile()?, tempfile::tempfile()?);
    stdin.write_all(input.as_bytes())?;
    stdin.rewind()?;
    command.stdin(stdin).stdout(stdout.try_clone()?);
    let mut child = command.stderr(Stdio::null()).spawn()?;
    let deadline = Instant::now() + PATIENCE;
    while child.try_wait()?.is_none() {
        if Instant::now() > deadline {
            child.kill()?;
            child.wait()?;
            return Err(io::Error::other(format!(
                "it did not end within {PATIENCE:?}"
            )));
        }
        thread::sleep(Duration::from_millis(5));
    }
    let mut printed = String::new();
    stdout.rewind()?;
    stdout.take(64 << 10).read_to_string(&mut printed)?;
    Ok(printed)
}

#[cfg(test)]
mod tests {
    use super::passed_by;

    #[test]
    fn a_version_is_held_against_the_one_tried_of_its_major_version() {
        for (version, passed) in [
            ("0.9.0", None),
            ("1.9.30", None),
            ("1.19.5", None),
            ("1.19.10", Some("1.19.5")),
            ("2.1.2", None),
            ("3.0.0", Some("2.2.5")),
        ] {
            assert_eq!(
                passed_by(version, &["1.19.5", "2.2.5"]),
                passed,
                "{version}"
            );
        }
    }
}
