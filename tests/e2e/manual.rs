//! The README and the docs stay true: their links lead somewhere, and their commands run.

use std::fs;
use std::path::PathBuf;

use crate::support::{Execute, Project, assert_contains, repository};

fn pages() -> Vec<PathBuf> {
    let docs = fs::read_dir(repository("docs"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.is_file());
    docs.chain([repository("README.md")]).collect()
}

/// The contents of a page's code blocks in one language.
fn blocks(page: &str, language: &str) -> Vec<String> {
    let text = fs::read_to_string(repository(page)).unwrap();
    text.split(&format!("```{language}\n"))
        .skip(1)
        .map(|rest| rest.split("```").next().unwrap().to_owned())
        .collect()
}

#[test]
fn every_link_leads_to_a_file_and_a_heading_and_every_page_is_in_the_readme() {
    let readme = fs::read_to_string(repository("README.md")).unwrap();
    for page in pages() {
        let text = fs::read_to_string(&page).unwrap();
        let name = page.file_name().unwrap().to_str().unwrap();
        assert!(
            name == "README.md" || readme.contains(&format!("(docs/{name})")),
            "the README lacks {name}"
        );
        let prose: String = text.split('`').step_by(2).collect();
        for link in prose
            .split("](")
            .skip(1)
            .filter_map(|rest| rest.split(')').next())
            .filter(|link| !link.contains("://"))
        {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() {
                page.clone()
            } else {
                page.with_file_name(file)
            };
            assert!(target.exists(), "{name} links to {link}");
            let slug = |heading: &str| {
                heading
                    .trim_start_matches(['#', ' '])
                    .to_lowercase()
                    .replace(' ', "-")
                    .replace(|c: char| !c.is_alphanumeric() && c != '-', "")
            };
            let has_heading = || {
                fs::read_to_string(&target)
                    .unwrap()
                    .lines()
                    .any(|line| line.starts_with('#') && slug(line) == anchor)
            };
            assert!(anchor.is_empty() || has_heading(), "{name} links to {link}");
        }
    }
}

#[test]
fn the_readmes_commands_run() {
    let project = Project::empty();
    // `install` takes a client's settings folder for a sign of the client.
    let codex = project.outside("codex");
    fs::create_dir(&codex).unwrap();
    let mut printed = Vec::new();
    for line in blocks("README.md", "sh").concat().lines() {
        let Some(arguments) = line
            .strip_prefix("memwit ")
            .or(line.strip_prefix("cargo run --release -- "))
        else {
            continue;
        };
        let in_checkout = |word: String| match word.strip_suffix("/*.jsonl") {
            Some(folder) => {
                let files = fs::read_dir(repository(folder)).unwrap();
                files.map(|file| file.unwrap().path()).collect()
            }
            None => vec![PathBuf::from(word)],
        };
        printed.push(
            project
                .command()
                .env("CODEX_HOME", &codex)
                .args(
                    shell_words::split(arguments)
                        .unwrap()
                        .into_iter()
                        .flat_map(in_checkout),
                )
                .execute()
                .ok()
                .stdout,
        );
    }
    for line in blocks("README.md", "text")[0].lines() {
        assert_contains(&printed[0], line);
    }
    assert_contains(&printed[printed.len() - 2], "Tests run with just test");
    assert_contains(&printed[printed.len() - 1], "Tests run with just test");
}

#[test]
fn the_config_and_the_formats_are_as_shown() {
    let project = Project::new();
    assert_eq!(
        blocks("docs/formats.md", "toml")[0],
        project.read("config.toml")
    );
    let [event, log_line] = &blocks("docs/formats.md", "json")[..] else {
        panic!("an event and a log line")
    };
    project
        .run(&[
            "--now",
            "2026-03-14T09:26:53+01:00",
            "remember",
            "Use pnpm",
            "--source",
            "shop",
        ])
        .ok();
    assert_eq!(&project.read("log/memories.jsonl"), log_line);
    assert_eq!(
        project.json_with(&["record", "--session", "s"], event)["recorded"],
        1
    );
}

/// Whether `line` is somewhere in `output`, with `…` standing for any text.
fn shows(output: &str, line: &str) -> bool {
    output.lines().any(|printed| {
        let mut parts = line.trim().split('…');
        let after = |rest: &'_ str, part: &str| Some(rest.find(part)? + part.len());
        parts
            .try_fold(0, |at, part| Some(at + after(&printed[at..], part)?))
            .is_some()
    })
}

#[cfg(unix)]
#[test]
fn the_tutorials_run_and_print_what_they_show() {
    const END: &str = "-- the end of a block --";
    for page in ["docs/tutorial.md", "docs/tutorial-agents.md"] {
        let text = fs::read_to_string(repository(page)).unwrap();
        let mut script = "set -e; exec 2>&1\n".to_owned();
        let mut shown = Vec::new();
        for block in text.split("```sh\n").skip(1) {
            let (commands, rest) = block.split_once("```\n").unwrap();
            script += &format!("{commands}echo '{END}'\n");
            let output = rest
                .trim_start()
                .strip_prefix("```text\n")
                .unwrap_or_default();
            shown.push(output.split("```").next().unwrap());
        }
        let project = Project::empty();
        let folder = std::path::Path::new(crate::support::BINARY)
            .parent()
            .unwrap();
        let path = format!("{}:{}", folder.display(), std::env::var("PATH").unwrap());
        let mut bash = project.program("bash");
        bash.args(["-c", &script])
            .env("PATH", path)
            .env("MEMWIT_SOURCE", repository(""));
        let printed = bash.execute().ok().stdout;
        assert!(shown.len() > 3 && printed.matches(END).count() == shown.len());
        for (output, lines) in printed.split(END).zip(shown) {
            for line in lines.lines().filter(|line| !line.trim().is_empty()) {
                assert!(shows(output, line), "{page}: {line:?} is not in {output}");
            }
        }
    }
}
