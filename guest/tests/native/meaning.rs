//! Search by meaning, on a toy model whose layers do nothing: a text's vector is the mean of its
//! words', and the words of one group have the same.

use std::sync::LazyLock;

use memwit_encoder::packing::{self, Piece};
use serde_json::{Value, json};

use super::support::{Memory, call_as, event, job_as, key};
use crate::base::host::Area;
use crate::storage::layout;
use crate::tests::support::api;

const GROUPS: [&[&str]; 4] = [
    &["revert", "undo", "rollback"],
    &["release", "version", "shipment"],
    &["invoice", "bill"],
    &["cat", "kitten"],
];
const WIDTH: usize = 384;
const FIRST_WORD: usize = 1000;

fn put(source: &mut [u8], at: usize, values: impl Iterator<Item = f32>) {
    for (bytes, value) in source[4 * at..].chunks_mut(4).zip(values) {
        bytes.copy_from_slice(&value.to_le_bytes());
    }
}

static PACK: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let mut lines: Vec<String> = (0..30_522).map(|line| format!("[{line}]")).collect();
    let words = GROUPS
        .iter()
        .zip(0..)
        .flat_map(|(words, group)| words.iter().map(move |word| (word, group)));
    let mut table = vec![0; Piece::Words.bytes()];
    for ((word, group), line) in words.zip(FIRST_WORD..) {
        lines[line] = (*word).to_owned();
        let mut rng = fastrand::Rng::with_seed(group);
        put(
            &mut table,
            line * WIDTH,
            (0..WIDTH).map(|_| rng.f32() - 0.5),
        );
    }
    let mut table = Some(table);
    let mut pack = packing::vocabulary(&lines.join("\n"));
    for piece in Piece::all() {
        let mut source = vec![0; piece.bytes()];
        let second_norm =
            piece.bytes() / 4 - (2 * WIDTH + 4 * WIDTH * WIDTH).min(piece.bytes() / 4);
        let gains = match piece {
            Piece::Positions => vec![WIDTH],
            Piece::Layer => vec![WIDTH, second_norm],
            _ => vec![],
        };
        for at in gains {
            put(&mut source, at, [1.0; WIDTH].into_iter());
        }
        let source = table.take_if(|_| piece == Piece::Words).unwrap_or(source);
        pack.extend(piece.pack(&source).unwrap());
    }
    pack
});

pub fn with_model() -> Memory {
    let host = Memory::new();
    host.write(&key(Area::Meaning, layout::MEANING_PACK), &*PACK);
    host
}

fn maintain(host: &Memory) -> Value {
    host.job(api::maintain).unwrap()
}

fn texts(report: &Value) -> Vec<String> {
    let hits = report["hits"].as_array().unwrap();
    let text = |hit: &Value| hit["text"].as_str().unwrap().to_owned();
    hits.iter().map(text).collect()
}

fn found(host: &Memory, query: &str) -> Vec<String> {
    texts(&host.call(|ws| api::recall(ws, query, "")).unwrap())
}

fn shards(host: &Memory) -> Vec<String> {
    let files = host.files.borrow();
    let paths = files.keys().filter(|path| path.contains("cache/meaning/"));
    paths.filter(|path| path.contains('-')).cloned().collect()
}

const ROLLBACK: &str = "A rollback of a release needs the old tag";
const INVOICE: &str = "Each invoice is rounded once";

