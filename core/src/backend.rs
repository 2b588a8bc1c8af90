use std::sync::{Mutex, PoisonError};
use std::thread::JoinHandle;

use rayon::prelude::*;

use crate::error::{Error, Result};
use crate::simd::{InstructionSet, Kernel, Token};

/// Where the vertex kernels run: an instruction set and, for large meshes, threads.
///
/// Results have the same bits at any number of threads. Instruction sets agree to rounding.
#[derive(Debug)]
pub struct Backend {
    token: Token,
    /// Declared before `workers`: dropping the pool is what lets them end.
    pool: Option<rayon::ThreadPool>,
    workers: Workers,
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
        Self { token: Token::best(), pool: None, workers: Workers::default() }
    }
}

impl Backend {
    /// Spreads large meshes over `threads` threads: 0 for one per core, 1 for the calling thread alone.
    pub fn with_threads(threads: usize) -> Result<Self> {
        let threads = match threads {
            0 => std::thread::available_parallelism().map_or(1, usize::from),
            1..=1024 => threads,
            _ => return Err(Error::new("threads", format!("{threads} is more than the limit of 1024"))),
        };
        let mut backend = Self::default();
        if threads > 1 {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).spawn_handler(|worker| {
                let builder = std::thread::Builder::new().name(format!("myoform-{}", worker.index()));
                backend.workers.0.push(builder.spawn(|| worker.run())?);
                Ok(())
            });
            backend.pool = Some(pool.build().map_err(|error| Error::new("threads", error))?);
        }
        Ok(backend)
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

    /// The number of threads that a large mesh is spread over.
    pub fn threads(&self) -> usize {
        self.workers.0.len().max(1)
    }

    /// Runs every kernel: on the pool if `spread`, otherwise here and in order.
    pub(crate) fn run<K: Kernel>(&self, kernels: impl Iterator<Item = K> + Send, spread: bool) {
        let token = self.token;
        let Some(pool) = self.pool.as_ref().filter(|_| spread) else {
            return kernels.for_each(|kernel| token.run(kernel));
        };
        let queue = Mutex::new(kernels);
        let next = || queue.lock().unwrap_or_else(PoisonError::into_inner).next();
        let drain = |_| std::iter::from_fn(next).for_each(|kernel| token.run(kernel));
        pool.install(|| (0..pool.current_num_threads()).into_par_iter().with_max_len(1).for_each(drain));
    }
}
