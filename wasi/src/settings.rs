//! The command line.

use std::path::PathBuf;

use chrono::{DateTime, FixedOffset};
use lexopt::Arg::{Long, Short};
use lexopt::ValueExt;
use serde_json::{Map, Value};

pub const USAGE: &str = r#"Usage: memwit-wasi.wasm --dir FOLDER [OPTION]...

Reads one call a line, such as {"call": "recall", "arguments": {"query": "deploy"}},
and prints one report a line.

  --dir FOLDER          the workspace; the runtime must give access to it
  --mcp                 serve the agent's tools over MCP instead
  --options JSON        the options of every call, such as {"user": "ana"}
  --utc-offset +HH:MM   the local time zone, which WASI does not tell [default: +00:00]
  --now RFC3339         set the clock and its offset
  --meaning-dir FOLDER  where the model of search by meaning is kept
  --global-dir FOLDER   the workspace of the facts for all projects, which is only read
  --read-only           refuse every change
  --confine-to-user     hold a call with a user to that user's folder and shared memory
  --help, --version"#;

#[derive(Default)]
pub struct Settings {
    pub dir: PathBuf,
    pub meaning_dir: Option<PathBuf>,
    pub global_dir: Option<PathBuf>,
    pub read_only: bool,
    pub confine_to_user: bool,
    pub is_mcp: bool,
    pub options: Map<String, Value>,
    pub utc_offset: Option<FixedOffset>,
    pub now: Option<DateTime<FixedOffset>>,
}

impl Settings {
    /// Parses the command line. Returns `None` after printing the help or the version.
    pub fn from_args() -> Result<Option<Self>, lexopt::Error> {
        let mut settings = Self::default();
        let mut parser = lexopt::Parser::from_env();
        while let Some(argument) = parser.next()? {
            match argument {
                Long("dir") => settings.dir = parser.value()?.into(),
                Long("meaning-dir") => settings.meaning_dir = Some(parser.value()?.into()),
                Long("global-dir") => settings.global_dir = Some(parser.value()?.into()),
                Long("read-only") => settings.read_only = true,
                Long("confine-to-user") => settings.confine_to_user = true,
                Long("mcp") => settings.is_mcp = true,
                Long("options") => settings.options = parser.value()?.parse()?,
                Long("utc-offset") => settings.utc_offset = Some(parser.value()?.parse()?),
                Long("now") => settings.now = Some(parser.value()?.parse()?),
                Long("help") | Short('h') => {
                    println!("{USAGE}");
                    return Ok(None);
                }
                Long("version") | Short('V') => {
                    println!("memwit-wasi {}", env!("CARGO_PKG_VERSION"));
                    return Ok(None);
                }
                _ => return Err(argument.unexpected()),
            }
        }
        if settings.dir.as_os_str().is_empty() {
            return Err("--dir is missing".into());
        }
        Ok(Some(settings))
    }
}