#[test]
fn a_paraphrase_is_found_once_maintain_has_run_and_an_unrelated_query_finds_nothing() {
    let host = with_model();
    host.remember(ROLLBACK);
    host.remember(INVOICE);
    assert!(found(&host, "undo that version").is_empty());
    assert_eq!(
        maintain(&host)["meaning"],
        json!({"embedded": 2, "waiting": 0})
    );
    assert_eq!(found(&host, "undo that version"), [ROLLBACK]);
    assert!(found(&host, "my kitten").is_empty());
    assert_eq!(maintain(&host)["meaning"]["embedded"], 0);

    let filtered = host.call(|ws| api::recall(ws, "undo that version", r#"{"kind": "commit"}"#));
    assert!(texts(&filtered.unwrap()).is_empty());
}

#[test]
fn without_the_model_nothing_is_written_or_reported() {
    let host = Memory::new();
    host.remember(ROLLBACK);
    assert_eq!(maintain(&host).get("meaning"), None);
    assert!(shards(&host).is_empty());
}

#[test]
fn an_item_with_no_vector_keeps_the_place_that_its_words_give_it() {
    let foreign = "リリースの rollback は金曜日には行わない";
    let newer = "The rollback script is in tools";
    let fill = |host: &Memory| {
        host.remember(foreign);
        for number in 0..12 {
            host.remember(&format!("Undo and revert step {number}"));
        }
        maintain(host);
        host.remember(newer);
    };
    let plain = Memory::new();
    let host = with_model();
    fill(&plain);
    fill(&host);
    let by_words = found(&plain, "rollback");
    let fused = found(&host, "rollback");
    assert_eq!(by_words.len(), 2);
    assert_eq!(fused[..2], by_words);
    assert_eq!(fused.len(), 10);
    for query in ["金曜日", "revert 金曜日"] {
        let report = |host: &Memory| host.call(|ws| api::recall(ws, query, "")).unwrap();
        assert_eq!(report(&host), report(&plain));
    }
}

#[test]
fn facts_come_first_then_cards_then_talk_and_commands_never() {
    let host = with_model();
    host.record(
        "s",
        [
            event("user", "Why is the invoice wrong"),
            event("tool", "cat invoice"),
            event("assistant", "The cat sat on it"),
        ],
    );
    host.remember(ROLLBACK);
    let mut seen = Vec::new();
    let mut cursor = None;
    loop {
        let step = api::run_step(&host, "", cursor.as_deref(), api::maintain).unwrap();
        let new: Vec<String> = shards(&host)
            .into_iter()
            .filter(|path| !seen.contains(path))
            .collect();
        assert!(new.len() <= 1, "{new:?}");
        seen.extend(new);
        cursor = step.1.cursor;
        if cursor.is_none() {
            break;
        }
    }
    let names = ["facts-000", "cards-000", "talk-000"];
    assert_eq!(seen, names.map(|name| format!("cache/meaning/{name}")));
    assert_eq!(found(&host, "my kitten"), ["The cat sat on it"]);
}

#[test]
fn what_is_forgotten_is_not_found_and_a_purge_takes_its_vector() {
    let host = with_model();
    let id = host.remember(ROLLBACK);
    maintain(&host);
    let vector = host.bytes(&shards(&host)[0]).unwrap()[7..395].to_vec();
    let vector = String::from_utf8(vector).unwrap();
    host.remember(INVOICE);
    maintain(&host);

    host.call(|ws| api::forget(ws, &id, false)).unwrap();
    assert!(found(&host, "undo that version").is_empty());
    assert_eq!(host.holding(&vector).len(), 1);
    host.call(|ws| api::forget(ws, &id, true)).unwrap();
    assert!(host.holding(&vector).is_empty());
    maintain(&host);
    assert!(host.holding(&vector).is_empty());
    assert_eq!(found(&host, "the bill"), [INVOICE]);
}

#[test]
fn a_purge_keeps_the_vectors_of_the_files_that_it_left_alone() {
    let host = with_model();
    host.write("MEMORY.md", format!("- {INVOICE}\n"));
    let id = host.remember(ROLLBACK);
    host.wait(60);
    maintain(&host);
    host.call(|ws| api::forget(ws, &id, true)).unwrap();
    assert_eq!(found(&host, "the bill"), [INVOICE]);
    assert!(found(&host, "undo that version").is_empty());
    assert_eq!(maintain(&host)["meaning"]["embedded"], 0);
}

#[test]
fn the_vector_of_a_deleted_note_goes_and_a_damaged_shard_is_made_again() {
    let host = with_model();
    host.write("MEMORY.md", format!("- {ROLLBACK}\n- {INVOICE}\n"));
    maintain(&host);
    let path = &shards(&host)[0];
    let both = host.bytes(path).unwrap();
    host.write("MEMORY.md", format!("- {INVOICE}\n"));
    assert_eq!(maintain(&host)["meaning"]["embedded"], 0);
    let one = host.bytes(path).unwrap();
    assert_eq!(both.len() - one.len(), 396);

    for damaged in [&one[..100], &[], &[&[1], &one[1..]].concat()] {
        host.write(&shards(&host)[0], damaged);
        assert_eq!(found(&host, "invoice rounding"), [INVOICE]);
        assert!(found(&host, "the bill").is_empty());
        assert_eq!(maintain(&host)["meaning"]["embedded"], 1);
        let [path] = &shards(&host)[..] else {
            panic!("{:?}", shards(&host));
        };
        assert_eq!(host.bytes(path).unwrap(), one);
    }
}

#[test]
fn a_users_vectors_stay_in_that_users_folder() {
    let host = with_model();
    let ann = r#"{"user": "ann"}"#;
    call_as(&host, ann, |ws| api::remember(ws, ROLLBACK, None, None)).unwrap();
    job_as(&host, ann, api::maintain).unwrap();
    assert_eq!(shards(&host), ["memory/users/ann/cache/meaning/facts-000"]);
    let as_user = |user| call_as(&host, user, |ws| api::recall(ws, "undo that version", ""));
    assert_eq!(texts(&as_user(ann).unwrap()), [ROLLBACK]);
    assert!(texts(&as_user(r#"{"user": "bob"}"#).unwrap()).is_empty());
}

#[test]
fn a_pack_that_was_cut_short_is_named_and_words_still_count() {
    let host = with_model();
    host.remember(INVOICE);
    maintain(&host);
    host.write(&key(Area::Meaning, layout::MEANING_PACK), &PACK[..1000]);
    let report = host
        .call(|ws| api::recall(ws, "invoice rounding", ""))
        .unwrap();
    assert_eq!(texts(&report), [INVOICE]);
    assert!(
        report["warnings"][0]
            .as_str()
            .unwrap()
            .contains("memwit meaning install")
    );
}
