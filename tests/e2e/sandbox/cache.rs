//! The compile cache holds native code: it is reused when sound, and never run when not.

use std::fs;
use std::path::PathBuf;
use std::process::Stdio;
use std::time::SystemTime;

use super::{guest, running};
use crate::support::{Execute, Project, write_file};

/// The quotes tell the word from any other bytes of the compiled code.
fn saying(word: &str) -> Vec<u8> {
    guest(
        "(return (call $report (global.get $text) (global.get $length)))",
        &format!("{word:?}"),
    )
}

#[track_caller]
fn assert_says(project: &Project, word: &str) {
    assert_eq!(
        running(project, &saying(word))
            .arg("status")
            .execute()
            .ok()
            .json()["model"],
        format!("{word:?}")
    );
}

fn entries(project: &Project) -> Vec<PathBuf> {
    let files = fs::read_dir(project.outside("cache"))
        .unwrap()
        .map(|file| file.unwrap().path());
    files
        .filter(|path| {
            path.extension()
                .is_some_and(|extension| extension == "cwasm")
        })
        .collect()
}

fn stamp(project: &Project) -> SystemTime {
    entries(project)[0].metadata().unwrap().modified().unwrap()
}

#[test]
fn only_the_first_run_compiles() {
    let project = Project::empty();
    assert_says(&project, "hello");
    let compiled = stamp(&project);
    assert_says(&project, "hello");
    assert_eq!((entries(&project).len(), stamp(&project)), (1, compiled));
}

#[test]
fn a_damaged_entry_is_rebuilt_and_never_run() {
    let project = Project::empty();
    assert_says(&project, "other");
    let other = fs::read(&entries(&project)[0]).unwrap();
    fs::remove_dir_all(project.outside("cache")).unwrap();
    assert_says(&project, "sound");
    let entry = entries(&project).remove(0);
    let sound = fs::read(&entry).unwrap();

    // wasmtime itself would load this one, and it would say the wrong word.
    let mut altered = sound.clone();
    altered[sound
        .windows(7)
        .position(|bytes| bytes == b"\"sound\"")
        .unwrap()
        + 1] = b'w';
    let in_each_half = [1, 3].map(|quarter| {
        let mut flipped = sound.clone();
        flipped[sound.len() * quarter / 4] ^= 1;
        flipped
    });
    let wrecked = [
        altered,
        other,
        sound[..sound.len() / 2].to_vec(),
        vec![0; sound.len()],
        Vec::new(),
    ];
    for damaged in wrecked.into_iter().chain(in_each_half) {
        fs::write(&entry, &damaged).unwrap();
        assert_says(&project, "sound");
        assert!(fs::read(&entry).unwrap() != damaged);
    }
}

#[cfg(unix)]
#[test]
fn an_entry_that_was_found_sound_is_checked_again_after_any_change() {
    let project = Project::empty();
    assert_says(&project, "sound");
    let entry = entries(&project).remove(0);
    let long_ago = SystemTime::UNIX_EPOCH + std::time::Duration::from_secs(1 << 30);
    let backdate = || {
        fs::File::open(&entry)
            .unwrap()
            .set_modified(long_ago)
            .unwrap()
    };
    backdate();
    assert_says(&project, "sound");
    assert!(entry.with_extension("sound").exists());

    // The altered file keeps its inode, its size and its time.
    let mut altered = fs::read(&entry).unwrap();
    let place = altered.windows(7).position(|bytes| bytes == b"\"sound\"");
    altered[place.unwrap() + 1] = b'w';
    std::thread::sleep(std::time::Duration::from_millis(20));
    fs::write(&entry, altered).unwrap();
    backdate();
    assert_says(&project, "sound");
}

#[test]
fn a_run_that_finds_another_compiling_waits_and_takes_its_result() {
    let project = Project::empty();
    assert_says(&project, "hello");
    let entry = entries(&project).remove(0);
    let compiled = stamp(&project);
    let aside = project.outside("aside");
    fs::rename(&entry, &aside).unwrap();
    let lock = fs::File::open(entry.with_extension("lock")).unwrap();
    lock.lock().unwrap();
    let mut command = running(&project, &saying("hello"));
    let mut waiting = command.arg("status").stdout(Stdio::null()).spawn().unwrap();
    std::thread::sleep(std::time::Duration::from_millis(700));
    assert_eq!(waiting.try_wait().unwrap(), None);
    fs::rename(&aside, &entry).unwrap();
    lock.unlock().unwrap();
    assert!(waiting.wait().unwrap().success());
    assert_eq!(stamp(&project), compiled);
}

#[test]
fn old_entries_are_pruned_and_other_files_left() {
    let project = Project::empty();
    write_file(&project.outside("cache/Cargo.lock"), "not ours");
    (0..11).for_each(|n| assert_says(&project, &n.to_string()));
    assert_eq!(entries(&project).len(), 8);
    assert_eq!(
        fs::read_dir(project.outside("cache")).unwrap().count(),
        2 * 8 + 1
    );
}

#[test]
fn a_cache_that_cannot_be_written_only_costs_time() {
    let project = Project::empty();
    write_file(
        &project.outside("cache"),
        "a file where the folder should be",
    );
    assert_says(&project, "hello");
}

#[cfg(unix)]
#[test]
fn a_folder_that_anybody_can_write_is_not_used() {
    use std::os::unix::fs::PermissionsExt;
    let project = Project::empty();
    fs::create_dir(project.outside("cache")).unwrap();
    fs::set_permissions(project.outside("cache"), fs::Permissions::from_mode(0o777)).unwrap();
    assert_says(&project, "hello");
    assert_eq!(entries(&project), [] as [PathBuf; 0]);
}

#[cfg(target_os = "linux")]
#[test]
fn the_default_is_the_users_cache_folder() {
    let project = Project::empty();
    running(&project, &saying("hello"))
        .env_remove("MEMWIT_CACHE_DIR")
        .arg("status")
        .execute()
        .ok();
    assert_eq!(
        fs::read_dir(project.outside("home/.cache/memwit"))
            .unwrap()
            .count(),
        2
    );
}
