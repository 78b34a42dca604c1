//! memwit's script for a client that has plugins in the place of hooks.

use serde_json::json;

use super::launcher::{Found, Launcher};
use crate::cli::clients::Client;

const MARK: &str = "// memwit's plugin";
const HOOK: &str = "const HOOK = ";
const SERVER: &str = "const SERVER = ";

/// Returns the script's new text. Without a launcher, memwit's own script becomes empty.
pub fn set(
    text: &str,
    template: &str,
    client: Client,
    launcher: Option<&Launcher>,
) -> Result<String, String> {
    let is_foreign = !text.trim().is_empty() && !text.starts_with(MARK);
    match launcher {
        None if is_foreign => Ok(text.to_owned()),
        None => Ok(String::new()),
        Some(_) if is_foreign => Err("memwit did not write it".into()),
        Some(launcher) => {
            let server = [vec![launcher.program.clone()], launcher.server_arguments()].concat();
            let lists = [(HOOK, launcher.hook_words(client)), (SERVER, server)];
            Ok(lists.iter().fold(template.into(), |script, (name, words)| {
                script.replacen(&format!("{name}[]"), &format!("{name}{}", json!(words)), 1)
            }))
        }
    }
}

/// Extracts the hook that the script runs, if the script is memwit's. A formatter may have laid it
/// out anew.
pub fn hook(text: &str) -> Option<Found> {
    let list = text.strip_prefix(MARK)?.split_once(HOOK)?.1;
    let list = list
        .split_inclusive(']')
        .scan(String::new(), |so_far, part| {
            *so_far += part;
            Some(jsonc_parser::parse_to_serde_value::<Vec<String>>(
                so_far,
                &Default::default(),
            ))
        });
    let words = list.flatten().next()?;
    Some(Found {
        event: None,
        program: words.first()?.clone(),
        words,
        line: None,
    })
}

/// Whether memwit's script is of another version than `template`, whose first line names the
/// version.
pub fn is_outdated(text: &str, template: &str) -> bool {
    text.starts_with(MARK) && text.lines().next() != template.lines().next()
}
