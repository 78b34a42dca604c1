//! The first page of `--help`: the commands, grouped by who needs them.

use std::fmt::Write;

use clap::Command;

const GROUPS: [(&str, &str); 5] = [
    (
        "Every day",
        "install remember recall context view forget status",
    ),
    (
        "Looking after memory",
        "list show pin unpin restore share suggest pause resume",
    ),
    (
        "Setting up",
        "backfill replay import meaning doctor uninstall completions",
    ),
    (
        "For your own agent",
        "init record compact-messages should-flush flush flushes learn agent hook mcp component",
    ),
    (
        "For services",
        "maintain curate compress compact gc users export copy",
    ),
];

/// clap has no headings for commands, so they are written into its template.
pub fn grouped(command: Command) -> Command {
    let heading = command.get_styles().get_header();
    let mut template = "{about-with-newline}\n{usage-heading} {usage}\n".to_owned();
    for (title, names) in GROUPS {
        let _ = writeln!(template, "\n{heading}{title}:{heading:#}");
        for name in names.split(' ') {
            if let Some(about) = command.find_subcommand(name).and_then(Command::get_about) {
                let _ = writeln!(template, "  {name:<18}{about}");
            }
        }
    }
    let _ = write!(
        template,
        "\n{heading}Options:{heading:#}\n{{options}}{{after-help}}"
    );
    command.help_template(template)
}
