//! The calls that messages advise, each spelt for whoever reads the message: `memwit doctor --fix` at
//! the command, and `doctor` with `fix` in a library.
//!
//! The reader belongs to the thread and not to an argument, since errors are made where no workspace
//! is at hand. A call sets it anew when it starts.

use std::cell::Cell;
use std::fmt;

thread_local! {
    static HAS_COMMAND_LINE: Cell<bool> = const { Cell::new(false) };
    static HAS_TOOLS: Cell<bool> = const { Cell::new(false) };
}

/// Says who reads the messages from now on. An agent that `has_tools` is pointed at those first.
pub fn address(has_command_line: bool, has_tools: bool) {
    HAS_COMMAND_LINE.set(has_command_line);
    HAS_TOOLS.set(has_tools);
}

/// Displays with its backticks.
#[derive(Clone, Copy, Debug)]
pub struct Advice<T = &'static str> {
    /// What follows `memwit` on the command line.
    arguments: T,
    in_library: &'static str,
    is_tool: bool,
}

pub const fn call<T>(arguments: T, in_library: &'static str) -> Advice<T> {
    Advice {
        arguments,
        in_library,
        is_tool: false,
    }
}

/// A call that is also one of the agent's tools.
pub const fn tool<T>(arguments: T, in_library: &'static str) -> Advice<T> {
    Advice {
        arguments,
        in_library,
        is_tool: true,
    }
}

impl<T: fmt::Display> fmt::Display for Advice<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if HAS_COMMAND_LINE.get() && !(self.is_tool && HAS_TOOLS.get()) {
            write!(f, "`memwit {}`", self.arguments)
        } else {
            f.write_str(self.in_library)
        }
    }
}

/// Spells an option, given by its name in the WIT.
pub fn option(name: &str) -> String {
    if HAS_COMMAND_LINE.get() {
        format!("`--{name}`")
    } else {
        format!("`{}`", name.replace('-', "_"))
    }
}

pub const COMPACT: Advice = call("compact", "`compact`");
pub const DOCTOR: Advice = call("doctor", "`doctor`");
pub const DOCTOR_FIX: Advice = call("doctor --fix", "`doctor` with `fix`");
pub const FLUSH: Advice = call("flush", "`flush`");
pub const FORGET: Advice = call("forget", "`forget`");
pub const INIT: Advice = call("init", "`init`");
pub const INSTALL_MEANING: Advice = call("meaning install", "`install-meaning`");
pub const LIST: Advice = tool("list", "`list`");
pub const LIST_FLUSHES: Advice = call("flushes list", "`list-flushes`");
pub const LIST_SESSIONS: Advice = tool("list --kind session", "`list` with `kind: session`");
pub const MAINTAIN: Advice = call("maintain", "`maintain`");
pub const PAUSE: Advice = call("pause", "`pause`");
pub const RECALL: Advice = tool("recall", "`recall`");
pub const REMEMBER: Advice = tool("remember", "`remember`");
pub const RESUME: Advice = call("resume", "`resume`");
pub const SHARE: Advice = call("share", "`share`");
pub const STATUS: Advice = call("status", "`status`");
pub const UNSHARE: Advice = call("share --undo", "`share` with `undo`");

#[cfg(test)]
mod tests {
    use super::{DOCTOR_FIX, RECALL, address, option};

    #[test]
    fn each_reader_is_told_of_what_they_can_call() {
        for (has_command_line, has_tools, expected) in [
            (
                true,
                false,
                "`memwit recall`, `memwit doctor --fix`, `--dry-run`",
            ),
            (true, true, "`recall`, `memwit doctor --fix`, `--dry-run`"),
            (false, false, "`recall`, `doctor` with `fix`, `dry_run`"),
        ] {
            address(has_command_line, has_tools);
            assert_eq!(
                format!("{RECALL}, {DOCTOR_FIX}, {}", option("dry-run")),
                expected
            );
        }
    }
}
