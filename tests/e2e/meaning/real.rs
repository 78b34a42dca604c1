//! The real model. `.ci/meaning` downloads it, and names its folder in `MEMWIT_TEST_MINILM`.

use std::ops::ControlFlow;
use std::path::PathBuf;
use std::{env, fs};

use super::{Hub, command, installed};
use crate::support::{Execute, Project, assert_contains, write_file};

const PACK: &str = "all-MiniLM-L6-v2.1.pack";

fn published() -> PathBuf {
    let folder = env::var_os("MEMWIT_TEST_MINILM");
    folder.expect("run .ci/meaning").into()
}

#[test]
#[ignore = "it needs the model"]
fn the_model_is_installed_once_and_finds_a_memory_that_shares_no_word() {
    let project = Project::new();
    let json = |args: &[&str]| command(&project, args).execute().ok().json();
    let hub = Hub::start(published(), super::COMMIT);
    assert_eq!(hub.install(&project).execute().ok().json()["packed"], true);
    assert_eq!(installed(&project), [PACK]);
    let empty = Hub::start(project.outside("nothing"), super::COMMIT);
    let again = empty.install(&project).execute().ok().json();
    assert_eq!(again["installed"], true);
    assert_eq!(again["packed"], false);

    let rollback = "To undo a bad release, rerun the deploy workflow with the previous tag";
    for fact in [
        rollback,
        "Prices are whole cents",
        "The office cat is fed at noon",
    ] {
        json(&["remember", fact]);
    }
    let query = ["recall", "roll back the broken version"];
    assert_eq!(json(&query)["hits"].get(0), None);
    assert_eq!(json(&["maintain"])["meaning"]["embedded"], 3);
    let hits = &json(&query)["hits"];
    assert_eq!(hits[0]["text"], rollback);
    assert_eq!(hits.get(1), None);

    // A pack that was damaged in place is noticed, and made again.
    let path = project.outside("home/meaning").join(PACK);
    let sound = fs::read(&path).unwrap();
    let mut damaged = sound.clone();
    damaged[15_000_000] ^= 1;
    fs::write(&path, damaged).unwrap();
    assert_eq!(hub.install(&project).execute().ok().json()["packed"], true);
    assert!(fs::read(&path).unwrap() == sound);
}

#[test]
#[ignore = "it needs the model"]
fn weights_with_one_wrong_bit_are_refused_and_a_cancelled_installation_can_be_repeated() {
    let project = Project::new();
    let copy = project.outside("copy");
    let mut weights = fs::read(published().join("model.safetensors")).unwrap();
    weights[50_000_000] ^= 1;
    write_file(&copy.join("model.safetensors"), weights);
    fs::copy(published().join("vocab.txt"), copy.join("vocab.txt")).unwrap();
    let memory = project.library().build().unwrap();
    let refusal = memory.install_meaning_from(&copy).unwrap_err();
    assert_contains(&refusal.message, "model.safetensors is not the one of");
    assert!(installed(&project).is_empty());

    let stopping = memory.with_progress(|progress| match progress.done {
        0..1_000_000 => ControlFlow::Continue(()),
        _ => ControlFlow::Break(()),
    });
    assert!(
        stopping
            .install_meaning_from(published())
            .unwrap()
            .cancelled()
    );
    assert_eq!(memory.check_meaning().unwrap()["installed"], false);
    memory.install_meaning_from(published()).unwrap();
    assert_eq!(installed(&project), [PACK]);
}
