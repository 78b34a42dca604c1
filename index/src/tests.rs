use std::cell::RefCell;
use std::collections::BTreeMap;

use crate::*;

#[derive(Default)]
struct Files(RefCell<BTreeMap<String, Vec<u8>>>);

impl Storage for Files {
    fn read(&self, path: &str, offset: u64, length: u64) -> Option<Vec<u8>> {
        let files = self.0.borrow();
        let rest = files.get(path)?.get(offset as usize..)?;
        Some(rest[..rest.len().min(length as usize)].to_vec())
    }
}

impl Files {
    fn save(&self, content: Vec<u8>) -> Segment<'_> {
        let segment = Segment::in_memory(self, "index", content);
        let (path, file) = (segment.path().to_owned(), segment.to_file().unwrap());
        let size = file.len() as u64;
        self.0.borrow_mut().insert(path.clone(), file);
        Segment::open(self, path, size)
    }
}

/// An item that ends with "?" is of class 1. Its row's time is its length.
fn build(texts: &[impl AsRef<str>]) -> Vec<u8> {
    let mut builder = Builder::default();
    for text in texts.iter().map(AsRef::as_ref) {
        for word in text.split_whitespace() {
            let term = builder.term(word);
            builder.count(term, 1);
        }
        let row = Row {
            time: text.len() as i64,
            ..Row::default()
        };
        builder.finish_item(u8::from(text.ends_with('?')), row);
    }
    builder.store(b"kept");
    builder.finish()
}

fn part(segment: u32, items: std::ops::Range<u32>) -> Part {
    Part {
        segment,
        items,
        stored: 0..0,
    }
}

fn reader<'s>(segments: Vec<Segment<'s>>, parts: &[Part]) -> Reader<'s> {
    let mut reader = Reader::new(segments);
    for (document, part) in (0..).zip(parts) {
        reader.push(document, part);
    }
    reader
}

/// Some words are in most texts, so that their lists fill blocks of their own.
fn texts(random: &mut fastrand::Rng, count: usize) -> Vec<String> {
    let mut word = || format!("w{}", random.u32(0..40) * random.u32(0..40) % 997);
    let text = |_| format!("all {} {} {}", word(), word(), word());
    (0..count).map(text).collect()
}

fn having(texts: &[&String], term: &str, is_prefix: bool) -> Vec<u32> {
    let is_it = |word: &str| word == term || (is_prefix && word.starts_with(term));
    let numbered = (0..).zip(texts);
    let found = numbered.filter(|(_, text)| text.split(' ').any(is_it));
    found.map(|(number, _)| number).collect()
}

#[test]
fn a_reader_finds_what_a_scan_does_before_and_after_a_merge() {
    for seed in 0..6 {
        let random = &mut fastrand::Rng::with_seed(seed);
        let all = [texts(random, 3000), texts(random, 40), texts(random, 700)];
        let mut parts = Vec::new();
        for (segment, texts) in (0..).zip(&all) {
            let starts = (0..texts.len() as u32).step_by(20);
            parts.extend(starts.map(|start| part(segment, start..start + 20)));
        }
        random.shuffle(&mut parts);
        parts.truncate(150);
        let texts_of = |it: &Part| &all[it.segment as usize][it.items.start as usize..][..20];
        let kept: Vec<&String> = parts.iter().flat_map(texts_of).collect();

        let files = Files::default();
        let segments = || {
            all.iter()
                .map(|it| files.save(build(it)))
                .collect::<Vec<_>>()
        };
        let before = reader(segments(), &parts);
        let merged = files.save(merge(&segments(), &mut parts).unwrap());
        parts.iter_mut().for_each(|part| part.segment = 0);
        for reader in [before, reader(vec![merged], &parts)] {
            for term in ["all", "al", "alm", "a", "w0", "w1", "w36", "w", "x", "!"] {
                for is_prefix in [false, true] {
                    let found = reader.items(term, is_prefix).unwrap();
                    assert_eq!(found, having(&kept, term, is_prefix), "{term}");
                }
            }
            assert_eq!(Vec::from_iter(reader.terms("a").unwrap()), ["all"]);
            assert_eq!(reader.time(1234), Ok(kept[1234].len() as i64));
            assert_eq!(reader.document(1234), 61);
        }
    }
}

#[test]
fn a_merge_leaves_no_trace_of_other_items() {
    let files = Files::default();
    let segments = [files.save(build(&["plain", "xyzzy", "simple"]))];
    let mut parts = [part(0, 2..3), part(0, 0..1)];
    parts[1].stored = 0..4;
    let merged = merge(&segments, &mut parts).unwrap();
    assert_eq!(merged, build(&["simple", "plain"]));
    assert_eq!([&parts[0].items, &parts[1].items], [&(0..1), &(1..2)]);
}

