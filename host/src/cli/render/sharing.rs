//! What goes to git, for people.

use serde::Deserialize;

#[derive(Deserialize)]
pub struct Shared {
    dry_run: bool,
    path: String,
    items: Vec<SharedFact>,
}

#[derive(Deserialize)]
struct SharedFact {
    id: String,
    text: String,
    at: String,
    origin: Option<String>,
    folder: Option<String>,
    branch: Option<String>,
    tags: Vec<String>,
    #[serde(default)]
    triggers: Vec<String>,
    expires: Option<String>,
    replaces: Option<String>,
    added: bool,
}

impl SharedFact {
    fn describe(&self) -> String {
        let mut labels = Vec::from_iter(self.origin.clone());
        labels.extend(self.folder.iter().map(|folder| format!("in {folder}")));
        labels.extend(self.branch.iter().map(|branch| format!("on {branch}")));
        labels.extend(self.tags.iter().map(|tag| format!("tag {tag}")));
        labels.extend(self.triggers.iter().map(|it| format!("before `{it}`")));
        labels.extend(self.expires.iter().map(|end| format!("until {end:.10}")));
        labels.extend(self.replaces.iter().map(|old| format!("replaces {old}")));
        labels.extend((!self.added).then(|| "shared already".to_owned()));
        format!(
            "{}  {:.10}  {}\n  {}",
            self.id,
            self.at,
            labels.join(", "),
            self.text.replace('\n', "\n  ")
        )
    }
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
            "Teammates get this, and nothing else of its session, once you commit {}.",
            shared.path
        )
    };
    let mut lines: Vec<String> = shared.items.iter().map(SharedFact::describe).collect();
    lines.push(ending);
    lines.join("\n")
}

/// This is the part of a diagnosis that is about prompts in git.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Privacy {
    summaries: bool,
    log_lines: u64,
    fixed: bool,
    tracked: usize,
    command: Option<String>,
}

impl Privacy {
    pub fn lines(&self) -> Vec<String> {
        let mut ways = Vec::new();
        if self.summaries {
            ways.push("in session summaries and daily notes".to_owned());
        }
        if self.log_lines > 0 {
            ways.push(format!("in {} of the log's lines", self.log_lines));
        }
        let ways = ways.join(", and ");
        let mut lines = Vec::new();
        if self.fixed {
            lines.push(format!(
                "This workspace shared prompts through git: {ways}."
            ));
            lines
                .push("  fixed: they are private now; past commits keep what they hold".to_owned());
        } else if !ways.is_empty() {
            lines.push(format!(
                "This workspace shares prompts through git: {ways}."
            ));
            lines.push("  fix: `memwit doctor --fix` makes it private; to go on sharing, set git.share_summaries = true".to_owned());
        }
        if self.tracked > 0 {
            lines.push(format!(
                "git still tracks {} of the private files.",
                self.tracked
            ));
        }
        if let Some(command) = &self.command {
            lines.push("To finish, run this and commit; it deletes no file of yours:".to_owned());
            lines.push(format!("  {command}"));
        }
        lines
    }
}
