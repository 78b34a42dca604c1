//! The index is only a cache: whatever has happened to it, the answers are those of the files.

use std::cell::RefCell;

use proptest::prelude::*;
use serde_json::{Value, json};

use crate::base::host::*;
use crate::recall::search;
use crate::tests::recall::{hits, texts};
use crate::tests::support::api;
use crate::tests::support::{Memory, OPTIONS, call_as, failure, seeded};

const WORDS: [&str; 12] = [
    "cache",
    "deploy",
    "tokenStore",
    "queue",
    "東京",
    "retry",
    "index",
    "why?",
    "shard",
    "café",
    "lock",
    "cron",
];
const QUERIES: [&str; 4] = [
    "cache deploy",
    "token 東京 retry",
    "what did bo shard in March 2026",
    "n7 cafe",
];

fn sentence(number: usize) -> String {
    let words = (0..3 + number % 9)
        .map(|place| WORDS[(number * (place + 3) + place * place) % WORDS.len()]);
    format!("{} n{number}", words.collect::<Vec<_>>().join(" "))
}

fn remember(host: &Memory, numbers: std::ops::Range<usize>) {
    let lines: String = numbers
        .map(|number| format!("{}\n", json!({"text": sentence(number)})))
        .collect();
    host.call(|ws| api::remember_many(ws, lines.as_bytes()))
        .unwrap();
}

fn record(host: &Memory, session: &str, numbers: std::ops::Range<usize>) {
    let agent = |number: usize| ["ada", "bo"][number % 2];
    host.record(
        session,
        numbers.map(
            |number| json!({"kind": "user", "text": sentence(number), "agent": agent(number)}),
        ),
    );
}

fn notes(host: &Memory, numbers: std::ops::Range<usize>) {
    host.write(
        "MEMORY.md",
        numbers
            .map(|number| format!("- {}\n", sentence(number)))
            .collect::<String>(),
    );
}

fn segments(host: &Memory) -> Vec<String> {
    host.files
        .borrow()
        .keys()
        .filter(|path| path.contains("cache/search/"))
        .cloned()
        .collect()
}

fn answers(host: &dyn Host) -> Vec<Value> {
    QUERIES
        .map(|query| {
            call_as(host, OPTIONS, |ws| api::recall(ws, query, "")).unwrap()["hits"].take()
        })
        .into()
}

/// The same files, with no cache or with it.
fn copy(host: &Memory, with_cache: bool) -> Memory {
    let copy = Memory::default();
    copy.now.set(host.now.get());
    copy.files.replace(host.files.borrow().clone());
    copy.files
        .borrow_mut()
        .retain(|path, _| with_cache || !path.contains("cache/"));
    copy
}

fn indexed() -> Memory {
    let host = Memory::new();
    remember(&host, 2000..3000);
    record(&host, "s", 500..800);
    notes(&host, 800..850);
    host.wait(5);
    answers(&host);
    record(&host, "s", 850..920);
    answers(&host);
    assert_eq!(segments(&host).len(), 2);
    host
}

proptest! {
    #![proptest_config(seeded(8))]

    #[test]
    fn answers_do_not_depend_on_how_the_index_came_to_be(steps in prop::collection::vec((0..8, 1..150usize), 5..16)) {
        let host = Memory::new();
        let mut next = 0;
        for (step, count) in steps {
            let numbers = next..next + count;
            next += count;
            match step {
                0 | 1 => remember(&host, numbers),
                2 | 3 => record(&host, ["s", "t"][count % 2], numbers),
                4 => notes(&host, numbers),
                5 => {
                    // A person's edit, which drops a line and the last line break.
                    let text = String::from_utf8(host.bytes("sessions/s.jsonl").unwrap_or_default()).unwrap();
                    host.write("sessions/s.jsonl", text.split_once('\n').unwrap_or_default().1.trim_end());
                }
                6 => drop(segments(&host).first().map(|path| host.files.borrow_mut().remove(path))),
                _ => drop(hits(&host, "cache").first().map(|hit| host.call(|ws| api::forget(ws, hit["id"].as_str().unwrap(), count % 2 == 0)).unwrap())),
            }
            host.wait(count as i64 % 4);
            hits(&host, "cache");
        }
        prop_assert_eq!(answers(&host), answers(&copy(&host, false)));
    }
}

