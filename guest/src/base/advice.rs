//! Messages name a call as the command spells it, in backticks: `memwit doctor --fix`. This rewords
//! them for a host that has no command line.

/// Gives "`doctor` with `fix`" for "`memwit doctor --fix`".
pub fn for_library(message: &str) -> String {
    let parts = message.split('`').enumerate();
    let reworded = parts.map(|(place, part)| match part.strip_prefix("memwit ") {
        _ if place % 2 == 0 => part
            .replace(" --dry-run", " `dry_run`")
            .replace(" --force", " `force`"),
        Some(command) => call(command),
        None => format!("`{}`", part.trim_start_matches("--")),
    });
    if message.matches('`').count() % 2 == 1 {
        return message.to_owned();
    }
    reworded.collect()
}

fn call(command: &str) -> String {
    let mut parts = command.split(" --");
    let name = match parts.next().unwrap_or_default() {
        "meaning install" => "install-meaning",
        "flushes list" => "list-flushes",
        words => words.split(' ').next().unwrap_or_default(),
    };
    let options: Vec<String> = parts
        .map(|option| format!("`{}`", option.replacen(' ', ": ", 1)))
        .collect();
    if options.is_empty() {
        format!("`{name}`")
    } else {
        format!("`{name}` with {}", options.join(" and "))
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn no_command_or_flag_is_left() {
        for (message, reworded) in [
            (
                "run `memwit doctor --fix` now",
                "run `doctor` with `fix` now",
            ),
            (
                "`memwit list --kind session` shows them",
                "`list` with `kind: session` shows them",
            ),
            (
                "`memwit forget` goes ahead with --force",
                "`forget` goes ahead with `force`",
            ),
            (
                "`--force` tries now; see `now.md`",
                "`force` tries now; see `now.md`",
            ),
            ("\"a `b\" is no ID", "\"a `b\" is no ID"),
        ] {
            assert_eq!(super::for_library(message), reworded);
        }
    }
}