#[test]
fn any_changed_byte_is_noticed() {
    let files = Files::default();
    let random = &mut fastrand::Rng::with_seed(1);
    let content = build(&texts(random, 300));
    for _ in 0..50 {
        let segment = files.save(content.clone());
        assert!(segment.is_sound());
        let mut all = files.0.borrow_mut();
        let file = all.get_mut(segment.path()).unwrap();
        let place = random.usize(..file.len());
        file[place] ^= random.u8(1..);
        drop(all);
        assert!(!segment.is_sound());
    }
}

#[test]
fn nonsense_with_sound_checksums_never_panics() {
    let random = &mut fastrand::Rng::with_seed(2);
    let sound = build(&texts(random, 200));
    let mut noticed = 0;
    for _ in 0..2000 {
        let mut content = sound.clone();
        for _ in 0..3 {
            // Mostly in the head and the directory, where a wrong figure does the most harm.
            let place = (random.f64().powi(8) * content.len() as f64) as usize;
            content[place] = random.u8(..);
        }
        let segments = || vec![Segment::in_memory(&NoFiles, "", content.clone())];
        let reader = reader(segments(), &[part(0, 0..200)]);
        let results = [
            reader.items("w", true).is_err(),
            reader.terms("w1").is_err(),
            reader.row(199).is_err(),
            merge(&segments(), &mut [part(0, 0..200)]).is_err(),
        ];
        noticed += usize::from(results.contains(&true));
    }
    assert!(noticed > 0);
}

/// Scores one document, in which an exact term is worth 1 and a longer one 0.5.
fn scores(texts: &[&str], query: &[&str], context: Option<Context>) -> (Vec<(u32, f32)>, f32) {
    let segment = Segment::in_memory(&NoFiles, "", build(texts));
    let items = 0..texts.len() as u32;
    let reader = reader(vec![segment], &[part(0, items.clone())]);
    let class = |class| Class {
        boost: 1.0,
        in_document: 1.0,
        asks: class == 1,
        ..Class::default()
    };
    let mut scorer = Scorer::new(&reader, [(items, Some(1.0))].into_iter(), class, context);
    for term in query {
        let weights = |_| Weights {
            exact: [1.0; 2],
            partial: [0.5; 2],
            document: 1.0,
        };
        scorer
            .add_term(&[(term.to_string(), true)], usize::MAX, weights)
            .unwrap();
    }
    let mut matches = Vec::new();
    let whole = scorer.score(0, &mut matches);
    matches.sort_by_key(|found| found.item);
    (
        matches.iter().map(|it| (it.item, it.score)).collect(),
        whole,
    )
}

#[test]
fn an_item_has_each_term_once_in_its_best_form() {
    let texts = ["cat cats", "cats catalogue", "dog", "cat dog"];
    let (items, whole) = scores(&texts, &["cat", "dog"], None);
    assert_eq!(items, [(0, 1.0), (1, 0.5), (2, 1.0), (3, 2.0)]);
    assert_eq!(whole, 3.0 / 4.0 + 2.0 / 3.0);
}

#[test]
fn neighbours_lend_their_terms_and_only_an_answer_matches_by_them_alone() {
    let context = Context {
        before: [0.125, 0.25],
        after: [0.5, 0.125],
        answer: 0.75,
        echo: 0.5,
    };
    let texts = ["dog", "cat ?", "yes", "so", "and", "so", "cat", "cat"];
    let (items, _) = scores(&texts, &["cat", "dog"], Some(context));
    assert_eq!(
        items,
        [(0, 1.25), (1, 1.5), (2, 0.875), (6, 1.125), (7, 1.25)]
    );
}

#[test]
fn frequencies_count_each_item_and_document_once() {
    let content = build(&["cat cats", "cats", "cat ?", "cats catalogue"]);
    let segments = vec![Segment::in_memory(&NoFiles, "", content)];
    let reader = reader(segments, &[part(0, 0..3), part(0, 3..4)]);
    let documents = [(0..3, Some(1.0)), (3..4, None)].into_iter();
    let class = |class| Class {
        is_apart: class == 1,
        ..Class::default()
    };
    let mut found = Frequency::default();
    let weigh = |frequency| {
        found = frequency;
        Weights::default()
    };
    let mut scorer = Scorer::new(&reader, documents, class, None);
    let cat = [("cat".into(), true)];
    assert_eq!(scorer.add_term(&cat, 3, |_| unreachable!()), Ok(false));
    assert_eq!((scorer.hits(), scorer.score(0, &mut Vec::new())), (0, 0.0));
    assert_eq!(scorer.add_term(&cat, 4, weigh), Ok(true));
    let wanted = Frequency {
        exactly: [1, 1],
        at_all: [3, 1],
        documents: 1,
        other_items: 1,
    };
    assert_eq!(found, wanted);
}

#[test]
fn numbers_come_back_as_they_were_written() {
    for number in [0, 1, 127, 128, 300, u32::MAX.into(), u64::MAX] {
        let mut bytes = Vec::new();
        codec::put_number(&mut bytes, number);
        assert_eq!(codec::Cursor(&bytes).number(), Some(number));
        assert_eq!(codec::Cursor(&bytes[..bytes.len() - 1]).number(), None);
    }
}
