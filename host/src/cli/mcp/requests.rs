//! Reading the client's requests. The protocol library passes over a line that is not JSON, and the
//! client would wait for an answer for ever.

use std::io::{self, Write};

use serde::Deserialize;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncWriteExt, BufReader};

const PARSE_ERROR: i32 = -32700;
const BUFFER_BYTES: usize = 64 << 10;

/// The ID can be read even if another field holds half a character.
#[derive(Default, Deserialize)]
struct Envelope {
    id: Value,
}

/// Forwards the lines of stdin that are JSON, and answers the others with an error.
pub fn parsable() -> impl AsyncRead + Send + Unpin + 'static {
    let (reader, mut writer) = tokio::io::duplex(BUFFER_BYTES);
    tokio::spawn(async move {
        let mut lines = BufReader::new(tokio::io::stdin()).split(b'\n');
        while let Some(line) = lines.next_segment().await? {
            let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line);
            match serde_json::from_slice::<Value>(line) {
                Ok(_) => writer.write_all(&[line, b"\n"].concat()).await?,
                // Nobody waits for an answer to stray text.
                Err(_) if !line.trim_ascii().starts_with(b"{") => {}
                Err(error) => refuse(line, &error)?,
            }
        }
        io::Result::Ok(())
    });
    reader
}

fn refuse(line: &[u8], error: &serde_json::Error) -> io::Result<()> {
    let Envelope { id } = serde_json::from_str(&String::from_utf8_lossy(line)).unwrap_or_default();
    let message = format!("the request is not valid JSON ({error}); mend it and send it again");
    let error = json!({"code": PARSE_ERROR, "message": message});
    let answer = json!({"jsonrpc": "2.0", "id": id, "error": error});
    writeln!(io::stdout().lock(), "{answer}")
}
