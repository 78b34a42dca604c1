//! What a shell command does, as far as its words tell: the files it writes, and what it runs.

use std::iter::Peekable;
use std::str::Chars;

use crate::base::path::relative_path;
use crate::base::tool_text::FileAction;

/// Programs that only look, or only move about. Their failure is an answer, not a fault.
const LOOKERS: &[&str] = &[
    "[", "[[", "awk", "cat", "cd", "cmp", "column", "command", "cut", "diff", "du", "echo", "env",
    "export", "false", "fd", "file", "find", "grep", "head", "jq", "kill", "less", "ls", "lsof",
    "nl", "pgrep", "pkill", "printf", "ps", "pwd", "readlink", "rg", "sed", "set", "sleep", "sort",
    "source", "stat", "strings", "tail", "tee", "test", "tr", "tree", "true", "type", "uniq", "wc",
    "which", "xargs", "for", "do", "done", "if", "then", "else", "fi", "while",
];
const GIT_LOOKERS: &[&str] = &[
    "blame",
    "branch",
    "config",
    "diff",
    "grep",
    "log",
    "ls-files",
    "rev-parse",
    "show",
    "status",
];
const WRAPPERS: [&str; 7] = ["sudo", "time", "env", "nice", "do", "then", "exec"];

#[derive(Debug, Default)]
pub struct Script {
    /// The command without its here-documents.
    pub text: String,
    /// The first line of the first here-document, such as a commit's subject.
    pub document: Option<String>,
    commands: Vec<Command>,
    /// Whether commands were left out, to which the exit code may belong.
    is_abridged: bool,
}

#[derive(Debug, Default)]
struct Command {
    words: Vec<String>,
    /// The files that output is redirected to, each with whether it is appended to.
    redirects: Vec<(String, bool)>,
    is_piped: bool,
}

impl Script {
    pub fn parse(source: &str) -> Self {
        let mut script = Self::default();
        let mut delimiter: Option<&str> = None;
        let mut open = Vec::new();
        for line in source.lines() {
            match delimiter {
                Some(end) if line.trim() == end => delimiter = None,
                Some(_) => drop(
                    script
                        .document
                        .get_or_insert_with(|| line.trim().to_owned()),
                ),
                None => {
                    script.text.extend([line, "\n"]);
                    delimiter = heredoc_delimiter(line, &mut open);
                }
            }
        }
        script.commands = commands(&script.text);
        script
    }

    /// Lists the commands that do something, each as its words.
    pub fn actions(&self) -> impl Iterator<Item = &[String]> {
        self.commands
            .iter()
            .map(Command::run)
            .filter(|words| !words.is_empty() && !only_looks(words))
    }

    /// Lists the actions that surely ran, each as somebody would type it: with its variables, and
    /// after the `cd` that it needs. One that would need quotes is left out.
    pub fn typed_actions(&self, root: Option<&str>) -> Vec<String> {
        let mut folder = String::new();
        let mut is_fallback = false;
        let mut typed = Vec::new();
        for command in &self.commands {
            match command.run() {
                [cd, to] if cd == "cd" => folder = relative_path(&join(&folder, to), root),
                words if words.is_empty() || only_looks(words) || is_fallback => {}
                _ if !command.words.iter().all(|word| is_bare(word)) => {}
                _ if folder.is_empty() || folder.starts_with(['/', '~']) => {
                    typed.push(command.words.join(" "))
                }
                _ => typed.push(format!("cd {folder} && {}", command.words.join(" "))),
            }
            is_fallback = command.words.is_empty() && command.is_piped;
        }
        typed
    }

    /// Lists the programs that the script names, including those that only look.
    pub fn programs(&self) -> impl Iterator<Item = &str> {
        let programs = self.commands.iter().map(|command| program(command.run()));
        programs.filter(|program| !program.is_empty())
    }

    /// Returns whether the exit code may be that of some later command, such as `tail`.
    pub fn hides_status(&self) -> bool {
        let hides = |command: &Command| command.is_piped && !only_looks(command.run());
        self.is_abridged || self.commands.iter().any(hides)
    }

    /// Removes the script's calls of the program `name`. Returns `None` if it does nothing else.
    pub fn without(mut self, name: &str) -> Option<Self> {
        let is_call = |command: &Command| program(command.run()) == name;
        if !self.commands.iter().any(is_call) {
            return Some(self);
        }
        // What is piped into the program is as much its own as its arguments are.
        let mut feeds_call = false;
        for command in self.commands.iter_mut().rev() {
            feeds_call =
                is_call(command) || (feeds_call && command.is_piped && !command.words.is_empty());
            if feeds_call {
                *command = Command::default();
            }
        }
        self.commands.retain(|command| !command.words.is_empty());
        let texts = self.commands.iter().map(|command| command.words.join(" "));
        self.text = texts.collect::<Vec<_>>().join("; ");
        self.document = None;
        self.is_abridged = true;
        let does_more = self.actions().next().is_some() || !self.files().is_empty();
        does_more.then_some(self)
    }

