//! The one driver of every job that may use the model.

use crate::base::error::Result;
use crate::storage::workspace::Workspace;
use crate::summarise::model::{Failure, JobName, Model, Outcome, Prompt, Reason, Usage};

/// The parts that differ from one model job to another. [`run`] calls the methods in the order
/// declared.
pub trait ModelJob {
    const NAME: JobName;
    type Input;
    type Output;
    /// What the caller learns of a commit.
    type Stored;

    /// Names the client that held all of the input, if one did.
    fn client(&self) -> Option<String> {
        None
    }

    /// Reads as much as `model` can take in one call. Returns `None` if nothing is waiting.
    fn read(&mut self, model: Option<&Model>) -> Result<Option<Self::Input>>;

    /// Builds the prompt, or returns `None` if the input is not worth a call.
    fn prompt(&self, input: &Self::Input) -> Option<Prompt>;

    /// Turns a tidied reply into output, or says what is wrong with it. The model gets one more
    /// try.
    fn check(&self, input: &Self::Input, reply: &str) -> std::result::Result<Self::Output, String>;

    /// Makes the output with no model, or after the model's replies were unusable in several runs.
    fn fallback(&self, input: &Self::Input) -> Self::Output;

    /// Whether the input is unchanged since it was read. The write lock is held from here on.
    fn still_stands(&self, input: &Self::Input) -> Result<bool>;

    fn commit(
        &mut self,
        input: Self::Input,
        output: Self::Output,
        usage: &Usage,
    ) -> Result<Self::Stored>;
}

/// The outcome of one chunk.
pub enum Ran<T> {
    Stored(T),
    /// The model needs a smaller chunk, which the next run reads.
    TooLong,
    /// Somebody changed the input during the model call.
    Overtaken,
    Skipped(Reason),
    Failed {
        failure: Failure,
        input_bytes: usize,
    },
}

/// Runs a job over one chunk. `force` overrides the pause after failures.
pub fn run<J: ModelJob>(
    ws: &Workspace,
    job: &mut J,
    force: bool,
) -> Result<(Ran<J::Stored>, Usage)> {
    let model = Model::get(ws, job.client())?;
    let mut usage = Usage::free(model.as_ref().map(|model| &*model.info.id));
    let Some(_running) = ws.try_job_lock(&J::NAME.to_string())? else {
        return Ok((Ran::Skipped(Reason::Busy), usage));
    };
    if ws.is_erased()? {
        return Ok((Ran::Skipped(Reason::Empty), usage));
    }
    let Some(input) = job.read(model.as_ref())? else {
        return Ok((Ran::Skipped(Reason::Empty), usage));
    };
    let mut accepted = None;
    if let Some(model) = model
        && let Some(prompt) = job.prompt(&input)
    {
        let (outcome, spent) = model.ask(&prompt, force, |reply| job.check(&input, reply))?;
        usage = spent;
        match outcome {
            Outcome::Accepted(output) => accepted = Some(output),
            Outcome::GiveUp => {}
            Outcome::TooLong => return Ok((Ran::TooLong, usage)),
            Outcome::Withheld(reason) => return Ok((Ran::Skipped(reason), usage)),
            Outcome::Failed(failure) => {
                return Ok((
                    Ran::Failed {
                        failure,
                        input_bytes: prompt.input.len(),
                    },
                    usage,
                ));
            }
        }
    }
    let output = accepted.unwrap_or_else(|| job.fallback(&input));
    let _lock = ws.lock()?;
    if !job.still_stands(&input)? {
        return Ok((Ran::Overtaken, usage));
    }
    let stored = job.commit(input, output, &usage)?;
    Ok((Ran::Stored(stored), usage))
}
