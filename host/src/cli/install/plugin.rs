//! memwit's script for a client that has plugins in the place of hooks.

use serde_json::json;

use super::launcher::Launcher;
use crate::cli::clients::Client;

const MARK: &str = "// memwit's plugin";
const HOOK: &str = "const HOOK = ";
const SERVER: &str = "const SERVER = ";

/// Gives the script, or with no launcher nothing.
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

/// Gives the program that the script runs, if it is memwit's. A formatter may have laid it out anew.
pub fn program(text: &str) -> Option<String> {
    let words = text.strip_prefix(MARK)?.split_once(HOOK)?.1;
    let first = words.strip_prefix('[')?.trim_start();
    match first.strip_prefix('\'') {
        Some(rest) => rest.split('\'').next().map(str::to_owned),
        None => serde_json::Deserializer::from_str(first)
            .into_iter()
            .next()?
            .ok(),
    }
}
