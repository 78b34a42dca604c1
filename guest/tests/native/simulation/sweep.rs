//! Every operation that writes, with every fault at each of its import calls in turn.

use serde_json::Value;

use super::instance::{FAULTS, Fault, Instance};
use super::model::Model;
use super::ops::{CONFIG, EDITED, Meddling, Op};
use super::{attempt, must_succeed};
use crate::base::host::Area;
use crate::tests::support::api;
use crate::tests::support::{Memory, OPTIONS, call_as, key};

/// A workspace with something of everything, and work waiting.
fn prepared() -> (Memory, Model) {
    let store = Memory::with_config(CONFIG);
    let mut model = Model::default();
    for round in 0..2 {
        let mut token = || model.token();
        let note = token();
        let mut ops = vec![
            Op::Record("a", vec![token(), token()]),
            Op::Remember(token()),
            Op::Learn(token()),
            Op::Learn(token()),
        ];
        ops.extend(
            [Op::Flush("a"), Op::Compress, Op::Compact, Op::Read]
                .into_iter()
                .filter(|_| round == 0),
        );
        model.meddle(&store, &Meddling::Note(note));
        ops.iter()
            .for_each(|op| must_succeed(&store, &mut model, op).unwrap());
    }
    (store, model)
}

fn copy_of(store: &Memory) -> Memory {
    let copy = Memory::default();
    store
        .files
        .borrow()
        .iter()
        .for_each(|(path, (bytes, _))| drop(copy.write(path, bytes)));
    copy.replaced.set(store.replaced.get());
    copy
}

/// The number of runs, or the first violation.
fn sweep(
    op_for: impl Fn(&mut Model) -> Op,
    has_model: bool,
    is_crowded: bool,
    without_journal: bool,
) -> Result<usize, String> {
    let (start, mut model) = prepared();
    if is_crowded {
        start.crowd();
        must_succeed(&start, &mut model, &Op::Maintain)?;
    }
    let op = op_for(&mut model);
    let mut runs = 0;
    let forgets = matches!(
        op,
        Op::Forget { .. } | Op::Replace { .. } | Op::PurgeMany { .. }
    );
    if forgets {
        let mut ops: Vec<Op> = model
            .memories()
            .into_iter()
            .cloned()
            .map(Op::Echo)
            .collect();
        if let Op::PurgeMany { of_session, .. } = &op {
            ops.push(Op::Record("doomed", of_session.clone()));
        }
        ops.extend([Op::Flush("bystander"), Op::Compress]);
        for op in &ops {
            must_succeed(&start, &mut model, op)?;
        }
    }
    if matches!(op, Op::Curate) {
        for op in [Op::Say(model.token()), Op::Say(model.token())] {
            must_succeed(&start, &mut model, &op)?;
        }
    }
    if matches!(op, Op::Doctor) {
        for path in ["log/memories.jsonl", "sessions/a.jsonl"] {
            start.write(path, start.text(path) + "{\"torn\n");
        }
        model.torn = true;
    }
    for call in 0.. {
        for fault in FAULTS {
            // The caller may retry, or give up while a person edits files that the change was
            // about.
            for retry in [true, false] {
                let store = copy_of(&start);
                let mut model = model.clone();
                let mut instance = Instance::new(&store, Some((call, fault)));
                instance.has_model = has_model;
                instance.without_journal = without_journal;
                model.note(&op, false);
                let acknowledged = attempt(&op, &instance).is_some_and(|result| result.is_ok());
                match (instance.struck.get(), fault) {
                    (false, Fault::Fail) => return Ok(runs),
                    (false, _) => break,
                    _ => runs += 1,
                }
                model.note(&op, acknowledged);
                model.torn |= matches!(fault, Fault::Tear | Fault::CrashTorn);
                let carried_on = if retry {
                    must_succeed(&store, &mut model, &op)
                } else {
                    let mut meddlings = EDITED
                        .map(|path| Meddling::Edit(path, model.token()))
                        .to_vec();
                    meddlings.push(Meddling::Note(model.token()));
                    meddlings
                        .iter()
                        .for_each(|meddling| model.meddle(&store, meddling));
                    Ok(())
                };
                carried_on
                    .and_then(|()| {
                        if forgets && retry {
                            model.check_the_rest(&start, &store)
                        } else {
                            Ok(())
                        }
                    })
                    .and_then(|()| model.check(&store))
                    .map_err(|why| {
                        format!("{op:?}, {fault:?} at call {call}, retry {retry}: {why}")
                    })?;
            }
        }
    }
    unreachable!("an operation makes only so many calls")
}

