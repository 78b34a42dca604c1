//! Any export by name, in the JSON form.

use memwit_types::json::{self, Arguments, Signature};
use serde::Deserialize;
use serde_json::Value;

use crate::{Memwit, Options, Report, Result, Source};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct InlineSource {
    name: String,
    content: String,
    #[serde(default)]
    modified: i64,
}

impl Memwit {
    /// Calls an export by its name in the WIT, such as `should-flush`, and runs a job to its end.
    ///
    /// `arguments` is an object keyed by the WIT's parameter names, in the JSON form that
    /// `wit/world.wit` describes. The fields of a `request` may stand beside the others, and `options`
    /// adds to this value's own. A job that takes a feed takes `sources` instead:
    /// `[{name, content, modified?}]`. No argument names a file on this machine.
    pub fn call(&self, export: &str, arguments: &Value) -> Result<Report> {
        let signature = Signature::of(export)?;
        let mut arguments = Arguments::new(signature, arguments)?;
        let mut memwit = self.with_options(Options(arguments.optional("options")?));
        if export == "install-meaning" {
            memwit = memwit.in_meaning_folder()?;
        }
        let mut sources = Vec::new();
        if signature.is_fed {
            for source in arguments.optional::<Vec<InlineSource>>("sources")? {
                sources.push(Source::bytes(source.name, source.modified, source.content));
            }
        }
        let ended = memwit.drive(&sources, |call, options, feed, cursor| {
            arguments.call(call, export, options, feed, cursor)
        })?;
        let report = json::with_notices(ended.answer, &ended.notices);
        Ok(Report::new(report, ended.is_cancelled))
    }
}
