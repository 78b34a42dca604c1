//! Any export by its name in the WIT. A long job runs to its end.

use memwit_guest::api::{Error, ErrorKind, Guest, Result};
use memwit_types::json::{self, Arguments, Signature};
use memwit_types::{Feed, Options, Step};
use serde_json::{Map, Value};

use crate::host::Imports;
use crate::settings::Settings;
use crate::sources::Source;

pub fn call(settings: &Settings, export: &str, arguments: Map<String, Value>) -> Result<Value> {
    let signature = Signature::of(export)?;
    let mut arguments = Arguments::new(signature, &arguments.into())?;
    let mut options = settings.options.clone();
    options.extend(arguments.optional::<Map<String, Value>>("options")?);
    let options: Options = json::read("options", options.into())?;
    let mut sources: Vec<Source> = Vec::new();
    if signature.is_fed {
        sources = arguments.optional("sources")?;
    }
    let imports = match (export, &settings.meaning_dir) {
        ("list-tools", _) => Imports::of_folder(settings, &settings.dir),
        ("install-meaning", Some(dir)) => Imports::of_folder(settings, dir),
        ("install-meaning", None) => {
            return Err(Error::input(
                "the model needs a folder; start the command with --meaning-dir",
            ));
        }
        _ => Imports::of_workspace(settings, options.user.as_deref()).map_err(|failure| {
            let dir = settings.dir.display();
            Error::new(
                ErrorKind::Storage,
                format!("cannot use {dir}: {}", failure.message),
            )
        })?,
    };
    let describe = || {
        sources
            .iter()
            .map(Source::describe)
            .collect::<Result<Vec<_>>>()
    };
    let mut offered = describe()?;
    let mut last = Step::default();
    loop {
        if last.wait_ms > 0 {
            std::thread::sleep(std::time::Duration::from_millis(last.wait_ms.into()));
            offered = describe()?;
        }
        let pieces = last
            .wants
            .iter()
            .map(|span| sources[span.source as usize].read(*span));
        let feed = Feed {
            sources: offered.clone(),
            pieces: pieces.collect::<Result<_>>()?,
        };
        let (answer, step) =
            arguments.call(&Guest(&imports), export, options.clone(), feed, last.cursor)?;
        if step.cursor.is_none() {
            return Ok(json::with_notices(answer, &step.notices));
        }
        last = step;
    }
}
