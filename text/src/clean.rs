//! What every text goes through before it is stored, sent to a model or handed back.

use std::borrow::Cow;

use super::frame::{defused, without_injected};
use super::invisible::{without_controls, without_invisibles};
use super::policy::{self, Alteration};
use super::private::{private_spans, without_private, without_spans};
use super::secret;

/// Most rounds of cleaning. One step can uncover work for an earlier one, as when a removed span
/// brings a name and its value together. No text that we know needs this many rounds.
const ROUNDS: usize = 4;

/// Removes escapes, invisible characters, `<private>` spans and context that memwit injected,
/// defuses the frame's markers and masks secrets. Cleaning twice changes nothing more.
pub fn clean(text: &str) -> String {
    cleaned(text, &mut |_| {})
}

/// Cleans a text that is on its way in. The call's report will warn of each kind of change.
pub fn admit(text: &str) -> String {
    cleaned(text, &mut policy::note)
}

/// Returns whether `text` holds something that [`clean`] would mask.
pub fn holds_secret(text: &str) -> bool {
    let mut found = false;
    cleaned(text, &mut |alteration| {
        found |= matches!(alteration, Alteration::Masked(_));
    });
    found
}

/// Returns the text that the ID of an item in a file is made from. Skips every cleaning step that a
/// release or a host may change, so that the ID stays the same when they do.
pub fn as_written(text: &str) -> String {
    let text = without_controls(text);
    let text = without_spans(&text, &private_spans(text.as_bytes()));
    without_injected(&text).trim().to_owned()
}

pub(super) fn redacted(text: &str) -> Cow<'_, str> {
    secret::masked(text, &policy::secrets_in(text))
}

fn cleaned(text: &str, note: &mut dyn FnMut(Alteration)) -> String {
    let mut text = text.to_owned();
    for _ in 0..ROUNDS {
        if !round(&mut text, note) {
            break;
        }
    }
    text
}

/// Cleans `text` once. Returns whether that changed more than line endings and the white space
/// around the text.
fn round(text: &mut String, note: &mut dyn FnMut(Alteration)) -> bool {
    let mut has_changed = false;
    let mut note = |alteration| {
        has_changed = true;
        note(alteration);
    };
    if let Cow::Owned(plain) = without_controls(text) {
        let is_ink = |c: &char| !c.is_whitespace() && *c != '\u{feff}';
        if plain.chars().filter(is_ink).count() < text.chars().filter(is_ink).count() {
            note(Alteration::Unseen);
        }
        *text = plain;
    }
    if let Cow::Owned(visible) = without_invisibles(text) {
        note(Alteration::Unseen);
        *text = visible;
    }
    if let Cow::Owned(public) = without_private(text, &mut note) {
        *text = public;
    }
    if let Cow::Owned(own) = without_injected(text) {
        note(Alteration::Injected);
        *text = own;
    }
    if let Cow::Owned(harmless) = defused(text) {
        note(Alteration::Marker);
        *text = harmless;
    }
    let trimmed = text.trim();
    let secrets = policy::secrets_in(trimmed);
    for secret in &secrets {
        note(Alteration::Masked(secret.rule));
    }
    *text = secret::masked(trimmed, &secrets).into_owned();
    has_changed
}