macro_rules! sweeps {
    ($($name:ident: $op:expr $(, has_model = $has_model:literal)? $(=> is_crowded = $is_crowded:literal)?;)*) => {$(
        #[test]
        fn $name() {
            let runs = sweep($op, true $(&& $has_model)?, false $(|| $is_crowded)?, false).unwrap();
            println!("{runs} runs");
            assert!(runs >= 20);
        }
    )*};
}

sweeps! {
    init: |_| Op::Init;
    record: |model| Op::Record("a", vec![model.token(), model.token(), model.token()]);
    replay: |model| Op::Replay(vec![model.token(), model.token()]);
    hook: |model| Op::Hook(model.token());
    busy_hook: |model| Op::BusyHook(model.token());
    hook_with_a_survey: |model| Op::Hook(model.token()) => is_crowded = true;
    backfill: |model| Op::Backfill(model.token()), has_model = false;
    commit: |model| Op::Commit(model.token());
    curate: |_| Op::Curate;
    share: |model| Op::Share(model.token());
    gc: |model| Op::Gc(model.token());
    erase: |model| Op::Erase(model.token());
    import: |model| Op::Import([model.token(), model.token(), model.token()]);
    doctor: |_| Op::Doctor;
    remember: |model| Op::Remember(model.token());
    remember_many: |model| Op::RememberMany(vec![model.token(), model.token(), model.token()]);
    replace: |model| Op::Replace { old: model.memories().pop().unwrap().clone(), new: model.token() };
    learn: |model| Op::Learn(model.token());
    read_agent: |_| Op::ReadAgent;
    should_flush: |_| Op::ShouldFlush("a");
    flush: |_| Op::Flush("a");
    flush_with_no_model: |_| Op::Flush("a"), has_model = false;
    turn_done: |model| Op::TurnDone(model.token());
    compress: |_| Op::Compress;
    compress_with_no_model: |_| Op::Compress, has_model = false;
    compact: |_| Op::Compact;
    maintain: |_| Op::Maintain;
    forget: |model| Op::Forget { token: model.memories().pop().unwrap().clone(), purge: false };
    purge: |model| Op::Forget { token: model.memories()[0].clone(), purge: true };
    purge_many: |model| Op::PurgeMany {
        memories: [0, 1].map(|place| model.memories()[place].clone()),
        value: model.memories()[3].clone(),
        of_session: vec![model.token(), model.token()],
    };
    pin: |model| Op::Pin(model.memories().pop().unwrap().clone());
    queries: |_| Op::Read;
}

#[test]
fn a_variant_without_the_journal_is_caught() {
    let violation = sweep(|_| Op::Compress, true, false, true).unwrap_err();
    assert!(
        violation.contains("today-2026-03-14.md ×2"),
        "a summary was written twice: {violation}"
    );
}

/// Strikes `op` at each of its calls on a copy of `start`, runs it again, and hands over the store
/// with that run's report.
fn sweep_and_repeat(start: &Memory, op: &Op, check: impl Fn(&Memory, &Value, &str)) {
    for call in 0.. {
        for fault in [Fault::Fail, Fault::FailAfter, Fault::Crash] {
            let store = start.copied();
            let instance = Instance::new(&store, Some((call, fault)));
            attempt(op, &instance);
            match (instance.struck.get(), fault) {
                (false, Fault::Fail) => return assert!(call >= 20),
                (false, _) => continue,
                _ => drop(instance),
            }
            let report = op.run(&Instance::new(&store, None)).unwrap();
            check(&store, &report, &format!("{fault:?} at call {call}"));
        }
    }
}

