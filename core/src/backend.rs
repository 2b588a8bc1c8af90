//! The instruction set and the threads that evaluation uses.

use std::fmt::Debug;
use std::thread::JoinHandle;

use myoform_kernels::{Executor, InstructionSet, Token};
use rayon::prelude::*;

use crate::error::{Error, Result};

/// Where the kernels run: an instruction set and, for large meshes, threads.
///
/// Results have the same bits at any number of threads. Instruction sets agree to rounding.
#[derive(Debug)]
pub struct Backend {
    token: Token,
    pool: Option<Pool>,
    scheduler: Option<Box<dyn Scheduler>>,
}

/// A host's own threads.
pub trait Scheduler: Debug + Send + Sync {
    /// Calls `task` once with each index below `count`, in any order and on any threads, and then returns.
    fn run(&self, count: usize, task: &(dyn Fn(usize) + Sync));
}

/// Threads of our own. A child of `fork` inherits this but none of the threads, so there it is never touched.
#[derive(Debug)]
struct Pool {
    /// Dropping the first, which happens first, is what lets the workers end.
    threads: Option<(rayon::ThreadPool, Workers)>,
    process: u32,
}

impl Pool {
    fn threads(&self) -> Option<&rayon::ThreadPool> {
        self.threads.as_ref().filter(|_| self.process == std::process::id()).map(|(pool, _)| pool)
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        if self.threads().is_none() {
            std::mem::forget(self.threads.take());
        }
    }
}

/// Joined on drop, so that no thread outlives a plugin that is being unloaded.
#[derive(Debug, Default)]
struct Workers(Vec<JoinHandle<()>>);

impl Drop for Workers {
    fn drop(&mut self) {
        for worker in self.0.drain(..) {
            // A job's panic has already been passed on to the thread that submitted it.
            let _ = worker.join();
        }
    }
}

impl Default for Backend {
    /// The calling thread, with the best instruction set that the processor has.
    fn default() -> Self {
        Self::alone(Token::best())
    }
}

impl Backend {
    fn alone(token: Token) -> Self {
        Self { token, pool: None, scheduler: None }
    }

    /// Spreads large meshes over `threads` threads: 0 for one per core, 1 for the calling thread alone.
    /// In a child of `fork`, which has none of them, the calling thread does all the work.
    pub fn with_threads(threads: usize) -> Result<Self> {
        let threads = match threads {
            0 => std::thread::available_parallelism().map_or(1, usize::from),
            1..=1024 => threads,
            _ => return Err(Error::new("threads", format!("{threads} is more than the limit of 1024"))),
        };
        let mut backend = Self::default();
        if threads > 1 {
            let mut workers = Workers::default();
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).spawn_handler(|worker| {
                let builder = std::thread::Builder::new().name(format!("myoform-{}", worker.index()));
                workers.0.push(builder.spawn(|| worker.run())?);
                Ok(())
            });
            let pool = pool.build().map_err(|error| Error::new("threads", error))?;
            backend.pool = Some(Pool { threads: Some((pool, workers)), process: std::process::id() });
        }
        Ok(backend)
    }

    /// Spreads large meshes over the host's threads, and starts none.
    pub fn with_scheduler(scheduler: impl Scheduler + 'static) -> Self {
        Self { scheduler: Some(Box::new(scheduler)), ..Self::default() }
    }

    /// The same instruction set on the calling thread alone, for use inside [`Self::spread`].
    pub fn serial(&self) -> Self {
        Self::alone(self.token)
    }

    /// Uses `set` instead of the best one, if the processor has it.
    pub fn forcing(mut self, set: InstructionSet) -> Result<Self> {
        self.token = Token::new(set).ok_or_else(|| Error::new(set, "this processor does not have it"))?;
        Ok(self)
    }

    /// The instruction set in use.
    pub fn instruction_set(&self) -> InstructionSet {
        self.token.instruction_set()
    }

    /// The number of threads of its own that a large mesh is spread over.
    pub fn threads(&self) -> usize {
        self.pool.as_ref().and_then(Pool::threads).map_or(1, rayon::ThreadPool::current_num_threads)
    }

    /// Whether work may leave the calling thread.
    pub(crate) fn has_threads(&self) -> bool {
        self.pool.is_some() || self.scheduler.is_some()
    }

    /// Calls `task` once with each index below `count`, on as many threads as there are.
    pub fn spread(&self, count: usize, task: &(dyn Fn(usize) + Sync)) {
        match (self.pool.as_ref().filter(|_| count > 1).and_then(Pool::threads), &self.scheduler) {
            (Some(pool), _) => {
                pool.install(|| (0..count).into_par_iter().with_max_len(1).for_each(task));
            }
            (_, Some(scheduler)) if count > 1 => scheduler.run(count, task),
            _ => (0..count).for_each(task),
        }
    }
}

impl Executor for Backend {
    fn token(&self) -> Token {
        self.token
    }

    fn spread(&self, count: usize, task: &(dyn Fn(usize) + Sync)) {
        Self::spread(self, count, task);
    }
}
