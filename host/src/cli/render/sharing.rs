//! What goes to git, for people.

use memwit::Shared;
use memwit::types::{Privacy, SharedFact};

fn describe(fact: &SharedFact) -> String {
    let mut labels = Vec::from_iter(fact.origin.map(|origin| origin.to_string()));
    labels.extend(fact.folder.iter().map(|folder| format!("in {folder}")));
    labels.extend(fact.branch.iter().map(|branch| format!("on {branch}")));
    labels.extend(fact.tags.iter().map(|tag| format!("tag {tag}")));
    labels.extend(fact.triggers.iter().map(|it| format!("before `{it}`")));
    labels.extend(fact.expires.iter().map(|end| format!("until {end:.10}")));
    labels.extend(fact.replaces.iter().map(|old| format!("replaces {old}")));
    labels.extend((!fact.added).then(|| "shared already".to_owned()));
    format!(
        "{}  {:.10}  {}\n  {}",
        fact.id,
        fact.at,
        labels.join(", "),
        fact.text.replace('\n', "\n  ")
    )
}

pub fn share(shared: &Shared) -> String {
    let ending = if shared.items.is_empty() {
        let verb = if shared.dry_run { "would go" } else { "went" };
        format!("That {verb} from {} back to the private log.", shared.path)
    } else if !shared.items.iter().any(|fact| fact.added) {
        "Nothing changed.".to_owned()
    } else if shared.dry_run {
        "Teammates would get this, and nothing else of its session. Nothing was written.".to_owned()
    } else {
        format!(
            "Teammates get this, and nothing else of its session, once you commit the workspace's {}.",
            shared.path
        )
    };
    let mut lines: Vec<String> = shared.items.iter().map(describe).collect();
    lines.push(ending);
    lines.join("\n")
}

/// The private files that git tracks in spite of the rules.
#[derive(Default)]
pub struct Tracked {
    pub files: usize,
    /// What ends that.
    pub command: Option<String>,
}

pub fn privacy(privacy: &Privacy, tracked: &Tracked) -> Vec<String> {
    let mut ways = Vec::new();
    if privacy.summaries {
        ways.push("in session summaries and daily notes".to_owned());
    }
    if privacy.log_lines > 0 {
        ways.push(format!("in {} of the log's lines", privacy.log_lines));
    }
    let ways = ways.join(", and ");
    let mut lines = Vec::new();
    if privacy.fixed {
        lines.push(format!(
            "This workspace shared prompts through git: {ways}."
        ));
        lines.push("  fixed: they are private now; past commits keep what they hold".to_owned());
    } else if !ways.is_empty() {
        lines.push(format!(
            "This workspace shares prompts through git: {ways}."
        ));
        lines.push("  fix: `memwit doctor --fix` makes it private; to go on sharing, set git.share_summaries = true".to_owned());
    }
    if tracked.files > 0 {
        lines.push(format!(
            "git still tracks {} of the private files.",
            tracked.files
        ));
    }
    if let Some(command) = &tracked.command {
        lines.push("To finish, run this and commit; it deletes no file of yours:".to_owned());
        lines.push(format!("  {command}"));
    }
    lines
}
