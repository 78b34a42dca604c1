//! Every operation that writes, with every fault at each of its import calls in turn.

use super::instance::{FAULTS, Fault, Instance};
use super::model::Model;
use super::ops::{CONFIG, EDITED, Meddling, Op};
use super::{attempt, must_succeed};
use crate::api;
use crate::tests::support::{Memory, event};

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
    copy
}

/// The number of runs, or the first violation.
fn sweep(
    op_for: impl Fn(&mut Model) -> Op,
    has_model: bool,
    without_journal: bool,
) -> Result<usize, String> {
    let (start, mut model) = prepared();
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
    ($($name:ident: $op:expr $(, has_model = $has_model:literal)?;)*) => {$(
        #[test]
        fn $name() {
            let runs = sweep($op, true $(&& $has_model)?, false).unwrap();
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
    let violation = sweep(|_| Op::Compress, true, true).unwrap_err();
    assert!(
        violation.contains("today-2026-03-14.md ×2"),
        "a summary was written twice: {violation}"
    );
}

#[test]
fn curate_keeps_each_fact_once_whatever_strikes() {
    let mut runs = 0;
    for call in 0.. {
        for fault in FAULTS {
            let store = Memory::new();
            store.record("a", [event("user", "Please mind k0001z")]);
            store.record("b", [event("user", "Please mind k0002z")]);
            let instance = Instance::new(&store, Some((call, fault)));
            attempt(&Op::Curate, &instance);
            if !instance.struck.get() && matches!(fault, Fault::Fail) {
                return assert!(runs >= 20);
            }
            runs += 1;
            drop(instance);
            must_succeed(&store, &mut Model::default(), &Op::Curate).unwrap();
            let listed = store.call(|ws| api::list(ws, "")).unwrap()["items"].to_string();
            let counts = ["k0001z lasts", "k0002z lasts"].map(|fact| listed.matches(fact).count());
            assert_eq!(counts, [1, 1], "{fault:?} at call {call}");
        }
    }
}
