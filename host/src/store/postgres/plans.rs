//! Statements that a session repeats are prepared, since planning costs more than running them.

use std::collections::HashMap;

use tokio_postgres::types::{ToSql, Type};
use tokio_postgres::{Client, Error, Row};

/// Preparing takes a round trip of its own, which a single command would not earn back.
const USES_BEFORE_PREPARING: u32 = 8;

/// Typed parameters let a statement be sent and answered in one round trip.
pub(super) type Statement<'a> = (&'a str, &'a [(&'a (dyn ToSql + Sync), Type)]);

#[derive(Default)]
pub(super) struct Plans {
    uses: HashMap<String, u32>,
    prepared: HashMap<String, tokio_postgres::Statement>,
}

impl Plans {
    /// Counts a use. It is apart from `run`, which must send at once to keep its place in a
    /// pipeline.
    pub(super) async fn note(
        &mut self,
        client: &Client,
        (sql, parameters): Statement<'_>,
    ) -> Result<(), Error> {
        if self.prepared.contains_key(sql) {
            return Ok(());
        }
        let uses = self.uses.entry(sql.to_owned()).or_default();
        *uses += 1;
        if *uses > USES_BEFORE_PREPARING {
            let types: Vec<_> = parameters.iter().map(|(_, kind)| kind.clone()).collect();
            self.prepared
                .insert(sql.to_owned(), client.prepare_typed(sql, &types).await?);
        }
        Ok(())
    }

    pub(super) async fn run(
        &self,
        client: &Client,
        (sql, parameters): Statement<'_>,
    ) -> Result<Vec<Row>, Error> {
        let values: Vec<_> = parameters.iter().map(|(value, _)| *value).collect();
        match self.prepared.get(sql) {
            Some(prepared) => client.query(prepared, &values).await,
            None => client.query_typed(sql, parameters).await,
        }
    }
}
