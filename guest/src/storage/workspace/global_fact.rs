//! A fact that follows a person, and is kept in another workspace.

use memwit_types::Options;

use crate::base::error::{Error, Result};
use crate::base::id::Id;
use crate::base::time::Timestamp;

#[derive(Clone, Debug)]
pub struct GlobalFact {
    pub id: Id,
    pub text: String,
    pub at: Timestamp,
}

impl GlobalFact {
    /// Reads the global facts that the caller gave.
    pub fn among(options: &Options) -> Result<Vec<Self>> {
        let read = |fact: &memwit_types::GlobalFact| {
            let at = Timestamp::from_rfc3339(&fact.at);
            Ok(Self {
                id: Id::parse(&fact.id)?,
                text: fact.text.clone(),
                at: at.ok_or_else(|| Error::input("a time must be RFC 3339"))?,
            })
        };
        let facts: Result<_> = options.global_facts.iter().map(read).collect();
        facts.map_err(|error| error.at("the option `global_facts`"))
    }
}
