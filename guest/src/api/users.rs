//! Looking after all of a workspace's users.

use std::collections::BTreeMap;

use memwit_types::{Erased, MaintainedAll, PageRequest, User, Users};
use serde::{Deserialize, Serialize};
use strum::IntoEnumIterator;

use crate::base::error::{Error, ErrorKind, Result};
use crate::base::name::Name;
use crate::jobs::maintain::{self, MaintainJob};
use crate::storage::call::{Job, Progress};
use crate::storage::layout::{self, FileKind, Scope};
use crate::storage::workspace::{EMBED_LOCK, Workspace};
use crate::summarise::model::JobName;

const PAGE: u64 = 1_000;
/// A job holds its lock for one model call and a retry.
const JOB_WAIT_MS: u32 = 110_000;
/// A step passes over this many users who have nothing due.
const STEP_USERS: usize = 100;

/// One user's call must learn nothing of the others.
fn require_operator(ws: &Workspace) -> Result<()> {
    if ws.scope.user().is_some() {
        return Err(Error::input(
            "this is about all users, so it cannot be called as one of them; leave the user out",
        ));
    }
    ws.require()
}

/// Collects each user's total bytes and latest change, by user ID.
fn all(ws: &Workspace) -> Result<BTreeMap<String, (u64, i64)>> {
    let mut users = BTreeMap::<String, (u64, i64)>::new();
    for file in ws.list(layout::USERS, true)? {
        if let Some(user) = Scope::of_path(&file.path).user() {
            let (bytes, modified) = users.entry(user.to_string()).or_default();
            *bytes += file.size;
            *modified = file.modified.max(*modified);
        }
    }
    Ok(users)
}

pub fn list_users(ws: &Workspace, request: PageRequest) -> Result<Users> {
    let limit = request.limit.unwrap_or(PAGE);
    if limit == 0 {
        return Err(Error::input("the limit is 0; ask for 1 user or more"));
    }
    require_operator(ws)?;
    let mut later = all(ws)?
        .into_iter()
        .filter(|(id, _)| Some(id) > request.cursor.as_ref());
    let users: Vec<User> = later
        .by_ref()
        .take(usize::try_from(limit).unwrap_or(usize::MAX))
        .map(|(id, (bytes, modified))| User {
            id,
            bytes,
            modified: ws.local(modified).into(),
        })
        .collect();
    let cursor = later.next().and(users.last()).map(|user| user.id.clone());
    Ok(Users { users, cursor })
}

/// Removes a user's folder. It uses no journal, which would name the user, and is safe to repeat.
pub fn erase_user(ws: &Workspace, user: &str) -> Result<Erased> {
    let name = Name::new("user", user)?;
    if ws.scope.user() != Some(&name) {
        require_operator(ws)?;
    }
    let theirs = ws.for_user(name)?;
    let busy = || {
        let message =
            "a job of this user is still waiting for the model, so nothing was erased; try again";
        Error::new(ErrorKind::Busy, message)
    };
    let mut locks = Vec::new();
    let model_jobs = JobName::iter().map(|job| job.to_string());
    for job in model_jobs.chain([EMBED_LOCK.to_owned()]) {
        locks.push(
            theirs
                .job_lock_within(&job, JOB_WAIT_MS)?
                .ok_or_else(busy)?,
        );
    }
    let _lock = theirs.lock_without_recovery()?;
    let mut files = ws.list(theirs.scope.root(), true)?;
    // The journal and the caches go first, so that a run which is cut short brings nothing back.
    files.sort_by_key(|file| FileKind::of(&file.path).is_some());
    for file in &files {
        theirs.remove_now(&file.path)?;
    }
    Ok(Erased {
        user: user.to_owned(),
        files: files.len() as u32,
    })
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct MaintainAllJob {
    result: MaintainedAll,
    is_listed: bool,
    /// The next one is last.
    waiting: Vec<String>,
    /// The current user (`None` for shared memory) and their job.
    current: Option<(Option<String>, MaintainJob)>,
}

impl Job for MaintainAllJob {
    type Outcome = MaintainedAll;
    const IS_FOR_ANYBODY: bool = true;

    fn outcome(&self) -> MaintainedAll {
        self.result.clone()
    }
}

pub fn maintain_all(ws: &Workspace, job: &mut MaintainAllJob) -> Result<Progress> {
    require_operator(ws)?;
    let as_user = |user: &str| ws.for_user(Name::new("user", user)?);
    if !job.is_listed {
        // Taking it has a directory swept, which no user's lock does.
        drop(ws.lock()?);
        job.waiting = all(ws)?.into_keys().rev().collect();
        job.result.users = job.waiting.len() as u64;
        job.current = Some((None, MaintainJob::default()));
        job.is_listed = true;
    }
    for _ in 0..STEP_USERS {
        let Some(user) = job.waiting.pop_if(|_| job.current.is_none()) else {
            break;
        };
        let is_due = as_user(&user).and_then(|theirs| maintain::is_due(&theirs, None));
        if ws.config.retention.days > 0 || is_due.unwrap_or(true) {
            job.result.maintained += 1;
            job.current = Some((Some(user), MaintainJob::default()));
        }
    }
    if let Some((user, mut own)) = job.current.take() {
        let theirs = user.as_deref().map_or_else(|| Ok(ws.clone()), as_user);
        let error = match theirs.and_then(|theirs| maintain::step(&theirs, &mut own)) {
            Ok(progress) if progress.more => {
                job.current = Some((user.clone(), own));
                None
            }
            Ok(_) => own.outcome().error.map(Error::from),
            Err(error) => Some(error),
        };
        let whose = user.map_or("shared memory".to_owned(), |user| {
            format!("the user {user}")
        });
        job.result.error = job
            .result
            .error
            .take()
            .or(error.map(|error| error.at(&whose).into()));
    }
    if job.current.is_none() && job.waiting.is_empty() {
        return Ok(Progress::FINISHED);
    }
    Ok(Progress::more(
        job.result.users - job.waiting.len() as u64,
        job.result.users,
    ))
}