#[test]
fn a_damaged_index_gives_the_same_answers_and_heals() {
    let sound = indexed();
    let wanted = answers(&sound);
    let paths = segments(&sound);
    assert!(
        wanted
            .iter()
            .all(|hits| hits.as_array().unwrap().len() == 10)
    );
    proptest!(seeded(24), |(which in 0..2usize, harm in 0..5, place in 0.0..1.0f64, byte in 1..=255u8)| {
        let host = copy(&sound, true);
        let mut bytes = host.bytes(&paths[which]).unwrap();
        let at = (place * bytes.len() as f64) as usize;
        match harm {
            0 => bytes[at] ^= byte,
            1 => bytes.truncate(at),
            2 => bytes[at..].iter_mut().take(4096).for_each(|byte| *byte = 0),
            3 => bytes.rotate_left(2048),
            _ => bytes = host.bytes(&paths[1 - which]).unwrap(),
        }
        host.write(&paths[which], bytes);
        let damaged = || host.call(|ws| Ok(json!({"paths": search::damaged(ws, &ws.scope)?}))).unwrap()["paths"].take();
        prop_assert_eq!(damaged(), json!([paths[which]]));
        prop_assert_eq!(&answers(&host), &wanted);
        if harm > 2 {
            prop_assert_eq!(damaged(), json!([]));
        }
    });
}

#[test]
fn a_damaged_manifest_or_change_list_gives_the_same_answers() {
    let sound = indexed();
    let wanted = answers(&sound);
    proptest!(seeded(16), |(which in 0..2usize, place in 0.0..1.0f64, byte in 1..=255u8)| {
        let host = copy(&sound, true);
        let path = ["cache/manifest", "cache/changes"][which];
        let mut bytes = host.bytes(path).unwrap();
        let at = (place * bytes.len() as f64) as usize;
        bytes[at] ^= byte;
        host.write(path, bytes);
        prop_assert_eq!(&answers(&host), &wanted);
    });
}

type Step<'m> = Box<dyn FnMut(&str) + 'm>;

/// A host that lets a test step in before each read, and that may refuse every change.
struct Watched<'m> {
    host: &'m Memory,
    before_read: RefCell<Step<'m>>,
    read_only: bool,
}

impl<'m> Watched<'m> {
    fn new(host: &'m Memory, before_read: impl FnMut(&str) + 'm) -> Self {
        Self {
            host,
            before_read: RefCell::new(Box::new(before_read)),
            read_only: false,
        }
    }

    fn writable(&self) -> FileResult<&Memory> {
        if self.read_only {
            failure(FileFailureKind::Denied)
        } else {
            Ok(self.host)
        }
    }
}

impl Files for Watched<'_> {
    fn describe(&self) -> StoreInfo {
        self.host.describe()
    }

    fn folder_version(&self, area: Area, folder: &str) -> FileResult<Option<String>> {
        self.host.folder_version(area, folder)
    }

    fn stat(&self, area: Area, path: &str) -> FileResult<Option<FileInfo>> {
        self.host.stat(area, path)
    }
    fn list(&self, area: Area, folder: &str, recursive: bool) -> FileResult<Vec<FileInfo>> {
        self.host.list(area, folder, recursive)
    }
    fn read(
        &self,
        area: Area,
        path: &str,
        offset: u64,
        length: u64,
    ) -> FileResult<(Vec<u8>, FileInfo)> {
        self.before_read.borrow_mut()(path);
        self.host.read(area, path, offset, length)
    }
    fn put(&self, area: Area, path: &str, data: &[u8], only_if: &Condition) -> FileResult<Written> {
        self.writable()?.put(area, path, data, only_if)
    }
    fn append(
        &self,
        area: Area,
        path: &str,
        data: &[u8],
        only_if: &Condition,
    ) -> FileResult<Written> {
        self.writable()?.append(area, path, data, only_if)
    }
    fn rename(
        &self,
        area: Area,
        path: &str,
        target_area: Area,
        target: &str,
        only_if: &Condition,
    ) -> FileResult<()> {
        self.writable()?
            .rename(area, path, target_area, target, only_if)
    }
    fn remove(&self, area: Area, path: &str, only_if: &Condition) -> FileResult<()> {
        self.writable()?.remove(area, path, only_if)
    }
    fn lock(&self, area: Area, name: &str, wait_ms: u32) -> FileResult<bool> {
        self.writable()?.lock(area, name, wait_ms)
    }
    fn unlock(&self, area: Area, name: &str) {
        self.host.unlock(area, name);
    }
}

