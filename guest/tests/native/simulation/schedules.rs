//! Seeded interleavings of several instances, with faults, a meddling person and a clock that
//! jumps.

use std::cell::RefCell;
use std::rc::Rc;

use corosensei::stack::DefaultStack;
use corosensei::{Coroutine, CoroutineResult};

use super::instance::{FAULTS, Fault, Instance};
use super::model::{Model, check_caches};
use super::ops::{CONFIG, EDITED, Meddling, Op};
use super::{attempt, must_succeed};
use crate::tests::support::Memory;

const INSTANCES: usize = 3;
const OPS: usize = 14;

fn pick_op(rng: &mut fastrand::Rng, model: &mut Model) -> Op {
    let session = ["a", "b"][rng.usize(..2)];
    let old = rng.choice(model.memories()).cloned();
    match (rng.u8(..30), old) {
        (0..4, _) => Op::Record(
            session,
            (0..rng.usize(1..4)).map(|_| model.token()).collect(),
        ),
        (4..7, _) => Op::Learn(model.token()),
        (7..10, _) => Op::Compress,
        (10, _) => Op::Compact,
        (11, _) => Op::Flush(session),
        (12, _) => rng
            .choice([Op::Maintain, Op::Doctor, Op::Init, Op::ShouldFlush(session)])
            .unwrap(),
        (13..15, _) => Op::Read,
        (15..17, Some(token)) => Op::Forget {
            token,
            purge: rng.bool(),
        },
        (17, Some(old)) => Op::Replace {
            old,
            new: model.token(),
        },
        (22..24, Some(token)) => Op::Echo(token),
        (18 | 24, _) => Op::Hook(model.token()),
        (25, _) => Op::Say(model.token()),
        // The toy model is still a real one's size, and slow.
        (26, _) if rng.u8(..8) == 0 => Op::Embed,
        (26, _) => rng.choice([Op::Curate, Op::Maintain]).unwrap(),
        (27.., _) => {
            let ops = [Op::Backfill, Op::Commit, Op::Share, Op::Gc, Op::Erase];
            ops[rng.usize(..ops.len())](model.token())
        }
        _ => Op::Remember(model.token()),
    }
}

fn pick_meddling(rng: &mut fastrand::Rng, model: &mut Model) -> Meddling {
    match rng.u8(..9) {
        0..3 => Meddling::Note(model.token()),
        3..6 => Meddling::Edit(EDITED[rng.usize(..EDITED.len())], model.token()),
        6 => Meddling::SpoilCache(rng.usize(..200)),
        7 => Meddling::Paste,
        _ => Meddling::Jump(rng.i64(-200_000..200_000)),
    }
}

fn run(seed: u64) -> Result<(), String> {
    let mut rng = fastrand::Rng::with_seed(seed);
    let store = Rc::new(Memory::with_config(CONFIG));
    let model = Rc::new(RefCell::new(Model::default()));
    if seed.is_multiple_of(8) {
        store.crowd();
        must_succeed(&store, &mut model.borrow_mut(), &Op::Maintain)?;
    }
    let mut running = Vec::new();
    let mut trace = Vec::new();
    let mut started = 0;
    let burst = rng.usize(1..30);
    while started < OPS || !running.is_empty() {
        if started < OPS && running.len() < INSTANCES {
            let op = pick_op(&mut rng, &mut model.borrow_mut());
            let fault = (rng.u8(..3) == 0).then(|| {
                (
                    rng.usize(..rng.clone().usize(5..70)),
                    FAULTS[rng.usize(..FAULTS.len())],
                )
            });
            trace.push(format!("{op:?} {fault:?}"));
            model.borrow_mut().note(&op, false);
            let store = store.clone();
            let model = model.clone();
            running.push(Coroutine::with_stack(
                DefaultStack::new(512 << 10).unwrap(),
                move |scheduler, ()| {
                    let mut instance = Instance::new(&store, fault);
                    instance.scheduler = Some(scheduler);
                    let result = attempt(&op, &instance);
                    model.borrow_mut().torn |= instance.struck.get()
                        && matches!(fault, Some((_, Fault::Tear | Fault::CrashTorn)));
                    model
                        .borrow_mut()
                        .note(&op, result.as_ref().is_some_and(Result::is_ok));
                    match result {
                        Some(Err(error)) if !instance.struck.get() => {
                            Err(format!("{op:?} failed with no fault: {error}"))
                        }
                        _ => Ok(()),
                    }
                },
            ));
            started += 1;
        }
        if rng.usize(..80) < burst {
            let meddling = pick_meddling(&mut rng, &mut model.borrow_mut());
            model.borrow_mut().meddle(&store, &meddling);
            trace.push(format!("{meddling:?}"));
        }
        let turn = rng.usize(..running.len());
        for _ in 0..rng.usize(1..=burst) {
            if let CoroutineResult::Return(result) = running[turn].resume(()) {
                result.map_err(|why| format!("{why}\n{}", trace.join("\n")))?;
                running.remove(turn);
                break;
            }
        }
    }
    let caches = if seed.is_multiple_of(4) {
        check_caches(&store)
    } else {
        Ok(())
    };
    caches
        .and_then(|()| model.borrow().check(&store))
        .map_err(|why| format!("{why}\n{}", trace.join("\n")))
}

/// `MEMWIT_SEEDS=0..1000000` runs more, as `.ci/run` does, and `MEMWIT_SEEDS=41..42` replays one.
#[test]
fn seeded() {
    let seeds = std::env::var("MEMWIT_SEEDS").unwrap_or("0..100".into());
    let (first, end) = seeds.split_once("..").expect("MEMWIT_SEEDS is FIRST..END");
    let (first, end): (u64, u64) = (first.parse().unwrap(), end.parse().unwrap());
    let threads = std::thread::available_parallelism().map_or(1, usize::from);
    std::thread::scope(|scope| {
        for thread in 0..threads as u64 {
            scope.spawn(move || {
                for seed in (first + thread..end).step_by(threads) {
                    let result =
                        std::panic::catch_unwind(|| run(seed)).unwrap_or(Err("it panicked".into()));
                    result.unwrap_or_else(|why| panic!("MEMWIT_SEEDS={seed}..{}: {why}", seed + 1));
                }
            });
        }
    });
}
