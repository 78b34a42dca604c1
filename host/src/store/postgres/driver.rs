//! The asynchronous client, run while a caller waits and at no other time.

use std::time::Duration;

use futures_util::future::join_all;
use tokio::runtime::{Builder, Handle, Runtime};
use tokio::task::JoinHandle;
use tokio_postgres::types::{ToSql, Type};
use tokio_postgres::{Client, Error, Row};

use super::address::Address;
use super::trouble::Trouble;

const GOODBYE_LIMIT: Duration = Duration::from_millis(100);

pub(super) type Value = (Box<dyn ToSql + Send + Sync>, Type);

/// SQL to send. With no values it is a script, which may be several statements and returns no rows.
/// No statement is ever prepared under a name, since a pooler may send the next use to another
/// session.
pub(super) struct Statement {
    pub sql: String,
    /// Their types let it be sent and answered in one round trip.
    pub values: Option<Vec<Value>>,
}

impl Statement {
    pub fn new(sql: impl Into<String>, values: Vec<Value>) -> Self {
        Self {
            sql: sql.into(),
            values: Some(values),
        }
    }

    pub fn script(sql: impl Into<String>) -> Self {
        Self {
            sql: sql.into(),
            values: None,
        }
    }

    async fn run(&self, client: &Client) -> Result<Vec<Row>, Error> {
        let Some(values) = &self.values else {
            return client.batch_execute(&self.sql).await.map(|()| Vec::new());
        };
        let values: Vec<(&(dyn ToSql + Sync), Type)> = values
            .iter()
            .map(|(value, kind)| (&**value as _, kind.clone()))
            .collect();
        client.query_typed(&self.sql, &values).await
    }
}

pub(super) struct Driver {
    // The client is dropped first, which lets the socket close cleanly.
    client: Client,
    engine: Engine,
}

impl Driver {
    pub fn connect(address: &Address) -> Result<Self, Trouble> {
        let tls = address.tls.connector().map_err(Trouble::Local)?;
        let runtime = Builder::new_current_thread().enable_all().build();
        let mut engine = Engine {
            runtime: Some(runtime.map_err(|error| Trouble::Local(error.to_string()))?),
            socket: None,
        };
        let (client, socket) = engine.wait(address.connect_limit(), async {
            let (client, socket) = address.config.connect(tls).await?;
            Ok::<_, Error>((client, tokio::spawn(async { drop(socket.await) })))
        })??;
        engine.socket = Some(socket);
        Ok(Self { client, engine })
    }

    /// Sends all statements at once, in one round trip, and returns each one's answer.
    pub fn send(
        &self,
        statements: &[&Statement],
        limit: Duration,
    ) -> Result<Vec<Result<Vec<Row>, Error>>, Trouble> {
        let answers = statements.iter().map(|it| it.run(&self.client));
        self.engine.wait(limit, join_all(answers))
    }
}

struct Engine {
    runtime: Option<Runtime>,
    socket: Option<JoinHandle<()>>,
}

impl Engine {
    fn wait<T: Send>(
        &self,
        limit: Duration,
        work: impl Future<Output = T> + Send,
    ) -> Result<T, Trouble> {
        let runtime = self
            .runtime
            .as_ref()
            .expect("only `drop` takes the runtime");
        let block = || runtime.block_on(async { tokio::time::timeout(limit, work).await });
        // Tokio will not block a thread of another runtime, which is where an application may call
        // from.
        let answer = match Handle::try_current() {
            Ok(_) => std::thread::scope(|scope| scope.spawn(block).join())
                .unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
            Err(_) => block(),
        };
        answer.map_err(|_| Trouble::Silent)
    }
}

impl Drop for Engine {
    fn drop(&mut self) {
        // Without a goodbye the server logs an error.
        if let Some(socket) = self.socket.take() {
            let _ = self.wait(GOODBYE_LIMIT, socket);
        }
        if let Some(runtime) = self.runtime.take() {
            runtime.shutdown_background();
        }
    }
}