impl Clock for Watched<'_> {
    fn now(&self) -> i64 {
        self.host.now()
    }
    fn utc_offset(&self, at: i64) -> i32 {
        self.host.utc_offset(at)
    }
}

impl Llm for Watched<'_> {
    fn model(&self) -> Option<ModelInfo> {
        None
    }
    fn complete(&self, request: &Request) -> Result<Reply, ModelFailure> {
        self.host.complete(request)
    }
}

#[test]
fn a_query_survives_an_index_that_keeps_vanishing() {
    let sound = indexed();
    let wanted = answers(&sound);
    for every in [1, 2, 3, 5] {
        let host = copy(&sound, true);
        let mut reads = 0;
        let watched = Watched::new(&host, |path| {
            reads += usize::from(path.contains("cache/search/"));
            if reads % every == 0 {
                host.files
                    .borrow_mut()
                    .retain(|path, _| !path.contains("cache/search/"));
            }
        });
        assert_eq!(answers(&watched), wanted);
    }
}

#[test]
fn a_query_needs_neither_write_access_nor_the_lock() {
    let sound = indexed();
    let host = copy(&sound, false);
    assert_eq!(
        answers(&Watched {
            read_only: true,
            ..Watched::new(&host, |_| {})
        }),
        answers(&sound)
    );
    host.locks.borrow_mut().insert("write".to_owned());
    assert_eq!(answers(&host), answers(&sound));
    assert_eq!(segments(&host), [""; 0]);
}

#[test]
fn a_purge_during_indexing_is_not_undone() {
    let host = Memory::new();
    let id = host.remember("the xyzzyplugh affair");
    record(&host, "s", 0..300);
    host.wait(5);
    // The log has been read by then, and the segment is not saved yet.
    let mut purge = Some(|| host.call(|ws| api::forget(ws, &id, true)).unwrap());
    let watched = Watched::new(&host, |path| {
        drop(
            purge
                .take_if(|_| path == "sessions/s.jsonl")
                .map(|purge| purge()),
        )
    });
    assert_eq!(
        call_as(&watched, OPTIONS, |ws| api::recall(ws, "xyzzyplugh", "")).unwrap()["hits"],
        json!([])
    );
    assert_eq!(host.holding("xyzzyplugh"), [""; 0]);
}

#[test]
fn an_edit_shows_in_the_next_query_even_if_the_version_misses_it() {
    let host = indexed();
    host.write("MEMORY.md", "- the walrus\n");
    record(&host, "s", 1000..1100);
    assert_eq!(texts(&host, "walrus"), ["the walrus"]);
    host.files.borrow_mut().get_mut("MEMORY.md").unwrap().0 = b"- the badger\n".to_vec();
    assert_eq!(texts(&host, "walrus badger"), ["the badger"]);
    host.files.borrow_mut().remove("MEMORY.md");
    assert_eq!(texts(&host, "walrus badger"), [""; 0]);
}

#[test]
fn writing_leaves_the_index_alone_and_a_query_reads_little() {
    let host = Memory::new();
    remember(&host, 0..20_000);
    hits(&host, "cache");
    let saved = segments(&host);
    host.remember("the walrus");
    record(&host, "s", 0..1);
    assert_eq!(segments(&host), saved);
    host.bytes_read.set(0);
    assert_eq!(
        texts(&host, "walrus 7777"),
        ["the walrus".to_owned(), sentence(7777)]
    );
    let index: usize = saved
        .iter()
        .map(|path| host.bytes(path).unwrap().len())
        .sum();
    assert!(
        (host.bytes_read.get() as usize) < index / 10,
        "{} of {index}",
        host.bytes_read.get()
    );
}

#[test]
fn segments_stay_few_as_memory_grows() {
    let host = Memory::new();
    for round in 0..60 {
        remember(&host, round * 70..round * 70 + 70);
        assert_eq!(
            texts(&host, &format!("n{}", round * 70 + 69))[0],
            sentence(round * 70 + 69)
        );
        assert!(segments(&host).len() <= 5, "{:?}", segments(&host));
    }
    assert!(!segments(&host).is_empty());
}