    /// Lists the files that the script changes, each with what is done to it.
    pub fn files(&self) -> Vec<(String, FileAction)> {
        let mut files = Vec::new();
        let mut folder = String::new();
        for command in &self.commands {
            let words = command.run();
            let has = |flag: &str| words.iter().any(|word| word.starts_with(flag));
            let is_git = program(words) == "git"
                && words
                    .get(1)
                    .is_some_and(|verb| verb == "rm" || verb == "mv");
            let words = &words[usize::from(is_git)..];
            let operands: Vec<&str> = words
                .iter()
                .skip(1)
                .map(String::as_str)
                .filter(|word| !word.starts_with('-') && !word.is_empty())
                .collect();
            let writing = |appends| {
                if appends {
                    FileAction::AppendedTo
                } else {
                    FileAction::Written
                }
            };
            let mut changed: Vec<(String, FileAction)> = command
                .redirects
                .iter()
                .map(|(path, appends)| (path.clone(), writing(*appends)))
                .collect();
            let mut each = |paths: &[&str], action: FileAction| {
                changed.extend(paths.iter().map(|&path| (path.into(), action.clone())))
            };
            match (program(words), &operands[..]) {
                ("cd", [to]) => folder = join(&folder, to),
                ("tee", paths) => each(paths, writing(has("-a"))),
                ("touch", paths) => each(paths, FileAction::Created),
                ("rm", paths) if !has("--cached") => each(paths, FileAction::Deleted),
                ("sed" | "perl", paths) if has("-i") || has("-pi") || has("--in-place") => {
                    let scripts = words.iter().filter(|word| *word == "-e").count().max(1);
                    each(paths.get(scripts..).unwrap_or_default(), FileAction::Edited);
                }
                (verb @ ("mv" | "cp"), [from @ .., to]) => {
                    for from in from {
                        let is_folder = to.ends_with('/') || *to == "." || operands.len() > 2;
                        let name = from.rsplit('/').next().unwrap_or(from);
                        let target = if is_folder {
                            join(to, name)
                        } else {
                            (*to).to_owned()
                        };
                        if verb == "mv" {
                            each(&[&target], FileAction::MovedHere);
                            each(&[from], FileAction::MovedAway);
                        } else {
                            each(&[&target], FileAction::CopiedHere);
                        }
                    }
                }
                _ => {}
            }
            let changed = changed
                .into_iter()
                .map(|(path, action)| (join(&folder, &path), action));
            files.extend(changed.filter(|(path, _)| is_literal(path)));
        }
        files
    }
}

impl Command {
    /// Returns the command's words from the program's name on.
    fn run(&self) -> &[String] {
        unwrapped(&self.words)
    }
}

/// Skips variable assignments and wrappers such as `sudo`, leaving the words from the program's
/// name on.
pub fn unwrapped(mut words: &[String]) -> &[String] {
    loop {
        words = match words {
            [first, _, rest @ ..] if first == "timeout" => rest,
            [first, rest @ ..] if first.contains('=') || WRAPPERS.contains(&&**first) => rest,
            _ => return words,
        };
    }
}

/// Lists each command of a script that does something, as one line.
pub fn action_lines(source: &str) -> Vec<String> {
    let script = Script::parse(source);
    script.actions().map(|words| words.join(" ")).collect()
}

/// Splits a tool call into commands, each as its words. A call of any tool but the shell is one
/// command: the tool's name, and what it is about.
pub fn commands_in(call: &str) -> Vec<Vec<String>> {
    if !is_shell_call(call) {
        return vec![call.split_whitespace().map(str::to_owned).collect()];
    }
    let commands = Script::parse(call).commands.into_iter();
    let words = commands.map(|command| command.words);
    words.filter(|words| !words.is_empty()).collect()
}

pub fn is_shell_call(call: &str) -> bool {
    let first = call.split_whitespace().next().unwrap_or_default();
    is_program(first) || first.contains('=')
}

/// Returns whether a command's words do something, as opposed to a read or a search by any tool.
pub fn is_action(words: &[String]) -> bool {
    let words = unwrapped(words);
    words.first().is_some_and(|first| is_program(first)) && !only_looks(words)
}

fn is_bare(word: &str) -> bool {
    !word.is_empty() && !word.contains(|c: char| c.is_whitespace() || "$`'\"|&;<>(){}".contains(c))
}

/// Returns the subcommand, such as `push`, if these words run git.
pub fn git_verb<'w>(mut words: impl Iterator<Item = &'w str>) -> Option<&'w str> {
    words.next().filter(|program| *program == "git")?;
    loop {
        match words.next()? {
            "-C" | "-c" => drop(words.next()),
            flag if flag.starts_with('-') => {}
            verb => return Some(verb),
        }
    }
}

pub fn program(words: &[String]) -> &str {
    words
        .first()
        .and_then(|path| path.rsplit('/').next())
        .unwrap_or_default()
}

