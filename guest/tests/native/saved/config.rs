//! `config.toml` as people write it.

use super::savings;
use crate::base::error::{ErrorKind, Result};
use crate::base::name::Name;
use crate::storage::config;
use crate::tests::support::{Memory, api};

const CLEAN: &str =
    "[flush]\nevents = 20\n\n[agents]\nenabled = false\n\n[agents.\"Café Bot\"]\nsize_kb = 16\n";

/// The three settings of [`CLEAN`], and the warnings.
fn read(bytes: impl AsRef<[u8]>) -> Result<((usize, bool, usize), Vec<String>)> {
    let host = Memory::default();
    host.write("config.toml", bytes);
    let ws = api::open(&host, "")?;
    ws.require_settings()?;
    let own = ws.config.agent(&Name::new("agent", "Café Bot")?);
    Ok((
        (ws.config.flush.events, own.enabled, own.size_kb),
        ws.take_notices().warnings,
    ))
}

#[test]
fn every_spelling_sets_the_same() {
    for (how, bytes) in savings(CLEAN) {
        assert_eq!(read(bytes).expect(how).0, (20, false, 16), "{how}");
    }
    for text in [
        CLEAN
            .replace("20", "\"20\"")
            .replace("false", "'No'")
            .replace("16", "16.0"),
        CLEAN
            .replace("flush", "Flush")
            .replace("size_kb", "Size-KB"),
        CLEAN.replace("false", "False  # for now"),
        CLEAN.replace(" = ", ": "),
        CLEAN.replace(" = ", "\u{a0}=\u{a0}"),
        CLEAN.replace('"', ""),
        CLEAN
            .replace("\"Café Bot\"", "“Café Bot”")
            .replace("20", "“20”"),
        CLEAN.replace("[flush]\n", "; ours\nflush."),
        format!("```toml\n{CLEAN}```\n"),
        format!("{}\n{CLEAN}", config::template(None)),
        format!("{CLEAN}{CLEAN}"),
    ] {
        assert_eq!(
            read(&text).expect(&text),
            ((20, false, 16), vec![]),
            "{text}"
        );
    }
}

#[test]
fn a_misspelt_key_is_named_with_the_likely_one() {
    for (text, likely) in [
        ("[flush]\nevnets = 3", "flush.events"),
        ("[flsuh]\nminutes = 3", "flush.minutes"),
        ("[model]\ncooldown_seconds = 3", "compress.cooldown_seconds"),
        ("[agents.qa]\nsize_bk = 3", "size_kb"),
    ] {
        let warning = read(text).unwrap().1.concat();
        assert!(
            warning.starts_with("config.toml line 2: ")
                && warning.ends_with(&format!("did you mean {likely}?")),
            "{warning}"
        );
    }
}

#[test]
fn what_is_wrong_or_ambiguous_is_named_with_its_line() {
    for (line, cause) in [
        (
            "reserve_tokens = 20.000",
            "is \"20.000\"; set it to a whole number",
        ),
        (
            "reserve_tokens = 20,000",
            "is \"20,000\"; set it to a whole number",
        ),
        ("minutes = 30 min", "is \"30 min\""),
        ("minutes = -1", "from 1 to"),
        ("minutes =", "flush.minutes is \"\""),
        ("events = 6", "flush.events is set twice"),
        ("what is this", "or remove it"),
        ("[agents", "or remove it"),
    ] {
        let error = read(format!("[flush]\nevents = 5\n{line}\n")).unwrap_err();
        assert_eq!(error.kind, ErrorKind::InvalidConfig);
        assert!(
            error.message.starts_with("config.toml line 3: ") && error.message.contains(cause),
            "{error}"
        );
    }
    assert_eq!(
        read("format = 2\n[flush]\nevents = lots").unwrap_err().kind,
        ErrorKind::NewerFormat
    );
}
