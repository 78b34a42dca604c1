//! Acknowledged writes a second with 1, 4 and 16 writers:
//! `.ci/postgres cargo bench --bench postgres`.
//!
//! A write is one `record` of one event through the library, the component and the store. The peer
//! is a bare durable `insert` on the same server, which no store in PostgreSQL can beat.

use std::sync::Barrier;
use std::time::{Duration, Instant};

use memwit::Memwit;
use memwit::store::{Directory, Postgres, Store};

const SPAN: Duration = Duration::from_secs(3);

type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;
type Write = Box<dyn FnMut(usize) -> Result<()> + Send>;

fn main() -> Result<()> {
    let url = std::env::var("MEMWIT_TEST_POSTGRES").map_err(|_| "run this through .ci/postgres")?;
    println!(
        "| writers | one workspace | a workspace each | directory | bare `insert` | one workspace ÷ `insert` |"
    );
    println!("|---|---|---|---|---|---|");
    for writers in [1, 4, 16] {
        let folder = tempfile::tempdir()?;
        let workspace = |name: String| Postgres::new(&format!("{url}?workspace={writers}-{name}"));
        let shared = rate(writers, |writer| {
            recorder(workspace("shared".into())?, writer)
        })?;
        let apart = rate(writers, |writer| {
            recorder(workspace(writer.to_string())?, writer)
        })?;
        let directory = rate(writers, |writer| {
            recorder(Directory::new(folder.path()), writer)
        })?;
        let bare = rate(writers, |_| inserter(&url))?;
        println!(
            "| {writers} | {shared:.0} | {apart:.0} | {directory:.0} | {bare:.0} | {:.2} |",
            shared / bare
        );
    }
    Ok(())
}

fn event(number: usize) -> String {
    format!(r#"{{"kind": "tool", "text": "cargo test --workspace, run {number}", "status": "ok"}}"#)
}

fn recorder(store: impl Store + 'static, writer: usize) -> Result<Write> {
    let memwit = Memwit::builder(store).build()?;
    memwit.init()?;
    let session = format!("writer-{writer}");
    Ok(Box::new(move |number| {
        Ok(memwit.record(&session, event(number)).map(drop)?)
    }))
}

fn inserter(url: &str) -> Result<Write> {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()?;
    let (client, socket) = runtime.block_on(tokio_postgres::connect(url, tokio_postgres::NoTls))?;
    runtime.spawn(socket);
    runtime.block_on(client.batch_execute("create table if not exists bare (event text)"))?;
    let insert = runtime.block_on(client.prepare("insert into bare values ($1)"))?;
    Ok(Box::new(move |number| {
        Ok(runtime
            .block_on(client.execute(&insert, &[&event(number)]))
            .map(drop)?)
    }))
}

fn rate(writers: usize, open: impl Fn(usize) -> Result<Write>) -> Result<f64> {
    let all = (0..writers).map(open).collect::<Result<Vec<_>>>()?;
    let gate = Barrier::new(writers);
    let run = |mut write: Write| {
        gate.wait();
        let began = Instant::now();
        let mut done = 0;
        while began.elapsed() < SPAN {
            write(done)?;
            done += 1;
        }
        Ok(done as f64 / began.elapsed().as_secs_f64())
    };
    std::thread::scope(|scope| {
        let threads: Vec<_> = all
            .into_iter()
            .map(|write| scope.spawn(|| run(write)))
            .collect();
        threads
            .into_iter()
            .map(|thread| thread.join().expect("a writer panicked"))
            .sum()
    })
}