fn only_looks(words: &[String]) -> bool {
    let is_one_liner = words.windows(2).any(|pair| {
        (pair[0].starts_with("python") || pair[0] == "node")
            && matches!(&*pair[1], "-c" | "-e" | "-")
    });
    is_one_liner
        || LOOKERS.contains(&program(words))
        || (program(words) == "git"
            && words
                .iter()
                .take(4)
                .any(|word| GIT_LOOKERS.contains(&word.as_str())))
}

fn join(folder: &str, path: &str) -> String {
    if folder.is_empty() || path.starts_with(['/', '~']) {
        path.to_owned()
    } else {
        format!("{folder}/{path}")
    }
}

/// Returns whether the shell takes `path` literally, with no expansion.
fn is_literal(path: &str) -> bool {
    !path.contains(['$', '*', '?', '{', '`', '\n', '='])
        && path.contains(char::is_alphabetic)
        && !path.starts_with("/dev/")
        && !path.eq_ignore_ascii_case("nul")
}

/// Finds the word that ends a here-document which this line begins. `open` holds the quotes and
/// brackets that are open, since one can begin inside `"$(`.
fn heredoc_delimiter<'l>(line: &'l str, open: &mut Vec<char>) -> Option<&'l str> {
    let mut delimiter = None;
    let mut chars = line.char_indices();
    while let Some((at, c)) = chars.next() {
        let (before, rest) = line.split_at(at);
        match (c, open.last()) {
            ('\'', Some('\'')) | ('"', Some('"')) | (')', Some('(')) => drop(open.pop()),
            (_, Some('\'')) => {}
            ('\\', _) => drop(chars.next()),
            ('(', Some('"')) if before.ends_with('$') => open.push(c),
            (_, Some('"')) => {}
            ('\'' | '"' | '(', _) => open.push(c),
            ('#', _) if before.is_empty() || before.ends_with([' ', '\t']) => break,
            // In arithmetic, `<<` is a shift.
            ('<', _) if rest.starts_with("<<") && !before.ends_with('<') => {
                let is_sum = before.matches("((").count() > before.matches("))").count();
                let word = rest[2..]
                    .trim_start_matches(['-', ' ', '\'', '"', '\\'])
                    .split(|c: char| !c.is_ascii_alphanumeric() && c != '_')
                    .next();
                let word = word.filter(|word| !is_sum && word.starts_with(char::is_alphabetic));
                delimiter = delimiter.or(word);
            }
            _ => {}
        }
    }
    delimiter
}

fn commands(text: &str) -> Vec<Command> {
    let mut commands = vec![Command::default()];
    let mut chars = text.chars().peekable();
    while let (Some(&c), Some(command)) = (chars.peek(), commands.last_mut()) {
        match c {
            ' ' | '\t' => drop(chars.next()),
            '#' => while chars.next_if(|&c| c != '\n').is_some() {},
            '>' | '<' => {
                let mut marks = 0;
                while chars.next_if(|&next| next == c || next == '|').is_some() {
                    marks += 1;
                }
                let is_stream = chars.next_if_eq(&'&').is_some();
                while chars.next_if_eq(&' ').is_some() {}
                let target = word(&mut chars);
                // In a test or in arithmetic, `>` is a comparison.
                let compares = matches!(program(command.run()), "[[" | "if" | "while");
                if c == '>' && !is_stream && !compares {
                    command.redirects.push((target, marks > 1));
                }
            }
            '|' | '&' | ';' | '\n' | '(' | ')' => {
                chars.next();
                if c != '&' || chars.peek() != Some(&'>') {
                    command.is_piped |= c == '|';
                    commands.push(Command::default());
                }
            }
            _ => {
                let word = word(&mut chars);
                let names_a_stream = matches!(&*word, "1" | "2") && chars.peek() == Some(&'>');
                command.words.extend((!names_a_stream).then_some(word));
            }
        }
    }
    commands
}

fn word(chars: &mut Peekable<Chars>) -> String {
    let mut word = String::new();
    let mut quote = None;
    while let Some(c) = chars.next_if(|&c| quote.is_some() || !" \t\n|&;<>()".contains(c)) {
        match (c, quote) {
            ('\'' | '"', None) => quote = Some(c),
            (_, Some(open)) if c == open => quote = None,
            ('\\', None | Some('"')) => {
                word.extend(chars.next().filter(|&escaped| escaped != '\n'))
            }
            _ => word.push(c),
        }
    }
    word
}

/// Returns whether the first word of a `tool` event is a program. Clients name their other tools
/// with capitals or underscores.
pub fn is_program(name: &str) -> bool {
    name.contains('/') || !name.contains(|c: char| matches!(c, '_' | ':') || c.is_uppercase())
}

/// Returns whether a program only moves files about.
pub fn is_file_command(program: &str) -> bool {
    matches!(
        program,
        "rm" | "mv" | "cp" | "touch" | "mkdir" | "chmod" | "git"
    )
}