#[test]
fn embed() {
    let start = Memory::new();
    start.remember("Undo it");
    sweep_and_repeat(&start, &Op::Embed, |store, report, place| {
        assert_eq!(report["done"]["waiting"], 0, "{place}");
        let host = Instance::new(store, None);
        host.has_meaning.set(true);
        let found = call_as(&host, OPTIONS, |ws| api::recall(ws, "a rollback", "")).unwrap();
        assert_eq!(found["hits"][0]["text"], "Undo it", "{place}");
    });
}

#[test]
fn maintain_as_it_tidies() {
    let start = Memory::with_config("[flush]\nevents = 1\n");
    let mut model = Model::default();
    start.crowd();
    for _ in 0..3 {
        let op = Op::Hook(model.token());
        must_succeed(&start, &mut model, &op).unwrap();
    }
    for _ in 0..11 {
        start.remember(&model.token());
        start.compact();
    }
    start.wait(2 * 86_400);
    let tidied = |store: &Memory| {
        let is_tidied = |path: &String| path.starts_with("flushes/") || path.starts_with("log/");
        Vec::from_iter(store.durable().into_keys().filter(is_tidied))
    };
    let calm = start.copied();
    must_succeed(&calm, &mut model, &Op::Maintain).unwrap();
    assert_eq!(tidied(&calm).len() + 3, tidied(&start).len());
    sweep_and_repeat(&start, &Op::Maintain, |store, _, place| {
        assert_eq!(tidied(store), tidied(&calm), "{place}");
        assert_eq!(model.check(store), Ok(()), "{place}");
    });
}

#[test]
fn the_move_of_private_files() {
    let (before, _) = prepared();
    before.write("log/private.jsonl", "");
    let start = Memory::default();
    let files = before.durable();
    for (path, bytes) in &files {
        start.write(&key(Area::Shared, path), bytes);
    }
    let untracked = Vec::from_iter(files.keys());
    let request = serde_json::json!({"untracked": untracked, "adopt": {"has_remote": false}});
    start.write("state/move.json", request.to_string());
    let status = |host: &Instance| call_as(host, "{}", api::status);
    let calm = start.copied();
    status(&Instance::new(&calm, None)).unwrap();
    // The record of the person's own lines is a set, to which a retry may add the same again.
    let outcome = |store: &Memory| {
        let mut files = store.durable();
        let own = store.text("sessions/progress/own-lines");
        let own = std::collections::BTreeSet::from_iter(own.lines());
        files.insert(
            "sessions/progress/own-lines".into(),
            String::from_iter(own).into(),
        );
        files
    };
    let moved = outcome(&calm);
    assert_eq!(moved["sessions/a.jsonl"], files["sessions/a.jsonl"]);
    assert!(!moved.contains_key(&key(Area::Shared, "sessions/a.jsonl")));
    for call in 0.. {
        for fault in [Fault::Fail, Fault::FailAfter, Fault::Crash] {
            let store = start.copied();
            let instance = Instance::new(&store, Some((call, fault)));
            super::survive(|| status(&instance));
            match (instance.struck.get(), fault) {
                (false, Fault::Fail) => return assert!(call >= 20),
                (false, _) => continue,
                _ => drop(instance),
            }
            status(&Instance::new(&store, None)).unwrap();
            let after = outcome(&store);
            // A folder's own ignore file is written by whichever call next can.
            let differs = |path: &&String| {
                after.get(*path) != moved.get(*path) && !path.ends_with(".gitignore")
            };
            let wrong = after.keys().chain(moved.keys()).find(differs);
            assert_eq!(wrong, None, "{fault:?} at call {call}");
        }
    }
}
