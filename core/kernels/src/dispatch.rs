//! Where a kernel runs: on which instruction set, and on which threads.

use std::fmt;
use std::sync::{Mutex, PoisonError};

use fearless_simd::{Fallback, Level};

use crate::simd::Lanes;

/// A family of vector instructions that the kernels are built for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum InstructionSet {
    /// x86-64 with the AVX-512 of Ice Lake, Zen 4 and later.
    Avx512,
    /// x86-64 with AVX2 and FMA.
    Avx2,
    /// 64-bit ARM.
    Neon,
    /// Whatever the compiler makes of plain code. Always available.
    Portable,
}

impl InstructionSet {
    /// Those that this processor has, best first.
    pub fn available() -> impl Iterator<Item = Self> {
        [Self::Avx512, Self::Avx2, Self::Neon, Self::Portable]
            .into_iter()
            .filter(|&set| Token::new(set).is_some())
    }
}

impl fmt::Display for InstructionSet {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(match self {
            Self::Avx512 => "AVX-512",
            Self::Avx2 => "AVX2",
            Self::Neon => "NEON",
            Self::Portable => "portable",
        })
    }
}

/// Proof that the processor has an instruction set.
#[derive(Debug, Clone, Copy)]
#[expect(missing_docs, reason = "each is the `InstructionSet` of that name")]
pub enum Token {
    #[cfg(target_arch = "x86_64")]
    Avx512(fearless_simd::Avx512),
    #[cfg(target_arch = "x86_64")]
    Avx2(fearless_simd::Avx2),
    #[cfg(target_arch = "aarch64")]
    Neon(fearless_simd::Neon),
    Portable,
}

/// Work that can be compiled for each instruction set.
pub(crate) trait Kernel {
    fn run<S: Lanes>(self, simd: S);
}

/// Evaluates `$work`, compiled for the instruction set of `$token`, with `$simd` as its [`Lanes`]. It suits work that
/// is too small to be worth a [`Kernel`] of its own.
macro_rules! with_lanes {
    ($token:expr, $simd:ident => $work:expr) => {{
        use $crate::dispatch::Token;
        macro_rules! on {
            ($lanes:expr) => {{
                let $simd = $lanes;
                fearless_simd::Simd::vectorize(
                    $simd,
                    #[inline(always)]
                    move || $work,
                )
            }};
        }
        match $token {
            #[cfg(target_arch = "x86_64")]
            Token::Avx512(lanes) => on!(lanes),
            #[cfg(target_arch = "x86_64")]
            Token::Avx2(lanes) => on!(lanes),
            #[cfg(target_arch = "aarch64")]
            Token::Neon(lanes) => on!(lanes),
            Token::Portable => on!(fearless_simd::Fallback::new()),
        }
    }};
}
pub(crate) use with_lanes;

impl Token {
    /// `None` if the processor lacks `set`.
    pub fn new(set: InstructionSet) -> Option<Self> {
        match (set, Level::new()) {
            #[cfg(target_arch = "x86_64")]
            (InstructionSet::Avx512, level) => level.as_avx512().map(Self::Avx512),
            #[cfg(target_arch = "x86_64")]
            (InstructionSet::Avx2, level) => level.as_avx2().map(Self::Avx2),
            #[cfg(target_arch = "aarch64")]
            (InstructionSet::Neon, level) => level.as_neon().map(Self::Neon),
            (InstructionSet::Portable, _) => Some(Self::Portable),
            _ => None,
        }
    }

    /// The widest instruction set that the processor has.
    pub fn best() -> Self {
        InstructionSet::available().find_map(Self::new).unwrap_or(Self::Portable)
    }

    /// The instruction set that it stands for.
    pub fn instruction_set(self) -> InstructionSet {
        match self {
            #[cfg(target_arch = "x86_64")]
            Self::Avx512(_) => InstructionSet::Avx512,
            #[cfg(target_arch = "x86_64")]
            Self::Avx2(_) => InstructionSet::Avx2,
            #[cfg(target_arch = "aarch64")]
            Self::Neon(_) => InstructionSet::Neon,
            Self::Portable => InstructionSet::Portable,
        }
    }

    pub(crate) fn run(self, kernel: impl Kernel) {
        match self {
            #[cfg(target_arch = "x86_64")]
            Self::Avx512(simd) => kernel.run(simd),
            #[cfg(target_arch = "x86_64")]
            Self::Avx2(simd) => kernel.run(simd),
            #[cfg(target_arch = "aarch64")]
            Self::Neon(simd) => kernel.run(simd),
            Self::Portable => kernel.run(Fallback::new()),
        }
    }
}

/// An instruction set and threads to run kernels on.
pub trait Executor: Sync {
    /// The instruction set.
    fn token(&self) -> Token;

    /// Calls `task` once with each index below `count`, in any order and on any threads, and then returns.
    fn spread(&self, count: usize, task: &(dyn Fn(usize) + Sync));
}

/// The calling thread alone.
impl Executor for Token {
    fn token(&self) -> Token {
        *self
    }

    fn spread(&self, count: usize, task: &(dyn Fn(usize) + Sync)) {
        (0..count).for_each(task);
    }
}

/// Does `work` on every item: on the executor's threads if `parallel`, and otherwise on this one, in order.
pub fn share<T>(
    executor: &dyn Executor,
    items: impl ExactSizeIterator<Item = T> + Send,
    parallel: bool,
    work: impl Fn(T) + Sync,
) {
    if !parallel {
        return items.for_each(work);
    }
    let (count, queue) = (items.len(), Mutex::new(items));
    let next = || queue.lock().unwrap_or_else(PoisonError::into_inner).next();
    executor.spread(count, &|_| next().into_iter().for_each(&work));
}

/// [`share`], for kernels.
pub(crate) fn run<K: Kernel>(
    executor: &dyn Executor,
    kernels: impl ExactSizeIterator<Item = K> + Send,
    parallel: bool,
) {
    let token = executor.token();
    share(executor, kernels, parallel, |kernel| token.run(kernel));
}
